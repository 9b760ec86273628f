"""Find the line-ups that belong with a file of events, and the id of their match."""

import re
from collections.abc import Sequence
from functools import lru_cache
from os.path import abspath
from pathlib import PurePath

from bayesfoot.data.event_feeds import PROVIDERS, FeedFile
from bayesfoot.errors import InputError

# Words in a file's name that say what it holds, not which match.
_CONTENTS = (
    "events?|eventdetails|lineups?|matchresults|matchinformation|meta|metadata|data|raw|"
    "srml|f24|f7|ma1|ma3"
)


def lineups_for(
    events: FeedFile, candidates: Sequence[FeedFile], *, trust_names: bool = True
) -> FeedFile | None:
    """The candidate that nothing rules out, and that is most like `events` in id, name and folder.

    With `trust_names`, different numbers in two file names are taken for different matches.
    """
    ranked: dict[tuple[int, ...], list[FeedFile]] = {}
    for lineups in candidates:
        if _may_belong(events, lineups, trust_names):
            ranked.setdefault(_likeness(events, lineups), []).append(lineups)
    if not ranked:
        return None
    best, *rivals = ranked[max(ranked)]
    for rival in rivals:
        if not (best.match and best.match == rival.match) and rival.file.read() != best.file.read():
            raise InputError(
                f"{events.file.place}: its line-ups could be {best.file.place} or "
                f"{rival.file.place}. Put the match's id in both files' names."
            )
    return best


def match_named(events: FeedFile) -> str:
    """An id for files that state none: `15986` for `events/15986.json` or `15986/events.json`."""
    path = _path(events.file.place)
    names = (path.stem, *(PurePath(folder).stem for folder in reversed(path.parent.parts)))
    telling = next((name for name in names if _without(_CONTENTS, name)), path.stem)
    return _label(telling) or telling


def _may_belong(events: FeedFile, lineups: FeedFile, trust_names: bool) -> bool:
    if events.match and lineups.match:
        return events.match == lineups.match
    if lineups.teams and not events.teams <= lineups.teams:
        return False
    ours, theirs = _numbers(events.file.name), _numbers(lineups.file.name)
    return not trust_names or ours <= theirs or theirs <= ours


def _likeness(events: FeedFile, lineups: FeedFile) -> tuple[int, ...]:
    ours, theirs = _path(events.file.place), _path(lineups.file.place)
    return (
        bool(events.match) and events.match == lineups.match,
        _label(ours.stem).lower() == _label(theirs.stem).lower(),
        len(_numbers(ours.name) & _numbers(theirs.name)),
        len(set(ours.parents) & set(theirs.parents)),
        ours.suffix == theirs.suffix,
    )


def _path(place: str) -> PurePath:
    return PurePath(abspath(place))  # noqa: PTH100 (a place inside a zip can't be resolved)


@lru_cache(maxsize=100_000)  # each name meets every other
def _numbers(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"\d+", _label(name)))


def _label(name: str) -> str:
    return _without("|".join([_CONTENTS, *PROVIDERS]), name)


def _without(words: str, name: str) -> str:
    return re.sub(rf"(?i)(?:^|[\W_])(?:{words})(?![^\W_])", "", name).strip(" _-.")
