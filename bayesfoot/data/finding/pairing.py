"""Find the companions of each file of events or frames, and the id of their match."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from os.path import normpath
from pathlib import PurePath

from bayesfoot.data.providers.common.feeds import Recognised
from bayesfoot.data.providers.registry import PROVIDERS
from bayesfoot.data.sources import SourceFile

# Words in a file's name that say what it holds, not which match.
_CONTENTS = (
    "events?|eventdetails|lineups?|matchresults|matchinformation|meta|metadata|data|raw|"
    "rosters?|srml|f24|f7|ma1|ma3|ma25"
)
_PROVIDERS = "|".join(provider.name for provider in PROVIDERS)


class Candidates:
    """Files of one feed, indexed so that pairing a season takes time in proportion to it."""

    def __init__(self, files: Sequence[Recognised]) -> None:
        self._by_key: dict[Hashable, list[Recognised]] = defaultdict(list)
        for known in files:
            for key in _keys(known):
                self._by_key[key].append(known)

    def nearest(self, main: Recognised, *, trust_names: bool = True) -> list[Recognised]:
        """Those that nothing rules out, and that are most like `main` in id, name and folder.

        With `trust_names`, different numbers in two file names are taken for different matches.
        """
        for group in self._groups(main):
            ranked = defaultdict(list)
            for other in group:
                if _may_belong(main, other, trust_names):
                    ranked[_likeness(main, other)].append(other)
            if ranked:
                return ranked[max(ranked)]
        return []

    def _groups(self, main: Recognised) -> Iterator[list[Recognised]]:
        """From the surest sign of one match to the weakest. A rare number is surer than a year."""
        by_id, by_name, *others = (self._by_key.get(key, []) for key in _keys(main))
        numbers = len(_numbers(main.file))
        yield from (by_id if main.match else [], by_name)
        yield from sorted(others[:numbers], key=len)
        yield from others[numbers:]


def match_named(file: SourceFile) -> str:
    """An id for files that state none: `15986` for `events/15986.json` or `15986/events.json`."""
    path = _path(file)
    names = (path.stem, *(PurePath(folder).stem for folder in reversed(path.parent.parts)))
    telling = next((name for name in names if _without(_CONTENTS, name)), path.stem)
    return _label(telling) or telling


def _keys(known: Recognised) -> list[Hashable]:
    return [
        ("id", known.match),
        ("name", match_named(known.file).lower()),
        *(("number", number) for number in sorted(_numbers(known.file))),
        *_path(known.file).parents,
    ]


def _may_belong(main: Recognised, other: Recognised, trust_names: bool) -> bool:
    if main.match and other.match:
        return main.match == other.match
    if main.teams and other.teams and len(main.teams | other.teams) > 2:
        return False
    ours, theirs = _numbers(main.file), _numbers(other.file)
    return not trust_names or ours <= theirs or theirs <= ours


def _likeness(main: Recognised, other: Recognised) -> tuple[int, ...]:
    ours, theirs = _path(main.file), _path(other.file)
    return (
        bool(main.match) and main.match == other.match,
        _label(ours.stem).lower() == _label(theirs.stem).lower(),
        len(_numbers(main.file) & _numbers(other.file)),
        len(set(ours.parents) & set(theirs.parents)),
        ours.suffix == theirs.suffix,
    )


def _path(file: SourceFile) -> PurePath:
    return PurePath(normpath(file.whole_path))  # a place inside a zip can't be resolved


def _numbers(file: SourceFile) -> frozenset[str]:
    return frozenset(re.findall(r"\d+", _label(file.whole_path.stem)))


def _label(name: str) -> str:
    return _without(f"{_CONTENTS}|{_PROVIDERS}", name)


def _without(words: str, name: str) -> str:
    return re.sub(rf"(?i)(?:^|[\W_])(?:{words})(?![^\W_])", "", name).strip(" _-.")
