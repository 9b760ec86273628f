"""The probability that a pass arrives, who gets it, and how sure that is."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.kicks.columns import KEY
from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.errors import unknown
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.fits import posteriors_for
from bayesfoot.passing.hypothetical import Moves, moved, paired_with
from bayesfoot.passing.models.protocol import ByPass, Chances, PassPosterior, repeated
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
    kicks, change = read_kicks(kicks), {}
    judges = posteriors_for(kicks, fit, meant, seed)
    if move:
        real, kicks = one_pass(kicks), moved(one_pass(kicks), move)
        chances = paired_draws(real, kicks, judges, position_error)
        before, after = (one.complete if by == "pass" else one.received for one in chances)
        change = {"p_before": before.mean(axis=0)} | estimate("change", after - before, interval)
        passes, players = predictions_from(kicks, chances[1], interval)
    else:
        passes, players = predictions(kicks, judges, interval, position_error, by == "player")
    if by == "pass":
        return kicks.with_context(passes.assign(model=judges.models, **change))
    return players.assign(model=judges.models[contenders(kicks)["kick"]], **change)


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
    judges = posteriors_for(kicks, fit, meant, seed)
    received, out, p = all_draws(kicks, judges, position_error)
    by_pass, of_players = ("draw", "pass"), keys[who["kick"]]
    return xr.Dataset(
        {"p": (by_pass, p), "p_out": (by_pass, out), "p_player": (("draw", "player"), received)},
        {
            "draw": np.arange(len(p)),
            "pass": keys[:, 1],
            "match": ("pass", keys[:, 0]),
            "model": ("pass", judges.models),
            "player": who["player"].to_numpy(str),
            "player_match": ("player", of_players[:, 0]),
            "player_pass": ("player", of_players[:, 1]),
            "role": ("player", who["role"].to_numpy(str)),
        },
    )


def all_draws(
    kicks: Kicks, posterior: PassPosterior | ByPass, position_error: float = 0.0
) -> Chances:
    """Returns draws of all the passes' chances, with this error in tracked positions."""
    judges = ByPass.of(kicks, posterior)
    parts = judges.map(lambda some, own: _draws(some, own, position_error, True)[1], kicks)
    received, out, complete = (np.hstack([*map(repeated, x)]) for x in zip(*parts, strict=True))
    passes, players = judges.order(), judges.order(contenders(kicks)["kick"])
    return Chances(received[:, players], out[:, passes], complete[:, passes])


def paired_draws(real: Kicks, scene: Kicks, judges: ByPass, position_error: float) -> list[Chances]:
    """Returns `all_draws` of a real pass and of an edit of it, with the same errors in each."""
    return [all_draws(one, judges, position_error) for one in (paired_with(real, scene), scene)]


def predictions(
    kicks: Kicks,
    posterior: PassPosterior | ByPass,
    interval: float = DEFAULT_INTERVAL,
    position_error: float = 0.0,
    player_intervals: bool = False,
) -> Predictions:
    """Summarises the passes' draws. The last two arguments take time, and move no mean."""

    def summarised(some: Kicks, own: PassPosterior) -> tuple[pd.DataFrame, pd.DataFrame]:
        found = _draws(some, own, position_error, player_intervals)
        return _summaries(*found, interval, player_intervals)

    judges = ByPass.of(kicks, posterior)
    passes, players = map(pd.concat, zip(*judges.map(summarised, kicks), strict=True))
    kick = contenders(kicks)["kick"]
    return _named(kicks, passes.iloc[judges.order()], players.iloc[judges.order(kick)])


def predictions_from(
    kicks: Kicks, chances: Chances, interval: float = DEFAULT_INTERVAL
) -> Predictions:
    """Summarises draws that the caller holds."""
    return _named(kicks, *_summaries(chances, chances, interval, True))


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
    """Adds the keys and the likeliest receivers. A pass is `offside` if its likeliest target is."""
    keys, kick = kicks.passes[KEY], (who := contenders(kicks))["kick"].to_numpy()
    players = keys.iloc[kick].reset_index(drop=True).join(who[["player", "team", "role"]])
    players = players.join(by_player.reset_index(drop=True)).assign(offside=offside(kicks))
    receiver, target = (
        players.loc[p.groupby(kick).idxmax()].reset_index(drop=True)
        for p in (players["p"], players["p"].where(players["role"] == "teammate", -1))
    )
    passes = keys.join(by_pass.reset_index(drop=True)).assign(
        receiver=receiver["player"].where(receiver["p"] > 0),
        p_receiver=receiver["p"],
        offside=target["offside"],
    )
    return Predictions(passes, players)
