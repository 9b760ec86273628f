"""Rows, passes and matches count once, however often they are given.

Copies are known by hashes of their rows. A sum of those is the same in whatever order the rows
come. Two copies under one id must agree. Rows here also have the `place` that they came from.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import PASSES, SHEET, rising_clock
from bayesfoot.data.notices import listed, matches_called, refusal, tell
from bayesfoot.data.tables.reading import Table
from bayesfoot.errors import InputError
from bayesfoot.text import counted

SCENE = ["x", "y", "vx", "vy", "vz"]  # what tells one pass from another, whatever it is called

# Without ids, two rows that are alike may be two events in one second. These many can't be.
_FEWEST_DOUBLED, _SHORTEST_STRETCH = 4, 5
_FEWEST_EVENTS, _FEWEST_PASSES = 50, 20  # two typed examples may be alike and yet be two matches
_NEARLY_ALL = 0.8
_SET_BACK = 120.0  # s
_PASSES_OF_A_LOG = 30
_QUICKEST_PASSING = 1.5  # s; the median from one pass to the next is 2 to 4
_SAME_MOMENT = 2.0  # s between two providers' times for a pass
_FEWEST_TIMED = 8  # passes; fewer may fall at another match's moments by chance
_DAY = pd.Timedelta(days=1)  # by which providers' time zones may differ


def _hashes(rows: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(rows, index=False)


def _differing(place: str, what: str, other_place: str) -> InputError:
    advice = "Give only one of them, or different ids if they aren't copies"
    return refusal(place, f"{what} is also in {other_place}, and the copies differ. {advice}")


def _tell_of_copy(place: str, match: str, first_place: str, first_match: str) -> None:
    tell(f"{place}: match {match} is match {first_match} of {first_place} again, and counts once.")


def _is_pasted(hashes: pd.Series, block: pd.Series, fewest: int = 1) -> pd.Series:
    """The spare rows of each block in which every row is there twice, or three times."""
    alike = hashes.groupby(hashes)
    copies = alike.transform("size")
    times = copies.groupby(block).transform(lambda counts: np.gcd.reduce(counts.to_numpy()))
    is_long = hashes.groupby(block).transform("nunique") >= fewest
    return is_long & (alike.cumcount() >= copies // times)


def each_event_once(events: pd.DataFrame, place: str) -> pd.DataFrame:
    """One table's events, less the rows that were pasted into it again."""
    if not (hashes := _hashes(events)).duplicated().any():
        return events
    hashes = hashes[~(hashes.duplicated() & events["event"].notna())]
    period = events.groupby(["match", "period"]).ngroup()
    hashes = hashes[~_is_pasted(hashes, period[hashes.index], _FEWEST_DOUBLED)]
    # In a stretch that was pasted, row after row has been seen before while the clock moves on.
    again, rest = hashes.duplicated(), events.loc[hashes.index]
    stretches = rest["time"].groupby([(~again).cumsum(), again, rest["match"]])
    moments, length = stretches.transform("nunique"), stretches.transform("size")
    is_half = 2 * length >= hashes.groupby(rest["match"]).transform("size")
    rest = rest[~(again & ((moments >= _SHORTEST_STRETCH) | ((moments > 1) & is_half)))]
    if len(spare := events["match"].drop(rest.index)):
        matches = matches_called(spare.unique())
        tell(f"{place}: {len(spare):,} of the rows of {matches} repeat others, and count once.")
    return rest


def check_logged_once(events: pd.DataFrame, place: str) -> None:
    """Refuse a period that is played through twice, by both teams, with other events."""
    passes = events[(events["type"] == "pass") & events["success"].fillna(True)]
    passes = passes[["match", "period", "time", "team"]]
    for (match, period), own in passes.groupby(["match", "period"]):
        if not (log := (own["time"].diff() < -_SET_BACK).cumsum()).any():
            continue
        logs = own["team"].groupby(log)
        is_twice = ((logs.size() >= _PASSES_OF_A_LOG) & (logs.nunique() > 1)).sum() > 1
        # Rows that were only sorted, as by zone, give longer spells on the ball once in order.
        in_order = own.sort_values("time", kind="stable")
        given, merged = ((rows["team"] != rows["team"].shift()).sum() for rows in (own, in_order))
        if is_twice and (merged > given or in_order["time"].diff().median() < _QUICKEST_PASSING):
            raise refusal(
                place,
                f"in match {match} the clock of period {period} starts again, with other events. "
                "Give each match its own `match` and each half its `period`, and keep one copy",
            )


@dataclass(eq=False)
class _Log:
    """One provider's account of one match: these `rows` of the `events`."""

    provider: str
    match: str
    place: str
    date: pd.Timestamp
    events: pd.DataFrame
    rows: np.ndarray
    periods: frozenset[int]
    passes: dict[str, np.ndarray]  # each team's, on one clock
    size: int

    @cached_property
    def play(self) -> int:
        return _play(self.events.iloc[self.rows]).sum()

    @cached_property
    def ids(self) -> set[str]:
        own = self.events.iloc[self.rows]
        return set(own["event"][~own["type"].isin(SHEET)].dropna())

    def is_same_play(self, other: "_Log") -> bool:
        return self.size == other.size and self.play == other.play


def each_match_once(events: pd.DataFrame) -> pd.DataFrame:
    """The events of many files, each of which is a `batch` of some `provider`.

    A copy that is dropped gives the other its date and home side, if that lacks them.
    """
    events = _each_period_once(events).reset_index(drop=True)
    kept = dict.fromkeys(logs := _logs(events))
    for first, second in _twins(logs):
        if first in kept and second in kept:
            is_longer = second.periods == first.periods and second.size > 1.5 * first.size
            is_fuller = is_longer or second.periods > first.periods
            ours, copy = (second, first) if is_fuller else (first, second)
            is_edited = ours.match == copy.match and "table" in (ours.provider, copy.provider)
            is_edited = is_edited and not ours.is_same_play(copy)
            if is_edited or not copy.periods <= ours.periods:
                raise _differing(copy.place, f"match {copy.match}", ours.place)
            _tell_of_copy(copy.place, copy.match, ours.place, ours.match)
            del kept[copy]
            for name in ("date", "home"):
                known = events[name].iloc[[*ours.rows, *copy.rows]].dropna()
                events.loc[ours.rows, name] = next(iter(known), None)
    if len(kept) < len(logs):
        events = events.iloc[np.sort(np.concatenate([log.rows for log in kept]))]
    if shared := [match for match, n in Counter(log.match for log in kept).items() if n > 1]:
        is_shared = events["match"].isin(shared)
        ids = events["match"].mask(is_shared, events["provider"] + "-" + events["match"])
        tell(f"Providers give one id to two matches, now called {listed(ids[is_shared].unique())}.")
        events = events.assign(match=ids)
    return events


def _play(events: pd.DataFrame) -> pd.Series:
    """Hashes whose sum is the same for the same play, with or without the match sheet."""
    told = events[["period", "time", "type", "goal", "team"]].round({"time": 3})
    return _hashes(told) * (~events["type"].isin(SHEET)).astype("uint64")


def _each_period_once(events: pd.DataFrame) -> pd.DataFrame:
    """A match's periods may be in different files. One that is in two must be the same in both."""
    if not events["batch"].any():
        return events
    period = ["provider", "match", "period"]
    is_again = events["batch"] != events.groupby(period)["batch"].transform("min")
    if not is_again.any():
        return events
    copies = events.assign(play=_play(events)).groupby([*period, "batch"])
    copies = copies.agg(play=("play", "sum"), place=("place", "first"))
    first = copies.groupby(period).transform("first")
    for key in copies.index[copies["play"] != first["play"]]:
        raise _differing(copies["place"][key], f"match {key[1]}", first["place"][key])
    repeated = matches_called(events["match"][is_again].unique())
    tell(f"Given more than once, and counted once: {repeated}.")
    fixture = events.groupby(period[:2])[["date", "home"]].transform("first")
    return events.assign(**fixture)[~is_again]


def _logs(events: pd.DataFrame) -> list[_Log]:
    team, teams = pd.factorize(events["team"])
    period, clock = events["period"].to_numpy(), rising_clock(events)
    is_pass = events["type"].isin(PASSES).to_numpy()
    matches = events.groupby(["provider", "match"], sort=False)
    places, dates, logs = matches["place"].first(), matches["date"].min(), []
    for (provider, match), date in dates.items():
        rows = matches.indices[provider, match]
        own, sides = rows[is_pass[rows]], np.unique(team[rows])
        passes = {teams[side]: np.sort(clock[own[team[own] == side]]) for side in sides[sides >= 0]}
        periods = frozenset(np.unique(period[rows]))
        about = provider, match, places[provider, match], date
        logs.append(_Log(*about, events, rows, periods, passes, len(own)))
    return logs


def _twins(logs: list[_Log]) -> Iterator[tuple[_Log, _Log]]:
    """Pairs of logs of one match: they have the same teams, and don't state different days."""
    by_teams, clones = defaultdict(list), []
    for log in logs:
        by_teams[frozenset(log.passes)].append(log)
    for one, other in (pair for own in by_teams.values() for pair in combinations(own, 2)):
        days_apart = abs((one.date - other.date) / _DAY)  # NaN if either has no date
        if days_apart > 1:
            continue
        # StatsBomb's event ids are unique in the world.
        is_telling = len(one.rows) >= _FEWEST_EVENTS or one.provider == "statsbomb"
        if one.provider != other.provider:
            if days_apart <= 1 or one.match == other.match or _passed_together(one, other):
                yield one, other
        elif is_telling and one.is_same_play(other):
            if one.ids and one.ids == other.ids:
                yield one, other
            elif one.provider == "table":  # the very same rows with no ids may be a resampling
                clones.append(other.match)
        elif one.provider == "table" and days_apart == 0:
            tell(f"Matches {one.match} and {other.match} have the same teams and date. Both count.")
    if clones:
        tell(f"The play of {matches_called(clones)} is another's too. Each id counts as a match.")


def _passed_together(one: _Log, other: _Log) -> bool:
    """Whether nearly all of the shorter log's passes are in the other too."""
    short, long = sorted((one, other), key=lambda log: log.size)
    found = 0
    for team, times in short.passes.items():
        window = [times - _SAME_MOMENT, times + _SAME_MOMENT]
        before, after = np.searchsorted(long.passes[team], window)
        found += (after > before).sum()
    return short.size >= _FEWEST_TIMED and found >= _NEARLY_ALL * short.size


def scenes_in(table: Table) -> pd.DataFrame:
    """A row per pass: `match, place`, and `scene`, a hash of where everybody is and is heading."""
    means = table.rows.groupby(["match", "pass"], sort=False)[SCENE].mean()
    # Cut where no mean of rounded numbers falls, so that a copy in float32 has the same hash.
    scenes = _hashes(np.floor(1000 * means + 1 / np.pi)).rename("scene").reset_index("match")
    return scenes.astype({"match": "str"}).assign(place=table.place)


def copied_matches(scenes: Iterable[pd.DataFrame]) -> set[str]:
    """The matches whose passes a fuller match has too, or an earlier one that is as full."""
    passes = pd.concat(scenes, ignore_index=True).drop_duplicates(["match", "scene"])
    places = passes.groupby("match")["place"].first()
    passes["size"] = passes.groupby("match").transform("size")
    passes = passes.sort_values("size", ascending=False, kind="stable")
    passes["original"] = passes.groupby("scene")["match"].transform("first")
    shared = passes[passes["match"] != passes["original"]][["match", "original", "size"]]
    copies = set()
    for (match, original, size), count in shared.value_counts(sort=False).items():
        if count >= max(_FEWEST_PASSES, _NEARLY_ALL * size):
            _tell_of_copy(places[match], match, places[original], original)
            copies.add(match)
    return copies


def each_pass_once(rows: pd.DataFrame, content: list[str]) -> pd.DataFrame:
    """Rows of kick tables, with their pass's number as `kick`. `content` names what is compared.

    Passes with the same content are one if they have the same id, or state the same moment.
    """
    balls = rows[rows["role"] == "ball"]
    is_alike = balls.duplicated(["match", "period", "time", "x", "y"], False)
    is_alike = is_alike & balls["time"].notna() | balls.duplicated(["match", "pass"], False)
    if not is_alike.any():
        return rows
    doubled = rows[rows["kick"].isin(balls["kick"][balls["kick"].duplicated()])]
    is_spare = _is_pasted(_hashes(doubled[[*content, "kick"]]), doubled["kick"])
    rows = rows.drop(doubled.index[is_spare])

    balls = balls[is_alike].drop_duplicates("kick").set_index("kick")
    suspects = rows[rows["kick"].isin(balls.index)]
    balls["content"] = _hashes(suspects[content]).groupby(suspects["kick"]).sum()
    is_again = balls.duplicated(["match", "pass", "content"])
    for _, rivals in balls[~is_again].groupby(["match", "pass"]):
        if len(rivals) > 1:
            first, second = rivals.head(2).to_dict("records")
            place = "{place}, match {match}, pass {pass}".format_map(second)
            raise _differing(place, "it", first["place"])
    is_renumbered = balls["time"].notna() & balls.duplicated(["match", "content"]) & ~is_again
    for place, own in balls[is_renumbered].groupby("place"):
        tell(f"{place}: left out {counted(len(own), 'pass')} that repeat others under another id.")
    copies = balls.index[is_again | is_renumbered]
    return rows[~rows["kick"].isin(copies)] if len(copies) else rows
