"""Simulated matches of a bundled league: ordinary ones, and ones with a planted fall."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit
from simulated import play
from simulated_chains import EXAMPLES

from bayesfoot.data.leagues import find_league
from bayesfoot.inference.fits import load_fit
from bayesfoot.possession.automata.bundled import built_in, league_transitions

POSSESSIONS = 165  # a side


class SimulatedMatches:
    """Each has the league's own variation between matches, in keeping, shooting and by zone."""

    def __init__(self, league):
        self.baseline = load_fit(league)["posterior"].to_dataset().isel(chain=0)
        self.teams = list(self.baseline["team"].to_numpy())
        data = league_transitions(find_league(league), built_in("zones"))
        from_zones = data.counts[:, 1:-2]
        self._places = pd.DataFrame(EXAMPLES["zones"]).T.loc[data.states].to_numpy(float)
        self._kept = data.by_team(from_zones[..., 1:-2].sum(axis=-1))
        self._lost, self._shot = (data.by_team(from_zones[..., end]) for end in (-1, -2))

    def events(self, rng, fall=0.0):
        """Of a random fixture. The first team's keep rate is `fall` under the one drawn."""
        pair = rng.choice(len(self.teams), 2, replace=False)
        sides = [self._side(*pair, fall, rng), self._side(*pair[::-1], 0.0, rng)]
        events = pd.concat(sides).sort_values("turn", kind="stable").drop(columns="turn")
        half = 1 + (np.arange(len(events)) >= len(events) / 2)
        return events.assign(
            match="simulated", period=half, time=np.arange(len(events)) % (len(events) / 2) * 4
        )

    def _side(self, team, opponent, fall, rng):
        draw = {k: v.to_numpy() for k, v in self.baseline.isel(draw=rng.integers(200)).items()}
        odds = {}
        for name in ("p_k", "w", "b_ratio", "shot_share"):
            odds[name] = logit(draw[f"league_{name}"]) + draw[f"team_effect_{name}"][team]
            odds[name] += draw.get(f"opponent_effect_{name}", np.zeros(99))[opponent]
            odds[name] += rng.normal(0, draw.get(f"sd_match_{name}", 0))

        def lengths(shift):
            p_k = expit(odds["p_k"] - shift)
            return p_k, p_k * expit(odds["b_ratio"]), expit(odds["w"] - shift)

        def keep_rate(p_k, b, w):
            return 1 - 1 / (w / (1 - p_k) + (1 - w) / (1 - b))

        shift = brentq(lambda s: keep_rate(*lengths(s)) - keep_rate(*lengths(0)) + fall, -1, 5)

        def hazard(x):
            step = np.select([x >= 5, x >= 3], draw["shot_step"][::-1], 0)
            return (1 - lengths(shift)[0]) * expit(odds["shot_share"] + step)

        length, outcome = play(*lengths(shift), hazard, POSSESSIONS, rng)
        fate = np.full(length.sum(), "kept")
        fate[length.cumsum() - 1] = outcome
        zone = np.zeros(len(fate), int)
        for name, counts in (("kept", self._kept), ("loss", self._lost), ("shot", self._shot)):
            today = rng.dirichlet(300 * (counts[team] + 0.5) / counts[team].sum())
            zone[fate == name] = rng.choice(len(today), (fate == name).sum(), p=today)
        return pd.DataFrame(self._places[zone], columns=["x", "y"]).assign(
            turn=np.repeat(np.arange(POSSESSIONS), length),
            team=self.teams[team],
            type=np.where(fate == "shot", "shot", "pass"),
        )
