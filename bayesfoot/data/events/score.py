"""The score and the players on the pitch, at any moment and at the end."""

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import A_SIDE, SHEET, SHOOT_OUT_PERIOD
from bayesfoot.data.events.order import rising_clock

_SIDE = ["match", "team"]
_COUNTS = ["goals", "own_goals", "off_the_pitch"]
_WHOLE_LOG = 200  # events with a player; in so many, everyone on the pitch has one


def score_at(events: pd.DataFrame, moments: pd.DataFrame) -> pd.DataFrame:
    """Give the score and the players on the pitch just before each of some moments.

    Parameters
    ----------
    events : DataFrame
        An event table. Each side starts with eleven, and a shoot-out isn't counted.
    moments : DataFrame
        Rows with `match, period, time, team`, such as possessions.

    Returns
    -------
    DataFrame
        `goals, opponent_goals, players, opponent_players`, with the index of `moments`.
    """
    incidents = _incidents(events).sort_values("clock", kind="stable")
    asked = moments[_SIDE].astype("str").assign(clock=rising_clock(moments)).reset_index(drop=True)
    asked = asked.sort_values("clock", kind="stable")

    def so_far(by: list[str]) -> pd.DataFrame:
        totals = incidents[[*by, "clock"]].join(incidents.groupby(by)[_COUNTS].cumsum())
        found = pd.merge_asof(asked, totals, on="clock", by=by, allow_exact_matches=False)
        return found[_COUNTS].fillna(0).astype(int).set_axis(asked.index).sort_index()

    ours = so_far(_SIDE)
    theirs = so_far(["match"]) - ours
    state = {
        "goals": ours["goals"] + theirs["own_goals"],
        "opponent_goals": theirs["goals"] + ours["own_goals"],
        "players": A_SIDE - ours["off_the_pitch"],
        "opponent_players": A_SIDE - theirs["off_the_pitch"],
    }
    return pd.DataFrame(state).set_axis(moments.index)


def margins_at(events: pd.DataFrame, moments: pd.DataFrame) -> pd.DataFrame:
    """`lead, extra_players` just before each moment, from a table with any optional columns.

    `lead` is empty if the events can't show goals. With none in them, only a match or two whose
    source has a way to log them are taken for goalless.
    """
    names = ["match", "team", "type", "card", "player", "recipient"]
    sheet = events.reindex(columns=[*names, "period", "time", "goal"])
    sheet = sheet.astype(dict.fromkeys(names, "str") | {"goal": "boolean"}).reset_index(drop=True)
    sheet["goal"] = sheet["goal"].fillna(False).astype(bool)
    state = score_at(sheet, moments)
    is_logged = np.all(events.get("score_known", False)) and sheet["match"].nunique() <= 2
    shows_goals = is_logged or sheet["goal"].any() or (sheet["type"] == "own_goal").any()
    lead = (state["goals"] - state["opponent_goals"]).astype("Int64")
    return pd.DataFrame(
        {
            "lead": lead if shows_goals else lead * pd.NA,
            "extra_players": state["players"] - state["opponent_players"],
        }
    )


def side_sheets(events: pd.DataFrame) -> pd.DataFrame:
    """A row per side, in order of appearance: `match, team, date, home, goals, sent_off`.

    `home` is true for the home side, and false for both where it isn't known.
    """
    sides = events[[*_SIDE, "date", "home"]].dropna(subset="team").drop_duplicates(_SIDE)
    counts = _incidents(events).groupby(_SIDE)[["goals", "own_goals", "sent_off"]].sum()
    sides = sides.join(counts, on=_SIDE).fillna(dict.fromkeys(counts, 0))
    gifts = sides.groupby("match")["own_goals"].transform("sum") - sides["own_goals"]
    sides = sides.assign(home=sides["home"] == sides["team"], goals=sides["goals"] + gifts)
    sides = sides.astype({"goals": int, "sent_off": int})
    return sides.drop(columns="own_goals").reset_index(drop=True)


def sheet_table(events: pd.DataFrame) -> pd.DataFrame:
    """A row per match. Where `home_known` is false, `home` is only the first team to appear."""
    sides = side_sheets(events).sort_values("home", ascending=False, kind="stable")
    is_second = sides.duplicated("match")
    home = sides[~is_second].set_index("match").sort_index()
    away = sides[is_second].set_index("match").reindex(home.index)
    columns = {"date": home["date"], "home": home["team"], "away": away["team"]}
    for count in ("goals", "sent_off"):
        columns |= {
            f"home_{count}": home[count],
            f"away_{count}": away[count].fillna(0).astype(int),
        }
    return pd.DataFrame(columns).assign(home_known=home["home"]).reset_index()


def _incidents(events: pd.DataFrame) -> pd.DataFrame:
    """The goals and sendings-off."""
    is_own_goal = events["type"] == "own_goal"
    is_red = (events["type"] == "card") & (events["card"] == "red")
    is_red &= ~events[is_red].dropna(subset="player").duplicated([*_SIDE, "player"]).reindex(
        events.index, fill_value=False
    )
    counts = {"goals": events["goal"] & ~is_own_goal, "own_goals": is_own_goal, "sent_off": is_red}
    incidents = events[_SIDE].assign(clock=rising_clock(events), **counts)
    leaves = is_red | (events["type"] == "player_off")
    leaves &= ~_is_on_the_bench(events, leaves)
    incidents["off_the_pitch"] = leaves
    is_counted = (incidents[list(counts)].any(axis="columns") | leaves) & events["team"].notna()
    return incidents[is_counted & (events["period"] != SHOOT_OUT_PERIOD)].reset_index(drop=True)


def _is_on_the_bench(events: pd.DataFrame, is_red: pd.Series) -> np.ndarray:
    """A red card for a player who has been replaced, or hasn't come on, costs his side nobody."""
    benched = np.zeros(len(events), bool)
    cards = np.flatnonzero(is_red & events["player"].notna())
    rows_of = events.groupby("match").indices if cards.size else {}
    clock = rising_clock(events)
    for card in cards:
        match, team, player = events.iloc[card][[*_SIDE, "player"]]
        own = events.iloc[rows_of[match]]
        is_before = (own["team"] == team) & (clock[rows_of[match]] <= clock[card])
        is_change, is_his = own["type"] == "substitution", own["player"] == player
        has_played = is_his & ~own["type"].isin(SHEET) | is_change & (own["recipient"] == player)
        is_telling = own["player"][is_before].count() >= _WHOLE_LOG / 2
        has_left = is_red.to_numpy()[rows_of[match]] & (rows_of[match] < card)
        was_replaced = (is_before & (is_change | has_left) & is_his).any()
        benched[card] = was_replaced or (is_telling and not has_played.any())
    return benched
