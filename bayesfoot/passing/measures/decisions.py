"""How good a choice each pass was, beside the best of the options that players try.

`benchmarks/options_advice.py` prints the evidence for each limit here.
"""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from bayesfoot.batch import Season
from bayesfoot.data.kicks.directions import ASTRAY
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.matches import kick_matches
from bayesfoot.passing.measures import by_player
from bayesfoot.passing.measures.options import RATED_AT_ONCE, Models, RatedOptions, interval_draws
from bayesfoot.passing.measures.value.model import (
    DEFAULT_CONSTANTS,
    Constants,
)
from bayesfoot.passing.measures.value.table import struck_stakes
from bayesfoot.passing.models.meant.terms import Launches
from bayesfoot.passing.models.protocol import in_batches
from bayesfoot.passing.position_error import (
    POSITION_ERROR,
)
from bayesfoot.passing.situations import (
    Scenes,
    Situations,
    contenders,
    is_struck,
)

JUDGEMENTS = ["target", "best_target", "chosen", "best"]
JUDGEMENTS += ["regret", "regret_low", "regret_high", "execution", "p_chosen", "p_best"]
JUDGEMENTS += ["best_vx", "best_vy", "best_vz", "p_target"]
_ADVICE = [name for name in JUDGEMENTS if "best" in name or "regret" in name]
# Much of a smaller chance is that of a second ball, which says little for the pass itself.
LEAST_CHANCE = 0.5
SHORTEST = 5.0  # m; 19 in 20 passes are longer, and a nearer player is hardly better placed
PENALTY_AREA = (16.5, 20.16)  # m: its depth, and half its width
PRESSED = 4.0  # m
RARE_CHOICE = 0.02  # one played pass in 40 is less likely than this to be picked
SURE_TARGET = 0.75
GOAL_AREA = 9.16  # m, half its width
SPELL, SHORTEST_SPELL = 21, 8  # passes
LEAST_PLAUSIBLE = 1 / 3  # real choices have about 1, and those under swapped names less than 0


def decisions(
    kicks: KickSources,
    fit: FitSource | Sequence[FitSource] | None = None,
    *,
    by: Literal["pass", "player"] = "pass",
    constants: Constants = DEFAULT_CONSTANTS,
    interval: float = DEFAULT_INTERVAL,
    position_error: float = POSITION_ERROR,
    seed: int | None = None,
    season: Season | None = None,
) -> pd.DataFrame:
    """Judges each choice of pass against the best that players try, apart from how it was struck.

    Parameters
    ----------
    kicks
        Kick tables: files, folders or zips, a DataFrame, or what `read_kicks` returns.
    fit
        A fit of `meant`, one of a struck ball for `execution`, or a list of one of each: fits,
        paths or bundled names. By default they are `worldcup-aleague` and `aleague-2024`.
    by
        A row for each `pass`, or the mean of a `player`'s.
    constants
        What a place on the pitch is worth: `epl-2017`, `published`, or a fit by `fit_value`.
    interval
        The probability that each interval holds.
    position_error
        The error in tracked positions, in metres on each axis. It only widens intervals, and 0
        is quicker.
    seed
        Changes the simulated variation between matches. Without it, every run is the same.
    season
        Where to compute the matches; on all this machine's cores by default.

    Returns
    -------
    pandas.DataFrame
        By pass: the passer; the `target` and the `best_target`; those two options' values, `chosen`
        and `best`; `regret`, their difference; `execution`, the real kick's value less `chosen`,
        where it was measured; and the pass's `period, time, x, y`. By player: the means of `regret`
        and `execution`, pooled within position and `_raw`; and `regret_above`, beyond that usual
        for the same places and position. Players aren't ranked, since such an order doesn't repeat.
    """
    by_player.check_grouping(by, ("pass", "player"), interval)
    models = Models.of(fit, constants, position_error, seed)
    work = partial(pass_decisions, models=models, interval=interval)
    rows = (season or Season()).table(kick_matches(kicks), work)
    if by == "pass":
        return rows
    rows = by_player.identified(rows)
    regrets, executions = (rows.dropna(subset=name) for name in ("regret", "execution"))
    if regrets.empty:
        raise InputError("No pass was a free choice of a team-mate onside, so none was judged.")
    table = by_player.mean_table(regrets, ["regret_above", "regret"], interval).drop(columns="rank")
    if len(executions):
        struck = by_player.mean_table(executions, ["execution"], interval)
        table = table.merge(struck.drop(columns=["passes", "rank"]), how="left")
    else:
        table[[f"execution{part}" for part in ("", "_low", "_high", "_raw")]] = np.nan
    return table.sort_values(["position", "player", "team"], ignore_index=True)


def pass_decisions(
    kicks: Kicks, models: Models, interval: float = DEFAULT_INTERVAL
) -> pd.DataFrame:
    """Return the table of `decisions` by pass, for passes in memory."""

    def judged(batch: np.ndarray) -> pd.DataFrame:
        return _judge(kicks.take(batch), models, interval).rename(index=batch.item)

    table = pd.concat(in_batches(judged, len(kicks), RATED_AT_ONCE))
    table = table.reindex(range(len(kicks)), columns=[*JUDGEMENTS, "plausible"])
    table.loc[is_misnamed(kicks.passes, table.pop("plausible")), _ADVICE] = np.nan
    table = table.astype({"target": "str", "best_target": "str"})
    return kicks.with_context(
        kicks.passes[["match", "pass"]].join([by_player.passers_of(kicks), table])
    )


def is_forced(scenes: Scenes) -> np.ndarray:
    """Mark the headers, and the clearances: balls in one's own box with an opponent close."""
    depth, half_width = PENALTY_AREA
    ball = scenes.ball
    in_own_area = (ball.real < depth - scenes.corner_flag.real) & (abs(ball.imag) < half_width)
    is_pressed = (abs(scenes.opponents.place - ball[:, None]) < PRESSED).any(axis=1)
    return scenes.is_header | (in_own_area & is_pressed & ~scenes.is_dead_ball)


def is_advisable(options: RatedOptions) -> np.ndarray:
    """Mark the options that players try, that mostly arrive, and whose target was in view."""
    lanes = options.lanes
    is_seen = ~lanes.of_target(lanes.scenes.teammates.is_unseen)
    return options.is_tried & (options.p >= LEAST_CHANCE) & (lanes.length >= SHORTEST) & is_seen


def _judge(kicks: Kicks, models: Models, interval: float) -> pd.DataFrame:
    """Return a row for each pass with a team-mate. What can't be judged is missing."""
    options, scenes = RatedOptions.of(kicks, models), Scenes.of(kicks)
    if not len(lanes := options.lanes):
        return pd.DataFrame()
    p, value = options.p, options.value
    share = models.meant.targets(kicks, scenes, hindsight=True)[lanes.kick, lanes.slot]
    chosen = pd.Series(share).groupby(lanes.kick).idxmax().to_numpy()
    is_open = is_advisable(options)
    is_open[chosen] = True
    best = pd.Series(np.where(is_open, value, -np.inf)).groupby(lanes.kick).idxmax().to_numpy()

    passes, names = lanes.kick[chosen], contenders(kicks)["player"].array[lanes.row]
    usual = models.meant.usual_kicks(lanes.take(best)).T
    compared, place = np.unique([best, chosen], return_inverse=True)
    _, draws = interval_draws(options, compared, models)
    played = {
        "chosen": value[chosen],
        "p_chosen": p[chosen],
        "execution": _struck_values(kicks, models)[passes] - value[chosen],
    }
    advised = {
        "best_target": names[best],
        "best": value[best],
        "p_best": p[best],
        **estimate("regret", draws[:, place[0]] - draws[:, place[1]], interval),
        "regret": value[best] - value[chosen],
        **dict(zip(("best_vx", "best_vy", "best_vz"), usual, strict=True)),
    }
    is_onside = ~options.is_offside[chosen]
    doubted = doubts(kicks, options, chosen, share[chosen])
    is_free = ~is_forced(scenes)[passes] & ~doubted.any(axis=1)
    table = pd.DataFrame({"target": names[chosen], "p_target": share[chosen]}, passes)
    is_unseen = doubted.filter(like="unseen").any(axis=1)
    table["plausible"] = np.where(is_unseen, np.nan, plausibility(options, chosen))
    table = table.join(pd.DataFrame(played, passes)[is_onside])
    return table.join(pd.DataFrame(advised, passes)[is_onside & is_free])


def _struck_values(kicks: Kicks, models: Models) -> np.ndarray:
    """Return the value of each kick as struck, or NaN if it wasn't measured."""
    values = np.full(len(kicks), np.nan)
    if (measured := is_struck(kicks)).any():
        situations = Situations.of(kicks.take(measured))
        stakes = struck_stakes(models.state_value, models.struck.mean(), situations)
        values[measured] = stakes.value[0]
    return values


def doubts(
    kicks: Kicks, options: RatedOptions, chosen: np.ndarray, share: np.ndarray
) -> pd.DataFrame:
    """Say, for each `chosen` option, why its frame may show another moment or player.

    Such frames make the largest regrets. `share` is each option's chance of being the one chosen.
    `benchmarks/options_advice.py` counts how often each doubt arises.
    """
    lanes = options.lanes.take(chosen)
    s, passers = lanes.scenes, kicks.players[kicks.players["role"] == "passer"].iloc[lanes.kick]
    reach = abs(passers["x"].to_numpy() + 1j * passers["y"].to_numpy() - s.ball)
    from_flag = s.corner_flag - s.ball.real - 1j * abs(s.ball.imag)
    is_cross = kicks.passes["type"].eq("cross").to_numpy()[lanes.kick]
    found = {
        "passer unseen": ~passers["visible"].to_numpy(bool, na_value=True),
        "target unseen or unsure": lanes.of_target(s.teammates.is_unseen) | (share < SURE_TARGET),
        "ball not the passer's": reach
        > abs(s.teammates.place - s.ball[:, None]).min(axis=1).clip(0, ASTRAY),
        "not where such a pass is": (s.is_corner & (abs(from_flag) > ASTRAY))
        | (s.is_throw_in & (from_flag.imag > ASTRAY))
        | (is_cross & ((s.ball.real < 0) | (abs(s.ball.imag) < GOAL_AREA))),
        "struck away from the target": abs(Launches.of(kicks, lanes).angle) > np.pi / 2,
        "rare choice": options.p_choice[chosen] < RARE_CHOICE,
    }
    return pd.DataFrame({name: arises & ~s.is_typed for name, arises in found.items()}, lanes.kick)


def plausibility(options: RatedOptions, chosen: np.ndarray) -> np.ndarray:
    """Return the log of each choice's chance over a random one's, less the least to expect."""
    kick, p = options.lanes.kick, options.p_choice
    above_chance = np.log(p * np.bincount(kick)[kick] + 0.01)
    return (
        above_chance[chosen] - LEAST_PLAUSIBLE * np.bincount(kick, p * above_chance)[kick[chosen]]
    )


def is_misnamed(passes: pd.DataFrame, plausible: pd.Series) -> pd.Series:
    """Mark the passes in a spell of choices that look random, as they do if names are swapped.

    `plausible` is missing for a pass that can't tell.
    """
    timed = (
        passes.assign(plausible=plausible).dropna(subset=["plausible", "time"]).sort_values("time")
    )
    spells = timed.groupby(["match", "period"], dropna=False, observed=True)["plausible"]
    mean = spells.transform(lambda own: own.rolling(SPELL, SHORTEST_SPELL, center=True).mean())
    return mean.reindex(passes.index) < 0
