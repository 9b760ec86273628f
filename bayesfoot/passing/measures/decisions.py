"""How good each pass was as a choice, apart from how well it was struck."""

from typing import Literal

import numpy as np
import pandas as pd

from bayesfoot.batch import Season
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.fits import DEFAULT_FIT
from bayesfoot.passing.matches import kick_matches
from bayesfoot.passing.measures import squads
from bayesfoot.passing.measures.options import BATCH, find_options, for_options
from bayesfoot.passing.measures.value import bound, value_draws
from bayesfoot.passing.measures.value_constants import DEFAULT_CONSTANTS, Constants, StateValue
from bayesfoot.passing.models.protocol import in_batches
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.passing.situations import TEAMMATE, Situations, contenders

JUDGEMENTS = ["target", "best_target", "chosen", "best"]
JUDGEMENTS += ["regret", "regret_low", "regret_high", "execution", "p_chosen", "p_best"]
JUDGEMENTS += ["best_vx", "best_vy", "best_vz"]
BY_PLAYER = ("regret", "execution")


def decisions(
    kicks: KickSources,
    fit: FitSource = DEFAULT_FIT,
    *,
    by: Literal["pass", "player"] = "pass",
    constants: Constants = DEFAULT_CONSTANTS,
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
    season: Season | None = None,
) -> pd.DataFrame:
    """Judges each choice of pass against the best available, apart from how it was struck.

    Parameters
    ----------
    kicks
        Kick tables: files, folders or zips, a DataFrame, or what `read_kicks` returns.
    fit
        A fit of a pass model, its path, or a bundled one's name.
    by
        A row for each `pass`, or the mean of a `player`'s.
    constants
        What a place on the pitch is worth: `epl-2017`, `published`, or a fit by `fit_value`.
    interval
        The probability that each interval holds.
    seed
        Changes the simulated variation between matches. Without it, every run is the same.
    season
        Where to compute the matches; on all this machine's cores by default.

    Returns
    -------
    pandas.DataFrame
        By pass: the passer; the `target` and the `best_target`; those two options' values, `chosen`
        and `best`; `regret`, their difference; `execution`, the real kick's value less `chosen`;
        and the pass's `period, time, x, y`. By player: the means of `regret` and `execution`,
        pooled within position and `_raw`, least regret first.
    """
    squads.check_grouping(by, ("pass", "player"), interval)
    work = bound(pass_decisions, fit, constants, interval, seed)
    with (season or Season()).tables(kick_matches(kicks), work) as tables:
        if by == "pass":
            return pd.concat(tables, ignore_index=True)
        judged = (table.dropna(subset=BY_PLAYER) for table in tables)
        tallies = pd.concat([squads.sums(table, BY_PLAYER) for table in judged])
        if tallies.empty:
            raise InputError("No pass had a team-mate onside as its target, so none was judged.")
        means = squads.player_means(tallies, BY_PLAYER, interval)
        return squads.ranked(means, "regret", lowest_first=True)


def pass_decisions(
    kicks: Kicks,
    posterior: StruckPosterior,
    state_value: StateValue,
    interval: float = DEFAULT_INTERVAL,
) -> pd.DataFrame:
    """A row for each pass: `match, pass, player, team, position` of the passer, and then:

    `target`, the likeliest team-mate under the real kick, and `best_target`, the most valuable;
    `chosen` and `best`, those two options' values when typically struck; `regret`, the difference;
    `execution`, the real kick's value less `chosen`; `p_chosen` and `p_best`, their chances of
    completion; and the best kick. All are missing where the target was offside, or there was none.
    """
    posterior = for_options(posterior)

    def judged(batch: np.ndarray) -> pd.DataFrame:
        return _judge(kicks.take(batch), posterior, state_value, interval)

    table = pd.concat(in_batches(judged, len(kicks), BATCH), ignore_index=True)
    return kicks.with_context(kicks.passes[["match", "pass"]].join([squads.passers(kicks), table]))


def _judge(
    kicks: Kicks, posterior: StruckPosterior, state_value: StateValue, interval: float
) -> pd.DataFrame:
    situations, names = Situations.of(kicks), contenders(kicks)["player"]
    options, typical = find_options(kicks, posterior, state_value, interval)
    real_values = value_draws(posterior, situations, state_value)[0].mean(axis=0)
    chances = pd.Series(posterior.chances(situations).received.mean(axis=0))
    ours = situations.side == TEAMMATE
    means, rows = typical.mean(axis=0), {}
    for kick, target in chances[ours].groupby(situations.kick[ours]).idxmax().items():
        rows[kick] = {"target": names[target]}
        if target in options.index:
            available = np.flatnonzero(situations.kick[options.index] == kick)
            chosen, best = options.index.get_loc(target), available[means[available].argmax()]
            rows[kick] |= {
                "best_target": names[options.index[best]],
                "chosen": means[chosen],
                "best": means[best],
                **estimate("regret", typical[:, best] - typical[:, chosen], interval),
                "execution": real_values[kick] - means[chosen],
                "p_chosen": options["p_typical"].iloc[chosen],
                "p_best": options["p_typical"].iloc[best],
                **options[["vx", "vy", "vz"]].iloc[best].add_prefix("best_"),
            }
    table = pd.DataFrame.from_dict(rows, orient="index")
    table = table.reindex(index=range(len(kicks)), columns=JUDGEMENTS)
    return table.astype({name: "str" if "target" in name else float for name in JUDGEMENTS})
