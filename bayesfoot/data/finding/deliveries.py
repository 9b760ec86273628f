"""Put each file of events or frames together with its companions."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from bayesfoot.data.finding.pairing import Candidates, match_named
from bayesfoot.data.providers.common.feeds import Delivery, Feed, Reader, Recognised, SeasonFiles

type Beside = Callable[[], list[Recognised]]


def deliveries(reader: Reader, given: Sequence[Recognised], beside: Beside) -> list[Delivery]:
    """A delivery for each match. `beside` has the files to try where none that was given fits."""
    mains = _files_of(reader.feed, given)
    if not mains:
        return []
    lists = [feed for feed in reader.companions if feed.scope == "season"]
    season = SeasonFiles(
        {
            feed: tuple(known.file for known in _files_of(feed, given) or _files_of(feed, beside()))
            for feed in lists
        }
    )
    paired = {
        feed: _pair(mains, feed, given, beside) for feed in reader.companions if feed not in lists
    }
    found = [
        _delivery(reader, main, {feed: paired[feed][number] for feed in paired}, season)
        for number, main in enumerate(mains)
    ]
    return _with_parts_joined(found) if reader.feed.scope == "part" else found


def _files_of(feed: Feed, files: Sequence[Recognised]) -> list[Recognised]:
    return [known for known in files if known.feed == feed]


def _pair(
    mains: Sequence[Recognised], feed: Feed, given: Sequence[Recognised], beside: Beside
) -> list[list[Recognised]]:
    """For each main file, the likeliest files of the feed."""
    offered = _files_of(feed, given)
    if feed.scope == "part":
        return _parts_by_match(mains, offered or _files_of(feed, beside()))
    in_parts = mains[0].feed.scope == "part"
    only_pair = len(offered) == 1 and (len(mains) == 1 or in_parts)
    named, rivals = Candidates(offered), Candidates(mains)
    nearby = cache(lambda: Candidates(_files_of(feed, beside())))

    def is_its_own(main: Recognised, other: Recognised) -> bool:
        """Where no id settles it, one match's metadata must not serve another too."""
        if in_parts or (main.match and other.match):
            return True
        claimants = rivals.nearest(other, trust_names=not only_pair)
        return {match_named(rival.file) for rival in claimants} <= {match_named(main.file)}

    return [
        [
            other
            for other in named.nearest(main, trust_names=not only_pair) or nearby().nearest(main)
            if is_its_own(main, other)
        ]
        for main in mains
    ]


def _parts_by_match(
    mains: Sequence[Recognised], offered: Sequence[Recognised]
) -> list[list[Recognised]]:
    """A match's first part gets all its companion's parts, whose content says when each is."""
    by_match = defaultdict(list)
    for other in offered:
        by_match[other.match].append(other)
    return [by_match.pop(main.match, []) for main in mains]


def _delivery(
    reader: Reader, main: Recognised, paired: dict[Feed, list[Recognised]], season: SeasonFiles
) -> Delivery:
    kept, doubts = {reader.feed: [main]}, {}
    for feed, (best, *rivals) in ((feed, files) for feed, files in paired.items() if files):
        if feed.scope == "part":
            kept[feed] = [best, *rivals]
        elif rival := next((rival for rival in rivals if not _is_alike(best, rival)), None):
            doubts[feed] = (
                f"{main.file.place}: its {feed.title} could be {best.file.place} or "
                f"{rival.file.place}. Put the match's id in both files' names."
            )
        else:
            kept[feed] = [best]
    stated = (files[0].match for files in kept.values())
    named = match_named(main.file)
    if reader.feed.scope == "part":
        # A part's name says which part it is, so its companion or its folder tells the match.
        wholes = (match_named(kept[feed][0].file) for feed in kept if feed.scope == "match")
        named = next(wholes, main.file.whole_path.parent.name)
    files = {feed: tuple(known.file for known in found) for feed, found in kept.items()}
    return Delivery(next(filter(None, stated), named), reader, files, season, doubts)


def _is_alike(first: Recognised, second: Recognised) -> bool:
    """Metadata may come in two forms, or twice."""
    return bool(first.match and first.match == second.match) or (
        first.file.peek() == second.file.peek()
    )


def _with_parts_joined(parts: Sequence[Delivery]) -> list[Delivery]:
    by_match = defaultdict(list)
    for part in parts:
        by_match[part.match].append(part)
    return [
        replace(
            found[0],
            files={
                feed: tuple(
                    dict.fromkeys(file for one in found for file in one.files.get(feed, ()))
                )
                for feed in {feed: None for one in found for feed in one.files}
            },
            doubts={feed: doubt for one in found for feed, doubt in one.doubts.items()},
        )
        for found in by_match.values()
    ]
