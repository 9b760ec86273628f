"""The next opponent, from a league's events."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from bayesfoot.data.actions import enriched_actions
from bayesfoot.data.clean.identity import without_needless_ids
from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.events.score import side_sheets
from bayesfoot.data.leagues import find_league, league_sides
from bayesfoot.errors import InputError, find_team
from bayesfoot.inference.fits import FitSource
from bayesfoot.matchday.chances import rated_shots
from bayesfoot.matchday.clips import OF_A_SEASON, clip_table
from bayesfoot.matchday.scouting import habits, measures, players
from bayesfoot.matchday.scouting.players import MOST_NAMED, RECENT, Network
from bayesfoot.matchday.usual import league_of
from bayesfoot.possession.dates import Dates, Day, match_days
from bayesfoot.possession.simulation.forecaster import Forecaster, Venue
from bayesfoot.possession.simulation.matches import match_table, play_fixture
from bayesfoot.text import counted

log = logging.getLogger(__name__)

type Claims = Iterator[tuple[str, str, pd.DataFrame]]  # each with its moment's name and instances

CLIPS = 3  # of a claim, from as many matches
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
        By measure: its `share` over the coming half-season with an interval, the `league`'s, and
        a `direction` of 1 or −1 where they surely differ. The share is the count, `seen` out `of`
        so many, plus what is added for the `opponents` met, for its `recent` matches, and by
        `pooling`.
    changes
        Likewise by state and measure, for the change from when it is level.
    network
        Its latest usual eleven `players`, and the `links` between them. None without places.
    shots
        Both sides' shots in its matches, with their `xg`.
    shooters
        Its players' `shots, goals, xg, headers, penalties`, and the date of their `last` match.
    players
        Of those who have played lately, any who surely lose the ball more than others in their
        position. None without positions.
    matches
        The matches that describe it, the latest first.
    moments
        The clips for each claim that a clip can show.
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
    shots: pd.DataFrame
    shooters: pd.DataFrame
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
    until: Day | None = None,
    us: str | None = None,
    venue: Venue = "neutral",
    fit: FitSource | None = None,
    provider: str | None = None,
    fixtures: Fixtures | None = None,
    seed: int = 0,
) -> ScoutReport:
    """Describe the next opponent against its league.

    Parameters
    ----------
    team
        The opponent.
    events
        Its matches, with as many of the league's others as you have.
    last, since
        Describe it by its last so many matches, or by those from this day on. The other teams
        keep all of theirs.
    until
        Write the report as on this day, which is included: no team's later match is used.
    us
        Our own team, to add the chances of the result.
    venue
        Where we play: `home`, `away` or `neutral`.
    fit
        The possession fit for that forecast. By default it is that of the bundled league that has
        these matches. If there is none, or it runs past `until`, one is sampled.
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
    dates, rng = Dates.of(since, until), np.random.default_rng(seed)
    events = Dates(until=dates.until).rows_of(read_events(events, provider, fixtures=fixtures))
    team = find_team(team, sorted(events["team"].dropna().unique()))
    events = without_needless_ids(events, events["team"] == team)
    play = enriched_actions(events).reset_index(drop=True)
    if play.empty:
        raise InputError("These events hold no possession.")
    matches = dates.rows_of(all_matches := _matches(events, play, team))
    if last is not None:
        match_days(matches)  # without dates, no match is the last
        matches = matches.head(max(last, 0))
    if len(matches) < FEWEST_MATCHES:
        raise InputError(
            f"That gives {counted(len(matches), 'match')} of {team}. It takes at least "
            f"{FEWEST_MATCHES} to tell a habit from the variation between matches.",
            see=["events", "last", "since", "until"],
        )
    forecast = None
    if us is not None:
        fit = _fit_for(us, team, events, dates.until, seed) if fit is None else fit
        played = play_fixture(forecaster := Forecaster.of(fit), us, team, venue, seed=seed)
        forecast = match_table(played)
        forecast.attrs = played.attrs | {"caveat": forecaster.caveat}

    trials, chosen = measures.trials(play), matches["match"]
    with threadpool_limits(1, "blas"):  # on a busy machine, small matrices wait for their threads
        shares = _shares(measures.side_counts(play, trials), team, chosen, rng)
    others = play.loc[play["team"] != team, ["match", "team"]].drop_duplicates()
    play = play[(play["team"] != team) | play["match"].isin(chosen)]
    trials, losses = trials.loc[play.index], players.ball_losses(play, rng)
    theirs, recent = events[events["match"].isin(chosen)], list(chosen.head(RECENT))
    own, shots = theirs[theirs["team"] == team], rated_shots(theirs)
    is_playing = losses["player"].isin(own.loc[own["match"].isin(recent), "player"])
    loose = players.loose_players(losses[is_playing], team)
    report = ScoutReport(
        team=team,
        rivals=others["team"].nunique(),
        has_league=bool(others["match"].isin(all_matches["match"]).mean() < 0.5),
        traits=habits.leading_traits(shares),
        shares=shares,
        changes=habits.against_league(habits.league_changes(play, trials, rng), team),
        network=Network.of(own, recent),
        shots=shots,
        shooters=players.shooters(shots[shots["team"] == team], own),
        players=loose if (losses["team"] == team).any() else None,
        matches=matches,
        moments=pd.DataFrame(),
        forecast=forecast,
    )
    seen = play[play["match"].isin(chosen)].assign(is_own=play["team"] == team)
    claims = [*_habit_clips(seen, trials.loc[seen.index], shares), *_player_clips(seen, report)]
    return replace(report, moments=clip_table((_latest(*c, matches) for c in claims), OF_A_SEASON))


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


def _shares(
    counts: dict[str, pd.DataFrame], team: str, chosen: pd.Series, rng: np.random.Generator
) -> pd.DataFrame:
    """The team is known only by its `chosen` matches."""
    found = {
        name: habits.Habits.of(sides[(sides["team"] != team) | sides["match"].isin(chosen)], rng)
        for name, sides in counts.items()
    }
    shares = habits.against_league({name: one.draws for name, one in found.items()}, team)
    steps = pd.DataFrame([found[name].steps.loc[team] for name in shares.index], shares.index)
    return shares.join(steps.astype({"seen": int, "of": int})) if len(shares) else shares


def _habit_clips(play: pd.DataFrame, trials: pd.DataFrame, shares: pd.DataFrame) -> Claims:
    """A clip can show what a team does more than others, but not what it does less, or as often."""
    for name, measure in measures.MEASURES.items():
        direction = shares["direction"].get(name)
        if direction == 1 or (direction == -1 and measure.opposite):
            is_shown = trials[measure.mirrors or name] == (direction == 1)
            found = play[is_shown & (play["is_own"] != bool(measure.mirrors))]
            moment = measure.label if direction == 1 else measure.opposite
            yield name, moment, _as_losses(found) if name == "lost_deep" else found


def _player_clips(play: pd.DataFrame, report: ScoutReport) -> Claims:
    own, goals = play[play["is_own"]], play.dropna(subset="goal_for")
    goals = goals.assign(time=goals["goal_time"], player=goals["scorer"])
    yield "goals conceded", "Goal conceded", goals[goals["goal_for"] != report.team]
    for player in report.shooters["player"].head(MOST_NAMED):
        yield f"goals by {player}", "Goal", own[own["goal"] & (own["player"] == player)]
    lost, passes = _as_losses(own[own["is_lost"]]), players.completed_passes(own)
    for player in () if report.players is None else report.players["player"]:
        yield f"lost by {player}", "Loses the ball", lost[lost["player"] == player]
    for player, to, _ in report.network.links.to_numpy()[:MOST_NAMED] if report.network else ():
        found = passes[(passes["player"] == player) & (passes["recipient"] == to)]
        yield f"{player} to {to}", f"Pass to {to}", found


def _as_losses(actions: pd.DataFrame) -> pd.DataFrame:
    told = {"player": actions["lost_by"], "reaches_shot": actions["led_to"].notna()}
    return actions.assign(time=actions["lost_time"], **told)


def _latest(claim: str, moment: str, found: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """One from each of the latest matches that have any: a goal, or else one that led to a shot."""
    best = found.sort_values(["goal", "reaches_shot"], ascending=False).drop_duplicates("match")
    latest = matches[["match", "opponent"]].merge(best).head(CLIPS)
    return latest.assign(claim=claim, moment=moment)


def _fit_for(
    us: str, team: str, events: pd.DataFrame, until: pd.Timestamp | None, seed: int
) -> FitSource:
    """Return the bundled fit of the team's matches if it ends by `until`, or else sample one."""
    league = league_of(events[events["match"].isin(events["match"][events["team"] == team])])
    sides = league_sides(find_league(league)) if league else events
    find_team(us, sorted(sides["team"].dropna().unique()))  # a wrong name needn't wait for the fit
    if league and not (until and sides["date"].max() > until):
        return league
    log.info("Fitting these matches for the forecast. Give a saved fit to spare the wait.")
    from bayesfoot.possession import fitting  # slow to import

    return fitting.fit(league, events=None if league else events, until=until, seed=seed)
