"""Find the goals whose shots Wyscout left out, and only the keeper's event shows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import hypot, nan

from bayesfoot.data.events.columns import AIMED_PASSES, SHOOT_OUT_PERIOD
from bayesfoot.data.notices import tell
from bayesfoot.data.providers.common.rows import Row

_SAME_GOAL = 5.0  # seconds between a goal and the keeper's event, in either order
_CENTRE_SPOT = 6.0  # metres; how roughly a kick-off is placed
_RESUMES = AIMED_PASSES | {"offside"}


def with_every_goal(rows: list[Row], score: Mapping[str, int], place: str) -> list[Row]:
    """A goal with no shot becomes a `touch` by nobody, so that no shot is made up.

    Keepers are also logged as beaten by goals that were ruled out. The sheet's `score` says
    whether one is lacking; with no sheet, a kick-off must follow.
    """
    notable = [row for row in rows if row.goal or row.type in ("own_goal", "goal_conceded")]
    notable = [row for row in notable if row.team_id and row.period != SHOOT_OUT_PERIOD]
    teams = {row.team_id for row in rows if row.team_id}
    if len(teams) != 2:
        return rows
    opponent: dict[str | None, str] = dict(zip(teams, reversed(list(teams)), strict=True))

    def scorer(row: Row) -> str | None:
        return row.team_id if row.goal else opponent[row.team_id]

    goals = [row for row in notable if row.type != "goal_conceded"]
    lone = [
        row
        for row in notable
        if row.type == "goal_conceded"
        and not any(scorer(goal) == scorer(row) and _is_same(goal, row, rows) for goal in goals)
    ]
    added: list[Row] = []
    counts = Counter(map(scorer, goals))
    for row in sorted(lone, key=lambda row: not _is_kicked_off(row, rows)):
        team = opponent[row.team_id]
        stands = counts[team] < score[team] if team in score else _is_kicked_off(row, rows)
        if stands and not any(goal.team_id == team and _is_same(goal, row, rows) for goal in added):
            counts[team] += 1
            nobody = {"player_id": None, "position": None, "x": nan, "y": nan}
            added.append(row.implied("touch", team_id=team, goal=True, **nobody))
    if score.keys() == teams and any(counts[team] != score[team] for team in score):
        ours, theirs = ("-".join(str(one[team]) for team in score) for one in (counts, score))
        cause = f"the goals in the events make it {ours}, but the match sheet says {theirs}"
        tell(f"{place}: {cause}.")
    return rows + added


def _is_same(goal: Row, conceded: Row, rows: Sequence[Row]) -> bool:
    """A keeper's event may be logged late, or twice, but before his side kicks off."""
    if goal.period != conceded.period:
        return False
    if abs(goal.time - conceded.time) <= _SAME_GOAL:
        return True
    return goal.time < conceded.time and not any(
        row.period == goal.period and goal.time < row.time < conceded.time and row.type in _RESUMES
        for row in rows
    )


def _is_kicked_off(conceded: Row, rows: Sequence[Row]) -> bool:
    """Or else the period ends there."""
    later = (row for row in rows if row.period == conceded.period and row.time > conceded.time)
    kick = min((row for row in later if row.type in _RESUMES), key=lambda r: r.time, default=None)
    return kick is None or (
        kick.type == "pass"
        and kick.team_id == conceded.team_id
        and not hypot(kick.x, kick.y) > _CENTRE_SPOT  # its place may be unknown
    )
