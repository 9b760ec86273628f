"""The passes that were on: what one to each team-mate is worth, and the best kick.

`meant` was fitted to passes that were played, so it can vouch only for others like them.
`benchmarks/options_advice.py` prints the evidence for each limit here.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from bayesfoot.batch import Season
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate, tails
from bayesfoot.passing.fits import meant_posterior, struck_and_meant, struck_posterior
from bayesfoot.passing.matches import kick_matches, read_match
from bayesfoot.passing.measures.search import Trials, best_kicks
from bayesfoot.passing.measures.value.model import (
    DEFAULT_CONSTANTS,
    Constants,
    StateValue,
    state_value,
)
from bayesfoot.passing.measures.value.stakes import lane_stakes, struck_stakes
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.posterior import MeantPosterior
from bayesfoot.passing.models.meant.scenes import Scenes
from bayesfoot.passing.models.meant.terms import TAILS
from bayesfoot.passing.models.protocol import in_batches, repeated
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.passing.position_error import (
    JITTERS,
    POSITION_ERROR,
    check_position_error,
    noise,
    widened,
)
from bayesfoot.passing.selection import named_passes
from bayesfoot.passing.situations import TEAMMATE, Situations, contenders, is_struck, offside

SEARCH_DRAWS = 100
SEARCHED_AT_ONCE = 8  # passes, each with some thousand trials
BEST_KICK = ["vx", "vy", "vz", "p", "p_poor", "p_good", "value"]
BEST_KICK += ["p_low", "p_high", "value_low", "value_high"]
COLUMNS = ["match", "pass", "target", *BEST_KICK, "value_typical", "p_typical"]
COLUMNS += ["value_typical_low", "value_typical_high", "p_typical_low", "p_typical_high"]
COLUMNS += ["p_choice", "tried"]
# Equally likely errors in (direction, pace), in units of their scales.
_ERRORS = np.stack(
    np.meshgrid(*(stdtrit(TAILS, (np.arange(n) + 0.5) / n) for n in (7, 3)))
).reshape(2, -1)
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
        struck, meant = struck_and_meant(fit)
        posteriors = struck_posterior(struck, seed), meant_posterior(meant)
        return cls(*posteriors, state_value(constants), position_error)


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
    models = Models.of(fit, constants, position_error, seed)
    with option_tables(
        kicks, models, match, pass_id, search, interval, season or Season()
    ) as tables:
        return pd.concat(tables, ignore_index=True)


def option_tables(
    kicks: KickSources,
    models: Models,
    match: str | None,
    pass_id: str | None,
    search: bool,
    interval: float,
    season: Season,
) -> AbstractContextManager[Iterator[pd.DataFrame]]:
    """`options` a match at a time, since a season has millions."""
    tails(interval)
    work = partial(pass_options, models=models, interval=interval, search=search)
    if pass_id is not None:
        kicks = named_passes(read_match(kicks, match), match, pass_id)
    return season.tables(kick_matches(kicks, match), work)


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
        return _best_kicks(kicks.take(wanted[batch]), models, interval)

    table = pd.concat(in_batches(rated, len(kicks), RATED_AT_ONCE)).join(
        kicks.passes[["match", "pass"]]
    )
    table = table.reindex(columns=COLUMNS)
    is_searched = is_struck(kicks)[table.index] & search
    if len(wanted := np.unique(table.index[is_searched])):
        found = pd.concat(in_batches(searched, len(wanted), SEARCHED_AT_ONCE))
        table.loc[is_searched, BEST_KICK] = found[BEST_KICK].to_numpy()
    return kicks.with_context(table)


def for_options(posterior: StruckPosterior) -> StruckPosterior:
    """Fewer draws, and a pitch with edges, which `paper` lacks and a search would exploit."""
    spec = posterior.model.spec
    for name in ("ground_speed", "lofted_speed", "lofted_vz"):
        if len(limits := spec.constants[name]) != 2 or limits[0] > limits[1]:
            raise InputError(f"Model {spec.name}: {name} must be [least, most], not {limits}.")
    bounded = replace(spec, constants={"line_margin": 0.0, **spec.constants})
    every = max(1, len(posterior.values["sigma"]) // SEARCH_DRAWS)
    values = {name: draws[::every] for name, draws in posterior.values.items()}
    return StruckPosterior(replace(posterior.model, spec=bounded), values)


def trials_of(kicks: Kicks, posterior: StruckPosterior) -> tuple[Trials, np.ndarray]:
    """The search's setting, and the rows of the team-mates who may be passed to."""
    situations, passes = Situations.of(kicks), kicks.passes
    by_foot = ~(passes["header"] | passes["type"].eq("throw_in")).to_numpy(bool)
    targets = np.flatnonzero((situations.side == TEAMMATE) & ~offside(kicks))
    return Trials(posterior.mean(), situations, by_foot), targets


def _best_kicks(kicks: Kicks, models: Models, interval: float) -> pd.DataFrame:
    """A row for each team-mate who is onside."""
    posterior = for_options(models.struck)
    trials, targets = trials_of(kicks, posterior)
    best = best_kicks(trials, targets)
    ideal = trials.kicked(trials.situations.kick[targets], best)
    received = posterior.chances(ideal).received[:, trials.place_of(targets, ideal)]

    lanes = Lanes.of(Scenes.of(kicks))
    scales = models.meant.kick_errors(lanes.take(np.searchsorted(lanes.row, targets)))
    aside, harder = (np.outer(scale, errors) for scale, errors in zip(scales, _ERRORS, strict=True))
    direction, speed, vz = best.T[..., None]
    struck = np.stack([direction + aside, speed * np.exp(harder), vz * np.exp(harder)], axis=-1)
    each = np.repeat(targets, _ERRORS.shape[1])
    cloud = trials.kicked(trials.situations.kick[each], struck.reshape(-1, 3))
    reached = trials.posterior.chances(cloud).received[0, trials.place_of(each, cloud)]
    reached = reached.reshape(len(targets), -1)
    mean, spread = reached.mean(axis=1), reached.std(axis=1)
    return pd.DataFrame(
        {
            **dict(zip(("vx", "vy", "vz"), ideal.launch[:, 3:].T, strict=True)),
            **estimate("p", received, interval),
            "p_poor": (mean - spread).clip(0),
            "p_good": (mean + spread).clip(max=1),
            **estimate(
                "value", struck_stakes(models.state_value, posterior, ideal).value, interval
            ),
        }
    )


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
