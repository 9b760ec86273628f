"""What the state of the game does to keeping and shooting, and whether a model has it right."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import logit

from bayesfoot.inference.checks import statistic_check
from bayesfoot.inference.draws import flat_draws, in_batches
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.context import FACTOR_OF, FACTORS, term_matrix
from bayesfoot.possession.groups import team_names, terms_of
from bayesfoot.possession.lengths.design import Design, counts_of, require_whole
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.effects import (
    distribution_from_logits,
    in_states,
    logits_from_effects,
)
from bayesfoot.possession.lengths.replicates import BATCH, draw_totals, moments

DRAWS = 400  # the fewest that can reject at 0.01, doubled
CHECK_COLUMNS = ["factor", "state", "check", "possessions", "observed", "expected"]
CHECK_COLUMNS += ["expected_low", "expected_high", "p_value", "verdict", "reading"]


def game_state_table(fit: FitSource, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """Tabulate what the lead, the numbers, the venue and the time do to an average team.

    Parameters
    ----------
    fit
        A fit of possession, its path, or a bundled league's name.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        A row for each `state` of each `factor`, and none if the model has no state. `keeping` and
        `shooting` are the changes in the log-odds of the keep rate and of shots per action,
        `against` another state. `keep_rate` and `p_s` are those rates in the state.

    Examples
    --------
    >>> bayesfoot.game_state_table("epl-2017")[["state", "against", "keeping"]]
    """
    fit = load_fit(fit, kind="possession")
    spec, terms, rows = spec_of(fit), terms_of(fit), []
    names = [name for name in spec.priors if name in fit["posterior"]]
    draws = flat_draws(fit, variables=names)

    def average_team(column: str, values: list[int], factor: str) -> LengthDistribution:
        states = pd.DataFrame({one.column: 0 for one in FACTORS.values()} | {column: values})
        matrix = term_matrix(states, terms) * [FACTOR_OF[term] == factor for term in terms]
        logits = in_states(logits_from_effects(spec, draws, np), draws, matrix, None, None)
        return distribution_from_logits(spec, logits, draws, np)

    for name in dict.fromkeys(map(FACTOR_OF.__getitem__, terms)):
        factor = FACTORS[name]
        team = average_team(factor.column, [factor.reference, *factor.terms], name)
        for i, term in enumerate(factor.terms.values(), start=1):
            row: dict = {"factor": name, "state": term, "against": factor.against}
            for change, rate in (("keeping", team.keep_rate), ("shooting", team.p_s)):
                row |= estimate(change, logit(rate[:, i]) - logit(rate[:, 0]), interval)
            for quantity in ("keep_rate", "p_s"):
                row |= estimate(quantity, getattr(team, quantity)[:, i], interval)
            rows.append(row)
    numbers = _with_ends("keeping", "shooting", "keep_rate", "p_s")
    return pd.DataFrame(rows, columns=["factor", "state", "against", *numbers])


def reaction_table(fit: FitSource, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """Tabulate how each team's keeping follows the score, beyond what its league's does.

    Parameters
    ----------
    fit
        A fit of possession, its path, or a bundled league's name.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        `team`, and its `reaction`: what each goal of lead, up to two, adds to the log-odds of its
        p_k and w. Above 0, it keeps more of the ball when ahead, and less when behind, than other
        teams would. There are no rows if the model has no term for the lead.
    """
    fit = load_fit(fit, kind="possession")
    if "reaction" not in fit["posterior"]:
        return pd.DataFrame(columns=["team", *_with_ends("reaction")])
    reaction = estimate("reaction", flat_draws(fit, variables=["reaction"])["reaction"], interval)
    table = pd.DataFrame({"team": team_names(fit), **reaction})
    return table.sort_values("reaction", ascending=False, ignore_index=True)


def game_state_check(fit: FitSource) -> pd.DataFrame:
    """Test whether a model reproduces the keeping and the shots seen in each state of the game.

    It takes any length model, with terms for the state or without.

    Parameters
    ----------
    fit
        A fit of possession, or its path.

    Returns
    -------
    pandas.DataFrame
        A row for each `factor`, `state` and `check`, with the `possessions` finished in that state
        and the other columns of `check`. There are no rows if the data show only one state.
    """
    fit = load_fit(fit, kind="possession")
    require_whole(fit)
    if "cell" not in fit["data"].dims:  # a published table
        return pd.DataFrame(columns=CHECK_COLUMNS)
    design = Design.of(counts_of(fit), terms_of(fit), split=True)
    if not (states := dict(_states(design))):
        return pd.DataFrame(columns=CHECK_COLUMNS)
    members = np.array(list(states.values()), float).T
    finished, rng = design.possessions, np.random.default_rng(fit.attrs["seed"])
    spec, weights = spec_of(fit), (finished[:, None] * members).astype("float32")
    summed = np.concatenate(
        [
            moments(design.distribution(spec, batch)) @ weights
            for batch in in_batches(flat_draws(fit, DRAWS, "float32"), BATCH)
        ],
        axis=1,
    )
    possessions = (finished @ members).astype(int)
    actions, shots = draw_totals(summed, possessions, rng)
    seen_actions = design.actions @ members
    rates = {
        "keep rate": (1 - possessions / seen_actions, 1 - possessions / actions),
        "shots per possession": (
            design.by_segment(design.shot) @ members / possessions,
            shots / possessions,
        ),
    }
    rows = [
        {"factor": factor, "state": state, "check": name, "possessions": int(possessions[i])}
        | statistic_check(seen[i], drawn[:, i], f"the {name.replace('shots', 'number of shots')}")
        for i, (factor, state) in enumerate(states)
        for name, (seen, drawn) in rates.items()
    ]
    return pd.DataFrame(rows, columns=CHECK_COLUMNS)


def _states(design: Design) -> Iterator[tuple[tuple[str, str], np.ndarray]]:
    """Each state of each factor that varies, with the segments that were played in it."""
    for name, factor in FACTORS.items():
        values = design.states[factor.column].where(design.possessions > 0)
        if values.nunique() > 1:
            for value, state in sorted({factor.reference: factor.against, **factor.terms}.items()):
                if (members := (values == value).to_numpy()).any():
                    yield (name, state), members


def _with_ends(*names: str) -> list[str]:
    return [name + end for name in names for end in ("", "_low", "_high")]
