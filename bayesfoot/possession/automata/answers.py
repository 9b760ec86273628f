"""What a fitted automaton says about each team.

Values are against an average opponent, level, eleven against eleven and on neutral ground.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate, estimates
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.automata.automaton import Automaton
from bayesfoot.possession.automata.chain import LOSS, SHOT, STATES, Chain, nodes_of
from bayesfoot.possession.automata.choices import fate_chances
from bayesfoot.possession.automata.transitions import Transitions


def allowed_links(fit: xr.DataTree) -> np.ndarray:
    states = Transitions.of(fit).states
    return Automaton.of(spec_of(fit)).allowed(states)


def chains(fit: xr.DataTree) -> Iterator[tuple[str | None, Chain]]:
    """The draws of the league's typical team (None), and then of each team.

    A fit of one team's players has no league.
    """
    data, allowed = Transitions.of(fit), allowed_links(fit)
    remembered = ["log_odds", "memory"] if data.memory else []
    draws = flat_draws(fit, variables=["p", "pooled_p", *remembered])

    def chain(links: np.ndarray, teams: slice) -> Chain:
        if not data.memory:
            return Chain.of(allowed, links)
        log_odds, memory = (draws[name][:, :, teams].mean(axis=2) for name in remembered)
        keep, shot = np.moveaxis(log_odds[..., None, :] + memory[..., None], 1, 0)
        by_stage = fate_chances(keep, shot, allowed, np)
        return replace(Chain.of(allowed, links), by_stage=by_stage, memory=data.memory)

    if not data.groups:  # the teams' effects add up to zero
        yield None, chain(draws["pooled_p"], slice(None))
    for i, team in enumerate(data.teams):
        yield team, chain(draws["p"][:, i], slice(i, i + 1))


def chain_table(fit: FitSource, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """Sum up each team's automaton, against an average opponent and in a level game.

    Parameters
    ----------
    fit
        A fit of an automaton, or its path.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        By team: `keep_rate`, `mean_length`, `shot_chance` (a possession) and `p_s` (an action).
    """
    fit = load_fit(fit, kind="automaton")
    rows = []
    for team, chain in chains(fit):
        length, shot = chain.totals()
        draws = {
            "keep_rate": 1 - 1 / length,
            "mean_length": length,
            "shot_chance": shot,
            "p_s": shot / length,
        }
        if team is not None:
            rows.append({"team": team} | estimates(draws, interval))
    return pd.DataFrame(rows).sort_values("keep_rate", ascending=False, ignore_index=True)


def state_table(fit: FitSource, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """Show where each team's possessions break, and what each state is worth.

    Parameters
    ----------
    fit
        A fit of an automaton, or its path.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        A row for each team and state; the league's `team` is missing. `share` is of the team's
        actions. `loss` and `shot` are the chances that an action there ends the possession so.
        `actions` (this one included) and `shot_chance` are what is still to come.

    Examples
    --------
    >>> bayesfoot.state_table("fits/epl-2017-zones.nc").query("team == 'Burnley'")
    """
    fit = load_fit(fit, kind="automaton")
    states, parts = Transitions.of(fit).states, []
    for team, chain in chains(fit):
        visits, (actions, shot_chance) = chain.visits(), chain.prospects()
        draws = {
            "share": visits / visits.sum(axis=-1, keepdims=True),
            "loss": chain.matrix[:, STATES, LOSS],
            "shot": chain.matrix[:, STATES, SHOT],
            "actions": actions,
            "shot_chance": shot_chance,
        }
        parts.append({"team": team, "state": states} | estimates(draws, interval))
    return _stacked(parts)


def link_table(fit: FitSource, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """Tabulate each team's transition matrix, and how it differs from the league's.

    Parameters
    ----------
    fit
        A fit of an automaton, or its path.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        A row for each team and link: `source, target, count, p`. `pooled` is the league's p or,
        for players, that of a typical player of the position. `difference` is p less that, and
        `p_above` the probability that it is positive.
    """
    fit = load_fit(fit, kind="automaton")
    data, allowed = Transitions.of(fit), allowed_links(fit)
    draws = flat_draws(fit, variables=["p", "pooled_p"])
    source, target = np.array(nodes_of(data.states))[np.argwhere(allowed).T]
    counts, parts = data.by_team(data.counts[:, allowed]), []
    for i, team in enumerate(data.teams):
        difference = draws["p"][:, i] - draws["pooled_p"]
        parts.append(
            {"team": team, "source": source, "target": target, "count": counts[i]}
            | estimate("p", draws["p"][:, i], interval)
            | {"pooled": draws["pooled_p"].mean(axis=0)}
            | estimate("difference", difference, interval)
            | {"p_above": (difference > 0).mean(axis=0)}
        )
    return _stacked(parts)


def largest_differences(links: pd.DataFrame, most: int) -> pd.DataFrame:
    """Each team's `most` links whose interval for the difference lies furthest from zero."""
    margin = np.maximum(links["difference_low"], -links["difference_high"])
    ordered = links.loc[margin[margin > 0].sort_values(ascending=False, kind="stable").index]
    return ordered.groupby("team").head(most).reset_index(drop=True)


def states_after(
    fit: FitSource, steps: int, source: str = "start", interval: float = DEFAULT_INTERVAL
) -> pd.DataFrame:
    """Say where the ball will be some steps from now: a row of A^r.

    Parameters
    ----------
    fit
        A fit of an automaton, or its path.
    steps
        How many. One step from `start` is the first action's state.
    source
        The state that the ball is in now.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        `team, state, p`, where the league's `team` is missing.

    Examples
    --------
    >>> bayesfoot.states_after("fits/epl-2017-zones.nc", 3, "own box")
    """
    fit = load_fit(fit, kind="automaton")
    nodes = nodes_of(Transitions.of(fit).states)
    if source not in nodes[:SHOT]:
        raise unknown("state", source, nodes[:SHOT])
    if steps < 1:
        raise InputError(f"steps must be at least 1, not {steps}.")
    return _stacked(
        [
            {"team": team, "state": nodes[1:]}
            | estimate("p", chain.after(steps, nodes.index(source))[:, 1:], interval)
            for team, chain in chains(fit)
        ]
    )


def length_table(
    fit: FitSource, longest: int = 40, interval: float = DEFAULT_INTERVAL
) -> pd.DataFrame:
    """Tabulate how long an automaton's possessions last, and how soon they bring a shot.

    Parameters
    ----------
    fit
        A fit of an automaton, or its path.
    longest
        The last x.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        `team, x, length, shot_within`: the chances of exactly x actions, and of a shot within x.
    """
    fit = load_fit(fit, kind="automaton")
    if longest < 1:
        raise InputError(f"longest must be at least 1, not {longest}.")
    return _stacked(
        [
            {"team": team, "x": np.arange(1, longest + 1)}
            | estimate("length", chain.length_probability(longest), interval)
            | estimate("shot_within", chain.shot_within(longest), interval)
            for team, chain in chains(fit)
        ]
    )


def _stacked(parts: list[dict]) -> pd.DataFrame:
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True).astype({"team": "str"})
