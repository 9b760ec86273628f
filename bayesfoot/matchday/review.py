"""One match, from one team's side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bayesfoot.data.clean.identity import without_needless_ids
from bayesfoot.data.events.columns import SHEET, SHOOT_OUT_PERIOD
from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.kicks.extraction.account import Account
from bayesfoot.data.kicks.extraction.identities import ShirtTable
from bayesfoot.data.kicks.reading import KickSources
from bayesfoot.data.tracking.reading import TrackingSources
from bayesfoot.errors import InputError, find_team
from bayesfoot.inference.fits import FitSource
from bayesfoot.matchday import sources
from bayesfoot.matchday.build_up import BuildUp
from bayesfoot.matchday.clips import OF_A_MATCH, clip_table, pass_clips
from bayesfoot.matchday.findings import Question, Side, leading, question_table
from bayesfoot.matchday.passing import Passing, added_most
from bayesfoot.matchday.story import Story
from bayesfoot.passing.extraction import extract_match
from bayesfoot.passing.measures.value.model import state_value


@dataclass(frozen=True)
class MatchReview:
    """One match from one team's side, as `match` returns it and `write_match_report` takes it.

    Parameters
    ----------
    match, team, opponent
        The match's id, whose review it is, and whom they played.
    fits
        What the match is set against.
    story, play, build_up
        What happened, how usual both sides' keeping and shots were, and where our moves broke
        down. Each is None without events, and the last without their places.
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
    fits: sources.Fits
    story: Story | None
    play: list[Question] | None
    build_up: BuildUp | None
    passing: Passing | None
    account: Account | None
    frame_notes: Sequence[str] = ()
    provider: str = ""
    board: str = "bayesfoot board kicks.csv"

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
    def period_lengths(self) -> pd.Series:
        """By period, the seconds until its last event."""
        tables = [self.story.play[~self.story.play["type"].isin(SHEET)]] if self.story else []
        tables += [self.passing.kicks.passes] if self.passing else []
        times = pd.concat([table[["period", "time"]] for table in tables]).dropna()
        return times[times["period"] != SHOOT_OUT_PERIOD].groupby("period")["time"].max()

    @property
    def asked(self) -> list[Question]:
        zones = self.build_up.questions.values() if self.build_up else ()
        return [*(self.play or ()), *(self.passing.questions if self.passing else ()), *zones]

    @property
    def result(self) -> str:
        """The teams, with the score if the events show it. The home side is first, or else we."""
        if self.story is None or self.story.sides["goals"].hasnans:
            return f"{self.team} against {self.opponent}"
        sides = self.story.home_first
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

    @cached_property
    def best_passes(self) -> pd.DataFrame | None:
        """Those that added most: from the kick table, which knows who was marked, or the events."""
        if self.passing:
            return added_most(self.passing.ledger)
        passes = self.story.passes(state_value(self.fits.value_fit)) if self.story else ()
        return added_most(passes) if len(passes) else None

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
        parts = [*(self.story.clips if self.story else ())]
        parts += [self.build_up.clips] if self.build_up else []
        if self.best_passes is not None:
            parts.append(pass_clips(self.best_passes, "gained most", "Added {added:.3f} goals"))
        table = clip_table([*parts, *(self.passing.clips if self.passing else ())], OF_A_MATCH)
        return table.sort_values(["period", "time"], kind="stable", ignore_index=True)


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
        needed = "Give `events`, with or without `tracking`; or a kick table as `kicks`."
        raise InputError(needed, see=["events", "tracking", "kicks"])
    if tracking is not None and kicks is not None:
        raise InputError("Give `tracking` or `kicks`, and not both.")
    logged, passes, account = None, None, None
    frame_notes: list[str] = []
    if events is not None:
        files, framed = sources.split_freeze_frames(events, provider)
        logged = read_events(files, provider, fixtures=fixtures)
        match = sources.one_match(logged["match"], match, "events")
        logged = logged[logged["match"] == match].reset_index(drop=True)
        if tracking is not None:
            passes, account = extract_match(tracking, logged, by_shirt, shirts)
        elif kicks is None and match in framed:
            table, frame_notes = framed[match].extract()
            kicks = None if table.empty else table
    if kicks is not None:
        passes = sources.kicks_of(kicks, match, logged)
        match = match or passes.passes["match"].iloc[0]
    if passes and (frame_notes or account):
        passes = replace(passes, source="the extracted passes")
    if logged is not None and passes:
        logged = sources.with_places(logged, passes)
    elif logged is not None:
        logged = without_needless_ids(logged, logged["match"] == match)

    # A card before the first pass doesn't make its team the first to appear.
    play = None if logged is None else logged[~logged["type"].isin(SHEET)]
    tables = (play, *((passes.passes, passes.players) if passes else ()))
    teams = _teams(pd.concat([table["team"] for table in tables if table is not None]), team)
    if passes and not passes.passes["team"].eq(teams[0]).any():
        raise InputError(f"{passes.source}: {teams[0]} make no pass in it.")
    usual, rng = sources.Fits.of(fits, league, logged), np.random.default_rng(seed)
    story, asked, build_up, whose = None, None, None, ""
    if logged is not None:
        sides = Side.both(story := Story(logged, teams), usual.play, rng)
        asked = [question for side in sides for question in (side.keeping(rng), side.shooting(rng))]
        build_up = BuildUp.of(story, usual.zones, rng)
        whose = sources.provider_of(files, provider) if logged["provider_xg"].count() else ""
    usual.require("possession", bool(story), "events")
    usual.require("automaton", bool(build_up), "events that have `x` and `y`")
    usual.require("passes", bool(passes), "freeze frames, tracking or a kick table")
    passing = Passing.of(passes, teams[0], story, usual, rng) if passes else None
    found = story, asked, build_up, passing, account
    return MatchReview(str(match), teams[0], teams[1], usual, *found, frame_notes, whose)


def _teams(named: pd.Series, team: str | None) -> list[str]:
    """Ours, and then theirs."""
    teams = list(named.dropna().unique())
    if len(teams) != 2:
        raise InputError(
            f"A match needs two teams, spelt alike in all its files, and these name "
            f"{', '.join(teams) or 'none'}."
        )
    return teams if team is None or find_team(team, teams) == teams[0] else teams[::-1]
