"""A match counts once, whether it is given twice, under another name, or by two providers.

The events here also have the `provider`, and the `place` that they were read from.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import PASSES, SHEET
from bayesfoot.data.events.names import renamed
from bayesfoot.data.events.order import PERIOD_SPAN, rising_clock
from bayesfoot.data.notices import listed, matches_called, refusal, tell, tell_of_copy

# Their matches are known only by a file's name, or by what a user typed.
_FREELY_NAMED = ("statsbomb", "metrica", "impect", "table")
_FEWEST_EVENTS = 50  # two typed examples may be alike and yet be two matches
_SPELL, _SPELLS = 30.0, 100  # seconds, and how many of them are compared in each half
_FEWEST_SPELLS = 60
# Between two logs of a match, the flow of play correlates above 0.9; between matches, near 0.
_SAME_FLOW = 0.7
_SHIFTS = range(2, 21)  # spells; so shifted, two logs of real play have nothing in common
_SAME_MOMENT = 2.0  # seconds
_FEWEST_PASSES = 8  # fewer may fall at another match's moments by chance


@dataclass(frozen=True, eq=False)
class _Log:
    """One provider's account of one match. `passes` has each team's, on one clock."""

    provider: str
    match: str
    place: str
    rows: np.ndarray
    date: np.datetime64
    periods: frozenset[int]
    passes: dict[str, np.ndarray]
    play: int  # a hash
    sides: int  # a hash of who did what
    event_ids: int  # a hash, or 0 for none

    @property
    def teams(self) -> frozenset[str]:
        return frozenset(self.passes)

    @property
    def size(self) -> int:
        return sum(map(len, self.passes.values()))

    def is_fuller_than(self, other: "_Log") -> bool:
        """By its periods or, as a clip of both halves has the same, by its passes."""
        is_longer = self.periods == other.periods and self.size > 1.5 * other.size
        return is_longer or self.periods > other.periods


def each_match_once(events: pd.DataFrame) -> pd.DataFrame:
    events = _without_repeated_periods(events).reset_index(drop=True)
    logs = _logs(events)
    kept = dict.fromkeys(logs)
    spelt: dict[str, str] = {}
    for first, second in _twins(logs):
        if first in kept and second in kept and not _days_apart(first, second) > 1:
            ours, copy = (second, first) if second.is_fuller_than(first) else (first, second)
            _check_copy(ours, copy)
            del kept[copy]
            teams = _paired_teams(ours, copy)
            _take_fixture(events, ours, copy, teams)
            if "table" in (ours.provider, copy.provider) or ours.provider != copy.provider:
                spelt |= {old: new for old, new in teams.items() if old != new and new not in spelt}
    events = _with_distinct_ids(events, list(kept))
    if len(kept) < len(logs):
        events = events.iloc[np.sort(np.concatenate([log.rows for log in kept]))]
    left = set(events["team"].dropna().unique()) if spelt else set()
    return renamed(events, {old: new for old, new in spelt.items() if old in left})


def _hashes(events: pd.DataFrame, *columns: str) -> pd.Series:
    """Their sum is the same for the same play in any order, with or without the match sheet."""
    hashes = pd.util.hash_pandas_object(events[list(columns)], index=False)
    return hashes * (~events["type"].isin(SHEET)).astype("uint64")


def _play(events: pd.DataFrame) -> pd.Series:
    return _hashes(events.assign(time=events["time"].round(3)), "period", "time", "type", "goal")


def _play_by_team(events: pd.DataFrame) -> pd.Series:
    return _play(events) * (_hashes(events, "team") | 1)


def _without_repeated_periods(events: pd.DataFrame) -> pd.DataFrame:
    """A match's periods may be in different files. One that is in two must be the same in both."""
    period = ["provider", "match", "period"]
    is_again = events["batch"] != events.groupby(period)["batch"].transform("min")
    if not is_again.any():
        return events
    plays = events.assign(play=_play_by_team(events))
    copies = plays.groupby([*period, "batch"]).agg(play=("play", "sum"), place=("place", "first"))
    first = copies.groupby(period).transform("first")
    for key in copies.index[copies["play"] != first["play"]]:
        raise _differing(copies["place"][key], key[1], first["place"][key])
    repeated = matches_called(events["match"][is_again].unique())
    tell(f"Given more than once, and counted once: {repeated}.")
    matches = events.groupby(period[:2])
    fixture = {name: matches[name].transform("first") for name in ("home", "home_id")}
    return events.assign(**fixture, date=matches["date"].transform("min"))[~is_again]


def _differing(place: str, match: str, other_place: str) -> Exception:
    return refusal(
        place,
        f"match {match} is also in {other_place}, and the copies differ. Give only one of them, "
        "or different ids if they are two matches",
    )


def _logs(events: pd.DataFrame) -> list[_Log]:
    team, teams = pd.factorize(events["team"])
    names, period = list(teams), events["period"].to_numpy()
    clock = rising_clock(events)
    is_pass = events["type"].isin(PASSES).to_numpy()
    play, sides = _play(events).to_numpy(), _play_by_team(events).to_numpy()
    ids = _hashes(events, "event").to_numpy() * events["event"].notna().to_numpy()
    matches = events.groupby(["provider", "match"], sort=False)
    dates = matches["date"].transform("min").to_numpy()
    return [
        _Log(
            provider,
            match,
            events["place"].iloc[rows[0]],
            rows,
            dates[rows[0]],
            frozenset(np.unique(period[rows]).tolist()),
            {
                names[side]: np.sort(clock[rows[is_pass[rows] & (team[rows] == side)]])
                for side in np.unique(team[rows])
                if side >= 0
            },
            int(play[rows].sum()),
            int(sides[rows].sum()),
            int(ids[rows].sum()),
        )
        for (provider, match), rows in sorted(matches.indices.items(), key=lambda item: item[1][0])
    ]


def _twins(logs: list[_Log]) -> Iterator[tuple[_Log, _Log]]:
    """Pairs of logs of one match. Only those that share something are compared one by one."""
    originals: dict[object, _Log] = {}
    by_teams: dict[frozenset[str], dict[str, list[_Log]]] = defaultdict(lambda: defaultdict(list))
    by_provider = defaultdict(list)
    # A user who gives the very same rows another `match` may be resampling.
    clones = []
    for log in logs:
        # StatsBomb's event ids are unique in the world.
        is_telling = len(log.rows) >= _FEWEST_EVENTS or log.provider == "statsbomb"
        keys: list[object] = [(log.match, log.play, log.teams)]
        if is_telling and log.provider in _FREELY_NAMED:
            # A renamed copy has lost its place in the list of matches, and so its date.
            day = str(log.date) if log.provider == "table" else None
            keys.append((log.sides, log.event_ids, day))
        if twin := next((originals[key] for key in keys if key in originals), None):
            if log.event_ids or log.match == twin.match:
                yield twin, log
            else:
                clones.append(log.match)
            continue
        originals |= dict.fromkeys(keys, log)
        by_teams[log.teams][log.provider].append(log)
        by_provider[log.provider].append(log)
    for meetings in by_teams.values():
        for ours, theirs in combinations(meetings.values(), 2):
            for one, other in product(ours, theirs):
                if _days_apart(one, other) <= 1 or _agreement(one, other) >= 0.8:
                    yield one, other
        if len(typed := meetings.get("table", [])) > 1:  # a table may mix providers
            for one, other in _flowing_alike(typed, typed):
                if one.event_ids or _agreement(one, other, within=1e-4) < 0.99:
                    yield one, other
                else:
                    clones.append(other.match)
    if clones:
        tell(f"The play of {matches_called(clones)} is another's too. Each id counts as a match.")
    for ours, theirs in combinations(by_provider.values(), 2):
        yield from _flowing_alike(ours, theirs)


def _days_apart(one: _Log, other: _Log) -> float:
    """NaN if either has no date. Providers' time zones may put a match on the next day."""
    return float(abs((one.date - other.date) / np.timedelta64(1, "D")))


def _agreement(one: _Log, other: _Log, within: float = _SAME_MOMENT) -> float:
    """The share of the shorter log's passes that the other has too."""
    short, long = sorted((one, other), key=lambda log: log.size)
    found = [_is_near(times, long.passes[team], within) for team, times in short.passes.items()]
    return float(np.concatenate(found).mean()) if short.size >= _FEWEST_PASSES else 0.0


def _is_near(times: np.ndarray, others: np.ndarray, within: float) -> np.ndarray:
    before, after = (np.searchsorted(others, times + way * within) for way in (-1, 1))
    return after > before


def _flow(log: _Log) -> np.ndarray:
    """Which side passed more in each spell, as a unit vector; or zeros, for too little play."""
    edges = np.add.outer([PERIOD_SPAN, 2 * PERIOD_SPAN], _SPELL * np.arange(_SPELLS + 1))
    counts = [np.diff(np.searchsorted(times, edges)).ravel() for times in log.passes.values()]
    if len(counts) != 2 or (is_live := counts[0] + counts[1] > 0).sum() < _FEWEST_SPELLS:
        return np.zeros(2 * _SPELLS, "float32")
    lead = counts[0] - counts[1]
    flow = (lead - lead[is_live].mean()) * is_live
    return (flow / max(np.linalg.norm(flow), 1)).astype("float32")


def _flowing_alike(ours: list[_Log], theirs: list[_Log]) -> Iterator[tuple[_Log, _Log]]:
    """By the play alone, so whatever the teams are called."""
    flows = np.array([_flow(log) for log in theirs])
    long = np.flatnonzero(flows.any(axis=1))
    flows = flows[long]
    for log in ours:
        if (flow := _flow(log)).any():
            for number in long[np.abs(flows @ flow) > _SAME_FLOW]:
                if theirs[number] is not log and _is_same_flow(log, theirs[number]):
                    yield log, theirs[number]


def _is_same_flow(one: _Log, other: _Log) -> bool:
    """Matches that are simulated to one timetable are as alike when one is shifted."""
    ours, theirs = _flow(one), _flow(other)
    if one.teams == other.teams and ours @ theirs < 0:
        return False  # each side has the other's part
    shifted = max(abs(ours @ np.roll(theirs, shift)) for shift in _SHIFTS)
    return bool(shifted < _SAME_FLOW * abs(ours @ theirs))


def _paired_teams(ours: _Log, copy: _Log) -> dict[str, str]:
    """Our name for each of the copy's teams."""
    if ours.teams == copy.teams:
        return {team: team for team in ours.teams}
    way = 1 if _flow(ours) @ _flow(copy) > 0 else -1
    return dict(zip(copy.passes, list(ours.passes)[::way], strict=True))


def _check_copy(ours: _Log, copy: _Log) -> None:
    is_edited = ours.match == copy.match and "table" in (ours.provider, copy.provider)
    if not copy.periods <= ours.periods or (is_edited and ours.play != copy.play):
        raise _differing(copy.place, copy.match, ours.place)
    tell_of_copy(copy.place, copy.match, ours.place, ours.match)


def _take_fixture(events: pd.DataFrame, ours: _Log, copy: _Log, teams: dict[str, str]) -> None:
    """The copy may know the day and the home side, where the log that is kept doesn't."""
    if np.isnat(ours.date) and not np.isnat(copy.date):
        events.loc[ours.rows, "date"] = copy.date
    homes = events["home"].iloc[copy.rows].dropna()
    if len(homes) and events["home"].iloc[ours.rows].isna().all():
        events.loc[ours.rows, "home"] = teams.get(homes.iloc[0])


def _with_distinct_ids(events: pd.DataFrame, logs: list[_Log]) -> pd.DataFrame:
    """Two providers may number different matches alike."""
    by_id = defaultdict(list)
    for log in logs:
        by_id[log.match].append(log)
    sharing = [shared for shared in by_id.values() if len(shared) > 1]
    for one, other in (pair for shared in sharing for pair in combinations(shared, 2)):
        if one.teams == other.teams and not _days_apart(one, other) > 1:
            raise _differing(other.place, other.match, one.place)
    if not sharing:
        return events
    is_shared = events["match"].isin([shared[0].match for shared in sharing])
    ids = events["match"].mask(is_shared, events["provider"] + "-" + events["match"])
    tell(
        f"Providers give one id to different matches, now called {listed(ids[is_shared].unique())}."
    )
    return events.assign(match=ids)
