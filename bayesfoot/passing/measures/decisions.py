"""How good each pass was as a choice, apart from how well it was struck."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from bayesfoot.batch import Season
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.matches import kick_matches
from bayesfoot.passing.measures import squads
from bayesfoot.passing.measures.doubts import doubts, is_misnamed, sense
from bayesfoot.passing.measures.rating import (
    RATED_AT_ONCE,
    Models,
    RatedOptions,
    interval_draws,
    is_struck,
)
from bayesfoot.passing.measures.value_constants import DEFAULT_CONSTANTS, Constants
from bayesfoot.passing.measures.value_stakes import struck_stakes
from bayesfoot.passing.models.meant.scenes import Scenes
from bayesfoot.passing.models.protocol import in_batches
from bayesfoot.passing.position_error import POSITION_ERROR
from bayesfoot.passing.situations import Situations, contenders

MEASURES = ("regret", "execution")
JUDGEMENTS = ["target", "best_target", "chosen", "best"]
JUDGEMENTS += ["regret", "regret_low", "regret_high", "execution", "p_chosen", "p_best"]
JUDGEMENTS += ["best_vx", "best_vy", "best_vz", "p_target"]
_ADVICE = [name for name in JUDGEMENTS if "best" in name or "regret" in name]
# Much of a smaller chance is that of a second ball, which says little for the pass itself.
LEAST_CHANCE = 0.5
SHORTEST = 5.0  # m; 19 in 20 passes are longer, and a nearer man is hardly better placed
PENALTY_AREA = (16.5, 20.16)  # m: its depth, and half its width
PRESSED = 4.0  # m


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
        and `execution`, pooled within position and `_raw`; `regret_above`, beyond that usual for
        his places and position; and his `rank` in the position, least first, which is missing
        where the data can't tell its players apart.
    """
    squads.check_grouping(by, ("pass", "player"), interval)
    models = Models.of(fit, constants, position_error, seed)
    work = partial(pass_decisions, models=models, interval=interval)
    with (season or Season()).tables(kick_matches(kicks), work) as tables:
        if by == "pass":
            return pd.concat(tables, ignore_index=True)
        tallies = pd.concat(map(_sums, tables), ignore_index=True)
    # Once for both measures, so that a player has the same team and position in each.
    tallies = squads.identified(tallies)
    regrets, executions = (tallies.dropna(subset=f"{name}_sum") for name in MEASURES)
    if regrets.empty:
        raise InputError("No pass was a free choice of a team-mate onside, so none was judged.")
    table = squads.above_usual(regrets, "regret", interval, lowest_first=True)
    table = table.merge(squads.player_means(regrets, ["regret"], interval))
    if len(executions):
        struck = squads.player_means(executions, ["execution"], interval)
        table = table.merge(struck.drop(columns="passes"), how="left")
    else:
        table[[f"execution{part}" for part in ("", "_low", "_high", "_raw")]] = np.nan
    return squads.in_order(table)


def _sums(table: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(squads.sums(table.dropna(subset=name), [name]) for name in MEASURES)


def pass_decisions(
    kicks: Kicks, models: Models, interval: float = DEFAULT_INTERVAL
) -> pd.DataFrame:
    """`decisions` by pass, for passes in memory."""

    def judged(batch: np.ndarray) -> pd.DataFrame:
        return _judge(kicks.take(batch), models, interval).rename(index=batch.item)

    table = pd.concat(in_batches(judged, len(kicks), RATED_AT_ONCE))
    table = table.reindex(range(len(kicks)), columns=[*JUDGEMENTS, "sense"])
    table.loc[is_misnamed(kicks.passes, table.pop("sense")), _ADVICE] = np.nan
    table = table.astype({"target": "str", "best_target": "str"})
    return kicks.with_context(kicks.passes[["match", "pass"]].join([squads.passers(kicks), table]))


def is_forced(scenes: Scenes) -> np.ndarray:
    """A header, or a clearance: a ball in his own penalty area with an opponent upon him."""
    depth, half_width = PENALTY_AREA
    ball = scenes.ball
    in_own_area = (ball.real < depth - scenes.corner_flag.real) & (abs(ball.imag) < half_width)
    is_pressed = (abs(scenes.opponents.place - ball[:, None]) < PRESSED).any(axis=1)
    return scenes.is_header | (in_own_area & is_pressed & ~scenes.is_dead_ball)


def is_advisable(options: RatedOptions) -> np.ndarray:
    """Players try it, it mostly arrives, and the team-mate's place is more than an estimate."""
    lanes = options.lanes
    is_seen = ~lanes.of_target(lanes.scenes.teammates.is_unseen)
    return options.is_tried & (options.p >= LEAST_CHANCE) & (lanes.length >= SHORTEST) & is_seen


def _judge(kicks: Kicks, models: Models, interval: float) -> pd.DataFrame:
    """A row for each pass with a team-mate. What can't be judged is missing."""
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
    _, draws = interval_draws(options, compared, kicks, models)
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
    table["sense"] = np.where(
        doubted.filter(like="unseen").any(axis=1), np.nan, sense(options, chosen)
    )
    table = table.join(pd.DataFrame(played, passes)[is_onside])
    return table.join(pd.DataFrame(advised, passes)[is_onside & is_free])


def _struck_values(kicks: Kicks, models: Models) -> np.ndarray:
    """NaN for a kick that wasn't measured."""
    values = np.full(len(kicks), np.nan)
    if (measured := is_struck(kicks)).any():
        situations = Situations.of(kicks.take(measured))
        values[measured] = struck_stakes(
            models.state_value, models.struck.mean(), situations
        ).value[0]
    return values
