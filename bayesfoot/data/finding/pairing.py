"""Put each file of events or frames together with its companions, and name its match."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from os.path import normpath
from pathlib import PurePath
from typing import Any

from bayesfoot.data.finding.recognition import Recognised
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader
from bayesfoot.data.providers.registry import PROVIDERS
from bayesfoot.data.sources import SourceFile

# Words in a file's name that say what it holds, not which match.
_CONTENTS = (
    "events?|eventdetails|lineups?|matchresults|matchinformation|meta|metadata|data|raw|"
    "rosters?|srml|f24|f7|ma1|ma3|ma25|frames"
)
_PROVIDERS = "|".join(PROVIDERS)

type Beside = Callable[[], list[Recognised]]


def deliveries(
    provider: str, reader: Reader, given: Sequence[Recognised], beside: Beside
) -> list[Delivery]:
    """A delivery for each match. `beside` has the files to try where none that was given fits."""
    mains, found, parsed = _files_of(reader.feed, given), dict[object, Delivery](), dict[Any, Any]()
    paired = {feed: _pair(mains, feed, given, beside) for feed in reader.companions if mains}
    for number, main in enumerate(mains):
        own = {feed: files[number] for feed, files in paired.items() if files[number]}
        sure = [one for feed, (one, *rivals) in own.items() if feed.scope == "match" and not rivals]
        named, in_parts = match_named(main.file), reader.feed.scope == "part"
        # A part's name says which part it is, so its companion or its folder tells the match.
        if in_parts:
            named = match_named(sure[0].file) if sure else main.file.whole_path.parent.name
        match = next((known.match for known in (main, *sure) if known.match), named)
        files = {feed: [known.file for known in own.get(feed, ())] for feed in (reader.feed, *own)}
        delivery = Delivery(match, provider, reader, files, parsed)
        delivery = found.setdefault(match if in_parts else number, delivery)
        delivery.files[reader.feed].append(main.file)
    return list(found.values())


def _files_of(feed: Feed, files: Sequence[Recognised]) -> list[Recognised]:
    return [known for known in files if known.feed == feed]


def _pair(
    mains: Sequence[Recognised], feed: Feed, given: Sequence[Recognised], beside: Beside
) -> list[list[Recognised]]:
    """For each main file, its files of the feed. A match's own is followed by any rival to it."""
    offered, in_parts = _files_of(feed, given), mains[0].feed.scope == "part"
    if feed.scope != "match":
        shared = offered or _files_of(feed, beside())
        return [[s for s in shared if feed.scope == "season" or s.match == m.match] for m in mains]
    trust_names = len(offered) != 1 or not (len(mains) == 1 or in_parts)
    named, claimants = _Candidates(offered), _Candidates(mains)
    nearby = cache(lambda: _Candidates(_files_of(feed, beside())))

    def is_its_own(main: Recognised, other: Recognised) -> bool:
        """Where no id settles it, one match's metadata must not serve another too."""
        if in_parts or (main.match and other.match):
            return True
        rivals = claimants.nearest(other, trust_names)
        return {match_named(rival.file) for rival in rivals} <= {match_named(main.file)}

    def likeliest(main: Recognised) -> list[Recognised]:
        others = named.nearest(main, trust_names) or nearby().nearest(main)
        others = [other for other in others if is_its_own(main, other)]
        # Metadata may come in two forms, or twice.
        rivals = (one for one in others[1:] if not (one.match and one.match == others[0].match))
        return others[:1] + [one for one in rivals if one.file.read() != others[0].file.read()]

    return list(map(likeliest, mains))


class _Candidates:
    """Files of one feed, indexed so that pairing a season takes time in proportion to it."""

    def __init__(self, files: Sequence[Recognised]) -> None:
        self._by_key: dict[Hashable, list[Recognised]] = defaultdict(list)
        for known in files:
            for key in _keys(known):
                self._by_key[key].append(known)

    def nearest(self, main: Recognised, trust_names: bool = True) -> list[Recognised]:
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
    if file.frame is not None:  # the same for the same events
        telling = file.frame.filter(regex="(?i)timestamp|second|^(event_)?id$").astype("str")
        return f"match-{zlib.crc32(telling.to_csv(index=False).encode()):08x}"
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
