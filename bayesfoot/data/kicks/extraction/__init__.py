"""From a match's tracking and events to its kick table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import (
    AIMED_PASSES,
    KICKS,
    REQUIRED_COLUMNS,
    SHEET,
    in_order_of_play,
)
from bayesfoot.data.kicks.extraction.account import Account, attendance
from bayesfoot.data.kicks.extraction.identities import (
    Link,
    ShirtTable,
    labels_of_players,
    possible_links,
    read_shirts,
    targets,
)
from bayesfoot.data.kicks.extraction.scenes import before_offside, followed_passes, kick_table
from bayesfoot.data.kicks.extraction.synchronisation import NO_TOUCH, synchronise
from bayesfoot.data.kicks.extraction.touches import find_touches
from bayesfoot.data.notices import listed
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError
from bayesfoot.text import counted, printable

# A period's clock needs this many kicks that agree, and this share of the rest. By chance, with
# the offset free, a few always do, and about an eighth of the rest.
FEWEST_AGREEING, LEAST_AGREEMENT = 6, 0.3
_LONGEST_STEP = 0.21  # s between frames


@dataclass(frozen=True, eq=False)
class Extraction:
    """A match's kick table, and how it was made.

    Attributes
    ----------
    kicks : DataFrame
        The kick table, which `read_kicks` and the pass models take.
    account : Account
        What became of each logged pass, and how well the two clocks agreed.
    """

    kicks: pd.DataFrame
    account: Account


def extract_kicks(
    tracking: Tracking,
    events: pd.DataFrame,
    *,
    by_shirt: bool = False,
    shirts: ShirtTable | None = None,
) -> Extraction:
    """Make a match's kick table from its tracking and its events.

    Outcomes come from the tracking, and never from the events' `success`.

    Parameters
    ----------
    tracking : Tracking
        One match, from `read_tracking`.
    events : DataFrame
        An event table, from `read_events`. It may hold other matches too.
    by_shirt : bool, default False
        Pair the two sources' players by shirt number, instead of by id or name.
    shirts : path or DataFrame, optional
        A table of `player, shirt` that supplies the numbers. It implies `by_shirt`.

    Returns
    -------
    Extraction
        The kick table, and an account of the passes kept and left out.
    """
    place = printable(f"{tracking.source}, match {tracking.match}")
    given_shirts = {} if shirts is None else read_shirts(shirts)
    try:
        _check_usable(tracking)
        events, logged = _of_match(events, tracking.match)
        links = possible_links(tracking, events, by_shirt or shirts is not None, given_shirts)
    except InputError as error:
        raise InputError(f"{place}: {error}.") from None
    touches = find_touches(tracking)
    events["offside"] = before_offside(events)
    is_kick = events["type"].isin(KICKS).to_numpy()
    linked = (events.assign(who=link.who, target=targets(events, link))[is_kick] for link in links)
    attempts = zip(links, (synchronise(tracking, touches, own) for own in linked), strict=True)
    link, kicks = max(attempts, key=lambda attempt: attempt[1]["agrees"].sum())
    clocks = _clocks(kicks)
    if not clocks["synchronised"].any():
        raise InputError(f"{place}: {_why_unsynchronised(tracking, kicks, clocks)}")

    trusted = kicks["period"].isin(clocks.loc[clocks["synchronised"], "period"])
    kicks["touch"] = kicks["touch"].where(trusted, NO_TOUCH)
    kicks["offset"] = kicks["offset"].where(trusted)
    passes = followed_passes(tracking, touches, kicks)
    kept = passes[passes["reason"].isna()]
    table = kick_table(tracking, kept, labels_of_players(tracking, events, link))
    told = ["pass", "period", "logged_time", "time", "frame", "offset", "distance", "reason"]
    passes = passes[told].join(attendance(tracking, kept, link.teams, logged))
    notes = _notes(tracking, events, link)
    return Extraction(table, Account(events["match"].iloc[0], passes, clocks, notes))


def _check_usable(tracking: Tracking) -> None:
    if tracking.frame_step > _LONGEST_STEP:
        raise InputError(
            f"its frames are {tracking.frame_step:.4g} s apart, and finding a kick needs 5 a "
            "second. Check that `time` is in seconds"
        )
    if np.isnan(tracking.ball[:, 0]).all():
        raise InputError("it has no ball. In a table, that is the `player` called ball")
    if len(tracking.teams) < 2:
        raise InputError("only one team is tracked")


def _of_match(events: pd.DataFrame, match: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The match's play, and all its events, with the cards and substitutions.

    Two providers may name a match differently, so a lone match is taken, and tested later.
    """
    if lacking := [name for name in REQUIRED_COLUMNS if name not in events]:
        raise InputError(f"the events lack the column `{lacking[0]}`")
    optional = ["event", "player", "player_id", "position", "shirt", "card", "recipient"]
    events = events.reindex(columns=[*REQUIRED_COLUMNS, *optional, "success"])
    matches = events["match"].astype("str")
    if (matches == match).any():
        events = events[matches == match]
    elif matches.nunique() > 1:
        raise InputError(
            f"the events have {counted(matches.nunique(), 'match')}, and none of that name "
            f"({listed(matches.unique(), 3)}). Give this match's events alone"
        )
    texts = ["match", "team", "event", "player", "player_id", "position", "recipient"]
    logged = in_order_of_play(events.astype(dict.fromkeys(texts, "str"))).reset_index(drop=True)
    events = logged[~logged["type"].isin(SHEET)].reset_index(drop=True)
    ids = events["event"].fillna("#" + (events.index.to_series() + 1).astype("str"))
    is_pass = events["type"].isin(AIMED_PASSES)
    if not is_pass.any():
        raise InputError("there are no passes among the events")
    if len(repeated := ids[is_pass][ids[is_pass].duplicated()]):
        raise InputError(f"two passes have the `event` id {printable(repeated.iloc[0])}")
    return events.assign(**{"pass": ids}), logged


def _clocks(kicks: pd.DataFrame) -> pd.DataFrame:
    periods = kicks[kicks["visible"]].groupby("period", as_index=False)
    clocks = periods.agg(
        kicks=("agrees", "size"),
        agreement=("agrees", "mean"),
        offset=("offset", "median"),
        offset_low=("offset", "min"),
        offset_high=("offset", "max"),
    )
    agreeing = clocks["agreement"] * clocks["kicks"]
    needed = FEWEST_AGREEING + LEAST_AGREEMENT * (clocks["kicks"] - FEWEST_AGREEING).clip(0)
    return clocks.assign(synchronised=agreeing.round() >= needed)


def _why_unsynchronised(tracking: Tracking, kicks: pd.DataFrame, clocks: pd.DataFrame) -> str:
    if not kicks["period"].isin(tracking.periods).any():
        tracked = ", ".join(map(str, tracking.periods))
        return f"the events have no kick in the periods that are tracked ({tracked})."
    total = clocks["kicks"].sum()
    return (
        "the events don't fit the tracking at any offset of the clocks: at best "
        f"{(clocks['agreement'] * clocks['kicks']).sum():.0f} of {counted(total, 'logged kick')} "
        "agree with it. They are from another match, or the players' ids are mixed up, or the "
        "two share too little play."
    )


def _notes(tracking: Tracking, events: pd.DataFrame, link: Link) -> tuple[str, ...]:
    notes = []
    if events["match"].iloc[0] != tracking.match:
        notes.append(f"The tracking calls this match {tracking.match}.")
    if not (tracking.ball[:, 2] > 0).any():
        notes.append("The ball has no height, so every pass is taken to be along the ground.")
    if len(strangers := events.loc[link.who < 0, "player"].dropna().unique()):
        notes.append(f"Not found in the tracking: {listed(strangers, most=5)}.")
    return tuple(notes)
