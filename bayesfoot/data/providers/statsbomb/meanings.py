"""What each of StatsBomb's events is in the event table's terms. docs/providers.md lists it."""

from collections.abc import Sequence

from bayesfoot.data.providers.statsbomb.records import Detail, Event, Term, word

type Meaning = tuple[str | None, bool | None]  # a type, and its success

CARDS = {"yellow card": "yellow", "second yellow": "red", "red card": "red"}
_PLAIN: dict[str, Meaning] = {
    "block": ("block", None),
    "clearance": ("clearance", None),
    "miscontrol": ("bad_touch", None),
    "offside": ("offside", None),
    "own goal against": ("own_goal", False),  # `Own Goal For` is the same goal
    "referee ball-drop": ("whistle", None),
    "substitution": ("substitution", None),
}
_RESTARTS = {
    "corner": "corner",
    "free kick": "free_kick",
    "goal kick": "goal_kick",
    "kick off": "kick_off",
    "throw-in": "throw_in",
}
_WON = ("won", "success", "success in play", "success to team")
_KEEPER_BY_OUTCOME = {
    "claim": "Keeper Sweeper",
    "clear": "Keeper Sweeper",
    "collected twice": "Collected",
    "punched out": "Punch",
}
_NEAR = 4  # events between a shot and its keeper, or a dribble and its victim


def meaning(event: Event, names_recipients: bool) -> Meaning:
    detail = event.detail
    outcome = word(detail.outcome)
    match event.name:
        case "pass":
            restart = _RESTARTS.get(word(detail.type))
            success = _is_complete(detail, names_recipients)
            return restart or ("cross" if detail.cross else "pass"), success
        case "shot":
            is_wide = "off t" in outcome or detail.saved_off_target
            return "shot", outcome.startswith(
                ("goal", "saved")
            ) and not is_wide if outcome else None
        case "dribble":
            return "dribble", outcome == "complete" if outcome else None
        case "duel" if word(detail.type) == "aerial lost" or not (detail.type or outcome):
            return "aerial", False  # the only duel that has no outcome
        case "duel":
            return "tackle", outcome in (*_WON, "success out") if outcome else None
        case "50/50":
            return "loose_ball", outcome in _WON if outcome else None
        case "interception":
            return "interception", outcome in _WON if outcome else None
        case "ball recovery":
            return ("loose_ball", False) if detail.recovery_failure else ("recovery", None)
        case "foul committed":
            return "advantage" if detail.advantage else "foul", None
        case "injury stoppage":
            return None if detail.in_chain else "whistle", None
        case "player off":
            return "player_off" if detail.permanent else None, None
        case "goal keeper":
            return _keepers(detail)
    return _PLAIN.get(event.name, (None, None))


def _is_complete(detail: Detail, names_recipients: bool) -> bool | None:
    if outcome := word(detail.outcome):
        return None if outcome == "unknown" else outcome == "complete"
    # Among passes that name their recipients, one with neither was only partly logged.
    return True if detail.recipient or not names_recipients else None


def _keepers(detail: Detail) -> Meaning:
    action, outcome, part = word(detail.type), word(detail.outcome), word(detail.body_part)
    if "conceded" in action:
        return "goal_conceded", False
    if "save" in action or action == "punch":
        return "save", True
    if action in ("collected", "smother"):
        return "keeper_pick_up", True
    if action != "keeper sweeper":
        return None if action == "shot faced" else "touch", None
    if outcome == "claim":
        return ("keeper_pick_up", True) if "hand" in part or not part else ("recovery", None)
    if outcome in ("clear", "success"):
        return ("clearance", None) if part.endswith(("foot", "head")) else ("save", True)
    return "keeper_off_line", None


def goes_out(event: Event) -> bool:
    outcome = word(event.detail.outcome)
    by_outcome = outcome in ("out", "off t", "lost out", "success out", "touched out")
    return by_outcome or bool(event.out and not event.name.startswith("ball receipt"))


def kind_of_pass(detail: Detail) -> str | None:
    part, height = word(detail.body_part), word(detail.height)
    if word(detail.type) == "throw-in" or part == "keeper arm":
        return "hand"
    if part == "head":
        return "head"
    # A low pass leaves the grass but stays under the shoulder, so it isn't played over anyone.
    return {"ground pass": "ground", "low pass": "ground", "high pass": "high"}.get(height)


def fill_gaps(events: Sequence[Event]) -> None:
    """Older matches lack an outcome here and there, which the other side's event often gives."""
    for number, event in enumerate(events):
        if event.name not in ("shot", "goal keeper", "dribble"):
            continue
        detail = event.detail
        before = events[max(number - _NEAR, 0) : number][::-1]
        after = events[number + 1 : number + 1 + _NEAR]
        if event.name == "shot" and not detail.outcome:
            detail.outcome = _outcome_of_shot(detail, _next(after, "goal keeper"))
            event.shot = detail
        elif event.name == "goal keeper" and not detail.type:
            detail.type = _action_of_keeper(detail, _next(before, "shot"))
            event.goalkeeper = detail
        elif event.name == "dribble" and not detail.outcome:
            beaten = (other for other in (*before, *after) if other.name == "dribbled past")
            if any(other.timestamp == event.timestamp for other in beaten):
                event.dribble = Detail(outcome=Term("Complete"))


def _next(events: Sequence[Event], name: str) -> Event | None:
    """The first of that name, unless the ball is played again before it."""
    kicks = ("pass", "shot", "clearance", "goal keeper", "own goal against")
    found = next((event for event in events if event.name in kicks), None)
    return found if found and found.name == name else None


def _outcome_of_shot(shot: Detail, keeper: Event | None) -> Term | None:
    action = word(keeper.detail.type) if keeper else ""
    if "conceded" in action:
        return Term("Goal")
    return (
        Term("Saved") if "saved" in action or shot.saved_off_target or shot.saved_to_post else None
    )


def _action_of_keeper(keeper: Detail, shot: Event | None) -> Term | None:
    if action := _KEEPER_BY_OUTCOME.get(word(keeper.outcome)):
        return Term(action)
    if not (outcome := word(shot.detail.outcome) if shot else ""):
        return None
    if outcome == "goal":
        return Term("Goal Conceded")
    return Term("Shot Saved" if outcome.startswith("saved") else "Shot Faced")
