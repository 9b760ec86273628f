"""Clips as Sportscode XML, which most video tools import."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from kloppy.domain import Code, CodeDataset, DatasetFlag, Metadata, Orientation, Period, Provider
from kloppy.infra.serializers.code.sportscode import SportsCodeOutputs, SportsCodeSerializer

from bayesfoot.errors import InputError
from bayesfoot.files import replacing
from bayesfoot.text import counted, printable

BEFORE, AFTER = 8.0, 6.0  # s of each clip
LONGEST_VIDEO = 86_400  # s


def check_kick_offs(kick_offs: Sequence[float]) -> None:
    if not (np.diff([-1e-9, *kick_offs, LONGEST_VIDEO]) > 0).all():
        raise InputError(
            "The kick-offs are seconds into the video, each later than the last.", see=["kick_offs"]
        )


def period_starts(lengths: pd.Series, kick_offs: Sequence[float] | None) -> pd.Series:
    """By period, its start in the video. By default the periods run end to end from 0.

    `kick_offs` are of the periods from the first on, or of just those in `lengths`.
    """
    if not kick_offs or lengths.empty:
        return lengths.cumsum() - lengths
    check_kick_offs(kick_offs)
    if len(kick_offs) >= lengths.index.max():
        return pd.Series(kick_offs, range(1, len(kick_offs) + 1), float)
    if len(kick_offs) != len(lengths):
        raise InputError(
            f"Give a kick-off for each of {counted(len(lengths), 'period')}.", see=["kick_offs"]
        )
    return pd.Series(kick_offs, lengths.index, float)


def write_sportscode(clips: pd.DataFrame, starts: pd.Series, path: Path) -> None:
    """A clip with no time has no place in the video, and is left out."""
    timed = clips.assign(time=clips["time"] + clips["period"].map(starts)).dropna(subset="time")
    video = Period(
        id=1, start_timestamp=timedelta(0), end_timestamp=timedelta(seconds=LONGEST_VIDEO)
    )
    codes = [
        Code(
            period=video,
            code_id=str(number),
            code=clip["moment"].capitalize(),
            timestamp=timedelta(seconds=max(clip["time"] - BEFORE, 0)),
            end_timestamp=timedelta(seconds=max(clip["time"], 0) + clip.get("duration", 0) + AFTER),
            labels={
                name.title(): printable(clip[name])
                for name in ("player", "clock", "note")
                if pd.notna(clip[name])
            },
            ball_state=None,
            ball_owning_team=None,
            statistics=[],
        )
        for number, clip in enumerate(timed.to_dict("records"), start=1)
    ]
    metadata = Metadata(
        [video], [], None, None, Orientation.NOT_SET, DatasetFlag(0), Provider.OTHER
    )
    # kloppy's own `save` would take a name like "a::b.xml" for an address.
    with replacing(path) as scratch, scratch.open("wb") as file:
        SportsCodeSerializer().serialize(CodeDataset(codes, metadata), SportsCodeOutputs(file))
