"""Sportec's events in the table's terms. docs/providers.md has the map."""

from collections.abc import Iterator, Sequence
from math import nan

import pandas as pd

from bayesfoot.data.events.columns import AIMED_PASSES, PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.data.providers.common.feeds import KloppyEvents
from bayesfoot.data.providers.common.records import epoch_seconds, missing
from bayesfoot.data.providers.common.rows import (
    Row,
    event_table,
    facing_forward,
    with_own_goals_turned,
)
from bayesfoot.data.providers.common.squads import Person, merged
from bayesfoot.data.providers.sportec import log
from bayesfoot.data.providers.sportec.information import POSITIONS, Information
from bayesfoot.data.providers.sportec.log import Event, Timed
from bayesfoot.data.tracking.match import USUAL_PITCH

_TYPES = {  # of an event's tags, the first here applies
    "owngoal": "own_goal",
    "shotatgoal": "shot",
    "faultexecution": "foul",
    "fairplay": None,
    "throwin": "throw_in",
    "goalkick": "goal_kick",
    "cornerkick": "corner",
    "kickoff": "kick_off",
    "freekick": "free_kick",
    "penalty": "free_kick",  # one that is passed
    "cross": "cross",
    "play": "pass",
    "ballclaiming": "recovery",
    "otherballaction": "touch",
    "foul": "foul",
    "offside": "offside",
    "refereeball": "whistle",
    "caution": "card",
    "substitution": "substitution",
}
_AFTER_OUT = {"throwin", "goalkick", "cornerkick"}
_STOPS = {"foul", "offside", "refereeball", "kickoff", "freekick", "penalty", "goalkick"}
_TOUCHES = {"play", "shotatgoal", "otherballaction", "ballclaiming", "owngoal"}
_CARDS = {"yellow": "yellow", "yellowred": "red", "red": "red"}
_HEIGHTS = {"flat": "ground", "high": "high"}
_LOOK_AHEAD = 6  # events


def match_table(events: Sequence[Event], information: Information, place: str) -> pd.DataFrame:
    play = list(log.in_order(events, place))
    reader = _Reader(play, information, place)
    substitutes = {
        event.player_in: Person(position=POSITIONS.get(event.playing_position.upper()))
        for event in events
        if event.player_in
    }
    sheet = information.sheet
    sheet = sheet._replace(
        players=merged(substitutes, sheet.players),
        date=str(play[0].event.event_time) if play else None,  # in local time
    )
    rows = (row for number in range(len(play)) for row in reader.rows(number))
    rightwards = {period: event.team_left for period, _, event in play if event.team_left}
    return with_own_goals_turned(facing_forward(event_table(rows, sheet, place), rightwards))


def from_dataset(loaded: KloppyEvents) -> pd.DataFrame:
    dataset, sheet, pitch, place = loaded
    team_of = {p.player_id: team.team_id for team in dataset.metadata.teams for p in team.players}
    return match_table(log.from_kloppy(dataset, place), Information(sheet, team_of, pitch), place)


class _Reader:
    def __init__(self, play: list[Timed], information: Information, place: str) -> None:
        self.play, self.information, self.place = play, information, place
        self.pitch = information.pitch or USUAL_PITCH
        # A smaller pitch may be logged on the usual grid, which the centre spot shows.
        spots = {(event.x, event.y) for *_, event in play if "kickoff" in event.tags}
        is_usual = (PITCH_LENGTH / 2, PITCH_WIDTH / 2) in spots
        self.grid = USUAL_PITCH if is_usual else self.pitch

    def rows(self, number: int) -> Iterator[Row]:
        period, time, event = self.play[number]
        event_type = next((_TYPES[tag] for tag in _TYPES if tag in event.tags), None)
        x, y = self._metres(event.x, event.y)
        row = Row(str(event.event_id), period, time, event_type, None, x=x, y=y)
        if "tacklinggame" in event.tags:
            yield from self._duel(row, event)
        elif event_type == "whistle":
            yield row
        elif event_type == "kick_off" and not (event.team or "play" in event.tags):
            return  # the whistle alone, with the kick logged next
        elif event_type:
            row = self._detailed(row, number)
            if event.tags & _AFTER_OUT:
                yield self._out(row, number)
            yield row

    def _detailed(self, row: Row, number: int) -> Row:
        event = self.play[number].event
        if "foul" in event.tags:
            return self._by(row, event.team_fouler, event.fouler, "TeamFouler")
        row = self._by(row, event.team, event.player or event.player_out, "Team")
        if row.type == "substitution":
            return row._replace(recipient_id=event.player_in, x=nan, y=nan)
        if row.type == "card":
            if (card := _CARDS.get((event.card_color or "").lower())) is None:
                raise missing(self.place, row.event, "CardColor")
            return row._replace(card=card, x=nan, y=nan)
        if row.type == "own_goal":
            return row._replace(success=False)
        if row.type == "shot":
            row = row.shot(event.type_of_shot, " ".join(event.tags), event.xg)
            goal = "successfulshot" in event.tags
            return row._replace(success=goal or "savedshot" in event.tags, goal=goal)
        if row.type == "touch" and event.defensive_clearance == "true":
            row = row._replace(type="clearance")
        elif row.type in AIMED_PASSES:
            row = self._passed(row, event)
        else:
            return row
        end_x, end_y = self._end(number)
        return row._replace(end_x=end_x, end_y=end_y)

    def _passed(self, row: Row, event: Event) -> Row:
        # A failed pass's `Recipient` may be the opponent who got it.
        is_team_mate = (
            self.information.team_of.get(event.recipient or "", row.team_id) == row.team_id
        )
        return row._replace(
            success=event.evaluation.startswith("successful") if event.evaluation else None,
            recipient_id=event.recipient if is_team_mate else None,
            kind="hand" if row.type == "throw_in" else _HEIGHTS.get(event.height),
        )

    def _end(self, number: int) -> tuple[float, float]:
        """The next touch's source, which is where its player got the ball, or else the duel."""
        period, _, kick = self.play[number]
        duel = None
        for later, _, event in self.play[number + 1 : number + 1 + _LOOK_AHEAD]:
            if later != period or event.tags & {*_STOPS, "cornerkick"}:
                break
            if "tacklinggame" in event.tags:
                duel = duel or event
            elif event.tags & _TOUCHES:
                if event.source_x is not None and (not duel or event.player == kick.recipient):
                    return self._metres(event.source_x, event.source_y)
                duel = duel or event
                break
        return self._metres(duel.x, duel.y) if duel else (nan, nan)

    def _out(self, restart: Row, number: int) -> Row:
        """The ball was out when the restart was given, or else after the last event before it."""
        event, before = self.play[number].event, self.play[max(number - 1, 0)]
        time = before.time if before.period == restart.period else 0.0
        if event.decision_timestamp:
            wait = epoch_seconds(event.event_time) - epoch_seconds(event.decision_timestamp)
            time = min(max(restart.time - wait, 0.0), restart.time)
        others = (team for team in self.information.sheet.teams if team != restart.team_id)
        return Row(f"{restart.event}-ball-out", restart.period, time, "out", next(others, None))

    def _duel(self, row: Row, event: Event) -> Iterator[Row]:
        if event.type is None:
            raise missing(self.place, row.event, "Type")
        took_on = event.winner_result == "dribbledAround" or event.dribble_evaluation is not None
        winner_had_ball = _had_ball(event.winner_role, event.loser_role)
        loser_had_ball = _had_ball(event.loser_role, event.winner_role)

        def duel(had_ball: bool) -> str:
            if event.type == "air":
                return "aerial"
            return ("dribble" if took_on else "loose_ball") if had_ball else "tackle"

        loser = self._by(row, event.loser_team, event.loser, "LoserTeam")
        yield loser.implied(duel(loser_had_ball), success=False)
        winner = self._by(row, event.winner_team, event.winner, "WinnerTeam")
        # The winner of a duel that ends in a foul is the player who was fouled.
        yield winner._replace(type=duel(winner_had_ball), success=event.winner_result != "fouled")

    def _by(self, row: Row, team: str | None, player: str | None, field: str) -> Row:
        if not (team := team or self.information.team_of.get(player or "")):
            raise missing(self.place, row.event, field)
        return row._replace(team_id=team, player_id=player)

    def _metres(self, x: float | None, y: float | None) -> tuple[float, float]:
        if x is None or y is None:
            return nan, nan
        return (x / self.grid[0] - 0.5) * self.pitch[0], (y / self.grid[1] - 0.5) * self.pitch[1]


def _had_ball(role: str | None, opponents_role: str | None) -> bool:
    return role == "withBallControl" if role else opponents_role == "withoutBallControl"
