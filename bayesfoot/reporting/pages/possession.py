"""The reports of the fits of possession, by its lengths or by an automaton."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import xarray as xr
from scipy.special import expit, logit

from bayesfoot.inference.intervals import estimate
from bayesfoot.possession.answers import teams
from bayesfoot.possession.answers.checks import check_table, curve_table, replicates_of
from bayesfoot.possession.automata import answers
from bayesfoot.possession.automata.chain import SHOT, nodes_of
from bayesfoot.possession.automata.transitions import Transitions
from bayesfoot.possession.context import allowed_for
from bayesfoot.possession.groups import terms_of
from bayesfoot.possession.lengths import game_state
from bayesfoot.possession.published.table import is_of_table, table_error
from bayesfoot.possession.replicates import LONG
from bayesfoot.reporting.figures import possession as figures
from bayesfoot.reporting.figures.automata import plot_automaton, plot_players
from bayesfoot.reporting.pages.page import Report, check_summary

MEANINGS = {
    "keep_rate": "the share of a team's actions after which it still has the ball",
    "p_k": "the chance that an action keeps the ball, late in a long possession",
    "p_s": "shots per action",
    "b": "the chance that an action keeps the ball, in a possession that never settles",
}
OF_TEAMS = MEANINGS | {"shot_chance": "shots per possession"}
OF_PLAYERS = {
    "share": "of the team's actions",
    "loss": "the chance that the player's action loses the ball",
    "actions": "those still to come in the possession, with the player's own",
    "shot_chance": "the chance that the possession goes on to a shot",
}
LINKS_SHOWN, LINKS_A_TEAM = 12, 5
STEPS = (1, 2, 3, 5, 10)
SITUATIONS = {
    "one down": "A goal down rather than level",
    "a player fewer": "With a player fewer",
    "at home": "At home rather than away",
}


def possession_report(fit: xr.DataTree, interval: float, page: Callable[..., str]) -> Report:
    table, forest = teams.team_table(fit, interval), figures.plot_teams(fit, interval)
    shown = table[list(dict.fromkeys([*table.filter(regex="^(team|keep_rate)"), *table]))]
    headline = shown.filter(regex=f"^(team|{'|'.join(MEANINGS)})(_low|_high)?$")
    changes = in_football_units(game_state.game_state_table(fit, interval))
    checks, by_state = _checks(fit, interval), game_state.game_state_check(fit)
    by_state = by_state[by_state["verdict"] != "untested"].sort_values("check", kind="stable")
    if len(by_state):
        by_state["check"] += ", " + by_state["state"]
        checks["remarks"].append(check_summary("by state", by_state))
    standard, noise = figures.standard_state(terms_of(fit)), {}
    remarks = [f"A team's values are {standard}."] if standard else []
    if is_of_table(fit):
        noise = {"table": teams.noise_table(fit, interval), "error": table_error}
        headline = table.filter(regex="^(team|(published_)?(p_k|p_s|b)(_low|_high)?)$")
        headline = headline.sort_values("p_k", ascending=False)
        remarks.append(teams.published_spread(table))
    html = page(
        "possession.html",
        **checks,
        table=shown,
        forest=forest,
        ranks={name: teams.rank_probabilities(fit, name) for name in ("keep_rate", "p_s")},
        noise=noise,
        standard=standard,
        notes=remarks,
        changes=changes,
        effects=[_effect(row) for _, row in changes.iterrows() if row["state"] in SITUATIONS],
        terms=allowed_for(terms_of(fit)),
        reactions=game_state.reaction_table(fit, interval),
        by_state=by_state,
    )
    meanings = MEANINGS if "b" in table else MEANINGS | {"p_k": "the same, in this model"}
    remarks = [*_key(headline, meanings), *remarks, *checks["remarks"]]
    return Report(html, table, headline, forest, remarks)


def automaton_report(fit: xr.DataTree, interval: float, page: Callable[..., str]) -> Report:
    data, diagram = Transitions.of(fit), plot_automaton(fit)
    table, states = answers.chain_table(fit, interval), answers.state_table(fit, interval)
    links, of_players = answers.link_table(fit, interval), bool(data.groups)
    checks = _checks(fit, interval, "team" if of_players else "league")
    # The league's rows, or those of the one team whose players are the states.
    overall = (states if of_players else states[states["team"].isna()]).drop(columns="team")
    nodes = nodes_of(data.states)
    matrix = links.pivot_table("p" if of_players else "pooled", "source", "target")
    losses = (
        links[links["target"] == "loss"].set_index(["team", "source"]).filter(like="difference")
    )
    _, chain = next(answers.chains(fit))
    after: dict[str, Any] = {"state": nodes[1:]}
    for steps in STEPS:
        after |= estimate(f"r = {steps}", chain.after(steps)[:, 1:], interval)
    context = ["against an average opponent"] * ("opponent" in fit["posterior"].dims)
    html = page(
        "automaton.html",
        **checks,
        players=plot_players(overall.reset_index()) if of_players else None,
        memory=data.memory,
        context=", ".join(filter(None, [*context, figures.standard_state(terms_of(fit))])),
        table=table,
        states=overall,
        team_states=states,
        diagram=diagram,
        matrix=matrix.reindex(index=nodes[:SHOT], columns=nodes[1:]),
        losses=losses.unstack(sort=False).loc[table["team"]],
        after=pd.DataFrame(after),
        differences=answers.largest_differences(links, LINKS_SHOWN if of_players else LINKS_A_TEAM),
    )
    headline = overall.drop(columns=["shot", "shot_low", "shot_high"]) if of_players else table
    key = _key(headline, OF_PLAYERS if of_players else OF_TEAMS)
    return Report(html, links, headline, diagram, [*key, *checks["remarks"]])


def _checks(fit: xr.DataTree, interval: float, whole: str = "league") -> dict[str, Any]:
    """What the pages of distributions of length and of automata both show of their checks."""
    replicates = replicates_of(fit)
    checks = check_table(replicates)
    league, each = checks[checks["team"].isna()], checks[checks["team"].notna()]
    remarks = [check_summary(f"of the {whole}", league), check_summary("of single teams", each)]
    return {
        "replicates": replicates,
        "curves": curve_table(replicates, interval),
        "league_checks": league,
        "team_checks": each,
        "remarks": remarks if whole == "league" else remarks[:1],
        "long": LONG,
        "figures": figures,
    }


def _key(table: pd.DataFrame, meanings: dict[str, str]) -> list[str]:
    """What the columns mean, for a screen, which has no room to say so in their headings."""
    return [f"{name}: {meanings[name]}." for name in table if name in meanings]


def in_football_units(effects: pd.DataFrame) -> pd.DataFrame:
    """`game_state_table`, in per cent. A change in `keeping` is in percentage points."""
    table, effects = effects[["state", "against"]].copy(), effects.iloc[:, 3:].astype(float)
    keep_rate, p_s = effects["keep_rate"], effects["p_s"]
    for end in ("", "_low", "_high"):
        table[f"keep_rate{end}"] = 100 * effects[f"keep_rate{end}"]
        kept_otherwise = expit(logit(keep_rate) - effects[f"keeping{end}"])
        table[f"keeping{end}"] = 100 * (keep_rate - kept_otherwise)
        table[f"p_s{end}"] = 100 * effects[f"p_s{end}"]
        table[f"shooting{end}"] = 100 * (p_s / expit(logit(p_s) - effects[f"shooting{end}"]) - 1)
    return table


def _effect(row: pd.Series) -> str:
    """A direction is stated only if the whole interval has it."""
    said, unclear = [], "not clearly different"
    for name, size in (("keeping", "{:.1f} points"), ("shooting", "{:.0f}%")):
        change = f"{size.format(abs(row[name]))} {'higher' if row[name] > 0 else 'lower'}"
        said.append(change if row[f"{name}_low"] * row[f"{name}_high"] > 0 else unclear)
    situation = SITUATIONS[row["state"]]
    if said == [unclear, unclear]:
        return f"{situation}, neither a side's keeping nor its shooting is clearly different."
    return f"{situation}, a side's keep rate is {said[0]}, and its shots per action are {said[1]}."
