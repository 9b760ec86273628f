"""The report of an automaton's fit: the answer, then the checks, then the diagnostics."""

from typing import Any

import pandas as pd
import xarray as xr

from bayesfoot.inference.intervals import estimate
from bayesfoot.possession.answers.checks import check_table, curve_table, replicates_of
from bayesfoot.possession.automata import answers
from bayesfoot.possession.automata.chain import SHOT, nodes_of
from bayesfoot.possession.automata.transitions import Transitions
from bayesfoot.possession.context import FACTOR_OF
from bayesfoot.reporting.figures import automata as figures
from bayesfoot.reporting.figures.automaton_diagram import plot_automaton
from bayesfoot.reporting.figures.game_state import STANDARD
from bayesfoot.reporting.figures.possession import plot_league_curves, plot_team_curves
from bayesfoot.reporting.pages.fit_page import render_fit
from bayesfoot.reporting.pages.page import Report
from bayesfoot.reporting.pages.possession import MEANINGS, check_summary, key_to

LINKS_SHOWN, LINKS_A_TEAM = 12, 5
STEPS = (1, 2, 3, 5, 10)
OF_TEAMS = MEANINGS | {"shot_chance": "shots per possession"}
OF_PLAYERS = {
    "share": "of the team's actions",
    "loss": "the chance that the player's action loses the ball",
    "actions": "those still to come in the possession, with the player's own",
    "shot_chance": "the chance that the possession goes on to a shot",
}


def automaton_report(fit: xr.DataTree, interval: float) -> Report:
    data, replicates = Transitions.of(fit), replicates_of(fit)
    table, states = answers.chain_table(fit, interval), answers.state_table(fit, interval)
    links, diagram = answers.link_table(fit, interval), plot_automaton(fit)
    checks, shapes = check_table(replicates), curve_table(replicates, interval)
    of_players, teams = bool(data.groups), list(table["team"])

    def overall(rows: pd.DataFrame) -> pd.DataFrame:
        """The league's rows, or those of the one team whose players are the states."""
        return (rows if of_players else rows[rows["team"].isna()]).drop(columns="team")

    differences = answers.largest_differences(links, LINKS_SHOWN if of_players else LINKS_A_TEAM)
    remarks = check_summary(checks)
    if of_players:
        remarks = [remarks[0].replace("the league", "the team")]
    html = render_fit(
        "automaton.html",
        fit,
        interval,
        of_players=of_players,
        memory=data.memory,
        context=_context(fit),
        table=table,
        states=overall(states),
        diagram=diagram,
        matrix=figures.plot_matrix(_matrix(links, data, "p" if of_players else "pooled")),
        prospects=figures.plot_prospects(overall(states)) if of_players else None,
        after=_after(fit, data, interval),
        differences=differences.head(LINKS_SHOWN),
        by_team=None if of_players else _by_team(teams, states, links, differences),
        league_curves=plot_league_curves(shapes),
        team_lengths=None if of_players else plot_team_curves(shapes, "length", teams),
        remarks=remarks,
        league_checks=checks[checks["team"].isna()],
        team_checks={team: checks[checks["team"] == team] for team in teams},
    )
    headline = (
        overall(states).drop(columns=["shot", "shot_low", "shot_high"]) if of_players else table
    )
    key = key_to(headline, OF_PLAYERS if of_players else OF_TEAMS)
    return Report(html, links, headline, diagram, [*key, *remarks])


def _context(fit: xr.DataTree) -> str:
    """What the values are net of."""
    posterior = fit["posterior"].to_dataset()
    factors = {FACTOR_OF[term] for term in posterior.indexes.get("term", ())}
    said = ["against an average opponent"] * ("opponent" in posterior.dims)
    said += [words for factor, words in STANDARD.items() if factor in factors]
    return f"They are {', '.join(said)}." if said else ""


def _matrix(links: pd.DataFrame, data: Transitions, column: str) -> pd.DataFrame:
    nodes = nodes_of(data.states)
    matrix = links.pivot_table(column, "source", "target")
    return matrix.reindex(index=nodes[:SHOT], columns=nodes[1:])


def _after(fit: xr.DataTree, data: Transitions, interval: float) -> pd.DataFrame:
    """A row for each state, and a column with its interval for each number of steps."""
    _, chain = next(answers.chains(fit))  # the league's, or that of the one team
    columns: dict[str, Any] = {"state": nodes_of(data.states)[1:]}
    for steps in STEPS:
        columns |= estimate(f"r = {steps}", chain.after(steps)[:, 1:], interval)
    return pd.DataFrame(columns)


def _by_team(
    teams: list[str], states: pd.DataFrame, links: pd.DataFrame, differences: pd.DataFrame
) -> dict[str, Any]:
    order = list(states["state"].unique())
    losses = links[links["target"] == "loss"].assign(
        is_sure=lambda rows: rows["difference_low"] * rows["difference_high"] > 0
    )
    wide = losses.set_index(["team", "source"])[["difference", "is_sure"]].unstack()
    order = [state for state in order if state in set(losses["source"])]
    return {
        "figure": figures.plot_losses(
            wide["difference"].loc[teams, order], wide["is_sure"].loc[teams, order]
        ),
        "states": {team: states[states["team"] == team].drop(columns="team") for team in teams},
        "links": {team: differences[differences["team"] == team] for team in teams},
    }
