"""The next opponent, from a league's events."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesfoot.data.actions import enriched_actions
from bayesfoot.data.clean.identity import without_needless_ids
from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.events.score import side_sheets
from bayesfoot.data.leagues import COUNTED_LEAGUES, league_counts
from bayesfoot.errors import InputError, find_team
from bayesfoot.inference.fits import FitSource
from bayesfoot.matchday.scouting import measures, traits
from bayesfoot.matchday.scouting.clips import clip_table
from bayesfoot.matchday.scouting.players import Network, ball_losses, loose_players
from bayesfoot.possession.dates import Dates, Day, match_days
from bayesfoot.possession.simulation.forecaster import Forecaster, Venue
from bayesfoot.possession.simulation.matches import match_table, play_fixture
from bayesfoot.text import counted

FEWEST_MATCHES = 2


@dataclass(frozen=True)
class ScoutReport:
    """What `scout` found. Intervals hold 90%.

    Attributes
    ----------
    team
        The team that was scouted.
    rivals
        How many other teams it is set against.
    has_league
        False if those were mostly seen only as its opponents.
    traits
        At most three measures that set it apart, each with its `trait` in words.
    shares
        By measure: its `share` with an interval, the `league`'s, a `direction` of 1 or −1
        where they surely differ, and the raw count `seen` out `of` so many.
    changes
        Likewise by state and measure, for the change from when it is level.
    network
        Its most used `players` and the `links` between them, if the events name recipients.
    players
        Those who surely lose the ball more than others in their position. None without positions.
    matches
        The matches that describe it, the latest first.
    moments
        The clips for each claim.
    forecast
        As from `simulate`, with our side first, if ours was named. Its `attrs` has a `title`.
    """

    team: str
    rivals: int
    has_league: bool
    traits: pd.DataFrame
    shares: pd.DataFrame
    changes: pd.DataFrame
    network: Network | None
    players: pd.DataFrame | None
    matches: pd.DataFrame
    moments: pd.DataFrame
    forecast: pd.DataFrame | None

    @property
    def yardstick(self) -> str:
        """What the team is set against, in words."""
        return "the league" if self.has_league else "their opponents"


def scout(
    team: str,
    events: EventSources,
    *,
    last: int | None = None,
    since: Day | None = None,
    us: str | None = None,
    venue: Venue = "neutral",
    fit: FitSource | None = None,
    provider: str | None = None,
    fixtures: Fixtures | None = None,
    seed: int = 0,
) -> ScoutReport:
    """Describe the next opponent against its league. Nothing is sampled.

    Parameters
    ----------
    team
        The opponent.
    events
        Its matches, with as many of the league's others as you have.
    last, since
        Describe it by its last so many matches, or by those from this day on. The other teams
        keep all of theirs.
    us
        Our own team, to add what to expect of the match.
    venue
        Where we play: `home`, `away` or `neutral`.
    fit
        The possession fit for that forecast. Matches of a bundled league need none.
    provider, fixtures
        As for `read_events`.
    seed
        Changes the random draws.

    Returns
    -------
    ScoutReport
        The tables behind the page, which `write_scout_report` writes.

    Examples
    --------
    >>> bayesfoot.scout("Burnley", "epl-2017.zip", us="Arsenal", venue="home").traits
    """
    if us is None and (fit is not None or venue != "neutral"):
        raise InputError("A fit and a venue are for a forecast, so name our team.", see=["us"])
    dates, rng = Dates.of(since), np.random.default_rng(seed)
    events = read_events(events, provider, fixtures=fixtures)
    team = find_team(team, sorted(events["team"].dropna().unique()))
    events = without_needless_ids(events, events["team"] == team)
    play = enriched_actions(events).reset_index(drop=True)
    if play.empty:
        raise InputError("These events hold no possession.")
    theirs = _matches(events, play, team)
    matches = dates.rows_of(theirs)
    if last is not None:
        match_days(matches)  # without dates, no match is the last
        matches = matches.head(max(last, 0))
    if len(matches) < FEWEST_MATCHES:
        raise InputError(
            f"That gives {counted(len(matches), 'match')} of {team}. It takes at least "
            f"{FEWEST_MATCHES} to tell a habit from the variation between matches.",
            see=["events", "last", "since"],
        )
    forecast = None if us is None else _forecast(us, team, venue, fit, theirs["match"], seed)

    play = play[(play["team"] != team) | play["match"].isin(matches["match"])]
    is_own, trials = play["team"] == team, measures.trials(play)
    own, others = play[is_own], play.loc[~is_own, ["match", "team"]].drop_duplicates()
    shares = traits.against_league(traits.league_shares(play, trials, rng), team)
    raw = trials.loc[is_own, shares.index]
    shares = shares.assign(seen=raw.sum().astype(int), of=raw.count())
    own_events = events[(events["team"] == team) & events["match"].isin(matches["match"])]
    network, losses = Network.of(own, own_events, rng), ball_losses(play, rng)
    players = loose_players(losses, team)
    return ScoutReport(
        team=team,
        rivals=others["team"].nunique(),
        has_league=bool(others["match"].isin(theirs["match"]).mean() < 0.5),
        traits=traits.leading_traits(shares),
        shares=shares,
        changes=traits.against_league(traits.league_changes(play, trials, rng), team),
        network=network,
        players=players if (losses["team"] == team).any() else None,
        matches=matches,
        moments=clip_table(own, trials[is_own], shares, network, players, matches),
        forecast=forecast,
    )


def _matches(events: pd.DataFrame, play: pd.DataFrame, team: str) -> pd.DataFrame:
    """The team's, the latest first. The goals are empty where the events can't show any."""
    played = play.assign(actions=1, shots=play["type"] == "shot").groupby(["match", "team"])
    sides = side_sheets(events).join(played[["actions", "shots"]].sum(), on=["match", "team"])
    sides = sides.fillna({"actions": 0, "shots": 0}).astype({"actions": int, "shots": int})
    if play["lead"].isna().all():
        sides["goals"] = pd.NA
    is_own = sides["team"] == team
    other = sides[~is_own].drop(columns="date")
    both = sides[is_own].merge(other, on="match", suffixes=("", "_against"))
    both["venue"] = np.select([both["home"], both["home_against"]], ["home", "away"], "")
    both = both.rename(columns={"team_against": "opponent"})
    both = both.sort_values(["date", "match"], ascending=False, ignore_index=True)
    return both.drop(columns=["team", "home", "home_against"])


def _forecast(
    us: str, team: str, venue: Venue, fit: FitSource | None, matches: pd.Series, seed: int
) -> pd.DataFrame:
    if fit is None:
        # A name isn't enough: the same club in another season is another team.
        fit = next((one for one in COUNTED_LEAGUES if _holds(one, team, matches)), None)
    if fit is None:
        raise InputError(
            "These matches are of no bundled league, so a forecast needs a possession fit of them.",
            see=["fit"],
        )
    simulated = play_fixture(Forecaster.of(fit), us, team, venue, seed=seed)
    table = match_table(simulated)
    table.attrs = simulated.attrs
    return table


def _holds(league: str, team: str, matches: pd.Series) -> bool:
    sides = league_counts(league).sides
    return bool(matches.isin(sides.loc[sides["team"] == team, "match"]).all())
