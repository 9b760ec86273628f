"""The paper's Table 2: how the pass measures go with other signs of a good team."""

from collections.abc import Collection
from itertools import product

import pandas as pd
from scipy import stats

from bayesfoot.data.events.columns import PITCH_LENGTH, SHOOT_OUT_PERIOD
from bayesfoot.data.finding.search import table_files
from bayesfoot.data.notices import tell
from bayesfoot.data.sources import Sources
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.reading import read_table
from bayesfoot.errors import InputError
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, tails
from bayesfoot.text import printable

SIGNS = ("shots", "attacking_third_passes", "standing")
MEASURES = {"efficiency": "efficiency_raw", "value": "value_raw"}
FEWEST_TEAMS = 4
_COLUMNS = (Column("team", "text", required=True), *(Column(name, "number") for name in SIGNS))


def read_signs(source: Sources | pd.DataFrame) -> pd.DataFrame:
    """Read, by team, those of `SIGNS` that a user's table has."""
    if len(files := list(table_files(source, _COLUMNS))) != 1:
        raise InputError("Give the teams' figures as one table.")
    table = read_table(files[0], _COLUMNS)
    teams = table.rows["team"].astype("str")
    if (faulty := teams.isna() | teams.duplicated()).any():
        raise table.error(teams.index[faulty][0], "each row needs a `team` of its own")
    signs = table.rows[list(SIGNS)].set_axis(teams).dropna(axis="columns", how="all")
    if signs.empty:
        raise InputError(f"{table.place}: it needs one of the columns {', '.join(SIGNS)}.")
    return signs


def signs_in_events(events: pd.DataFrame, matches: Collection[str] = ()) -> pd.DataFrame:
    """Count each team's shots and attacking-third passes a match: in `matches`, if it has any."""
    events = events[events["period"] != SHOOT_OUT_PERIOD]
    if (is_wanted := events["match"].isin(matches)).any():
        events = events[is_wanted]
    counted = events[["team", "match"]].assign(shots=events["type"] == "shot")
    if events["x"].notna().any():
        is_pass = events["type"].isin(("pass", "cross"))
        counted["attacking_third_passes"] = is_pass & (events["x"] > PITCH_LENGTH / 6)
    return counted.groupby(["team", "match"]).sum().groupby("team").mean()


def with_signs(teams: pd.DataFrame, signs: pd.DataFrame) -> pd.DataFrame:
    """Join the teams to their signs by name, with a warning for those that have none."""
    if len(lacking := teams.loc[~teams["team"].isin(signs.index), "team"]):
        names = printable(", ".join(lacking.fillna("(no name)")))
        tell(f"There are no shots, passes or standing under these names: {names}.")
    return teams.join(signs[[name for name in SIGNS if name in signs]], on="team")


def correlations(teams: pd.DataFrame, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """Correlates teams' efficiency and value with other signs of a good team.

    `r` is Pearson's, of the raw measures as in the paper. Its interval is Fisher's, which is close
    to the posterior's under a flat prior on artanh r.

    Parameters
    ----------
    teams
        What `value` returns by team, given `teams` or `events`. It needs four teams.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        `measure, against, teams, r, r_low, r_high`.
    """
    tails(interval)
    rows = []
    for (measure, column), sign in product(MEASURES.items(), SIGNS):
        pairs = teams.reindex(columns=[column, sign]).dropna()
        if len(pairs) >= FEWEST_TEAMS and (pairs.nunique() > 1).all():
            r = stats.pearsonr(pairs[column], pairs[sign])
            rows.append((measure, sign, len(pairs), r.statistic, *r.confidence_interval(interval)))
    if not rows:
        raise InputError(
            f"A correlation needs {FEWEST_TEAMS} teams that differ in one of {', '.join(SIGNS)}, "
            "under the names that the kick tables use."
        )
    return pd.DataFrame(rows, columns=["measure", "against", "teams", "r", "r_low", "r_high"])
