"""A league's actions, marked with what a scout looks for in them."""

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH, RESTARTS
from bayesfoot.data.events.possessions import cut_actions_with_endings
from bayesfoot.data.events.score import margins_at
from bayesfoot.data.events.turnovers import WITHOUT_CONTROL
from bayesfoot.errors import InputError

THIRD, WING = PITCH_LENGTH / 6, PITCH_WIDTH / 6  # m from the centre spot at which each begins
SOON = 15.0  # s from a set piece, or from getting the ball, to a shot that comes of it
AT_ONCE = 5.0  # s from a cross to its shot
ORIGINS = ("set_piece", "cross", "counter", "high_ball", "build_up")  # the first that fits


def marked_actions(events: pd.DataFrame) -> pd.DataFrame:
    """The actions with their endings, and more columns.

    `is_open` is an action in open play, with the ball under control. `is_lost` is one after which
    the opponent has it so too, and his first action then has `is_won, won_x, won_y`. `lead` and
    `reaches_shot` are the possession's, a loss `is_punished` by a shot, and `origin` is a shot's.
    """
    events = events.reset_index(drop=True)
    play = cut_actions_with_endings(events)
    if play.empty:
        raise InputError("These events hold no possession.")
    whistles = events["type"].isin(["foul", "offside"]).cumsum()[play.index].to_numpy()
    play = play.reset_index(drop=True)
    kind, is_first, possession = play["type"], play["step"] == 1, play["possession"].to_numpy()
    # A direct free kick or a penalty is logged as any other shot.
    is_direct = (kind == "shot") & is_first & (np.diff(whistles, prepend=0) > 0)
    is_restart = kind.isin(RESTARTS) | is_direct
    is_open = ~is_restart & ~kind.isin(WITHOUT_CONTROL)
    is_taken = ~is_restart & is_open.groupby(possession).transform("any")
    is_lost = (play["ending"] == "turnover") & is_open & is_taken.shift(-1, fill_value=False)
    reaches_shot = (kind == "shot").groupby(possession).transform("any")
    return play.assign(
        is_open=is_open,
        is_lost=is_lost,
        is_punished=is_lost & reaches_shot.shift(-1, fill_value=False),
        is_won=is_lost.shift(fill_value=False),
        won_x=-play["lost_x"].shift(),
        won_y=-play["lost_y"].shift(),
        lead=margins_at(events, play[is_first])["lead"].to_numpy(float, na_value=np.nan)[
            possession
        ],
        reaches_shot=reaches_shot,
        origin=_origins(play, is_restart, is_direct),
    )


def _origins(play: pd.DataFrame, is_restart: pd.Series, is_direct: pd.Series) -> pd.Series:
    kind, time = play["type"], play["time"]
    is_set = is_direct | (kind == "corner") | (kind == "free_kick") & (play["x"] > 0)
    # Across possessions, since a corner that is half cleared is still a corner.
    moments = pd.DataFrame({"set": time.where(is_set), "cross": time.where(kind == "cross")})
    latest = moments.groupby([play["match"], play["period"], play["team"]]).ffill()
    starts = play[["time", "x"]].assign(is_restart=is_restart)[play["step"] == 1]
    start = starts.iloc[play["possession"]].set_axis(play.index)
    is_quick = ~start["is_restart"] & (time - start["time"] <= SOON)
    fits = [
        time - latest["set"] <= SOON,
        time - latest["cross"] <= AT_ONCE,
        is_quick & (start["x"] <= 0),
        is_quick & (start["x"] > 0),
    ]
    origin = pd.Series(np.select(fits, ORIGINS[:-1], ORIGINS[-1]), dtype="str")
    return origin.where((kind == "shot") & play["x"].notna())


def band(place: pd.Series, edge: float) -> pd.Series:
    """−1, 0 or 1: the third of the pitch's length or width. Empty where the place is."""
    return np.sign(place) * (place.abs() > edge)
