"""The probability that a pass arrives, who gets it, and how sure that is."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.errors import unknown
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.fits import fit_for, fits_for, pass_posterior
from bayesfoot.passing.hypothetical import Moves, moved
from bayesfoot.passing.models.protocol import Chances, PassPosterior, in_batches, repeated
from bayesfoot.passing.position_error import (
    POSITION_ERROR,
    check_position_error,
    widened,
    widened_shares,
)
from bayesfoot.passing.selection import one_pass
from bayesfoot.passing.situations import contenders, is_typed, offside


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
    move: Moves | None = None,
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
        A pass fit, its path, or the name of a bundled one: by default `aleague-2024` for each
        pass that has its velocities, and `worldcup-aleague` for each that hasn't.
    meant
        Judge each pass as it was meant, before it was struck. This is the default for passes
        without velocities.
    by
        A row for each pass, or for each player who might receive it.
    move
        For a single pass, the metres (dx, dy) by which to move each named player, or the `ball`.
        The table is then of the moved scene, and gains `p_before`, and the paired `change` with
        `change_low` and `change_high`.
    interval
        The probability that each interval holds, in a new match.
    position_error
        The error in tracked positions, in metres on each axis. It widens the intervals, and
        leaves `p` as it is. A typed pass has none.
    seed
        For the new match's effects. Without it, they are the same each time.

    Returns
    -------
    pandas.DataFrame
        By pass: `match, pass, p, p_low, p_high, p_out, receiver, p_receiver, offside, model`, where
        `p` is the chance of completion, `receiver` the likeliest player of either side, `offside`
        is true if the likeliest team-mate is, and `model` is the one that judged the pass; then
        its `period, time, team, player, x, y`. By player: `match, pass, player, team, role, p,
        p_low, p_high, offside, model`, without the passer.

    Examples
    --------
    >>> passes.predict(passes.example(), by="player")
    """
    if by not in ("pass", "player"):
        raise unknown("way to list predictions", by, ("pass", "player"))
    kicks, parts, change = read_kicks(kicks), [], {}
    if move:
        real, kicks = one_pass(kicks), moved(one_pass(kicks), move)
        posterior = pass_posterior(fit_for(real, fit, meant), seed)
        drawn = (all_draws(scene, posterior, position_error) for scene in (real, kicks))
        before, after = (one.complete if by == "pass" else one.received for one in drawn)
        change = {"p_before": before.mean(axis=0)} | estimate("change", after - before, interval)
    model = np.empty(len(kicks), object)
    for rows, found in fits_for(kicks, fit, meant):
        posterior, model[rows] = pass_posterior(found, seed), found.attrs["model"]
        some = kicks.take(rows)
        parts.append((rows, predictions(some, posterior, interval, position_error, by == "player")))
    passes, players = with_offside(kicks, in_order(kicks, parts))
    if by == "pass":
        return kicks.with_context(passes.assign(model=model, **change))
    return players.assign(model=model[contenders(kicks)["kick"]], **change)


def draws(
    kicks: KickSources,
    fit: FitSource | None = None,
    *,
    meant: bool = False,
    position_error: float = POSITION_ERROR,
    seed: int | None = None,
) -> xr.Dataset:
    """Draws from the posterior of each pass's chance, and of each player's, in a new match.

    A draw has the same parameters, match and errors of position for every pass and in every call.
    So the difference between two versions of a scene is paired, and is often sure where their
    intervals overlap. The means and quantiles are those of `predict`.

    Parameters
    ----------
    kicks, fit, meant, position_error, seed
        As for `predict`.

    Returns
    -------
    xarray.Dataset
        `p` and `p_out` by `draw` and `pass`, with each pass's `match` and `model`. `p_player` by
        `draw` and `player`, which has everyone but the passer in each pass, with their
        `player_match`, `player_pass` and `role`. A thousand passes take 45 MB.

    Examples
    --------
    >>> scene = passes.example().to_table()
    >>> wider = scene.assign(y=scene["y"] + 2 * (scene["player"] == "9"))
    >>> change = passes.draws(wider)["p"] - passes.draws(scene)["p"]
    >>> change.quantile([0.05, 0.95], dim="draw")
    """
    kicks = read_kicks(kicks)
    who, keys = contenders(kicks), kicks.passes[["match", "pass"]].to_numpy(str)
    fits, model = fits_for(kicks, fit, meant), np.empty(len(kicks), object)
    parts = [all_draws(kicks.take(r), pass_posterior(f, seed), position_error) for r, f in fits]
    received = np.empty((count := len(parts[0].out), len(who)), np.float32)
    p, out = np.empty((2, count, len(kicks)), np.float32)
    for (rows, found), chances in zip(fits, parts, strict=True):
        received[:, who["kick"].isin(rows)], out[:, rows], p[:, rows] = chances
        model[rows] = found.attrs["model"]
    by_pass, of_players = ("draw", "pass"), keys[who["kick"]]
    return xr.Dataset(
        {"p": (by_pass, p), "p_out": (by_pass, out), "p_player": (("draw", "player"), received)},
        {
            "draw": np.arange(count),
            "pass": keys[:, 1],
            "match": ("pass", keys[:, 0]),
            "model": ("pass", model.astype(str)),
            "player": who["player"].to_numpy(str),
            "player_match": ("player", of_players[:, 0]),
            "player_pass": ("player", of_players[:, 1]),
            "role": ("player", who["role"].to_numpy(str)),
        },
    )


def all_draws(kicks: Kicks, posterior: PassPosterior, position_error: float = 0.0) -> Chances:
    """Returns draws of all the passes' chances, with this error in tracked positions."""

    def drawn(batch: np.ndarray) -> Chances:
        return _draws(kicks.take(batch), posterior, position_error, True)[1]

    parts = zip(*in_batches(drawn, len(kicks)), strict=True)
    return Chances(*(repeated(np.hstack(part)) for part in parts))


def predictions(
    kicks: Kicks,
    posterior: PassPosterior,
    interval: float = DEFAULT_INTERVAL,
    position_error: float = 0.0,
    player_intervals: bool = False,
) -> Predictions:
    """Summarises the passes' draws. The last two arguments take time, and move no mean."""

    def summarised(batch: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
        found = _draws(kicks.take(batch), posterior, position_error, player_intervals)
        return _summaries(*found, interval, player_intervals)

    parts = zip(*in_batches(summarised, len(kicks)), strict=True)
    return _named(kicks, *(pd.concat(part, ignore_index=True) for part in parts))


def predictions_from(
    kicks: Kicks, chances: Chances, interval: float = DEFAULT_INTERVAL
) -> Predictions:
    """Summarises draws that the caller holds."""
    return _named(kicks, *_summaries(chances, chances, interval, True))


def in_order(kicks: Kicks, parts: Iterable[tuple[np.ndarray, Predictions]]) -> Predictions:
    """Joins the predictions of some parts of `kicks`, each given with its passes' numbers."""
    kick, passes, players = contenders(kicks)["kick"], [], []
    for rows, predicted in parts:
        passes.append(predicted.passes.set_axis(rows))
        players.append(predicted.players.set_axis(kick.index[kick.isin(rows)]))
    return Predictions(pd.concat(passes).sort_index(), pd.concat(players).sort_index())


def with_offside(kicks: Kicks, predicted: Predictions) -> Predictions:
    """Marks each player who is offside, and each pass whose likeliest team-mate is."""
    players = predicted.players.assign(offside=offside(kicks))
    ours = players["p"].where(players["role"] == "teammate", -1)
    likeliest = ours.groupby(contenders(kicks)["kick"]).idxmax()
    is_offside = players["offside"].to_numpy()[likeliest]
    return Predictions(predicted.passes.assign(offside=is_offside), players)


def _draws(
    kicks: Kicks, posterior: PassPosterior, metres: float, of_players: bool
) -> tuple[Chances, Chances]:
    """Returns the chances, and those with the error in positions, for players too if asked."""
    check_position_error(metres)
    if not metres or is_typed(kicks).all():
        return (chances := posterior.chances(kicks)), chances
    chances, jittered = posterior.chances_and_jitters(kicks, metres)
    if not of_players:
        complete = widened(repeated(chances.complete), jittered.complete)
        return chances, chances._replace(complete=complete)
    who = contenders(kicks)
    sides = (2 * who["kick"] + (who["role"] == "opponent")).to_numpy()
    return chances, widened_shares(Chances(*map(repeated, chances)), jittered, sides)


def _summaries(
    chances: Chances, wide: Chances, interval: float, player_intervals: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns tables by pass and by player, with means from `chances` and intervals from `wide`."""
    received, out, complete = (draws.mean(axis=0, dtype=float) for draws in chances)
    by_pass = estimate("p", repeated(wide.complete), interval) | {"p": complete, "p_out": out}
    by_player = estimate("p", repeated(wide.received), interval) if player_intervals else {}
    return pd.DataFrame(by_pass), pd.DataFrame(by_player | {"p": received})


def _named(kicks: Kicks, by_pass: pd.DataFrame, by_player: pd.DataFrame) -> Predictions:
    keys = kicks.passes[["match", "pass"]]
    kick = (who := contenders(kicks))["kick"].to_numpy()
    players = keys.iloc[kick].reset_index(drop=True).join(who[["player", "team", "role"]])
    players = players.join(by_player)
    likeliest = players.loc[players["p"].groupby(kick).idxmax()].reset_index(drop=True)
    passes = keys.join(by_pass).assign(
        receiver=likeliest["player"].where(likeliest["p"] > 0), p_receiver=likeliest["p"]
    )
    return Predictions(passes, players)
