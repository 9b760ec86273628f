"""The probability that a pass arrives, who gets it, and how sure that is."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.errors import unknown
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.fits import DEFAULT_FIT, pass_posterior
from bayesfoot.passing.models.struck.posterior import PassPosterior, in_batches
from bayesfoot.passing.situations import Situations, contenders


class Predictions(NamedTuple):
    """`passes` has a row for each of `Kicks.passes`, and `players` for each of `contenders`."""

    passes: pd.DataFrame
    players: pd.DataFrame


def predict(
    kicks: KickSources,
    fit: FitSource = DEFAULT_FIT,
    *,
    by: Literal["pass", "player"] = "pass",
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
) -> pd.DataFrame:
    """Posterior means and intervals, for a new match.

    By pass: `match, pass, p, p_low, p_high, p_out, receiver, p_receiver`, where `p` is the chance
    of completion and `receiver` the likeliest player of either side. By player: `match, pass,
    player, team, role, p, p_low, p_high`, for everyone but the passer.
    """
    if by not in ("pass", "player"):
        raise unknown("way to list predictions", by, ("pass", "player"))
    predicted = predictions(read_kicks(kicks), pass_posterior(fit, seed), interval)
    return predicted.passes if by == "pass" else predicted.players


def predictions(
    kicks: Kicks, posterior: PassPosterior, interval: float = DEFAULT_INTERVAL
) -> Predictions:
    situations = Situations.of(kicks)

    def summarised(batch: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
        chances = posterior.chances(situations.take(batch))
        by_pass = estimate("p", chances.complete, interval)
        by_pass["p_out"] = chances.out.mean(axis=0, dtype=float)
        return pd.DataFrame(by_pass), pd.DataFrame(estimate("p", chances.received, interval))

    parts = zip(*in_batches(summarised, len(kicks)), strict=True)
    by_pass, by_player = (pd.concat(part, ignore_index=True) for part in parts)
    keys = kicks.passes[["match", "pass"]]
    players = keys.iloc[situations.kick].reset_index(drop=True)
    players = players.join(contenders(kicks)[["player", "team", "role"]]).join(by_player)
    likeliest = players.loc[players["p"].groupby(situations.kick).idxmax()].reset_index(drop=True)
    passes = keys.join(by_pass).assign(receiver=likeliest["player"], p_receiver=likeliest["p"])
    return Predictions(passes, players)
