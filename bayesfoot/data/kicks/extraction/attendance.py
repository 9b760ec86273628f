"""How many players are tracked at each pass, against how many were on the pitch."""

import numpy as np
import pandas as pd

from bayesfoot.data.tracking.match import Tracking

A_SIDE = 11


def attendance(
    tracking: Tracking,
    passes: pd.DataFrame,
    teams: tuple[str, ...],
    play: pd.DataFrame,
    sheet: pd.DataFrame,
) -> pd.DataFrame:
    """For each pass: the `players` who have a place, those `seen`, and those `missing`.

    `passes` has `frame, period, logged_time`, and `teams` is the events' name for each tracked
    team. `sheet` holds the cards and substitutions, and `play` the other events.
    """
    frame = passes["frame"].to_numpy(int)
    present = np.isfinite(tracking.xy[frame]).all(axis=2)
    sent_off = _sendings_off(play, sheet)
    period, time = (passes[name].to_numpy()[:, None] for name in ("period", "logged_time"))
    card_period, card_time = sent_off["period"].to_numpy(), sent_off["time"].to_numpy()
    gone = (card_period < period) | ((card_period == period) & (card_time <= time))
    missing = np.zeros(len(passes), int)
    for side, team in enumerate(teams):
        playing = A_SIDE - gone[:, (sent_off["team"] == team).to_numpy()].sum(axis=1)
        missing += (playing - present[:, tracking.side == side].sum(axis=1)).clip(0)
    seen = (present & tracking.visible[frame]).sum(axis=1)
    counts = {"players": present.sum(axis=1), "seen": seen, "missing": missing}
    return pd.DataFrame(counts, passes.index, dtype="Int64")


def _sendings_off(play: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    """The red cards that cost a side a player, which those shown on the bench don't."""

    def whose(rows: pd.DataFrame) -> pd.Series:
        return rows["team"] + "/" + rows["player_id"].astype("str").fillna(rows["player"])

    reds = sheet[(sheet["type"] == "card") & (sheet["card"] == "red")]
    who, replaced = whose(reds), whose(sheet[sheet["type"] == "substitution"])
    playing = who.isin(whose(play)) & ~who.isin(replaced) & ~who.duplicated()
    return reds[playing | who.isna()]
