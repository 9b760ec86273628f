"""The matches that control is mapped in: as passes, or as frames of tracking."""

from functools import partial
from typing import Any

import pandas as pd

from bayesfoot.batch import Match
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.data.tracking.reading import TrackingSources, list_tracking
from bayesfoot.errors import InputError
from bayesfoot.passing.extraction import extracted_matches
from bayesfoot.passing.lookup import named_passes
from bayesfoot.passing.matches import kick_matches, only_match


def control_matches(
    kicks: KickSources | None = None,
    tracking: TrackingSources | None = None,
    events: EventSources | None = None,
    match: str | None = None,
    pass_id: str | None = None,
) -> list[Match[Any]]:
    """Matches that load as `Kicks`; or, from tracking without events, as `Tracking`."""
    matches: list[Match[Any]]
    if kicks is not None and tracking is None and events is None:
        matches = kick_matches(kicks)
    elif kicks is not None or tracking is None:
        raise InputError("Give either kick tables, or tracking with or without events.")
    elif events is not None:
        matches = extracted_matches(tracking, read_events(events))
    elif pass_id is not None:
        raise InputError("Choosing a pass needs kick tables, or events beside the tracking.")
    else:
        found = list_tracking(tracking)
        return only_match([Match(one.match, partial(partial, one.load)) for one in found], match)
    return [one.then(partial(_passes, pass_id)) for one in only_match(matches, match)]


def one_source(**sources: Any) -> Kicks | Tracking:
    """The one match among `control_matches`, for a picture."""
    first, *others = control_matches(**sources)
    if others:
        raise InputError(
            f"A picture is of one match. Choose one, such as {first.name}.", see=["match"]
        )
    return first.load()


def _passes(pass_id: str | None, kicks: Kicks | pd.DataFrame) -> Kicks:
    return named_passes(read_kicks(kicks), pass_id=pass_id)
