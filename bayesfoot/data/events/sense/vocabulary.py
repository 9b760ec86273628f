"""Other people's words for our types of event, kinds of pass and cards."""

import re
from collections.abc import Mapping
from typing import Any
from unicodedata import normalize

import pandas as pd

from bayesfoot.data.events.columns import KINDS, PASSES, TYPES, in_order_of_play
from bayesfoot.data.notices import listed, refusal, tell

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
_KINDS = {"low": "ground", "header": "head", "lofted": "high"} | {kind: kind for kind in KINDS}
_BODY_PARTS = {
    **dict.fromkeys(["foot", "left", "right", "leftfoot", "rightfoot", "l", "r"], "foot"),
    **dict.fromkeys(["head", "header", "body", "chest", "other", "headother", "h"], "head"),
}
_SET_PIECES = {
    **dict.fromkeys(["penalty", "penaltykick", "pen"], "penalty"),
    **dict.fromkeys(["freekick", "directfreekick"], "free_kick"),
    **dict.fromkeys(["openplay", "corner", "cornerkick", "throwin", "kickoff"]),
}
_FLIGHT = 3.0  # seconds from a shot to a row that only says it went in


def meaning_of(word: str) -> dict[str, Any]:
    return _MEANINGS.get(_plain(word), {"type": word})


def in_our_words(events: pd.DataFrame, place: str) -> pd.DataFrame:
    """Known types in our spelling and others as they are, with one row for each goal and card."""
    words = events["type"]
    meanings = {word: meaning_of(word) for word in words.unique()}
    _report(meanings, place)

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


def _plain(word: str) -> str:
    return re.sub(r"[\W_]", "", normalize("NFKC", word).lower().removeprefix("generic:"))


def _report(meanings: dict[str, dict[str, Any]], place: str) -> None:
    types = {word: meaning["type"] for word, meaning in meanings.items()}
    others = listed(sorted(set(types.values()) - TYPES), most=60)
    if others and not PASSES & set(types.values()):
        known = ", ".join(sorted(TYPES))
        raise refusal(place, f"`type` holds {others}, and no pass. The known types are {known}")
    if others:
        tell(f"{place}: these types aren't known, and count for nothing: {others}.")
    if read := [
        f"{word} as {ours}" for word, ours in types.items() if _plain(word) != _plain(ours)
    ]:
        tell(f"{place}: these types are read as ours: {listed(read, most=60)}.")


def _choices(cells: pd.Series, known: Mapping[str, str | None], place: str) -> pd.Series:
    """A table may have a column of this name for a purpose of its own, so it isn't refused."""
    ours = {cell: known.get(_plain(cell)) for cell in cells.dropna().unique()}
    blank = ("", "0", "na", "nan", "no", "none", "null", "false")
    if others := [cell for cell in ours if _plain(cell) not in (*known, *blank)]:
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
    """A card that is only noted on a foul gets a row, and a player's second yellow is red."""
    is_card = events["type"] == "card"
    noted = events["card"].notna() & ~is_card & ~events["match"].isin(events["match"][is_card])
    ids = "card-" + events["event"]
    cards = events[noted].assign(type="card", goal=False, event=ids[noted])
    events = pd.concat([events.assign(card=events["card"].where(is_card)), cards])
    events = events.sort_index(kind="stable").reset_index(drop=True)
    booked = in_order_of_play(events[events["card"].notna() & events["player"].notna()])
    whose = [booked[name].fillna("") for name in ("match", "team", "player", "player_id")]
    has_red = (booked["card"] == "red").groupby(whose).transform("any")
    events.loc[booked.index[(booked.groupby(whose).cumcount() == 1) & ~has_red], "card"] = "red"
    return events
