"""The value of passes, before their outcomes and after, by pass, player or team."""

from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from bayesfoot.batch import Season
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.data.sources import Sources
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.fits import MEANT_FIT, meant_posterior, pass_posterior, struck_posterior
from bayesfoot.passing.matches import kick_matches
from bayesfoot.passing.measures import by_player, team_success
from bayesfoot.passing.measures.efficiency import each_model, efficiency_table, reception_tallies
from bayesfoot.passing.measures.value.model import (
    DEFAULT_CONSTANTS,
    Constants,
    StateValue,
    state_value,
)
from bayesfoot.passing.measures.value.stakes import as_played, meant_stakes, struck_stakes
from bayesfoot.passing.models.meant.posterior import MeantPosterior
from bayesfoot.passing.models.protocol import PassPosterior, in_batches
from bayesfoot.passing.situations import Situations


def value(
    kicks: KickSources,
    fit: FitSource | None = None,
    *,
    meant: bool = False,
    by: Literal["pass", "player", "team"] = "pass",
    constants: Constants = DEFAULT_CONSTANTS,
    teams: Sources | pd.DataFrame | None = None,
    events: EventSources | None = None,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
    season: Season | None = None,
) -> pd.DataFrame:
    """Values passes in goals: what each stood to gain, less what it risked.

    Parameters
    ----------
    kicks
        Kick tables: files, folders or zips, a DataFrame, or what `read_kicks` returns.
    fit
        A pass fit, its path, or the name of a bundled one: by default `aleague-2024`, or for
        passes as meant, `worldcup-aleague`.
    meant
        Value each pass as it was meant, before it was struck. This is the default for a pass
        without velocities.
    by
        A row for each `pass`, or the mean of a `player`'s or a `team`'s.
    constants
        What a place on the pitch is worth: `epl-2017`, `published`, or a fit by `fit_value`.
    teams
        By team, a table of `team` and any of `shots`, `attacking_third_passes` and `standing`, to
        join to the result for `correlations`.
    events
        By team, events in which to count the first two of those.
    interval
        The probability that each interval holds.
    seed
        Changes the simulated variation between matches. Without it, every run is the same.
    season
        Where to compute the matches; on all this machine's cores by default.

    Returns
    -------
    pandas.DataFrame
        By pass: `match, pass, value, value_low, value_high, gain, risk, added`, the `model` that
        judged it, and its `period, time, team, player, x, y`.
        `gain` is the value less the ball's worth before the
        pass, and `risk` the chance of failing times the worth that it would lose. Those are
        expectations, and `added` is the gain that came about, where the outcome is known. By
        player or team: the mean `value` and `gain` of a pass, each pooled and `_raw`. A team also
        has its total `efficiency`, and a `rank` by value. A player has `gain_above`, the gain
        beyond that usual for the same places and position, and a `rank` in the position by it.
        Ranks are missing where the data can't tell the rows apart.

    Examples
    --------
    >>> passes.value(passes.example())[["player", "value", "gain"]]
    """
    by_player.check_grouping(by, ("pass", "player", "team"), interval)
    if by != "team" and (teams is not None or events is not None):
        raise InputError(
            "Shots, passes and standing are compared by team, so group by team.", see=["by"]
        )
    if meant:
        posterior: PassPosterior | None = meant_posterior(MEANT_FIT if fit is None else fit)
    else:
        posterior = None if fit is None else pass_posterior(fit, seed)
    matches = kick_matches(kicks)
    signs = None if teams is None else team_success.read_signs(teams)
    if events is not None:
        counted = team_success.signs_in_events(read_events(events), [one.name for one in matches])
        signs = counted if signs is None else signs.combine_first(counted)
    work = partial(_of_match, posterior, state_value(constants), by, interval, seed)
    rows = (season or Season()).table(matches, work)
    if by == "pass":
        return rows
    if by == "player":
        measures = ["gain_above", "value", "gain"]
        return by_player.in_order(
            by_player.mean_table(by_player.identified(rows), measures, interval)
        )
    table = by_player.mean_table(rows.dropna(subset="value"), ["value", "gain"], interval, by)
    if len(tallies := rows[rows["value"].isna()]):
        efficiency = efficiency_table(tallies, by, interval).set_index(by).filter(like="total")
        table = table.join(
            efficiency.rename(columns=lambda n: n.replace("total", "efficiency")), by
        )
    return by_player.in_order(table if signs is None else team_success.with_signs(table, signs))


def pass_values(
    kicks: Kicks, posterior: PassPosterior, f: StateValue, interval: float = DEFAULT_INTERVAL
) -> pd.DataFrame:
    """Return each pass's `value` with its interval, `gain`, `risk`, `added`, and its chance `p`.

    A pass with an outcome but no known end has the value that the model expects of that outcome.
    """

    def summarised(batch: np.ndarray) -> pd.DataFrame:
        if isinstance(posterior, MeantPosterior):
            stakes = meant_stakes(f, posterior, kicks.take(batch))
        else:
            stakes = struck_stakes(f, struck_posterior(posterior), Situations.of(kicks.take(batch)))
        means = {name: part.mean(axis=0, dtype=float) for name, part in stakes._asdict().items()}
        return pd.DataFrame(estimate("value", stakes.value, interval) | means)

    table = pd.concat(in_batches(summarised, len(kicks)), ignore_index=True)
    p, success, failure = (table.pop(name) for name in ("complete", "success", "failure"))
    before, outcome = f.before(played := as_played(kicks)), played["outcome"]
    expected = (success / p.clip(1e-6)).where(outcome == "complete", failure / (1 - p).clip(1e-6))
    added = pd.Series(f.added(played)).fillna((expected - before).where(outcome.notna()))
    return table.assign(
        gain=table["value"] - before, risk=(1 - p) * before - failure, added=added, p=p
    )


def _of_match(
    posterior: PassPosterior | None,
    f: StateValue,
    by: str,
    interval: float,
    seed: int | None,
    kicks: Kicks,
) -> pd.DataFrame:
    """Return a row for each pass and then, by team, the `reception_tallies` if they are known."""
    values = pd.concat(
        pass_values(part, own, f, interval).set_axis(rows).assign(model=own.model.spec.name)
        for rows, part, own in each_model(kicks, posterior, seed)
    ).drop(columns="p")
    if by == "pass":
        return kicks.with_context(kicks.passes[["match", "pass"]].join(values))
    rows = kicks.passes[["match", "x", "y"]].join([values, by_player.passers_of(kicks)])
    if by == "team" and kicks.players["received"].any():
        return pd.concat([rows, reception_tallies(kicks, posterior, seed=seed)], ignore_index=True)
    return rows
