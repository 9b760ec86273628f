"""The score and the players on the pitch: at any moment, at the end, and for how long."""

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import (
    A_SIDE,
    KICK_OFF_MINUTES,
    SHEET,
    SHOOT_OUT_PERIOD,
    rising_clock,
)

_SIDE = ["match", "team"]
_WHO = [*_SIDE, "player"]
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
    extra = state["players"] - state["opponent_players"]
    return pd.DataFrame({"lead": lead if shows_goals else lead * pd.NA, "extra_players": extra})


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
        columns[f"home_{count}"] = home[count]
        columns[f"away_{count}"] = away[count].fillna(0).astype(int)
    return pd.DataFrame(columns).assign(home_known=home["home"]).reset_index()


def _incidents(events: pd.DataFrame) -> pd.DataFrame:
    """The goals, the sendings-off, and the players who left the pitch for good."""
    is_own_goal = events["type"] == "own_goal"
    is_red = (events["type"] == "card") & (events["card"] == "red")
    leaves = is_red | (events["type"] == "player_off")
    is_first = ~events[leaves].dropna(subset="player").duplicated(_WHO)
    leaves &= is_first.reindex(events.index, fill_value=True)
    counts = {"goals": events["goal"] & ~is_own_goal, "own_goals": is_own_goal}
    counts |= {"sent_off": is_red & leaves, "off_the_pitch": leaves & ~_is_benched(events, leaves)}
    incidents = events[_SIDE].assign(clock=rising_clock(events), **counts)
    is_counted = incidents[list(counts)].any(axis="columns") & events["team"].notna()
    return incidents[is_counted & (events["period"] != SHOOT_OUT_PERIOD)].reset_index(drop=True)


def _is_benched(events: pd.DataFrame, leaves: pd.Series) -> np.ndarray:
    """A red card for a player who has been replaced, or hasn't come on, costs the side nobody."""
    benched = np.zeros(len(events), bool)
    cards = np.flatnonzero(leaves & events["player"].notna())
    rows_of = events.groupby("match").indices if cards.size else {}
    clock = rising_clock(events)
    for card in cards:
        match, team, player = events.iloc[card][_WHO]
        own = events.iloc[rows_of[match]]
        is_before = (own["team"] == team) & (clock[rows_of[match]] <= clock[card])
        is_change, is_own = own["type"] == "substitution", own["player"] == player
        has_played = is_own & ~own["type"].isin(SHEET) | is_change & (own["recipient"] == player)
        is_telling = own["player"][is_before].count() >= _WHOLE_LOG / 2
        was_replaced = (is_before & is_change & is_own).any()
        benched[card] = was_replaced or (is_telling and not has_played.any())
    return benched


def minutes_played(events: pd.DataFrame) -> pd.DataFrame:
    """`match, team, player, minutes`, on the match clock: a whole match is 90, and the least is 1.

    `minutes` is empty for a side whose substitutions the events don't show.
    """
    events = events.loc[
        events["period"] < SHOOT_OUT_PERIOD, [*_WHO, "period", "time", "type", "card", "recipient"]
    ]
    start, end = (events["period"].add(step).map(KICK_OFF_MINUTES) for step in (0, 1))
    events = events.assign(clock=np.minimum(start + events["time"] / 60, end))
    is_change = events["type"] == "substitution"
    is_red = (events["card"] == "red") | (events["type"] == "player_off")
    entries = events[is_change].assign(player=events["recipient"][is_change])
    # A card alone may be for somebody on the bench.
    seen = pd.concat([events[~events["type"].isin(SHEET) | is_change], entries])
    spells = seen.groupby(_WHO)["clock"].agg(["size", "min", "max"])
    spells["on"] = entries.groupby(_WHO)["clock"].min()
    spells["off"] = events[is_change | is_red].groupby(_WHO)["clock"].min()
    spells = spells.reset_index()

    whistle = spells["match"].map(events.groupby("match")["clock"].max())
    minutes = spells["off"].fillna(whistle) - spells["on"].fillna(0)
    sides, has_started = [spells[name] for name in _SIDE], spells["on"].isna()
    starters = has_started.groupby(sides).transform("sum")
    # A twelfth starter is a slip in the log: the one with fewest events gets only their span.
    stayed = spells["size"].where(has_started & spells["off"].isna())
    is_slip = (starters > A_SIDE) & (stayed.groupby(sides).rank(method="first") == 1)
    minutes = minutes.mask(is_slip, spells["max"] - spells["min"]).clip(lower=1)
    has_changes = spells["match"].isin(entries["match"])
    is_known = (starters == A_SIDE) | has_changes & (starters <= A_SIDE + 1)
    return spells[_WHO].assign(minutes=minutes.where(is_known))
