"""Clips as Sportscode XML, which most video tools import."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
import pandas as pd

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
    instances = SubElement(root := Element("file"), "ALL_INSTANCES")
    for number, clip in enumerate(timed.to_dict("records"), start=1):
        start, end = max(clip["time"] - BEFORE, 0), max(clip["time"], 0) + clip["duration"] + AFTER
        code = clip["moment"].capitalize()
        instance = _add(instances, "instance", ID=number, start=start, end=end, code=code)
        for name in ("player", "clock", "note"):
            if pd.notna(clip[name]):
                _add(instance, "label", group=name.title(), text=clip[name])
    indent(root)
    with replacing(path) as scratch:
        ElementTree(root).write(scratch, encoding="utf-8", xml_declaration=True)


def _add(parent: Element, tag: str, **fields: object) -> Element:
    element = SubElement(parent, tag)
    for name, value in fields.items():
        text = f"{value:.2f}" if isinstance(value, float) else str(value)
        SubElement(element, name).text = printable(text)
    return element
