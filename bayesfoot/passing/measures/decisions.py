"""How good each pass was as a choice, apart from how well it was struck."""

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.measures.options import BATCH, find_options, for_options
from bayesfoot.passing.measures.squads import passers
from bayesfoot.passing.measures.value import StateValue, value_draws
from bayesfoot.passing.models.struck.posterior import PassPosterior, in_batches
from bayesfoot.passing.situations import TEAMMATE, Situations, contenders

JUDGEMENTS = ["target", "best_target", "chosen", "best"]
JUDGEMENTS += ["regret", "regret_low", "regret_high", "execution", "p_chosen", "p_best"]
JUDGEMENTS += ["best_vx", "best_vy", "best_vz"]


def pass_decisions(
    kicks: Kicks,
    posterior: PassPosterior,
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
    return kicks.passes[["match", "pass"]].join([passers(kicks), table])


def _judge(
    kicks: Kicks, posterior: PassPosterior, state_value: StateValue, interval: float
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
