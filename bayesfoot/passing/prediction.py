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
from bayesfoot.passing.offside import offside
from bayesfoot.passing.position_error import (
    POSITION_ERROR,
    check_position_error,
    with_position_error,
)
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
    position_error: float = POSITION_ERROR,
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
    position_error
        The error in tracked positions, in metres on each axis. It widens the intervals, and
        leaves `p` as it is. A typed pass, which is one with no `time`, has none.
    seed
        For the new match's effects. Without it, they are the same each time.

    Returns
    -------
    pandas.DataFrame
        By pass: `match, pass, p, p_low, p_high, p_out, receiver, p_receiver, offside`, where `p` is
        the chance of completion, `receiver` the likeliest player of either side, and `offside` is
        true if the likeliest team-mate is; then the pass's `period, time, team, player, x, y`. By
        player: `match, pass, player, team, role, p, p_low, p_high, offside`, without the passer.

    Examples
    --------
    >>> passes.predict(passes.example(), by="player")
    """
    if by not in ("pass", "player"):
        raise unknown("way to list predictions", by, ("pass", "player"))
    kicks = read_kicks(kicks)
    posterior = pass_posterior(fit_for(kicks, fit, meant), seed)
    predicted = with_offside(kicks, predictions(kicks, posterior, interval, position_error))
    return kicks.with_context(predicted.passes) if by == "pass" else predicted.players


def predictions(
    kicks: Kicks,
    posterior: PassPosterior,
    interval: float = DEFAULT_INTERVAL,
    position_error: float = 0.0,
) -> Predictions:
    """`position_error` takes time and changes only the intervals, so it has to be asked for."""
    check_position_error(position_error)

    def summarised(batch: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
        chances = posterior.chances(part := kicks.take(batch))
        wide = with_position_error(chances, part, posterior, position_error)
        return _summaries(chances, wide, interval)

    parts = zip(*in_batches(summarised, len(kicks)), strict=True)
    return _named(kicks, *(pd.concat(part, ignore_index=True) for part in parts))


def predictions_from(kicks: Kicks, chances: Chances) -> Predictions:
    """For a caller that holds the draws, and has other uses for them."""
    return _named(kicks, *_summaries(chances, chances, DEFAULT_INTERVAL))


def with_offside(kicks: Kicks, predicted: Predictions) -> Predictions:
    """Marks each player who is offside, and each pass whose likeliest team-mate is."""
    players = predicted.players.assign(offside=offside(kicks))
    ours = players["p"].where(players["role"] == "teammate", -1)
    likeliest = ours.groupby(contenders(kicks)["kick"]).idxmax()
    is_offside = players["offside"].to_numpy()[likeliest]
    return Predictions(predicted.passes.assign(offside=is_offside), players)


def _summaries(
    chances: Chances, wide: Chances, interval: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Means from `chances`, and intervals from `wide`."""
    complete, received, out = (
        draws.astype(float).mean(axis=0)
        for draws in (chances.complete, chances.received, chances.out)
    )
    by_pass = estimate("p", wide.complete, interval) | {"p": complete, "p_out": out}
    by_player = estimate("p", wide.received, interval) | {"p": received}
    return pd.DataFrame(by_pass), pd.DataFrame(by_player)


def _named(kicks: Kicks, by_pass: pd.DataFrame, by_player: pd.DataFrame) -> Predictions:
    keys = kicks.passes[["match", "pass"]]
    kick = (who := contenders(kicks))["kick"].to_numpy()
    players = keys.iloc[kick].reset_index(drop=True).join(who[["player", "team", "role"]])
    players = players.join(by_player)
    likeliest = players.loc[players["p"].groupby(kick).idxmax()].reset_index(drop=True)
    passes = keys.join(by_pass).assign(receiver=likeliest["player"], p_receiver=likeliest["p"])
    return Predictions(passes, players)
