"""The report of a possession fit: the answer, then the checks, then the diagnostics."""

import pandas as pd
import xarray as xr

from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.answers.checks import check_table, curve_table, replicates_of
from bayesfoot.possession.answers.teams import noise_table, published_spread, team_table
from bayesfoot.possession.published.table import TableReplicates, table_error
from bayesfoot.reporting.figures import possession as figures
from bayesfoot.reporting.pages.fit_page import render_fit
from bayesfoot.reporting.pages.page import Report
from bayesfoot.reporting.pages.state_section import state_section

MEANINGS = {
    "keep_rate": "the share of a team's actions after which it still has the ball",
    "p_k": "the chance that an action keeps the ball, late in a long possession",
    "p_s": "shots per action",
    "b": "the chance that an action keeps the ball, in a possession that never settles",
}


def possession_report(fit: xr.DataTree, interval: float) -> Report:
    spec, replicates = spec_of(fit), replicates_of(fit)
    table, checks = team_table(fit, interval), check_table(replicates)
    shapes, teams = curve_table(replicates, interval), list(table["team"])
    forest, remarks = figures.plot_teams(fit, interval), check_summary(checks)
    shown = table[list(dict.fromkeys([*table.filter(regex="^(team|keep_rate)"), *table]))]
    noise, state = None, state_section(fit, interval)
    if state["verdict"]:
        remarks.append(state["verdict"])
    if isinstance(replicates, TableReplicates):
        noise = {
            "check": figures.plot_table_check(replicates),
            "figure": figures.plot_noise(noise_table(fit, interval), teams),
            "errors": {name: table_error(spec, name) for name in ("p_k", "p_s")},
            "spread": published_spread(table),
        }
    html = render_fit(
        "possession.html",
        fit,
        interval,
        table=shown,
        best=table.iloc[0],
        worst=table.iloc[-1],
        sharpest=table.loc[table["p_s"].idxmax()],
        forest=forest,
        ranks=figures.plot_ranks(fit),
        league_curves=figures.plot_league_curves(shapes),
        team_lengths=figures.plot_team_curves(shapes, "length", teams),
        team_shots=figures.plot_team_curves(shapes, "shot", teams),
        noise=noise,
        state=state,
        remarks=remarks,
        league_checks=checks[checks["team"].isna()],
        team_checks={team: checks[checks["team"] == team] for team in teams},
    )
    headline = shown.filter(regex="^(team|keep_rate|p_k|p_s|b)(_low|_high)?$")
    if noise:
        headline = table.filter(regex="^(team|(published_)?(p_k|p_s|b)(_low|_high)?)$")
        headline = headline.sort_values("p_k", ascending=False)
        remarks = [published_spread(table), *remarks]
    if state["standard"]:
        remarks = [f"A team's values are {state['standard']}.", *remarks]
    meanings = MEANINGS if "b" in table else MEANINGS | {"p_k": "the same, in this model"}
    return Report(html, table, headline, forest, [*key_to(headline, meanings), *remarks])


def key_to(table: pd.DataFrame, meanings: dict[str, str]) -> list[str]:
    """What the columns mean, for a screen, which has no room to say so in their headings."""
    return [f"{name}: {meanings[name]}." for name in table if name in meanings]


def check_summary(checks: pd.DataFrame) -> list[str]:
    """The checks' outcome, in a sentence for the league and one for the teams."""
    tested = checks[checks["verdict"] != "untested"]
    league, teams = tested[tested["team"].isna()], tested[tested["team"].notna()]
    sentence = (
        f"Checks of the league: {(league['verdict'] == 'passes').sum()} of {len(league)} pass"
    )
    for verdict in ("doubtful", "rejected"):
        if names := list(league.loc[league["verdict"] == verdict, "check"]):
            sentence += f"; {verdict}: {', '.join(names)}"
    rejected = teams.loc[teams["verdict"] == "rejected", "check"].value_counts(sort=False)
    detail = ", ".join(f"{name} for {count}" for name, count in rejected.items())
    return [
        f"{sentence}.",
        f"Checks of single teams: {rejected.sum()} of {len(teams)} reject the model"
        + (f" ({detail})." if detail else "."),
    ]
