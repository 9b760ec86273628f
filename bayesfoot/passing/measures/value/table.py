"""The value of passes: what is at stake in each, and tables by pass, player or team."""

from functools import partial, reduce
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.batch import Season
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.kicks.columns import KEY
from bayesfoot.data.kicks.reading import Kicks, KickSources, outcomes
from bayesfoot.data.sources import Sources
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing import fits
from bayesfoot.passing.matches import kick_matches
from bayesfoot.passing.measures import by_player, team_success
from bayesfoot.passing.measures.efficiency import efficiency_table, reception_tallies
from bayesfoot.passing.measures.value.model import (
    DEFAULT_CONSTANTS,
    BallState,
    Constants,
    StateValue,
    lawful_place,
    state_value,
)
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.model import Fates, MeantPosterior
from bayesfoot.passing.models.protocol import ByPass, PassPosterior, summed
from bayesfoot.passing.models.struck.model import StruckPosterior
from bayesfoot.passing.situations import NOWHERE, OPPONENT, TEAMMATE, Scenes, Situations, by_slot
from bayesfoot.physics.reception import shares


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


def value(
    kicks: KickSources,
    fit: FitSource | None = None,
    *,
    meant: bool = False,
    by: Literal["pass", "player", "team"] = "pass",
    constants: Constants = DEFAULT_CONSTANTS,
    teams: Sources | pd.DataFrame | None = None,
    events: EventSources | None = None,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
    season: Season | None = None,
) -> pd.DataFrame:
    """Values passes in goals: what each stood to gain, less what it risked.

    Parameters
    ----------
    kicks
        Kick tables: files, folders or zips, a DataFrame, or what `read_kicks` returns.
    fit
        A pass fit, its path, or the name of a bundled one: by default `aleague-2024`, or for
        passes as meant, `worldcup-aleague`.
    meant
        Value each pass as it was meant, before it was struck. This is the default for a pass
        without velocities.
    by
        A row for each `pass`, or the mean of a `player`'s or a `team`'s.
    constants
        What a place on the pitch is worth: `epl-2017`, `published`, or a fit by `fit_value`.
    teams
        By team, a table of `team` and any of `shots`, `attacking_third_passes` and `standing`, to
        join to the result for `correlations`.
    events
        By team, events in which to count the first two of those.
    interval
        The probability that each interval holds.
    seed
        Changes the simulated variation between matches. Without it, every run is the same.
    season
        Where to compute the matches; on all this machine's cores by default.

    Returns
    -------
    pandas.DataFrame
        By pass: `match, pass, value, value_low, value_high, gain, risk, added`, the `model` that
        judged it, and its `period, time, team, player, x, y`.
        `gain` is the value less the ball's worth before the
        pass, and `risk` the chance of failing times the worth that it would lose. Those are
        expectations, and `added` is the gain that came about, where the outcome is known. By
        player or team: the mean `value` and `gain` of a pass, each pooled and `_raw`. A team also
        has its total `efficiency`, and a `rank` by value. A player has `gain_above`, the gain
        beyond that usual for the same places and position, and a `rank` in the position by it.
        Ranks are missing where the data can't tell the rows apart.

    Examples
    --------
    >>> passes.value(passes.example())[["player", "value", "gain"]]
    """
    by_player.check_grouping(by, ("pass", "player", "team"), interval)
    if by != "team" and (teams is not None or events is not None):
        raise InputError(
            "Shots, passes and standing are compared by team, so group by team.", see=["by"]
        )
    chosen = fits.meant_posterior(fit) if meant else fit
    posterior = None if chosen is None else fits.pass_posterior(chosen, seed)
    matches = kick_matches(kicks)
    signs = None if teams is None else team_success.read_signs(teams)
    if events is not None:
        counted = team_success.signs_in_events(read_events(events), [one.name for one in matches])
        signs = counted if signs is None else signs.combine_first(counted)
    work = partial(_of_match, posterior, seed, state_value(constants), by, interval)
    rows = (season or Season()).table(matches, work)
    if by == "pass":
        return rows
    if by == "player":
        rows, measures = by_player.identified(rows), ["gain_above", "value", "gain"]
        return by_player.in_order(by_player.mean_table(rows, measures, interval))
    table = by_player.mean_table(rows.dropna(subset="value"), ["value", "gain"], interval, by)
    if len(tallies := rows[rows["value"].isna()]):
        efficiency = efficiency_table(tallies, by, interval).set_index(by).filter(like="total")
        efficiency.columns = efficiency.columns.str.replace("total", "efficiency")
        table = table.join(efficiency, by)
    return by_player.in_order(table if signs is None else team_success.with_signs(table, signs))


def pass_values(
    kicks: Kicks,
    posterior: PassPosterior | ByPass,
    f: StateValue,
    interval: float = DEFAULT_INTERVAL,
) -> pd.DataFrame:
    """Return each pass's `value` with its interval, `gain`, `risk`, `added`, and its chance `p`.

    A pass with an outcome but no known end has the value that the model expects of that outcome.
    """

    def summarised(some: Kicks, own: PassPosterior) -> pd.DataFrame:
        if isinstance(own, MeantPosterior):
            stakes = meant_stakes(f, own, some)
        else:
            stakes = struck_stakes(f, fits.struck_posterior(own), Situations.of(some))
        means = {name: part.mean(axis=0, dtype=float) for name, part in stakes._asdict().items()}
        return pd.DataFrame(estimate("value", stakes.value, interval) | means)

    judges = ByPass.of(kicks, posterior)
    table = pd.concat(judges.map(summarised, kicks)).iloc[judges.order()].reset_index(drop=True)
    p, success, failure = (table.pop(name) for name in ("complete", "success", "failure"))
    before, outcome = f.before(played := as_played(kicks)), played["outcome"]
    expected = (success / p.clip(1e-6)).where(outcome == "complete", failure / (1 - p).clip(1e-6))
    added = pd.Series(f.added(played)).fillna((expected - before).where(outcome.notna()))
    return table.assign(
        gain=table["value"] - before, risk=(1 - p) * before - failure, added=added, p=p
    )


def _of_match(
    fit: PassPosterior | None, seed: int | None, f: StateValue, by: str, level: float, kicks: Kicks
) -> pd.DataFrame:
    """Return a row for each pass and then, by team, the `reception_tallies` if they are known."""
    judges = fits.posteriors_for(kicks, fit, seed=seed)
    values = pass_values(kicks, judges, f, level).drop(columns="p").assign(model=judges.models)
    if by == "pass":
        return kicks.with_context(kicks.passes[KEY].join(values))
    rows = kicks.passes[["match", "x", "y"]].join([values, by_player.passers_of(kicks)])
    if by == "team" and kicks.players["received"].any():
        return pd.concat([rows, reception_tallies(kicks, fit, seed=seed)], ignore_index=True)
    return rows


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
    lanes, share = posterior.lanes(kicks)
    mix = share[:, None] * (lanes.kick[:, None] == np.arange(len(kicks)))
    stakes = Stakes(*(part @ mix for part in lane_stakes(f, lanes, posterior.fates(lanes))))
    # With no team-mate to aim at, the ball is lost where it is.
    x, y, length, width = kicks.passes[["x", "y", "pitch_length", "pitch_width"]].to_numpy().T
    given_up = f.at(BallState(-x - 1j * y, (length + 1j * width) / 2, is_won=True))
    return stakes._replace(failure=stakes.failure - given_up * ~mix.any(axis=0))


def struck_stakes(f: StateValue, posterior: StruckPosterior, situations: Situations) -> Stakes:
    """Return the stakes of each struck ball, over who blocks it if it has still to face that."""
    blocks = posterior.blocks(situations)
    stakes = Stakes(*map(blocks.by_pass, _course_stakes(f, posterior, blocks.copies)))
    s, is_ours, places = situations, situations.side == TEAMMATE, _complex(situations.players)
    opponents = by_slot(s.kick[~is_ours], len(s), places[~is_ours], NOWHERE)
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
    draws, (clean, stray, _) = len(skills[0]), posterior.strays(s)
    at_ball, at_flag = (nodes.of_kick(x).astype(np.complex64) for x in (ball, flag))
    course = at_ball + nodes.of_kick(heading).astype(np.complex64) * nodes.distance

    def won_at(place: np.ndarray, flag: np.ndarray, kicked_from: np.ndarray) -> BallState:
        return f.after_loss(BallState(-place, flag, is_won=True), kicked_from)

    def by_side(*state: np.ndarray) -> np.ndarray:
        return np.array([f.at(BallState(*state)), f.at(won_at(*state))], np.float32)

    values = by_side(course, at_flag, at_ball)
    received, _, on_course = shares(grid, contest, *skills, values=values)
    astray = by_side(_complex(s.players), flag[s.kick], ball[s.kick])

    def taken(side: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the chance that this side gets the ball, and that times its value to them."""
        who = s.side == side
        chance = clean * summed(received, s.kick, who) + summed(stray, s.kick, who)
        return chance, clean * on_course[side] + summed(stray, s.kick, who * astray[side])

    (complete, ours), (won, theirs) = taken(TEAMMATE), taken(OPPONENT)
    ball, flag, heading = ball[:, None], flag[:, None], heading[:, None]
    end = ball + heading * np.minimum(s.to_line(0), s.cut)[:, None]
    if_blocked = f.expected(won_at(end, flag, ball), 1, draws)
    if_out = f.expected(f.after_loss(BallState.out_of_play(-end, flag), ball), 1, draws)
    theirs += (1 - complete - won) * np.where(np.isfinite(s.cut), if_blocked, if_out)
    if draws > 1:
        # The uncertainty of the values is small, and is taken where the ball is met on average.
        first, distances = (skill[:1] for skill in skills), np.array([nodes.distance] * 2)
        received, _, metres = shares(grid, contest, *first, values=distances)
        metres = metres.sum(axis=0) / summed(received, s.kick).clip(1e-9)
        met = (ball + heading * metres.T, flag, ball)
        for total, chance, state in (ours, complete, BallState(*met)), (theirs, won, won_at(*met)):
            total += chance * (f.expected(state, 1, draws) - f.expected(state, 1, 1))
    return Stakes(complete, ours, -theirs)


def _complex(columns: np.ndarray) -> np.ndarray:
    return columns[:, 0] + 1j * columns[:, 1]
