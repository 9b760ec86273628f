"""A match of PFF's events, with who is on which side, each period's clock, and the teams' ends."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from bayesfoot.data.events.columns import KICK_OFF_SECONDS, SHOOT_OUT_PERIOD
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.common.feeds import Delivery
from bayesfoot.data.providers.common.markup import read_json
from bayesfoot.data.providers.common.records import Id, event_records, missing
from bayesfoot.data.providers.common.squads import Person, Sheet, position_of, small_number
from bayesfoot.data.providers.pff.records import Event
from bayesfoot.data.providers.pff.sheets import Metadata, read_sheets
from bayesfoot.data.tracking.match import USUAL_PITCH

_AFTER_PLAY = ("SUB", "FOUL", "ON", "OFF")


class Entry(NamedTuple):
    """An event, with its id and its time in the event table's terms."""

    id: str
    period: int
    time: float
    event: Event


class Log:
    def __init__(self, delivery: Delivery) -> None:
        self.place = delivery.place
        metadata, rosters = read_sheets(delivery)
        if not isinstance(raws := read_json(delivery.file), list):
            raise refusal(self.place, "this isn't a list, as PFF's events are")
        events = event_records(raws, Event, self.place, "gameEventId")
        self.entries = list(_timed(events, self.place))
        self.pitch = metadata.pitch or USUAL_PITCH
        self.home, self.away = str(metadata.homeTeam.id), str(metadata.awayTeam.id)
        teams = (metadata.homeTeam, metadata.awayTeam)
        names = {str(team.id): team.name for team in teams if team.name}
        self.sheet = Sheet(delivery.match, names, {}, self.home, metadata.date)
        self._teams: dict[str, str] = {}
        for one in rosters:
            if one.player and one.player.id is not None:
                self._teams[str(one.player.id)] = str(one.team.id)
                shirt, position = small_number(one.shirtNumber), position_of(one.positionGroupType)
                self.sheet.players[str(one.player.id)] = Person(
                    one.player.nickname, shirt, position
                )
        for event in events:
            for team, spots in ((self.home, event.home_players), (self.away, event.away_players)):
                self._teams |= {str(spot.player_id): team for spot in spots or ()}
        self._home_attacks = self._directions(metadata)

    def team_of(self, player: Id | None, entry: Entry) -> str:
        if player is None:
            raise missing(self.place, entry.id, "playerId")
        if str(player) not in self._teams:
            cause = f"no `player` of the rosters or the freeze frames has the `id` {player}"
            raise refusal(f"{self.place}, event {entry.id}", cause)
        return self._teams[str(player)]

    def direction(self, team: str, period: int) -> int:
        """1 if the team attacks towards +x, and otherwise −1."""
        return self._home_attacks[period] * (1 if team == self.home else -1)

    def end_of(self, number: int) -> complex | None:
        """A pass's end isn't logged, so it is where the next event is."""
        period = self.entries[number].period
        for later in self.entries[number + 1 : number + 2]:
            if later.period == period and later.event.game_events.game_event_type in ("OTB", "OUT"):
                return later.event.place_of(later.event.actor)
        return None

    def _directions(self, metadata: Metadata) -> dict[int, int]:
        """The goalkeepers show the home side's. Some matches' metadata has extra time backwards."""
        votes: Counter[int] = Counter()
        for _, period, _, event in self.entries:
            for sign, spots in ((-1, event.home_players), (1, event.away_players)):
                for spot in spots or ():
                    position = self.position(spot.player_id, spot.position_group_type)
                    if spot.x and position == "goalkeeper":
                        votes[period] += sign if spot.x > 0 else -sign
        starts = (metadata.homeTeamStartLeft, metadata.homeTeamStartLeftExtraTime)
        stated = [1 if (starts[n // 2] is not False) == (n % 2 == 0) else -1 for n in range(4)]
        return {
            period: 1 if (votes[period] or said) > 0 else -1
            for period, said in enumerate([*stated, 1], start=1)
        }

    def position(self, player: Id | None, stated: str | None = None) -> str | None:
        """The one that a freeze frame states, or else the rosters'."""
        return position_of(stated) or self.sheet.players.get(str(player), Person()).position


def _timed(events: list[Event], place: str) -> Iterator[Entry]:
    """What is logged in an interval is put at the start of the next period."""
    starts: dict[int, float] = {}
    ended, ids = set(), set()
    last = max((event.game_events.period or 0 for event in events), default=0)
    period = 1
    for number, event in enumerate(events, start=1):
        game, name = event.game_events, str(event.possession_event_id or event.game_event_id or "")
        name = name if name and name not in ids else f"{name}-{number}"
        ids.add(name)
        if game.period in KICK_OFF_SECONDS:
            period = game.period
        elif game.game_event_type not in _AFTER_PLAY:
            raise missing(place, name, "period")
        if game.game_event_type == "END":
            ended.add(period)
        elif period in ended and period < last and game.game_event_type in _AFTER_PLAY:
            yield Entry(name, period + 1, 0.0, event)
        elif period in ended and game.setpiece_type == "P" and period == last:
            start = starts.setdefault(SHOOT_OUT_PERIOD, event.event_time)
            yield Entry(name, SHOOT_OUT_PERIOD, event.event_time - start, event)
        elif period not in ended or game.game_event_type in _AFTER_PLAY:
            if period not in starts and game.game_event_type not in _AFTER_PLAY:
                starts[period] = _start(event, period)
            time = event.event_time - starts.get(period, event.event_time)
            yield Entry(name, period, max(time, 0.0), event)


def _start(first: Event, period: int) -> float:
    """The video's time at kick-off. A file that begins later shows it by the match clock."""
    game = first.game_events
    if game.game_event_type.endswith("KICKOFF"):
        return first.event_time
    played = max((game.start_game_clock or 0) - KICK_OFF_SECONDS[period], 0)
    return (first.start_time or first.event_time) - played
