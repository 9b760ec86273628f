"""The probability that a pass arrives, who gets it, and how sure that is."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.errors import unknown
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.fits import fit_for, pass_posterior
from bayesfoot.passing.models.protocol import Chances, PassPosterior, in_batches
from bayesfoot.passing.situations import contenders


class Predictions(NamedTuple):
    """`passes` has a row for each of `Kicks.passes`, and `players` for each of `contenders`."""

    passes: pd.DataFrame
    players: pd.DataFrame


def predict(
    kicks: KickSources,
    fit: FitSource | None = None,
    *,
    meant: bool = False,
    by: Literal["pass", "player"] = "pass",
    interval: float = DEFAULT_INTERVAL,
    seed: int | None = None,
) -> pd.DataFrame:
    """Says how likely each pass is to arrive, who gets it, and how sure that is.

    Parameters
    ----------
    kicks
        Kick tables: files, folders or zips, a DataFrame, or `Kicks`.
    fit
        A pass fit, its path, or the name of a bundled one: by default `aleague-2024`, or for
        passes as meant, `worldcup-aleague`.
    meant
        Judge each pass as it was meant, before it was struck. This is the default for passes
        without velocities.
    by
        A row for each pass, or for each player who might receive it.
    interval
        The probability that each interval holds, in a new match.
    seed
        For the new match's effects. Without it, they are the same each time.

    Returns
    -------
    pandas.DataFrame
        By pass: `match, pass, p, p_low, p_high, p_out, receiver, p_receiver`, where `p` is the
        chance of completion and `receiver` the likeliest player of either side; then the pass's
        `period, time, team, player, x, y`. By player: `match, pass, player, team, role, p, p_low,
        p_high`, for everyone but the passer.

    Examples
    --------
    >>> passes.predict(passes.example(), by="player")
    """
    if by not in ("pass", "player"):
        raise unknown("way to list predictions", by, ("pass", "player"))
    kicks = read_kicks(kicks)
    predicted = predictions(kicks, pass_posterior(fit_for(kicks, fit, meant), seed), interval)
    return kicks.with_context(predicted.passes) if by == "pass" else predicted.players


def predictions(
    kicks: Kicks, posterior: PassPosterior, interval: float = DEFAULT_INTERVAL
) -> Predictions:
    def summarised(batch: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
        return _summaries(posterior.chances(kicks.take(batch)), interval)

    parts = zip(*in_batches(summarised, len(kicks)), strict=True)
    return _named(kicks, *(pd.concat(part, ignore_index=True) for part in parts))


def predictions_from(kicks: Kicks, chances: Chances) -> Predictions:
    """For a caller that holds the draws, and has other uses for them."""
    return _named(kicks, *_summaries(chances, DEFAULT_INTERVAL))


def _summaries(chances: Chances, interval: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    by_pass = estimate("p", chances.complete, interval)
    by_pass["p_out"] = chances.out.mean(axis=0, dtype=float)
    return pd.DataFrame(by_pass), pd.DataFrame(estimate("p", chances.received, interval))


def _named(kicks: Kicks, by_pass: pd.DataFrame, by_player: pd.DataFrame) -> Predictions:
    keys = kicks.passes[["match", "pass"]]
    kick = (who := contenders(kicks))["kick"].to_numpy()
    players = keys.iloc[kick].reset_index(drop=True).join(who[["player", "team", "role"]])
    players = players.join(by_player)
    likeliest = players.loc[players["p"].groupby(kick).idxmax()].reset_index(drop=True)
    passes = keys.join(by_pass).assign(receiver=likeliest["player"], p_receiver=likeliest["p"])
    return Predictions(passes, players)
