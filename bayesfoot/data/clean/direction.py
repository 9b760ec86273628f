"""Who attacks which end. In events and kicks, the acting team attacks towards +x.

A team attacks one way for a whole period, so the rows that show its direction speak for the rest.
"""

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import A_SIDE, SHOOT_OUT_PERIOD, turned
from bayesfoot.data.notices import matches_called, refusal, tell
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.text import counted

# +1 where an event happens at the end that its team attacks, and −1 at the end that it defends.
_ENDS = {"shot": 1, "corner": 1, "cross": 1, "goal_kick": -1, "save": -1, "keeper_pick_up": -1}
_NEAR_AN_END = 17.5  # m from the halfway line
_KEEPER_DEPTH, _LAST_DEFENDER_DEPTH = 5.0, 25.0  # m from the halfway line
_FULL_SCENE = 18  # players
_A_FEW = 3


def shown_directions(rows: pd.DataFrame, votes: pd.Series, agreed: float = 0.8) -> pd.Series:
    """For rows with `match, period, team`: +1 or −1 as the team's `votes` in that period show it.

    That takes the share of them that `agreed`. Failing that, the opponents' votes do, if other
    periods show whether the two sides face opposite ways or the same. Otherwise it is NaN.
    """
    spell = rows.groupby(["match", "period", "team"], dropna=False, sort=False).ngroup()
    spells = rows.loc[~spell.duplicated(), ["match", "period"]].reset_index(drop=True)
    lean = votes.groupby(spell).sum() / votes.abs().groupby(spell).sum()
    own = np.sign(lean).where(lean.abs() >= 2 * agreed - 1 - 1e-9)
    period = spells.groupby(["match", "period"], dropna=False).ngroup()
    both, shown = (own.groupby(period).transform(how) for how in ("sum", "count"))
    related = (both.abs() - 1).where(shown == 2).groupby(spells["match"]).transform("mean")
    own = own.fillna((both * related).where((shown == 1) & (related.abs() == 1)))
    return spell.map(own)


def event_votes(events: pd.DataFrame) -> pd.Series:
    """+1 for a shot, a corner, a save and the like that is at the right end, and −1 if it isn't."""
    ends = events["type"].map(_ENDS).astype(float) * np.sign(events["x"])
    return ends.where(events["x"].abs() > _NEAR_AN_END).fillna(0)


def events_facing_forward(events: pd.DataFrame) -> pd.DataFrame:
    """Turn the places of a team whose shots, corners and goal kicks are at the wrong end."""
    match, votes = events["match"], event_votes(events)
    if not (votes < 0).any():
        return events
    is_play = events["period"] != SHOOT_OUT_PERIOD
    wrong, cast = (
        (is_play & vote).groupby(match).transform("sum") for vote in (votes < 0, votes != 0)
    )
    is_doubted = (wrong > 0) & (wrong >= 0.15 * cast)
    if not (is_doubted & (wrong > 1)).any():  # a real season has a few stray places
        return events
    direction = shown_directions(events, votes).where(is_play, votes.replace(0, 1))
    # One odd shot is no habit, unless other matches of the table have it.
    is_habit = (
        (is_doubted & (wrong > 1) & (direction < 0)).groupby(events["place"]).transform("any")
    )
    if not is_habit.any():
        return events
    is_judged = is_habit & (is_doubted | (cast == 0)) & events["x"].notna() & events["team"].notna()
    for row in events[is_judged & direction.isna()].head(1).itertuples():
        raise refusal(
            row.place,
            f"the direction of attack isn't always +x, and in match {row.match} the play doesn't "
            "show who attacks which end. Give places with the acting team attacking towards +x",
        )
    is_backward = is_habit & is_doubted & (direction < 0)
    for place, matches in match[is_backward].groupby(events["place"]):
        tell(
            f"{place}: in {matches_called(matches.unique())}, the teams' direction of attack isn't "
            "always +x, so the places are turned to make it so."
        )
    return turned(events, np.where(is_backward, -1, 1))


def backward_kicks(passes: pd.DataFrame, players: pd.DataFrame) -> pd.Index:
    """The passes in which the passer's team attacks towards −x, by the goalkeepers' places.

    `passes` has `place, match, pass, period, team`, and is indexed by the players' `kick`.
    """
    if len(players) < _FULL_SCENE and not (players["position"] == "goalkeeper").any():
        return passes.index[:0]
    votes, is_sure = _kick_votes(players, passes["match"])
    if not (votes < 0).any():
        return passes.index[:0]
    spell = passes.groupby(["match", "period", "team"], dropna=False).ngroup()
    wrong, size = (votes < 0).groupby(spell).transform("sum"), spell.map(spell.value_counts())
    # The passer's own goalkeeper may have gone up for a corner, but not time after time.
    votes = votes.where(is_sure | (votes > 0) | (wrong >= np.maximum(_A_FEW, size / 4)), 0)
    direction = votes.where(is_sure & (votes != 0), shown_directions(passes, votes))
    direction = direction.fillna(votes.where(votes != 0))
    is_unclear = direction.isna() & (votes < 0).groupby(spell).transform("any")
    for row in passes[is_unclear].head(1).to_dict("records"):
        raise refusal(
            "{place}, match {match}".format_map(row),
            "the passer's team must attack towards +x, but by the goalkeepers' places it attacks "
            f"towards -x in some passes, and others, such as {row['pass']}, don't show their "
            "direction. Turn them, or give each pass its `period` and each player a `team`",
        )
    for (place, match), own in (direction < 0).groupby([passes["place"], passes["match"]]):
        if own.any():
            tell(
                f"{place}, match {match}: turned {own.sum():,} of {counted(len(own), 'pass')} "
                "round, since the goalkeepers' places show the passer's team attacking towards -x."
            )
    return passes.index[direction < 0]


def _kick_votes(players: pd.DataFrame, match: pd.Series) -> tuple[pd.Series, pd.Series]:
    """By pass: +1, −1 or 0 for its direction, and whether the opponents' goalkeeper is in it."""
    players = players[["kick", "role", "position", "x"]].dropna(subset=["role", "x"])
    kick, opposes = players["kick"], players["role"] == "opponent"
    depth = players["x"].where(opposes, -players["x"])  # towards a player's own goal
    is_keeper = players["position"] == "goalkeeper"

    # Where none is marked, the last player at each end of a full scene keeps goal.
    scenes = players["x"].groupby(kick)
    low, high, size = (scenes.transform(how) for how in ("min", "max", "size"))
    is_wide = (np.minimum(-low, high) > _LAST_DEFENDER_DEPTH) & (size >= _FULL_SCENE)
    is_last = (
        is_wide & ~kick.isin(kick[is_keeper]) & ((players["x"] == low) | (players["x"] == high))
    )
    keepers = depth[is_keeper | is_last].groupby(kick[is_keeper | is_last])
    votes = (keepers.min() > _KEEPER_DEPTH).astype(float) - (keepers.max() < -_KEEPER_DEPTH)
    votes = votes.reindex(match.index, fill_value=0)
    is_guess = (votes != 0) & match.index.isin(kick[is_last])
    guesses, passes = (is_guess.groupby(match).transform(how) for how in ("sum", "size"))
    votes = votes.mask(is_guess & (guesses < np.maximum(_A_FEW, passes / 4)), 0)
    return votes, pd.Series(match.index.isin(kick[is_keeper & opposes]), match.index)


def check_ends_as_on_the_day(tracking: Tracking, place: str) -> None:
    """Tracking has no acting team, so a pitch that was turned to suit one is refused."""
    x, advice = tracking.xy[..., 0], "Give the places as they were on the day"
    moved, mirrored = np.abs(x[1:] - x[:-1]), np.abs(x[1:] + x[:-1])
    players = np.isfinite(moved).sum(axis=1)
    moved, mirrored = np.nansum(moved, axis=1), np.nansum(mirrored, axis=1)
    turns = (players >= 4) & (moved > 10 * players) & (mirrored < moved / 8)
    for frame in np.flatnonzero(turns & (np.diff(tracking.period) == 0))[:1] + 1:
        when = f"{tracking.time[frame]:g} s of period {tracking.period[frame]}"
        cause = f"everyone changes ends at {when}, as if the direction of attack followed the ball"
        raise refusal(place, f"{cause}. {advice}")
    for period, frames in tracking.periods.items():
        if any(_defend_one_goal(tracking, frames, way) for way in (-1, 1)):
            cause = f"{' and '.join(tracking.teams)} defend the same goal in period {period}"
            raise refusal(place, f"{cause}, as if each were turned to attack one way. {advice}")


def _defend_one_goal(tracking: Tracking, frames: slice, way: int) -> bool:
    x = tracking.xy[frames, :, 0]
    regular = np.isfinite(x).mean(axis=0) > 0.5
    depth, side = way * np.nanmean(x[:, regular], axis=0), tracking.side[regular]
    keeper = (tracking.players["position"] == "goalkeeper").to_numpy()[regular]
    is_sustained = np.ptp(tracking.time[frames]) >= 60  # longer than any corner
    goal_area = 0.29 * tracking.pitch_length  # within 22 m of the goal line, on a full pitch
    if set(side[keeper]) == {0, 1}:
        is_corner = not is_sustained and np.median(depth) > goal_area  # the keeper has gone up
        return (depth[keeper] > goal_area).all() and not is_corner
    teams = [np.sort(depth[side == team]) for team in (0, 1)]
    if not all(len(team) >= A_SIDE and team[-1] > goal_area for team in teams):
        return False
    # Without positions, a goalkeeper is the one who stands apart.
    is_apart = all(team[-1] - team[-2] > 10 for team in teams)
    is_far_end_empty = all(team[1] - team[0] < 10 for team in teams)
    return is_far_end_empty and (is_apart or (is_sustained and depth.min() > -goal_area))
