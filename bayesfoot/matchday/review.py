"""One match, from one team's side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bayesfoot.data.clean.identity import without_needless_ids
from bayesfoot.data.events.columns import SHEET, SHOOT_OUT_PERIOD
from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.kicks.extraction.account import Account
from bayesfoot.data.kicks.extraction.identities import ShirtTable
from bayesfoot.data.kicks.reading import KickSources
from bayesfoot.data.tracking.reading import TrackingSources
from bayesfoot.errors import InputError, find_team
from bayesfoot.inference.fits import FitSource
from bayesfoot.matchday.build_up import BuildUp
from bayesfoot.matchday.choices import added_most
from bayesfoot.matchday.clips import clip_table
from bayesfoot.matchday.findings import PREDICTIVE_DRAWS, Question, leading, question_table
from bayesfoot.matchday.on_the_ball import keeping, scoring_shots, shooting
from bayesfoot.matchday.passing import Passing
from bayesfoot.matchday.sources import (
    Fits,
    kicks_of,
    one_match,
    provider_of,
    split_freeze_frames,
    with_places,
)
from bayesfoot.matchday.story import Story
from bayesfoot.passing.extraction import extract_match


@dataclass(frozen=True)
class Play:
    """What the events alone say. `questions` are both sides' keeping and shooting."""

    events: pd.DataFrame
    possessions: pd.DataFrame
    questions: list[Question]
    build_up: BuildUp | None

    @classmethod
    def of(
        cls, events: pd.DataFrame, teams: list[str], fits: Fits, rng: np.random.Generator
    ) -> "Play":
        possessions, home = cut_possessions(events), events["home"].iloc[0]
        finished = possessions[possessions["outcome"] != "censored"]
        draws = fits.play.predictive(teams, home, finished, PREDICTIVE_DRAWS, rng)
        questions = []
        for team, own in zip(teams, draws, strict=True):
            goals, is_ours = scoring_shots(events, team), own.side == 0
            questions += [keeping(own, is_ours, rng), shooting(own, goals, is_ours, rng)]
        build_up = BuildUp.of(events, teams, fits.zones, PREDICTIVE_DRAWS, rng)
        return cls(events, possessions, questions, build_up)


@dataclass(frozen=True)
class MatchReview:
    """One match from one team's side, as `match` returns it and `write_match_report` takes it.

    Parameters
    ----------
    match, team, opponent
        The match's id, whose review it is, and whom they played.
    fits
        What the match is set against.
    story, play
        What happened, and how usual that was. Both are None without events.
    passing, account
        What the kick table says, and how that was extracted from tracking. Each is None without
        its data.
    frame_notes
        How it was extracted from the events' freeze frames, if it was.
    board
        The command that opens its passes on the board, which the page completes for each one.
    provider
        Whose events they are, if they bring expected goals and their files tell.
    """

    match: str
    team: str
    opponent: str
    fits: Fits
    story: Story | None
    play: Play | None
    passing: Passing | None
    account: Account | None
    frame_notes: Sequence[str] = ()
    board: str = "bayesfoot board kicks.csv"
    provider: str = ""

    @property
    def strangers(self) -> list[str]:
        """The teams that the possession fit doesn't know."""
        return [t for t in (self.team, self.opponent) if self.fits.play.place_of(t) is None]

    @property
    def is_of_another_season(self) -> bool:
        """Does the possession fit have either team, but not from a season known to be this one?"""
        usual = self.fits.play
        named = {team.casefold() for team in usual.teams}
        is_named = bool({self.team.casefold(), self.opponent.casefold()} & named)
        return is_named and not usual.is_same_season

    @property
    def minutes(self) -> float:
        times = self._timeline.groupby("period")["time"]
        return float((times.max() - times.min()).sum() / 60)

    @property
    def period_lengths(self) -> pd.Series:
        """By period, the seconds until its last event."""
        return self._timeline.groupby("period")["time"].max()

    @property
    def _timeline(self) -> pd.DataFrame:
        tables = [self.play.events[~self.play.events["type"].isin(SHEET)]] if self.play else []
        tables += [self.passing.kicks.passes] if self.passing else []
        timeline = pd.concat([table[["period", "time"]] for table in tables])
        return timeline[timeline["period"] != SHOOT_OUT_PERIOD].dropna()

    @property
    def build_up(self) -> BuildUp | None:
        return self.play.build_up if self.play else None

    @property
    def asked(self) -> list[Question]:
        parts = (self.play, self.passing.outcomes if self.passing else None)
        zones = self.build_up.questions.values() if self.build_up else ()
        return [*(question for part in parts if part for question in part.questions), *zones]

    @property
    def result(self) -> str:
        """The teams, with the score if the events show it. The home side is first, or else we."""
        if self.story is None or self.story.sides["goals"].hasnans:
            return f"{self.team} against {self.opponent}"
        sides = self.story.sides.sort_values("home", ascending=False, kind="stable")
        (first, second), goals, kicks = sides.index, sides["goals"], sides["shoot_out"]
        shoot_out = f" ({kicks[first]}–{kicks[second]} on penalties)" * bool(kicks.any())
        return f"{first} {goals[first]}–{goals[second]} {second}{shoot_out}"

    @property
    def verdict(self) -> str:
        """What is said in place of findings, when there are none."""
        if self.play is None:
            return "Without events, there is nothing to judge the day by."
        if not any(question.knows_team for question in self.asked):
            why = "The fit knows neither team"
            if self.is_of_another_season:
                why = f"This match isn't known to be of {self.fits.play.title}"
            return f"{why}, so nothing is marked as unusual."
        if self.strangers == [self.team]:
            return f"Nothing was unusual for {self.opponent}."
        return "Nothing was unusual, for these teams and the way the match went."

    @property
    def best_passes(self) -> pd.DataFrame | None:
        """Those that added most: from the kick table, which knows who was marked, or the events."""
        if self.passing:
            return added_most(self.passing.ledger)
        return added_most(self.story.passes) if self.story and len(self.story.passes) else None

    @property
    def unusual(self) -> list[Question]:
        """The leading questions. One that cuts against the result says the result too."""
        found = leading(self.asked)
        if self.story is None or not abs(self.story.margin) > 0:
            return found
        (ours, theirs), has_won = self.story.sides["goals"], self.story.margin > 0
        despite = f", but we {'won' if has_won else 'lost'} {ours}–{theirs}"
        return [one if one.is_good == has_won else replace(one, despite=despite) for one in found]

    @property
    def findings(self) -> pd.DataFrame:
        """What was unusual, as at most three rows of `questions`. Most matches have none."""
        return question_table(self.unusual)

    @property
    def questions(self) -> pd.DataFrame:
        """All that was looked at: `topic, subject, finding, mark, one_in`, and its numbers."""
        return question_table(self.asked)

    @property
    def moments(self) -> pd.DataFrame:
        """The clips: `moment, clock, period, time, player, note, event, duration`."""
        ledger = self.passing.ledger if self.passing else None
        return clip_table(self.story, self.best_passes, self.build_up, ledger)


def match(
    events: EventSources | None = None,
    *,
    tracking: TrackingSources | None = None,
    kicks: KickSources | None = None,
    team: str | None = None,
    match: str | None = None,
    league: str | None = None,
    fits: Sequence[FitSource] = (),
    provider: str | None = None,
    fixtures: Fixtures | None = None,
    by_shirt: bool = False,
    shirts: ShirtTable | None = None,
    seed: int = 0,
) -> MatchReview:
    """Review one match: what happened, and what was unusual about it. Nothing is sampled.

    Parameters
    ----------
    events
        The match's events, as `read_events` takes them. Any freeze frames in their files are
        used to judge single passes.
    tracking
        Its tracking, to judge single passes, space and players. It needs `events`.
    kicks
        A kick table, in place of `tracking`. It may also stand alone.
    team
        Whose review it is. By default, the first team to appear.
    match
        Which match, where the files hold several.
    league
        The bundled league that the match belongs to. By default, one that has its id or its date.
    fits
        Your own fits, or their names or paths: of possession, zones, passes or value. Each takes
        the place of the bundled one of its kind.
    provider, fixtures
        As for `read_events`.
    by_shirt
        Pair the events' and the tracking's players by shirt number, where their ids differ.
    shirts
        A table of `player, shirt` for a file that has no shirt numbers. Implies `by_shirt`.
    seed
        Changes the ordinary matches that are drawn to set this one against.

    Returns
    -------
    MatchReview
        With the tables `findings`, `questions` and `moments`.

    Examples
    --------
    >>> review = bayesfoot.match("events.csv", team="Arsenal")
    >>> review.findings[["mark", "finding"]]
    """
    if events is None and (kicks is None or tracking is not None):
        raise InputError(
            "Give `events`, with or without `tracking`; or a kick table as `kicks`.",
            see=["events", "tracking", "kicks"],
        )
    if tracking is not None and kicks is not None:
        raise InputError("Give `tracking` or `kicks`, and not both.")
    logged, passes, account = None, None, None
    frame_notes: list[str] = []
    if events is not None:
        sources, framed = split_freeze_frames(events, provider)
        logged = read_events(sources, provider, fixtures=fixtures)
        match = one_match(logged["match"], match, "events")
        logged = logged[logged["match"] == match].reset_index(drop=True)
        if tracking is not None:
            passes, account = extract_match(tracking, logged, by_shirt, shirts)
        elif kicks is None and match in framed:
            table, frame_notes = framed[match].extract()
            kicks = None if table.empty else table
    if kicks is not None:
        passes = kicks_of(kicks, match, logged)
        match = match or passes.passes["match"].iloc[0]
    if passes and (frame_notes or account):
        passes = replace(passes, source="the extracted passes")
    if logged is not None and passes:
        logged = with_places(logged, passes)
    elif logged is not None:
        logged = without_needless_ids(logged, logged["match"] == match)

    # A card before the first pass doesn't make its team the first to appear.
    play = None if logged is None else logged[~logged["type"].isin(SHEET)]
    tables = (play, *((passes.passes, passes.players) if passes else ()))
    teams = _teams(pd.concat([table["team"] for table in tables if table is not None]), team)
    if passes and not passes.passes["team"].eq(teams[0]).any():
        raise InputError(f"{passes.source}: {teams[0]} make no pass in it.")
    found, rng = Fits.of(fits, league, logged), np.random.default_rng(seed)
    played = None if logged is None else Play.of(logged, teams, found, rng)
    found.require("possession", bool(played), "events")
    found.require("automaton", bool(played and played.build_up), "events that have `x` and `y`")
    found.require("passes", bool(passes), "freeze frames, tracking or a kick table")
    story = (
        Story.of(played.events, played.possessions, teams, found.state_value) if played else None
    )
    return MatchReview(
        str(match),
        teams[0],
        teams[1],
        found,
        story,
        played,
        Passing.of(passes, teams[0], story, found, rng) if passes else None,
        account,
        frame_notes,
        provider=provider_of(sources, provider)
        if story and story.luck and story.luck.provided
        else "",
    )


def _teams(named: pd.Series, team: str | None) -> list[str]:
    """Ours, and then theirs."""
    teams = list(named.dropna().unique())
    if len(teams) != 2:
        raise InputError(
            f"A match needs two teams, spelt alike in all its files, and these name "
            f"{', '.join(teams) or 'none'}."
        )
    return teams if team is None or find_team(team, teams) == teams[0] else teams[::-1]
