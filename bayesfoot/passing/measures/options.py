"""The passes that were on, and what each is worth.

`meant` was fitted to passes that were played, so it can vouch only for others like them.
`benchmarks/options_advice.py` prints the evidence for each limit here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.batch import Season
from bayesfoot.data.kicks.columns import KEY
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate, tails
from bayesfoot.passing.fits import struck_and_meant
from bayesfoot.passing.matches import kick_matches
from bayesfoot.passing.measures.search import best_kick_table
from bayesfoot.passing.measures.value.model import (
    DEFAULT_CONSTANTS,
    Constants,
    StateValue,
    state_value,
)
from bayesfoot.passing.measures.value.table import lane_stakes
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.model import MeantPosterior
from bayesfoot.passing.models.protocol import in_batches, repeated
from bayesfoot.passing.models.struck.model import StruckPosterior
from bayesfoot.passing.position_error import (
    JITTERS,
    POSITION_ERROR,
    check_position_error,
    noise,
    widened,
)
from bayesfoot.passing.situations import (
    Scenes,
    contenders,
    is_struck,
    offside,
)

SEARCHED_AT_ONCE = 8  # passes, each with some thousand trials
BEST_KICK = ["vx", "vy", "vz", "p", "p_poor", "p_good", "value"]
BEST_KICK += ["p_low", "p_high", "value_low", "value_high"]
COLUMNS = ["match", "pass", "target", *BEST_KICK, "value_typical", "p_typical"]
COLUMNS += ["value_typical_low", "value_typical_high", "p_typical_low", "p_typical_high"]
COLUMNS += ["p_choice", "tried"]
RATED_AT_ONCE = 64  # passes, each with ten options in every jitter
LEAST_CHOICE = 0.05  # nine in ten played passes were likelier than this to be picked
LONGEST_KICK, LONGEST_HEADER_OR_THROW = 60.0, 30.0  # m


class Models(NamedTuple):
    """All that options are judged by. `position_error` widens only their intervals."""

    struck: StruckPosterior
    meant: MeantPosterior
    state_value: StateValue
    position_error: float = POSITION_ERROR

    @classmethod
    def of(
        cls,
        fit: FitSource | Sequence[FitSource] | None,
        constants: Constants,
        position_error: float,
        seed: int | None,
    ) -> "Models":
        check_position_error(position_error)
        return cls(*struck_and_meant(fit, seed), state_value(constants), position_error)


def options(
    kicks: KickSources,
    fit: FitSource | Sequence[FitSource] | None = None,
    *,
    match: str | None = None,
    pass_id: str | None = None,
    search: bool = True,
    constants: Constants = DEFAULT_CONSTANTS,
    interval: float = DEFAULT_INTERVAL,
    position_error: float = POSITION_ERROR,
    seed: int | None = None,
    season: Season | None = None,
) -> pd.DataFrame:
    """Rates a pass to each team-mate who isn't offside, and finds the likeliest kick to each.

    Parameters
    ----------
    kicks
        Kick tables: files, folders or zips, a DataFrame, or what `read_kicks` returns.
    fit
        A fit of `meant`, one of a struck ball, or a list of one of each: fits, paths or bundled
        names. By default they are `worldcup-aleague` and `aleague-2024`.
    match, pass_id
        Only the passes of this match, and only the one with this id.
    search
        Search for the best kicks, which takes nearly all of the time, and needs velocities.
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
        A row for each option: `match, pass, target`. As players really play it, `p_typical` and
        `value_typical`, with intervals; `p_choice`, the chance that it is picked; and `tried`,
        whether it is like the passes that are. From the search, the kick `vx, vy, vz`; its chance
        `p` and its `value`, with intervals; and `p_poor, p_good` under kick error. Last, the
        pass's `period, time, team, player, x, y`.

    Examples
    --------
    >>> passes.options(passes.example())[["target", "p_typical", "value_typical", "p_choice"]]
    """
    tails(interval)
    models = Models.of(fit, constants, position_error, seed)
    work = partial(pass_options, models=models, interval=interval, search=search)
    return (season or Season()).table(kick_matches(kicks, match, pass_id), work)


def pass_options(
    kicks: Kicks, models: Models, interval: float = DEFAULT_INTERVAL, search: bool = True
) -> pd.DataFrame:
    """`options` for passes in memory."""

    def rated(batch: np.ndarray) -> pd.DataFrame:
        part = kicks.take(batch)
        found = RatedOptions.of(part, models)
        onside = np.flatnonzero(~found.is_offside)
        p, value = interval_draws(found, onside, models)
        columns = {
            "target": contenders(part)["player"].array[found.lanes.row[onside]],
            **estimate("value_typical", value, interval),
            **estimate("p_typical", p, interval),
            "value_typical": found.value[onside],
            "p_typical": found.p[onside],
            "p_choice": found.p_choice[onside],
            "tried": found.is_tried[onside],
        }
        return pd.DataFrame(columns, batch[found.lanes.kick[onside]])

    def searched(batch: np.ndarray) -> pd.DataFrame:
        return best_kick_table(kicks.take(wanted[batch]), *models[:3], interval)

    table = pd.concat(in_batches(rated, len(kicks), RATED_AT_ONCE))
    table = table.join(kicks.passes[KEY]).reindex(columns=COLUMNS)
    is_searched = is_struck(kicks)[table.index] & search
    if len(wanted := np.unique(table.index[is_searched])):
        found = pd.concat(in_batches(searched, len(wanted), SEARCHED_AT_ONCE))
        table.loc[is_searched, BEST_KICK] = found[BEST_KICK].to_numpy()
    return kicks.with_context(table)


@dataclass(frozen=True)
class RatedOptions:
    """By option, or by (draw, option)."""

    lanes: Lanes
    p: np.ndarray
    value: np.ndarray
    p_draws: np.ndarray
    value_draws: np.ndarray
    p_choice: np.ndarray
    is_offside: np.ndarray
    winner: np.ndarray  # by (option, opponent's slot and then out), given that it is lost

    @classmethod
    def of(cls, kicks: Kicks, models: Models) -> "RatedOptions":
        lanes = Lanes.of(Scenes.of(kicks))
        if not len(lanes):
            none = np.empty(0)
            return cls(lanes, none, none, none[None], none[None], none, none.astype(bool), none)
        stakes = lane_stakes(models.state_value, lanes, fates := models.meant.fates(lanes))
        p, value = stakes.complete, stakes.value
        means = p.mean(axis=0, dtype=float), value.mean(axis=0, dtype=float)
        p_choice = models.meant.choice(kicks, lanes)
        return cls(lanes, *means, p, value, p_choice, offside(kicks)[lanes.row], fates.winner)

    @property
    def is_tried(self) -> np.ndarray:
        """Whether it is like the passes that players are seen to play."""
        scenes = self.lanes.scenes
        longest = np.where(
            scenes.is_header | scenes.is_throw_in, LONGEST_HEADER_OR_THROW, LONGEST_KICK
        )
        return (self.p_choice >= LEAST_CHOICE) & (self.lanes.length <= longest) & ~self.is_offside


def interval_draws(
    options: RatedOptions, wanted: np.ndarray, models: Models
) -> tuple[np.ndarray, np.ndarray]:
    """Draws of the chances and values of the options numbered, with the error in the positions.

    The values move together as they do under jitter, so that their differences are right too.
    """
    p, value = repeated(options.p_draws[:, wanted]), repeated(options.value_draws[:, wanted])
    lanes = options.lanes.take(wanted)
    if not models.position_error or lanes.scenes.is_typed.all():
        return p, value
    lanes = lanes.jittered(models.position_error)
    moved = lane_stakes(models.state_value, lanes, models.meant.mean().fates(lanes))
    moved_p, moved_value = (x.reshape(JITTERS, -1) for x in (moved.complete, moved.value))
    return widened(p, moved_p), value + noise(moved_value, len(value))
