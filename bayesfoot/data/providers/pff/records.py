"""The parts of PFF's events that we use."""

from bayesfoot.data.providers.common.records import CamelRecord, Id


class Spot(CamelRecord):
    """A player or the ball in a freeze frame, in metres from the centre spot as on the day."""

    x: float | None = None
    y: float | None = None
    player_id: Id | None = None
    position_group_type: str | None = None
    visibility: str | None = None

    @property
    def place(self) -> complex | None:
        return None if self.x is None or self.y is None else complex(self.x, self.y)


class GameEvent(CamelRecord):
    """A player's spell on the ball, which several entries may share, or a break in play."""

    game_event_type: str
    period: int | None = None
    start_game_clock: float | None = None
    initial_non_event: bool | None = None
    player_id: Id | None = None
    setpiece_type: str | None = None
    out_type: str | None = None
    player_off_id: Id | None = None
    player_on_id: Id | None = None


class PossessionEvent(CamelRecord):
    """One thing done in that spell. A `non_event` came after the whistle."""

    possession_event_type: str | None = None
    non_event: bool | None = None
    body_type: str | None = None
    high_point_type: str | None = None
    challenge_type: str | None = None
    pass_outcome_type: str | None = None
    cross_outcome_type: str | None = None
    shot_outcome_type: str | None = None
    challenge_outcome_type: str | None = None
    passer_player_id: Id | None = None
    crosser_player_id: Id | None = None
    shooter_player_id: Id | None = None
    clearer_player_id: Id | None = None
    rebounder_player_id: Id | None = None
    touch_player_id: Id | None = None
    target_player_id: Id | None = None
    receiver_player_id: Id | None = None
    defender_player_id: Id | None = None
    blocker_player_id: Id | None = None
    keeper_player_id: Id | None = None
    dribbler_player_id: Id | None = None
    challenger_player_id: Id | None = None
    home_duel_player_id: Id | None = None
    away_duel_player_id: Id | None = None
    challenge_winner_player_id: Id | None = None


class FoulRecord(CamelRecord):
    """What is `final` stood after any review."""

    foul_type: str | None = None
    on_field_culprit_player_id: Id | None = None
    final_culprit_player_id: Id | None = None
    on_field_offense_type: str | None = None
    final_offense_type: str | None = None
    final_foul_outcome_type: str | None = None


class Event(CamelRecord):
    game_events: GameEvent
    event_time: float  # on the video's clock
    game_event_id: Id | None = None
    possession_event_id: Id | None = None
    start_time: float | None = None
    possession_events: PossessionEvent | None = None
    fouls: FoulRecord | None = None
    home_players: list[Spot] | None = None
    away_players: list[Spot] | None = None
    ball: list[Spot] | Spot | None = None

    @property
    def action(self) -> PossessionEvent:
        return self.possession_events or PossessionEvent()

    @property
    def kind(self) -> str | None:
        return self.action.possession_event_type

    @property
    def is_void(self) -> bool:
        stated = self.action.non_event
        return bool(self.game_events.initial_non_event if stated is None else stated)

    @property
    def is_offside(self) -> bool:
        """The flag is logged on the pass. `M` is an offence that the officials missed."""
        foul = self.fouls or FoulRecord()
        offence = foul.final_offense_type or foul.on_field_offense_type
        return offence == "O" and foul.foul_type not in ("A", "M")

    @property
    def actor(self) -> Id | None:
        action = self.action
        own = {
            "PA": action.passer_player_id,
            "CR": action.crosser_player_id,
            "SH": action.shooter_player_id,
            "CL": action.clearer_player_id,
            "RE": action.rebounder_player_id,
            "TC": action.touch_player_id,
        }
        return own.get(self.kind or "") or self.game_events.player_id

    @property
    def spots(self) -> list[Spot]:
        return [*(self.home_players or ()), *(self.away_players or ())]

    def place_of(self, player: Id | None) -> complex | None:
        """His own if he is in the frame, since the ball's is often metres out."""
        his = [spot for spot in self.spots if player and str(spot.player_id) == str(player)]
        balls = [self.ball] if isinstance(self.ball, Spot) else self.ball or []
        return next((spot.place for spot in (*his, *balls) if spot.place is not None), None)
