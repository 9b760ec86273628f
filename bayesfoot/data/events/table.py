"""A table of events as people keep it: in their own words, on their own clock and scale."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data.clean.clock import period_clocks
from bayesfoot.data.clean.copies import check_logged_once, each_event_once
from bayesfoot.data.clean.identity import named_as_written
from bayesfoot.data.clean.scale import FAR_OFF_PITCH, beyond_lines, check_not_yards, wrong_scales
from bayesfoot.data.events import columns
from bayesfoot.data.events.columns import COLUMNS, PASSES, TYPES, USUAL_PITCH, in_order_of_play
from bayesfoot.data.notices import listed, matches_called, refusal, tell
from bayesfoot.data.tables.columns import Column, letters
from bayesfoot.data.tables.dates import read_dates
from bayesfoot.data.tables.reading import Table, as_text

# People have many words for kinds and cards, which are read below.
TABLE_COLUMNS = tuple(
    Column(c.name, "text") if c.kind == "choice" and c.name != "position" else c for c in COLUMNS
)
_NEED_A_TEAM = columns.KICKS | columns.CONTESTS | columns.SHEET | {"own_goal"}
_AT_HOME, _AWAY = {"1", "true", "yes", "h", "home"}, {"0", "false", "no", "a", "away"}


# A word that providers use for different things, such as `duel` or `header`, isn't here.
_SYNONYMS = {
    "pass": "passes shortpass longpass longball simplepass highpass headpass throughball keypass",
    "cross": "crosses",
    "clearance": "clearances clear",
    "shot": "shots attempt",
    "throw_in": "throw",
    "free_kick": "freekickshort freekickcrossed freekickcross",
    "corner": "cornerkick cornershort cornercrossed",
    "dribble": "takeon",
    "aerial": "aerialduel airduel",
    "foul": "foulcommitted foulwon handball",
    "offside": "offsides offsidegiven",
    "out": "ballout outofplay balloutofplay",
    "whistle": "halfend finalwhistle halftime fulltime",
    "own_goal": "owngoalagainst og",
    "recovery": "ballrecovery",
    "touch": "balltouch",
    "bad_touch": "miscontrol",
    "save": "keepersave",
    "keeper_pick_up": "claim keeperclaim",
    "keeper_off_line": "keepersweeper",
    "receipt": "ballreceipt reception",
    "card": "booking",
    "player_off": "retired playerretired",
    "substitution": "sub substitutionoff",
}
# Words that also say how it went.
_TELLING: dict[str, dict[str, Any]] = {
    "goal goals": {"type": "shot", "goal": True},
    "penaltygoal": {"type": "shot", "goal": True, "set_piece": "penalty"},
    "penalty penaltykick shotpenalty": {"type": "shot", "set_piece": "penalty"},
    "shotfreekick freekickshot": {"type": "shot", "set_piece": "free_kick"},
    "shotontarget savedshot shotsaved attemptsaved": {"type": "shot", "success": True},
    "shotofftarget missedshot missedshots miss blockedshot shotblocked shotonpost": {
        "type": "shot",
        "success": False,
    },
    "completepass completedpass successfulpass": {"type": "pass", "success": True},
    "incompletepass failedpass unsuccessfulpass offsidepass": {"type": "pass", "success": False},
    "yellow yellowcard": {"type": "card", "card": "yellow"},
    "red redcard secondyellow secondyellowcard sendingoff": {"type": "card", "card": "red"},
}
_MEANINGS: dict[str, dict[str, Any]] = (
    {word: {"type": ours} for ours, words in _SYNONYMS.items() for word in words.split()}
    | {word: meaning for words, meaning in _TELLING.items() for word in words.split()}
    | {ours.replace("_", ""): {"type": ours} for ours in TYPES}
)
_CARDS = {
    **dict.fromkeys(["yellow", "yellowcard", "firstyellow", "y", "yc"], "yellow"),
    **dict.fromkeys(["red", "redcard", "secondyellow", "2ndyellow", "yellowred", "r", "rc"], "red"),
}
_KINDS = {"low": "ground", "header": "head", "lofted": "high"} | {
    kind: kind for kind in columns.KINDS
}
_BODY_PARTS = {
    **dict.fromkeys(["foot", "left", "right", "leftfoot", "rightfoot", "l", "r"], "foot"),
    **dict.fromkeys(["head", "header", "body", "chest", "other", "headother", "h"], "head"),
}
_SET_PIECES = {
    **dict.fromkeys(["penalty", "penaltykick", "pen"], "penalty"),
    **dict.fromkeys(["freekick", "directfreekick"], "free_kick"),
    **dict.fromkeys(["openplay", "corner", "cornerkick", "throwin", "kickoff"]),
}
_YARDS = 65.0  # from the centre spot, on any grid of them
_LONG_PITCH = (108.0, 68.0)  # m; with the metre that is allowed, no legal pitch is longer
_EVENTS_A_MOMENT = 10
_FLIGHT = 3.0  # seconds from a shot to a row that only says it went in


def table_events(table: Table) -> pd.DataFrame:
    """One table's events in our words, with each period's clock, and the `place` they came from.

    Any columns besides ours are kept. What needs all the tables at once is left to `cleaned`.
    """
    rows = table.rows
    words = rows["type"].dropna().unique()
    owned = [word for word in words if meaning_of(word)["type"] in _NEED_A_TEAM]
    # The ball going out, say, need not be anyone's event.
    needs_team = rows["type"].isin(owned) | rows["goal"].fillna(False).astype(bool)
    for name in columns.REQUIRED_COLUMNS:
        table.check(rows[name].isna() & (needs_team | (name != "team")), f"`{name}` is empty")
    for name, (low, high) in ((c.name, c.bounds) for c in COLUMNS if c.bounds):
        is_odd = ~rows[name].fillna(low).isin(np.arange(low, high + 1))
        table.check(is_odd, f"`{name}` isn't a whole number from {low} to {high}")
    days = read_dates(table)
    # Two days under one id are two matches. One that ends after midnight has the first.
    is_later = days - days.groupby(rows["match"]).transform("min") > pd.Timedelta(days=1)
    table.check(is_later, "match {match} has another `date` in other rows")

    rows = rows.fillna({"goal": False, "score_known": "goal" in table.given}).assign(date=days)
    rows = as_text(rows).astype(columns.COLUMN_TYPES).reset_index(drop=True)
    # `home` names a team, or else says whether the row's own team is at home.
    said = rows["home"].dropna()
    if said.str.lower().isin(_AT_HOME | _AWAY).all() and not said.isin(rows["team"]).all():
        rows["home"] = rows["team"].where(rows["home"].str.lower().isin(_AT_HOME))
    events = _in_our_words(each_event_once(rows, table.place), table.place)
    events["time"] = period_clocks(events, events["type"], table.place)
    check_logged_once(events, table.place)
    return events.assign(
        place=table.place, score_known=events["score_known"] | events["goal"].any()
    )


def cleaned(events: pd.DataFrame) -> pd.DataFrame:
    """The joined `table_events`, with one name for each team and player, and places checked."""
    events = named_as_written(events.reset_index(drop=True))
    booked = in_order_of_play(events[events["card"].notna() & events["player"].notna()])
    whose = [booked[name] for name in ("match", "team", "player")]
    cards = (booked["card"] == "red").groupby(whose)
    events.loc[booked.index[(cards.cumcount() == 1) & ~cards.transform("any")], "card"] = "red"
    return _in_metres(events)


def _in_metres(events: pd.DataFrame) -> pd.DataFrame:
    """Possessions need no places, so if no match has them in metres, they are only left out."""
    if events[columns.PLACES].isna().all(axis=None):
        return events
    number, matches = pd.factorize(events["match"])
    places = events.groupby(number)["place"].first()
    # Restarts are taken from beyond the lines, and stoppages logged there.
    is_stopped = events["type"].isin(columns.STOPPAGES | {"throw_in", "corner"})
    play = events.loc[~is_stopped, ["place", "match", "x", "y"]].dropna()
    for (place, match), own in play[["x", "y"]].groupby([play["place"], play["match"]]):
        if own["x"].between(-_YARDS, _YARDS).mean() > 0.95 and (own["y"] < 0).mean() > 0.1:
            moments = own.abs().groupby(np.arange(len(own)) // _EVENTS_A_MOMENT).max()
            check_not_yards(moments.to_numpy(), _LONG_PITCH, f"{place}, match {match}")
    for axes in (["x", "y"], ["end_x", "end_y"]):
        x, y = (events[axis] for axis in axes)
        odd = wrong_scales(x, y, number, USUAL_PITCH, fewest=8)
        if len(odd):
            names = matches_called(matches[odd.index])
            cause = f"in {names}, `{axes[0]}` and `{axes[1]}` are unusable: {odd.iloc[0]}"
            if not np.isin(number[x.notna()], odd.index).all():
                advice = "The other matches' are metres, so convert these or empty them"
                raise refusal(places[odd.index[0]], f"{cause}. {advice}")
            tell(f"{places[odd.index[0]]}: {cause}. They are left out.")
            events[columns.PLACES if "x" in axes else axes] = np.nan
        elif (stray := beyond_lines(x, y, USUAL_PITCH) > FAR_OFF_PITCH).any():
            where = f"{events['place'][stray].iloc[0]}: in {matches_called(events['match'][stray])}"
            tell(f"{where}, a few places are far off the pitch, and are left out.")
            events.loc[stray, axes] = np.nan
    return events


def meaning_of(word: str) -> dict[str, Any]:
    return _MEANINGS.get(letters(word.lower().removeprefix("generic:")), {"type": word})


def _in_our_words(events: pd.DataFrame, place: str) -> pd.DataFrame:
    """Known types in our spelling and others as they are, with one row for each goal and card."""
    words = events["type"]
    meanings = {word: meaning_of(word) for word in words.unique()}
    ours = {word: meaning["type"] for word, meaning in meanings.items()}
    if others := listed(sorted(set(ours.values()) - TYPES), most=60):
        if not PASSES & set(ours.values()):
            known = ", ".join(sorted(TYPES))
            raise refusal(place, f"`type` holds {others}, and no pass. The known types are {known}")
        tell(f"{place}: these types aren't known, and count for nothing: {others}.")
    if read := [f"{word} as {ours[word]}" for word in ours if letters(word) != letters(ours[word])]:
        tell(f"{place}: these types are read as ours: {listed(read, most=60)}.")

    def told(column: str) -> pd.Series:
        return words.map({word: meaning.get(column) for word, meaning in meanings.items()})

    types, says_goal = told("type").astype("str"), told("goal").notna()
    shots = events[types == "shot"]
    headed = shots["kind"].where(shots["kind"].str.fullmatch("head(er)?", case=False))
    events = events.assign(
        body_part=_choices(shots["body_part"].fillna(headed), _BODY_PARTS, place),
        set_piece=_choices(shots["set_piece"], _SET_PIECES, place).combine_first(
            told("set_piece").astype("str")
        ),
        provider_xg=shots["provider_xg"],
        type=types,
        goal=(events["goal"] | says_goal) & ~types.isin(["own_goal", "goal_conceded"]),
        success=events["success"].fillna(told("success").astype("boolean")),
        card=_choices(events["card"], _CARDS, place).fillna(told("card").astype("str")),
        kind=_choices(events["kind"], _KINDS, place).where(types.isin(PASSES)),
    )
    if says_goal.any():
        events = _with_goals_once(events, says_goal)
    return _with_card_rows(events) if events["card"].notna().any() else events


def _choices(cells: pd.Series, known: Mapping[str, str | None], place: str) -> pd.Series:
    """A table may have a column of this name for a purpose of its own, so it isn't refused."""
    ours = {cell: known.get(letters(cell)) for cell in cells.dropna().unique()}
    blank = ("", "0", "na", "nan", "no", "none", "null", "false")
    if others := [cell for cell in ours if letters(cell) not in (*known, *blank)]:
        choices = listed(filter(None, known.values()))
        tell(f"{place}: `{cells.name}` is one of {choices}, so {listed(others)} is left empty.")
    return cells.map(ours).astype("str")


def _with_goals_once(events: pd.DataFrame, says_goal: pd.Series) -> pd.DataFrame:
    """Some tables log the shot, and then the goal."""
    play = in_order_of_play(events)
    before = play[["match", "period", "time", "team", "type", "player", "goal"]].shift()
    side = ["match", "period", "team"]
    echoes = (
        says_goal[play.index]
        & ~says_goal[play.index].shift(fill_value=False)
        & (before["type"] == "shot")
        & (before[side] == play[side]).all(axis="columns")
        & ((before["player"] == play["player"]) | before["player"].isna() | play["player"].isna())
        & ((play["time"] - before["time"] <= _FLIGHT) | before["goal"].eq(True))
    )
    events = events.copy()
    events.loc[play.index[echoes.shift(-1, fill_value=False)], "goal"] = True
    return events.drop(play.index[echoes])


def _with_card_rows(events: pd.DataFrame) -> pd.DataFrame:
    """A card that is only noted on a foul gets a row of its own."""
    is_card = events["type"] == "card"
    noted = events["card"].notna() & ~is_card & ~events["match"].isin(events["match"][is_card])
    ids = "card-" + events["event"]
    cards = events[noted].assign(type="card", goal=False, event=ids[noted])
    events = pd.concat([events.assign(card=events["card"].where(is_card)), cards])
    return events.sort_index(kind="stable").reset_index(drop=True)
