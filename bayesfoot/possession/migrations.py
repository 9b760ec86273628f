"""Fits of possession that earlier releases saved, in the terms of today's models."""

import numpy as np
import xarray as xr
from scipy.special import expit, logit

from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.storage import spec_of
from bayesfoot.possession.automata.automaton import Automaton
from bayesfoot.possession.automata.chain import KEPT, LOSS, SHOT, STATES, Chain, fates_of
from bayesfoot.possession.automata.choices import are_open
from bayesfoot.possession.automata.transitions import BY_PHASE, SEGMENT
from bayesfoot.possession.published.table import USUAL_P_K, is_of_table


def table_to_format_3(fit: xr.DataTree) -> xr.DataTree:
    """The published b lay on a line in p_k, which becomes one in log-odds. p_s had no slope."""
    if is_of_table(fit):
        old, p_k = fit["posterior"].to_dataset(), fit["data"]["table_p_k"].mean()
        ratio = (old["line_height"] + old["line_slope"] * (USUAL_P_K - p_k)) / USUAL_P_K
        per_b, per_log_odds = 1 / (USUAL_P_K * ratio * (1 - ratio)), USUAL_P_K * (1 - USUAL_P_K)
        fit["posterior"] = old.assign(
            league_b_ratio=ratio,
            slope_b_ratio=(old["line_slope"] - ratio) * per_log_odds * per_b,
            sd_team_b_ratio=old["line_scatter"] * per_b,
            slope_shot_share=0 * ratio,
        )
    return fit


def automaton_to_format_3(fit: xr.DataTree) -> xr.DataTree:
    """One that was first saved in format 1 knew neither the state of the game nor the stages.

    Each state's keeping varied by itself between matches. One match effect now stands for that,
    with the same variance in a side's keep rate.
    """
    if "fork_concentration" not in fit["posterior"]:
        return fit
    data, old = fit["data"].to_dataset(), fit["posterior"].to_dataset()
    fates, sides = fates_of(data["transitions"].to_numpy()), np.arange(data.sizes["side"])
    columns = dict.fromkeys([*SEGMENT, *BY_PHASE], 0 * sides) | {
        "side": sides,
        BY_PHASE[0]: 0 * sides + 1,
    }
    segments = {f"segment_{name}": ("segment", column) for name, column in columns.items()}
    fit["data"] = data.assign(segments).assign(
        fates=(("segment", "stage", "state", "fate"), fates[:, None]),
        side_at_home=("side", 0 * sides),
        stage=[1],
    )
    allowed = Automaton.of(spec_of(fit)).allowed(data["state"].to_numpy().tolist())
    draws = flat_draws(fit, variables=["p", "fork_concentration"])
    forks = np.c_[np.pad(are_open(allowed).T, ((1, 0), (0, 0))), allowed[:SHOT, STATES].sum(1) > 1]
    concentration = np.full((len(draws["p"]), *forks.shape), 1e6)
    concentration[:, forks] = draws["fork_concentration"]
    chances = fates_of(Chain.of(allowed, draws["p"]).matrix).clip(expit(-30), expit(30))
    keep, shot = logit(chances[..., KEPT]), np.log(chances[..., SHOT] / chances[..., LOSS])
    information = (
        fates[..., KEPT].sum(0) * fates[..., SHOT:].sum((0, 2)) / fates.sum((0, 2)).clip(1)
    )
    variance = (information * fates.sum((0, 2)) / (concentration[:, 1:, 0] + 1)).sum(axis=1)
    new = {
        "log_odds": (("choice", "team", "state"), np.stack([keep, shot], axis=1)),
        "memory": (("choice", "team", "stage"), np.zeros((len(keep), 2, keep.shape[1], 1))),
        "route_concentration": (("origin",), concentration[..., 2]),
        "sd_match_keep": ((), np.sqrt(variance) / information.sum()),
    }
    shape = old.sizes["chain"], old.sizes["draw"]
    fit["posterior"] = old.assign(
        {
            k: (("chain", "draw", *dims), v.reshape(*shape, *v.shape[1:]))
            for k, (dims, v) in new.items()
        }
    )
    return fit
