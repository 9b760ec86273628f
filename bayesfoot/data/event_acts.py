"""A kloppy event in the event table's terms, as far as kloppy's own types tell."""

from typing import NamedTuple

from kloppy.domain import (
    DuelQualifier,
    DuelType,
    Event,
    EventType,
    GoalkeeperActionType,
    GoalkeeperQualifier,
    PassQualifier,
    PassResult,
    PassType,
    Player,
    Point,
    SetPieceQualifier,
    SetPieceType,
    ShotResult,
    Team,
)

_PLAIN_TYPES = {
    EventType.TAKE_ON: "dribble",
    EventType.CLEARANCE: "clearance",
    EventType.INTERCEPTION: "interception",
    EventType.RECOVERY: "recovery",
    EventType.MISCONTROL: "bad_touch",
    EventType.FOUL_COMMITTED: "foul",
    EventType.BALL_OUT: "out",
}
_RESTARTS = {
    SetPieceType.THROW_IN: "throw_in",
    SetPieceType.FREE_KICK: "free_kick",
    SetPieceType.PENALTY: "free_kick",  # a penalty that is passed
    SetPieceType.CORNER_KICK: "corner",
    SetPieceType.GOAL_KICK: "goal_kick",
    SetPieceType.KICK_OFF: "kick_off",
}
_KEEPER_HOLDS = {
    GoalkeeperActionType.CLAIM,
    GoalkeeperActionType.PICK_UP,
    GoalkeeperActionType.SMOTHER,
}


class Act(NamedTuple):
    """A row to be. One with no `type`, such as a card or a carry, is left out."""

    event: str
    period: int
    time: float
    team: Team | None
    player: Player | None
    point: Point | None
    type: str | None
    success: bool | None = None
    goal: bool = False
    offside: bool = False  # the flag went up for this pass, and no other event says so
    mirrored: bool = False  # `point` is as the other team sees it

    def meaning(self, event_type: str | None, success: bool | None = None) -> "Act":
        return self._replace(type=event_type, success=success, goal=False)

    def implied(self, event_type: str, success: bool | None = None) -> "Act":
        """Another event, which the provider logs only as a detail of this one."""
        implied = self.meaning(event_type, success)
        return implied._replace(event=f"{event_type}-{self.event}", offside=False)


def act_of(event: Event) -> Act:
    event_type, success = _meaning(event)
    return Act(
        str(event.event_id),
        event.period.id,
        event.timestamp.total_seconds(),
        event.team,
        event.player,
        event.coordinates,
        event_type,
        success,
        goal=event.result is ShotResult.GOAL,
        offside=event.result is PassResult.OFFSIDE,
    )


def _meaning(event: Event) -> tuple[str | None, bool | None]:
    success = None if event.result is None else event.result.is_success
    match event.event_type:
        case EventType.PASS:
            is_cross = PassType.CROSS in event.get_qualifier_values(PassQualifier)
            restart = _RESTARTS.get(event.get_qualifier_value(SetPieceQualifier))
            return restart or ("cross" if is_cross else "pass"), success
        case EventType.SHOT if event.result is ShotResult.OWN_GOAL:
            return "own_goal", False
        case EventType.SHOT:
            return "shot", event.result in (ShotResult.GOAL, ShotResult.SAVED)
        case EventType.DUEL:
            kinds = event.get_qualifier_values(DuelQualifier)
            if DuelType.AERIAL in kinds:
                return "aerial", bool(success)
            return "loose_ball" if DuelType.LOOSE_BALL in kinds else "tackle", success
        case EventType.GOALKEEPER:
            holds = _KEEPER_HOLDS.intersection(event.get_qualifier_values(GoalkeeperQualifier))
            return "keeper_pick_up" if holds else "save", True
    return _PLAIN_TYPES.get(event.event_type), success
