"""The offset between a period's two clocks, which may drift, and jump by any amount.

It is a hidden Markov model along the tracking's clock. That never runs backwards, so each of its
moments has one offset, even where the events' clock was set back and covers some minutes twice.
"""

from typing import NamedTuple

import numpy as np

CLEAR_KICK = 0.6  # of `Touches.kick`
AGREEMENT = 1.5  # s between an event, on the corrected clock, and a clear kick by its player

_BIN = 0.5  # s of offset
_STEP = 2.0  # s of tracking
_SPELL = 30.0  # s on either side, over which a player's rate is taken: kicks come in bursts
_SILENCE = 15.0  # s from any event, beyond which the events may be missing
_DRIFT = 0.02  # the chance of moving a bin each way, in a step
_JUMPS_IF_STEADY, _JUMPS_IN_GAPS = 1 / 50_000, 1 / 200  # a second
_NEAR, _FAR = 20, 5000  # bins within which a short jump lands, and a long one
_SAME = 5  # bins on either side that count as one offset, since events then get the same kicks
_VOTERS = 8  # kicks in a row that put up an offset
_LIKELY, _SURE = 0.8, 0.95  # an event's offset must be, before and after its own kick is weighed


class Timings(NamedTuple):
    """Events or clear kicks, in order: when, and by which tracked player."""

    time: np.ndarray
    who: np.ndarray


class Offsets(NamedTuple):
    """For each event: the seconds to add, which are only a neighbour's unless it is `sure`, and
    whether its player clearly kicks the ball then."""

    seconds: np.ndarray
    sure: np.ndarray
    agrees: np.ndarray


class _LoggingModel(NamedTuple):
    """How well the events follow the tracking. The defaults are a cautious first guess."""

    error: float = 0.9  # s, as a standard deviation
    logged: float = 0.45  # the share of clear kicks that are events, and not dribbles or traps
    clear: float = 0.8  # the share of events that have a clear kick
    jumps: float = 1 / 3000  # a second


def clear_kicks(times: np.ndarray, kick: np.ndarray) -> Timings:
    """From `Touches.time` and `Touches.kick`. A player's touches in quick succession are one."""
    who, touch = np.nonzero(kick.T >= CLEAR_KICK)
    is_new = (np.diff(who, prepend=-1) > 0) | (np.diff(times[touch], prepend=-np.inf) > 1.0)
    order = np.argsort(touch[is_new], kind="stable")
    return Timings(times[touch[is_new]][order], who[is_new][order])


def clock_offsets(events: Timings, kicks: Timings, clock: np.ndarray) -> Offsets | None:
    """`clock` is the time of each frame. None if no event's player ever clearly kicks the ball."""
    kick, event = np.nonzero(kicks.who[:, None] == events.who)
    if not len(kick):
        return None
    lag = kicks.time[kick] - events.time[event]
    commonest, bins = _candidates(kick, np.rint(lag / _BIN).astype(int))
    offsets, states = bins * _BIN, np.arange(len(bins))
    steps = (np.unique(clock // _STEP) + 0.5) * _STEP
    kick_step = _nearest(steps, kicks.time)[0]
    event_step, untracked = _nearest(steps, events.time[:, None] + offsets)
    is_tracked = untracked <= 2 * _STEP
    # A kick counts against an offset only if it would have been logged.
    logged_at = kicks.time[:, None] - offsets
    telling = _nearest(events.time, logged_at)[1] <= _SILENCE
    telling &= (events.time[0] - _STEP < logged_at) & (logged_at < events.time[-1] + _STEP)
    telling &= np.isin(kicks.who, events.who)[:, None]
    event_rate, kick_rate = _rates(events)[event], _rates(kicks)[kick]

    def place(model: _LoggingModel) -> tuple[np.ndarray, np.ndarray]:
        # Against chance: how well each offset explains each kick, and each event.
        pair, state, density = _near_lags(lag, bins, model.error)
        for_kick = np.where(telling, 1 - model.logged, 1.0)
        np.add.at(for_kick, (kick[pair], state), model.logged * density / event_rate[pair])
        for_event = np.full(event_step.shape, 1 - model.clear)
        np.add.at(for_event, (event[pair], state), model.clear * density / kick_rate[pair])

        evidence = np.ones((len(steps), len(bins)))
        np.multiply.at(evidence, kick_step, for_kick)
        chances = _posterior(evidence, steps, model.jumps)
        holds = chances[event_step, states] * is_tracked

        # Where the events' clock was set back, two offsets hold, and the event's kick must choose.
        weight = holds * for_event
        best = weight.argmax(axis=1)
        same = np.abs(bins - bins[best, None]) <= _SAME
        then = chances[event_step[np.arange(len(best)), best]] * same
        belief = then.sum(axis=1)
        nowhere = (1 - belief - (holds * ~same).sum(axis=1)).clip(0)
        sure = (weight * same).sum(axis=1) > _SURE * (weight.sum(axis=1) + nowhere)
        sure &= belief >= _LIKELY
        seconds = np.full(len(sure), commonest * _BIN)
        if sure.any():
            means = then[sure] @ offsets / belief[sure]
            seconds = means[_nearest(events.time[sure], events.time)[0]]
            seconds[sure] = means
        return seconds, sure

    # The events may be a selection, such as one kind of pass.
    share = 0.7 * _pace(events.time) / _pace(kicks.time[np.isin(kicks.who, events.who)])
    first_guess = _LoggingModel(logged=min(share, _LoggingModel().logged))
    seconds, sure = place(first_guess)
    if sure.any():
        seconds, sure = place(_learnt(events, kicks, event, lag - seconds[event], seconds, sure))
    agrees = np.zeros(len(sure), bool)
    agrees[event[np.abs(lag - seconds[event]) <= AGREEMENT]] = True
    return Offsets(seconds.round(2), sure, agrees)


def _learnt(
    events: Timings,
    kicks: Timings,
    event: np.ndarray,
    error: np.ndarray,
    seconds: np.ndarray,
    sure: np.ndarray,
) -> _LoggingModel:
    """The model that a first placing shows, given the `error` of each pair of `event` and kick.

    The bounds keep a few lucky or unlucky minutes from making it too sure of itself.
    """
    fits = sure[event] & (np.abs(error) <= 2 * AGREEMENT)
    if not fits.any():
        return _LoggingModel()
    matched = len(np.unique(event[fits]))
    while_logged = _nearest(np.sort((events.time + seconds)[sure]), kicks.time)[1] <= _SILENCE
    is_steady = sure.mean() >= 0.8 and (np.abs(np.diff(seconds)) <= AGREEMENT).all()
    return _LoggingModel(
        error=np.clip(1.6 * np.median(np.abs(error[fits])), 0.4, 1.2),
        logged=np.clip(0.9 * matched / while_logged.sum(), 0.05, 0.85),
        clear=np.clip(matched / sure.sum(), 0.4, 0.9),
        jumps=_JUMPS_IF_STEADY if is_steady else _LoggingModel().jumps,
    )


def _candidates(kick: np.ndarray, lag: np.ndarray) -> tuple[int, np.ndarray]:
    """The period's commonest lag, and the bins around every one that a few kicks in a row share."""

    def votes(lags: np.ndarray) -> np.ndarray:
        ordered, widths = np.sort(lags), np.array([[1], [3]])
        within = ordered.searchsorted(lags + widths, "right") - ordered.searchsorted(lags - widths)
        return within.sum(axis=0)

    overall = votes(lag)
    winners = [lag[overall.argmax()]]
    starts = np.append(np.flatnonzero(np.diff(kick, prepend=-1))[::_VOTERS], [len(kick)] * 2)
    for start, stop in zip(starts[:-2], starts[2:], strict=True):
        local = votes(lag[start:stop]) + 4 * overall[start:stop] / overall.max()
        winners.append(lag[start + local.argmax()])
    return int(winners[0]), np.unique(np.add.outer(winners, np.arange(-_NEAR, _NEAR + 1)))


def _near_lags(
    lag: np.ndarray, bins: np.ndarray, sd: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each lag and bin that are close, and the density of that error of the logger's."""
    reach = round(3.5 * sd / _BIN)
    wanted = np.rint(lag / _BIN).astype(int)[:, None] + np.arange(-reach, reach + 1)
    pair, column = np.nonzero(np.isin(wanted, bins))
    state = np.searchsorted(bins, wanted[pair, column])
    error = (lag[pair] - bins[state] * _BIN) / sd
    return pair, state, np.exp(-0.5 * error**2) / (sd * np.sqrt(2 * np.pi))


def _rates(timings: Timings) -> np.ndarray:
    """How many a second each one's player has, about then."""
    rates = np.empty(len(timings.time))
    spell = max(_SPELL, _VOTERS / 2 / _pace(timings.time))  # longer where they are few
    for player in np.unique(timings.who):
        times = timings.time[timings.who == player]
        first, last = np.searchsorted(times, [times - spell, times + spell])
        rates[timings.who == player] = (last - first).clip(1) / (2 * spell)
    return rates


def _pace(times: np.ndarray) -> float:
    """How many there are a second, not counting long gaps."""
    return len(times) / (np.diff(times).clip(max=2 * _SPELL).sum() + _STEP)


def _nearest(ordered: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place in `ordered` that is nearest to each time, and how far off it is."""
    place = np.searchsorted((ordered[1:] + ordered[:-1]) / 2, times)
    return place, np.abs(ordered[place] - times)


def _posterior(evidence: np.ndarray, steps: np.ndarray, jumps: float) -> np.ndarray:
    """The chance of each offset at each step, by the forward-backward algorithm.

    The rest of the chance is that none holds: the play wasn't logged, or too little to place it.
    """
    # A gap in the tracking is where its clock is likeliest to have jumped.
    gaps = np.diff(steps, prepend=steps[0] - _STEP) - _STEP
    hazards = (_STEP * jumps + gaps * _JUMPS_IN_GAPS).clip(max=0.5)
    drift, short = np.array([_DRIFT, 1 - 2 * _DRIFT, _DRIFT]), np.full(2 * _NEAR + 1, 0.25 / _NEAR)
    kernels = {}
    for hazard in np.unique(hazards):
        kernels[hazard] = hazard * short + (1 - hazard) * np.pad(drift, _NEAR - 1)

    def sweep(likelihoods: np.ndarray, chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What the steps before each say of it. Moves are reversible, so it serves both ways."""
        placed, lost = np.empty_like(likelihoods), np.empty(len(likelihoods))
        state, none = np.full(likelihoods.shape[1], 1 / _FAR), 1.0
        for i, hazard in enumerate(chances):
            total, leaving = state.sum(), hazard / 4
            state = np.convolve(state, kernels[hazard], "same") + leaving * (total + none) / _FAR
            none = (1 - leaving) * none + leaving * total
            placed[i], lost[i] = state, none
            state = state * likelihoods[i]
            scale = state.sum() + none
            state, none = state / scale, none / scale
        return placed, lost

    ahead, lost_ahead = sweep(evidence, hazards)
    behind, lost_behind = (one[::-1] for one in sweep(evidence[::-1], np.roll(hazards[::-1], 1)))
    joint = ahead * evidence * behind * _FAR
    return joint / (joint.sum(axis=1) + lost_ahead * lost_behind)[:, None]
