"""What is at stake in a pass: its chance, and the value of its arriving and of its failing."""

from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks, outcomes
from bayesfoot.passing.measures.value.model import BallState, StateValue, lawful_place
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.posterior import Fates, MeantPosterior
from bayesfoot.passing.models.meant.scenes import NOWHERE, Scenes
from bayesfoot.passing.models.meant.targets import meant_lanes
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.passing.situations import TEAMMATE, Situations
from bayesfoot.physics.reception import TARGET, closeness


class Stakes(NamedTuple):
    """The chance that a pass is `complete`, and each outcome's value times its chance.

    All three are by (draw, pass).
    """

    complete: np.ndarray
    success: np.ndarray
    failure: np.ndarray

    @property
    def value(self) -> np.ndarray:
        return self.success + self.failure


def room_of(places: np.ndarray, opponents: np.ndarray) -> np.ndarray:
    """Return the metres from each place to the nearest opponent. Both are by (pass, slot)."""
    return reduce(np.minimum, (abs(places - one[:, None]) for one in opponents.T))


def as_played(kicks: Kicks) -> pd.DataFrame:
    """Return the table of passes that `StateValue.added` takes.

    A pass ended at `end_x, end_y`, or else at the player who got it, or if nobody did, at its
    target.
    """
    passes, players = kicks.passes.assign(outcome=outcomes(kicks)), kicks.players

    def place_of(who: pd.Series) -> pd.Series:
        first = players[who].groupby("kick")[["x", "y"]].first().reindex(passes.index)
        return first["x"] + 1j * first["y"]

    receiver, target = place_of(players["received"]), place_of(players["intended"].fillna(0) > 0.5)
    end = (passes["end_x"] + 1j * passes["end_y"]).fillna(receiver)
    end = end.fillna(target.where(passes["outcome"].isin(["out", "offside"]))).to_numpy(complex)
    scenes = Scenes.of(kicks)
    room, receiver_room = room_of(np.c_[scenes.ball, receiver], scenes.opponents.place).T
    return passes.assign(end_x=end.real, end_y=end.imag, room=room, receiver_room=receiver_room)


def lane_stakes(f: StateValue, lanes: Lanes, fates: Fates) -> Stakes:
    """Return the stakes of each option, as meant."""
    s, draws, at, winner = lanes.scenes, len(fates.arrives), -fates.lost_at, fates.winner
    ball = lawful_place(s.ball, s.corner_flag, s.is_corner, s.is_throw_in)[:, None]
    flag, room = s.corner_flag[:, None], room_of(s.teammates.place, s.opponents.place)
    ours = f.expected(BallState(fates.received_at, flag, ball), fates.receiver, draws)
    ours += (fates.receiver * f.for_room(fates.received_at, flag, room)).sum(axis=1)
    won, out = BallState(at[:, :-1], flag, is_won=True), BallState.out_of_play(at[:, -1:], flag)
    theirs = f.expected(f.after_loss(won, ball), winner[:, :-1], draws)
    theirs += f.expected(f.after_loss(out, ball), winner[:, -1:], draws)
    return Stakes(fates.arrives, fates.arrives * ours, (fates.arrives - 1) * theirs)


def meant_stakes(f: StateValue, posterior: MeantPosterior, kicks: Kicks) -> Stakes:
    """Return the stakes of each pass as meant, over the team-mates whom it may have been for."""
    scenes = Scenes.of(kicks)
    shares = posterior.targets(kicks, scenes)
    lanes, share = meant_lanes(kicks, scenes, shares)
    mix = share[:, None] * (lanes.kick[:, None] == np.arange(len(kicks)))
    stakes = Stakes(*(part @ mix for part in lane_stakes(f, lanes, posterior.fates(lanes))))
    # With no team-mate to aim at, the ball is lost where it is.
    given_up = f.at(BallState(-scenes.ball, scenes.corner_flag, is_won=True))
    return stakes._replace(failure=stakes.failure - given_up * ~shares.any(axis=1))


def struck_stakes(f: StateValue, posterior: StruckPosterior, situations: Situations) -> Stakes:
    """Return the stakes of each struck ball, over who blocks it if it has still to face that."""
    blocks = posterior.blocks(situations)
    stakes = Stakes(*map(blocks.by_pass, _course_stakes(f, posterior, blocks.copies)))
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
    """Sum the stakes along each ball's course, at its end, and at those who get a stray one."""
    skills = posterior.skills()
    grid, contest, nodes = posterior.model.prepare(s)
    ball, flag, heading = (_complex(xy) for xy in (s.launch, s.pitch / 2, s.heading))
    draws, is_ours, places = len(skills[0]), s.side == TEAMMATE, _complex(s.players)
    clean, stray, _ = posterior.strays(s)
    at_ball, at_flag = (nodes.of_kick(x).astype(np.complex64) for x in (ball, flag))
    course = at_ball + nodes.of_kick(heading).astype(np.complex64) * nodes.distance

    def along(who: np.ndarray, values: np.ndarray, draws: int) -> list[np.ndarray]:
        """Return these players' share of the ball, and its integral of the positive `values`."""
        contest.players[:, TARGET] = who
        sigma, lam, lead, weights = (skill[:draws] for skill in skills)
        exponent = -np.log(values).astype(np.float32)
        return list(closeness(grid, contest, sigma, lam, lead, weights, exponent, np.ones(draws)))

    def taken(who: np.ndarray, on_course: BallState, astray: BallState) -> list[np.ndarray]:
        """Return the chance that one of these gets the ball, and that times its value to them."""
        lift = 0.01 - (values := f.at(on_course)).min(initial=0)
        share, lifted = along(who, values + lift, draws)
        return [
            clean * on_the_way + np.add.reduceat(stray * who * there, s.first_player[:-1], axis=1)
            for on_the_way, there in ((share, 1), (lifted - lift * share, f.at(astray)))
        ]

    def won_at(place: np.ndarray, flag: np.ndarray, kicked_from: np.ndarray) -> BallState:
        return f.after_loss(BallState(-place, flag, is_won=True), kicked_from)

    on_course, astray = (course, at_flag, at_ball), (places, flag[s.kick], ball[s.kick])
    complete, ours = taken(is_ours, BallState(*on_course), BallState(*astray))
    won, theirs = taken(~is_ours, won_at(*on_course), won_at(*astray))
    ball, flag, heading = ball[:, None], flag[:, None], heading[:, None]
    end = ball + heading * np.minimum(s.to_line(0), s.cut)[:, None]
    if_blocked = f.expected(won_at(end, flag, ball), 1, draws)
    if_out = f.expected(f.after_loss(BallState.out_of_play(-end, flag), ball), 1, draws)
    theirs += (1 - complete - won) * np.where(np.isfinite(s.cut), if_blocked, if_out)
    if draws > 1:
        # The uncertainty of the values is small, and is taken where the ball is met on average.
        share, metres = along(np.ones_like(is_ours), nodes.distance + 1, 1)
        met = (ball + heading * (metres / share.clip(1e-9) - 1).T, flag, ball)
        for total, chance, state in (ours, complete, BallState(*met)), (theirs, won, won_at(*met)):
            total += chance * (f.expected(state, 1, draws) - f.expected(state, 1, 1))
    return Stakes(complete, ours, -theirs)


def _complex(columns: np.ndarray) -> np.ndarray:
    return columns[:, 0] + 1j * columns[:, 1]
