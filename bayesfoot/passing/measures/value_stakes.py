"""What is at stake in a pass: its chance, and the worth of its arriving and of its failing."""

from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.passing.measures.value_surface import Ball, NetValue, PaperValue, StateValue
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.posterior import Fates, MeantPosterior
from bayesfoot.passing.models.meant.scenes import NOWHERE, Scenes
from bayesfoot.passing.models.meant.unseen import meant_lanes
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.passing.situations import TEAMMATE, Situations
from bayesfoot.physics.reception import TARGET, closeness

_ANKLE_TO_CHEST = (0.3, 1.3)  # m: between these, a ball goes from being under control to loose


class Stakes(NamedTuple):
    """By (draw, pass). `success` and `failure` are each a worth times its chance."""

    complete: np.ndarray
    success: np.ndarray
    failure: np.ndarray

    @property
    def value(self) -> np.ndarray:
        return self.success + self.failure


def worth_before(f: StateValue, scenes: Scenes, draws: int) -> np.ndarray:
    """By (draw, pass), what the passer held. A ball to be headed is as loose as one just won."""
    s = scenes
    # A provider may give a corner's label to the flick that follows it.
    is_corner = s.is_corner & (abs(s.ball.imag) > s.corner_flag.imag / 2)
    is_restart = s.is_dead_ball | s.is_throw_in | is_corner
    is_goal_kick = s.is_dead_ball & (s.ball.real < 7 - s.corner_flag.real) & (abs(s.ball.imag) < 11)
    is_kick_off = s.is_dead_ball & (abs(s.ball) < 3)
    is_free_kick = s.is_dead_ball & ~is_goal_kick & ~is_kick_off
    bounce = np.interp(s.height, _ANKLE_TO_CHEST, (0, 1)).astype(np.float32)
    looseness = np.maximum(s.is_header, bounce * ~is_restart)
    flags = (looseness, s.is_throw_in, is_free_kick, is_corner, is_goal_kick, is_kick_off)
    ball = Ball(s.ball[:, None], s.corner_flag[:, None], None, *(flag[:, None] for flag in flags))
    room = room_of(s.ball[:, None], s.opponents.place)[:, 0]
    for_room = f.for_room(s.ball, s.corner_flag, room, is_passer=True)
    return f.expected(ball, 1, draws) + for_room * ~is_restart


def room_of(places: np.ndarray, opponents: np.ndarray) -> np.ndarray:
    """The metres from each place to the nearest opponent. Both are by (pass, slot)."""
    return reduce(np.minimum, (abs(places - one[:, None]) for one in opponents.T))


def lane_stakes(f: StateValue, lanes: Lanes, fates: Fates) -> Stakes:
    """Of each option, as meant."""
    ball, flag = lanes.scenes.ball[:, None], lanes.scenes.corner_flag[:, None]
    draws, at, winner = len(fates.arrives), -fates.lost_at, fates.winner
    success = f.expected(Ball(fates.received_at, flag, ball), fates.receiver, draws)
    room = room_of(lanes.scenes.teammates.place, lanes.scenes.opponents.place)
    success += (fates.receiver * f.for_room(fates.received_at, flag, room)).sum(axis=1)
    if isinstance(f, PaperValue):
        theirs = f.expected(Ball(-ball, flag), 1, draws)
    else:
        theirs = f.expected(Ball(at[:, :-1], flag, is_won=True), winner[:, :-1], draws)
        theirs += f.expected(Ball.restart(at[:, -1:], flag), winner[:, -1:], draws)
    return Stakes(fates.arrives, fates.arrives * success, (fates.arrives - 1) * theirs)


def meant_stakes(f: StateValue, posterior: MeantPosterior, kicks: Kicks) -> Stakes:
    """Of each pass as meant, over the team-mates whom it may have been for."""
    scenes = Scenes.of(kicks)
    shares = posterior.targets(kicks, scenes)
    lanes, share = meant_lanes(kicks, scenes, shares)
    mix = share[:, None] * (lanes.kick[:, None] == np.arange(len(kicks)))
    stakes = Stakes(*(part @ mix for part in lane_stakes(f, lanes, posterior.fates(lanes))))
    # With no team-mate to aim at, the ball is lost where it is.
    given_up = f.worth(Ball(-scenes.ball, scenes.corner_flag, is_won=True))
    return stakes._replace(failure=stakes.failure - given_up * ~shares.any(axis=1))


def struck_stakes(f: StateValue, posterior: StruckPosterior, situations: Situations) -> Stakes:
    """Of each struck ball, over who blocks it, if it has still to face that."""
    blocks = posterior.blocks(situations)
    stakes = Stakes(*map(blocks.by_pass, _course_stakes(f, posterior, blocks.copies)))
    if isinstance(f, PaperValue):
        return stakes
    s, is_ours = situations, situations.side == TEAMMATE
    places, slot = _complex(s.players), np.arange(len(s.kick)) - s.first_player[s.kick]
    opponents = np.full((len(s), slot.max() + 1), NOWHERE)
    opponents[s.kick[~is_ours], slot[~is_ours]] = places[~is_ours]
    room = room_of(places[:, None], opponents[s.kick])[:, 0]
    for_room = f.for_room(places, _complex(s.pitch / 2)[s.kick], room)
    received = posterior.mean().chances(s).received[0] * is_ours
    if_complete = np.bincount(s.kick, received * for_room) / np.bincount(s.kick, received + 1e-9)
    return stakes._replace(success=stakes.success + stakes.complete * if_complete)


def _course_stakes(f: StateValue, posterior: StruckPosterior, s: Situations) -> Stakes:
    """Along each ball's course, at its end, and at the players who get one that leaves it."""
    skills = posterior.skills()
    grid, contest, nodes = posterior.model.prepare(s)
    ball, flag, heading = (_complex(xy) for xy in (s.launch, s.pitch / 2, s.heading))
    draws, is_ours, places = len(skills[0]), s.side == TEAMMATE, _complex(s.players)
    clean, stray, _ = posterior.strays(s)
    at_ball, at_flag = (nodes.of_kick(x).astype(np.complex64) for x in (ball, flag))
    course = at_ball + nodes.of_kick(heading).astype(np.complex64) * nodes.distance

    def along(who: np.ndarray, exponent: np.ndarray, decay: np.ndarray) -> list[np.ndarray]:
        """These players' share, and its integral of exp(−decay × exponent)."""
        contest.players[:, TARGET] = who
        sigma, lam, lead, weights = (skill[: len(decay)] for skill in skills)
        exponent = exponent.astype(np.float32)
        return list(closeness(grid, contest, sigma, lam, lead, weights, exponent, decay))

    def strayed(worth: np.ndarray) -> np.ndarray:
        return np.add.reduceat(stray * worth, s.first_player[:-1], axis=1)

    if isinstance(f, PaperValue):
        f = f.paired_with(draws)
        share, close = along(is_ours, abs(course - at_flag.real), f.b)
        success = clean * (f.a[:, None] * close + f.c[:, None] * share)
        success += strayed(is_ours * f.at(abs(places - flag.real[s.kick])))
        complete = clean * share + strayed(is_ours)
        return Stakes(complete, success, (complete - 1) * f.at(abs(ball + flag.real)))

    def taken(who: np.ndarray, on_course: Ball, astray: Ball) -> tuple[np.ndarray, np.ndarray]:
        """The chance that one of these gets the ball, and that times its worth to them."""
        # The integrator takes an exponential, which any worth is once it is lifted above 0.
        worth = f.worth(on_course)
        lift = 0.01 - worth.min(initial=0)
        share, lifted = along(who, -np.log(worth + lift), np.ones(draws))
        worth = clean * (lifted - lift * share) + strayed(who * f.worth(astray))
        return clean * share + strayed(who), worth

    complete, ours = taken(
        is_ours, Ball(course, at_flag, at_ball), Ball(places, flag[s.kick], ball[s.kick])
    )
    won, theirs = taken(
        ~is_ours, Ball(-course, at_flag, is_won=True), Ball(-places, flag[s.kick], is_won=True)
    )
    end = (ball + heading * np.minimum(s.to_line(0), s.cut))[:, None]
    if_blocked = f.expected(Ball(-end, flag[:, None], is_won=True), 1, draws)
    if_out = f.expected(Ball.restart(-end, flag[:, None]), 1, draws)
    theirs += (1 - complete - won) * np.where(np.isfinite(s.cut), if_blocked, if_out)
    if draws > 1:
        # The doubt about the worths is small, and is taken where the ball is met on average.
        share, metres = along(np.ones_like(is_ours), -np.log(nodes.distance + 1), np.ones(1))
        met = (ball + heading * (metres[0] / share[0].clip(1e-9) - 1))[:, None]
        ours += complete * _doubt(f, Ball(met, flag[:, None], ball[:, None]), draws)
        theirs += won * _doubt(f, Ball(-met, flag[:, None], is_won=True), draws)
    return Stakes(complete, ours, -theirs)


def worth_after(f: StateValue, kicks: Kicks, scenes: Scenes, stakes: Stakes) -> np.ndarray:
    """What each pass left its side with, or NaN where its outcome isn't known.

    It ended at `end_x, end_y`, or else at the player who got it, or if nobody did, at its target.
    Failing those, it has the worth that the model expects of such an outcome.
    """
    passes, players, flag = kicks.passes, kicks.players, scenes.corner_flag
    receivers = players[players["received"]].groupby("kick")["role"].first()
    implied = receivers.astype(str).map({"teammate": "complete", "opponent": "intercepted"})
    outcome = passes["outcome"].astype(object).fillna(implied)
    complete, intercepted, out, offside = (
        (outcome == name).to_numpy(bool, na_value=False)
        for name in ("complete", "intercepted", "out", "offside")
    )

    def place_of(who: pd.Series) -> pd.DataFrame:
        return players[who].groupby("kick")[["x", "y"]].first().reindex(passes.index)

    ends = passes[["end_x", "end_y"]].set_axis(["x", "y"], axis=1).astype(float)
    ends = ends.dropna().reindex(passes.index).fillna(place_of(players["received"]))
    targets = place_of(players["intended"].fillna(0) > 0.5)
    end = _complex(ends.fillna(targets[out | offside]).to_numpy(float))
    if isinstance(f, PaperValue):
        theirs = f.worth(Ball(-scenes.ball, flag))
    else:
        theirs = f.worth(Ball(-end, flag, is_won=intercepted, is_free_kick=offside))
        theirs = np.where(out, f.worth(Ball.restart(-end, flag)), theirs)
    receiver = _complex(place_of(players["received"]).to_numpy(float))
    room = room_of(receiver[:, None], scenes.opponents.place)[:, 0]
    ours = f.worth(Ball(end, flag, scenes.ball)) + np.nan_to_num(f.for_room(end, flag, room))
    seen = np.where(complete, ours, -theirs)
    p, success, failure = (part.mean(axis=0, dtype=float) for part in stakes)
    expected = np.where(complete, success / p.clip(1e-6), failure / (1 - p).clip(1e-6))
    is_known = complete | intercepted | out | offside
    return np.where(is_known, np.where(np.isnan(seen), expected, seen), np.nan)


def _doubt(f: NetValue, ball: Ball, draws: int) -> np.ndarray:
    return f.expected(ball, 1, draws) - f.expected(ball, 1, 1)


def _complex(columns: np.ndarray) -> np.ndarray:
    return columns[:, 0] + 1j * columns[:, 1]
