"""Put each file of events or frames together with its companions, and name its match."""

import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from os.path import normpath
from pathlib import PurePath

from bayesfoot.data.providers.feeds import Delivery, Feed, Reader, Recognised, SeasonFiles
from bayesfoot.data.providers.registry import PROVIDERS, TABLE
from bayesfoot.data.sources import SourceFile

# Words in a file's name that say what it holds, not which match.
_CONTENTS = (
    "events?|eventdetails|lineups?|matchresults|matchinformation|meta|metadata|data|raw|"
    "rosters?|srml|f24|f7|ma1|ma3|ma25|frames"
)
_PROVIDERS = "|".join(provider.name for provider in PROVIDERS if provider.name != TABLE)

type Beside = Callable[[], list[Recognised]]


def deliveries(
    provider: str, reader: Reader, given: Sequence[Recognised], beside: Beside
) -> list[Delivery]:
    """A delivery for each match. `beside` has the files to try where none that was given fits."""
    if not (mains := _files_of(reader.feed, given)):
        return []
    shared, paired = {}, {}
    for feed in reader.companions:
        if feed.scope == "match":
            paired[feed] = _pair(mains, feed, given, beside)
        else:
            shared[feed] = _files_of(feed, given) or _files_of(feed, beside())
    of_season = (feed for feed in shared if feed.scope == "season")
    season = SeasonFiles({feed: [known.file for known in shared[feed]] for feed in of_season})
    found: dict[object, Delivery] = {}
    for number, main in enumerate(mains):
        match, files, doubts = _companions(main, {feed: paired[feed][number] for feed in paired})
        # A match in parts is one delivery, with all the parts of its companions.
        key = match if reader.feed.scope == "part" else number
        if key in found:
            found[key].files[reader.feed].append(main.file)
            continue
        for feed in (feed for feed in shared if feed.scope == "part"):
            files[feed] = [other.file for other in shared[feed] if other.match == main.match]
        found[key] = Delivery(match, provider, reader, files, season, doubts)
    return list(found.values())


def _files_of(feed: Feed, files: Sequence[Recognised]) -> list[Recognised]:
    return [known for known in files if known.feed == feed]


def _pair(
    mains: Sequence[Recognised], feed: Feed, given: Sequence[Recognised], beside: Beside
) -> list[list[Recognised]]:
    """For each main file, the likeliest files of the feed."""
    offered = _files_of(feed, given)
    in_parts = mains[0].feed.scope == "part"
    only_pair = len(offered) == 1 and (len(mains) == 1 or in_parts)
    named, rivals = _Candidates(offered), _Candidates(mains)
    nearby = cache(lambda: _Candidates(_files_of(feed, beside())))

    def is_its_own(main: Recognised, other: Recognised) -> bool:
        """Where no id settles it, one match's metadata must not serve another too."""
        if in_parts or (main.match and other.match):
            return True
        claimants = rivals.nearest(other, trust_names=not only_pair)
        return {match_named(rival.file) for rival in claimants} <= {match_named(main.file)}

    def likeliest(main: Recognised) -> list[Recognised]:
        others = named.nearest(main, trust_names=not only_pair) or nearby().nearest(main)
        return [other for other in others if is_its_own(main, other)]

    return list(map(likeliest, mains))


def _companions(
    main: Recognised, paired: dict[Feed, list[Recognised]]
) -> tuple[str, dict[Feed, list[SourceFile]], dict[Feed, str]]:
    """The match's id, its files, and a message for each companion that has a rival."""
    kept, doubts = [main], {}
    for feed, (best, *others) in ((feed, files) for feed, files in paired.items() if files):
        # Metadata may come in two forms, or twice.
        rivals = (one.file for one in others if not (one.match and one.match == best.match))
        if rival := next((file for file in rivals if file.read() != best.file.read()), None):
            cause = f"its {feed.title} could be {best.file.place} or {rival.place}"
            doubts[feed] = f"{cause}. Put the match's id in both files' names"
        else:
            kept.append(best)
    named = match_named(main.file)
    if main.feed.scope == "part":
        # A part's name says which part it is, so its companion or its folder tells the match.
        named = match_named(kept[1].file) if kept[1:] else main.file.whole_path.parent.name
    match = next((known.match for known in kept if known.match), named)
    return match, {known.feed: [known.file] for known in kept}, doubts


class _Candidates:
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
