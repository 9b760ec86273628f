"""Rows that were pasted into one table twice."""

import numpy as np
import pandas as pd

from bayesfoot.data.notices import matches_called, refusal, tell

# Without ids, two rows that are alike may be two events in one second. These many can't be.
_FEWEST_DOUBLED, _SHORTEST_STRETCH = 4, 5
_SET_BACK = 120.0  # seconds
_PASSES_OF_A_LOG = 30
_QUICKEST_PASSING = 1.5  # seconds; the median from one pass to the next is 2 to 4


def without_repeats(events: pd.DataFrame, place: str) -> pd.DataFrame:
    rows = pd.util.hash_pandas_object(events, index=False)
    if not rows.duplicated().any():
        return events
    repeated = rows.duplicated() & events["event"].notna()
    repeated |= _is_multiple(events[~repeated], rows[~repeated]).reindex_like(rows).eq(True)
    repeated |= _is_stretch(events[~repeated], rows[~repeated]).reindex_like(rows).eq(True)
    if repeated.any():
        matches = matches_called(events["match"][repeated].unique())
        tell(f"{place}: {repeated.sum():,} of the rows of {matches} repeat others, and count once.")
    return events[~repeated]


def _is_multiple(events: pd.DataFrame, rows: pd.Series) -> pd.Series:
    """Every row of a period is there twice, or three times, in whatever order."""
    alike, periods = rows.groupby(rows), [events["match"], events["period"]]
    copies = alike.transform("size")
    times = copies.groupby(periods).transform(lambda counts: np.gcd.reduce(counts.to_numpy()))
    is_long = rows.groupby(periods).transform("nunique") >= _FEWEST_DOUBLED
    return is_long & (alike.cumcount() >= copies // times)


def _is_stretch(events: pd.DataFrame, rows: pd.Series) -> pd.Series:
    """Row after row has been seen before, while the clock moves on."""
    again = rows.duplicated()
    stretches = events["time"].groupby([(~again).cumsum(), again, events["match"]])
    moments, length = stretches.transform("nunique"), stretches.transform("size")
    is_half = 2 * length >= rows.groupby(events["match"]).transform("size")
    return again & ((moments >= _SHORTEST_STRETCH) | ((moments > 1) & is_half))


def check_logged_once(events: pd.DataFrame, place: str) -> None:
    """Refuses a period that is played through twice, by both teams, with other events."""
    passes = events[(events["type"] == "pass") & events["success"].fillna(True)]
    passes = passes[["match", "period", "time", "team"]]
    periods = [passes["match"], passes["period"]]
    log = (passes["time"].groupby(periods).diff() < -_SET_BACK).groupby(periods).cumsum()
    if not log.any():
        return
    logs = passes.groupby([*periods, log.rename("log")]).agg(
        passes=("time", "size"), teams=("team", "nunique")
    )
    whole = logs[(logs["passes"] >= _PASSES_OF_A_LOG) & (logs["teams"] > 1)].index.droplevel("log")
    for match, period in whole[whole.duplicated()].unique():
        if not _is_one_log(passes[(passes["match"] == match) & (passes["period"] == period)]):
            raise refusal(
                place,
                f"in match {match} the clock of period {period} starts again, with other events. "
                "Give each match its own `match` and each half its `period`, and keep one copy",
            )


def _is_one_log(passes: pd.DataFrame) -> bool:
    """Rows that were only sorted, as by zone, give longer spells on the ball once in order."""
    in_order = passes.sort_values("time", kind="stable")
    given, merged = ((rows["team"] != rows["team"].shift()).sum() for rows in (passes, in_order))
    return merged <= given and in_order["time"].diff().median() >= _QUICKEST_PASSING
