"""From a match's tracking and events to its kick table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import (
    OPEN_PLAY,
    REQUIRED_COLUMNS,
    RESTARTS,
    SHEET,
    in_order_of_play,
)
from bayesfoot.data.kicks.extraction.account import Account
from bayesfoot.data.kicks.extraction.attendance import attendance
from bayesfoot.data.kicks.extraction.identities import (
    NOBODY,
    Link,
    ShirtTable,
    possible_links,
    read_shirts,
)
from bayesfoot.data.kicks.extraction.receptions import LONGEST_PASS, Receptions
from bayesfoot.data.kicks.extraction.scenes import LAUNCH_WINDOW, kick_table, launch_velocities
from bayesfoot.data.kicks.extraction.synchronisation import NO_TOUCH, Synchronised, synchronise
from bayesfoot.data.kicks.extraction.touches import Touches, find_touches
from bayesfoot.data.kicks.faults import FASTEST_BALL
from bayesfoot.data.notices import listed
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError
from bayesfoot.text import counted, printable

KICKS = OPEN_PLAY | RESTARTS
PASSES = KICKS - {"shot", "clearance"}

# A period's clock needs this many kicks that agree, and this share of the rest. By chance, with
# the offset free, a few always do, and about an eighth of the rest.
FEWEST_AGREEING, LEAST_AGREEMENT = 6, 0.3
_LONGEST_STEP = 0.21  # s between frames
_SHORTEST_WINDOW = 0.2  # s
_MOST_FAILURES = 2 / 3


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
    is_kick = events["type"].isin(KICKS).to_numpy()
    kicks = events[is_kick]
    attempts = [
        (link, synchronise(tracking, touches, kicks.assign(who=link.who[is_kick])))
        for link in links
    ]
    link, timing = max(attempts, key=lambda attempt: attempt[1].agrees.sum())
    clocks = _clocks(kicks["period"].to_numpy(), timing)
    if not clocks["synchronised"].any():
        raise InputError(f"{place}: {_why_unsynchronised(tracking, kicks, clocks)}")

    trusted = kicks["period"].isin(clocks.loc[clocks["synchronised"], "period"])
    kicks = kicks.assign(
        who=link.who[is_kick],
        touch=np.where(trusted, timing.touch, NO_TOUCH),
        offset=np.where(trusted, timing.offset, np.nan),
        covered=timing.covered,
        visible=timing.visible,
        placed=timing.placed,
        offside=_before_offside(events)[is_kick],
        target=_targets(events, link)[is_kick],
    )
    passes = _followed(tracking, touches, kicks)
    kept = passes[passes["reason"].isna()]
    table = kick_table(tracking, kept, _labels(tracking, events, link))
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
    optional += ["success"]
    events = events.reindex(columns=[*REQUIRED_COLUMNS, *optional])
    matches = events["match"].astype("str")
    if (matches == match).any():
        events = events[matches == match]
    elif matches.nunique() > 1:
        raise InputError(
            f"the events have {counted(matches.nunique(), 'match')}, and none of that name "
            f"({printable(', '.join(matches.unique()[:3]))}). Give this match's events alone"
        )
    texts = ["match", "team", "event", "player", "player_id", "position", "recipient"]
    logged = in_order_of_play(events.astype(dict.fromkeys(texts, "str"))).reset_index(drop=True)
    events = logged[~logged["type"].isin(SHEET)].reset_index(drop=True)
    ids = events["event"].fillna("#" + (events.index.to_series() + 1).astype("str"))
    is_pass = events["type"].isin(PASSES)
    if not is_pass.any():
        raise InputError("there are no passes among the events")
    if len(repeated := ids[is_pass][ids[is_pass].duplicated()]):
        raise InputError(f"two passes have the `event` id {printable(repeated.iloc[0])}")
    return events.assign(**{"pass": ids}), logged


def _clocks(period: np.ndarray, timing: Synchronised) -> pd.DataFrame:
    judged = pd.DataFrame({"period": period, "offset": timing.offset, "agrees": timing.agrees})
    clocks = (
        judged[timing.visible]
        .groupby("period", as_index=False)
        .agg(
            kicks=("agrees", "size"),
            agreement=("agrees", "mean"),
            offset=("offset", "median"),
            offset_low=("offset", "min"),
            offset_high=("offset", "max"),
        )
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


def _before_offside(events: pd.DataFrame) -> np.ndarray:
    """Which events are the last kick before an offside is given."""
    relevant = events[events["type"].isin([*KICKS, "offside"])]
    following = relevant.groupby("period")[["type", "time"]].shift(-1)
    flagged = (following["type"] == "offside") & (
        following["time"] - relevant["time"] <= LONGEST_PASS
    )
    return flagged.reindex(events.index, fill_value=False).to_numpy()


def _targets(events: pd.DataFrame, link: Link) -> np.ndarray:
    """Each event's recipient as a tracked team-mate, or NOBODY.

    Events that name him only for complete passes would give the outcome away, and name nobody here.
    """
    known = events[["team", "player"]].assign(who=link.who)[link.who >= 0].dropna()
    known = known.drop_duplicates(["team", "player"]).rename(columns={"player": "recipient"})
    target = events[["team", "recipient"]].merge(known, "left")["who"].fillna(NOBODY).to_numpy(int)
    target = np.where(target == link.who, NOBODY, target)
    has_failed = events["type"].isin(PASSES) & events["success"].astype("boolean").eq(False)
    named = target[has_failed.fillna(False).to_numpy(bool)] != NOBODY
    return target if named.size and named.mean() >= _MOST_FAILURES else np.full_like(target, NOBODY)


def _followed(tracking: Tracking, touches: Touches, kicks: pd.DataFrame) -> pd.DataFrame:
    """Every pass, with its frames, launch and outcome, or the `reason` why it has none."""
    timed = kicks[kicks["touch"] != NO_TOUCH]
    kicker = np.full(len(touches.frame), -1)
    kicker[timed["touch"]] = timed["who"]
    receptions = Receptions(tracking, touches, kicker)

    passes = kicks[kicks["type"].isin(PASSES)].rename(columns={"time": "logged_time"})
    found = passes[passes["touch"] != NO_TOUCH]
    touch, passer, offside = (found[name].to_numpy() for name in ("touch", "who", "offside"))
    endings = [receptions.after(one) for one in touch]
    frame, end = touches.frame[touch], np.array([ending.frame for ending in endings], int)
    receiver = np.array([ending.receiver for ending in endings], int)
    doubt = pd.Series([ending.doubt for ending in endings], found.index, "str")
    out = np.array([ending.out for ending in endings], bool)

    # The mean must not run on into the next kick, or into a ball that is frozen.
    window = np.clip(tracking.time[end] - tracking.time[frame], _SHORTEST_WINDOW, LAUNCH_WINDOW)
    velocity = launch_velocities(tracking, frame, window)
    closing = frame + np.ceil(window / tracking.frame_step - 0.01).astype(int)
    flight = np.append(touches.flight, -1)
    unbroken = flight[closing.clip(max=len(tracking))] == flight[frame]
    present = np.isfinite(tracking.xy[frame, :, 0])
    same_side = tracking.side[receiver] == tracking.side[passer]
    outcome = np.select([offside, out, same_side], ["offside", "out", "complete"], "intercepted")
    end = np.where(doubt.isna(), end, frame)
    doubt = doubt.mask(offside)
    receiver = np.where(offside, -1, receiver)
    faults = {
        "the ball isn't tracked just after the kick": ~unbroken,
        "the ball's speed is impossible": ~(np.linalg.norm(velocity, axis=1) < FASTEST_BALL),
        "nobody else is tracked at the kick": present.sum(axis=1) < 2,
        "the receiver isn't tracked at the kick": (receiver >= 0)
        & ~present[np.arange(len(frame)), receiver],
    }
    results = pd.DataFrame(velocity, found.index, ["vx", "vy", "vz"]).assign(
        frame=pd.array(frame, "Int64"),
        time=tracking.time[frame],
        distance=touches.distance[touch, passer].astype(float),
        end=end,
        receiver=receiver,
        outcome=outcome,
        reason=_first_true(faults, found.index).fillna(doubt),
    )
    unfound = {
        "its period isn't tracked": ~passes["period"].isin(tracking.periods),
        "its period couldn't be synchronised": passes["offset"].isna(),
        "it is outside the tracked time": ~passes["covered"],
        "the passer isn't among the tracked players": passes["who"] < 0,
        "the clocks can't be matched then, as at a jump or a cut": ~passes["placed"],
        "the ball or the passer isn't tracked then": ~passes["visible"],
        "no kick by the passer was found": passes["visible"],
    }
    passes = passes.join(results)
    missed = _first_true(unfound, passes.index).where(passes["touch"] == NO_TOUCH)
    return passes.assign(reason=passes["reason"].fillna(missed)).reset_index(drop=True)


def _first_true(
    reasons: dict[str, np.ndarray] | dict[str, pd.Series], index: pd.Index
) -> pd.Series:
    first = np.select([np.asarray(holds) for holds in reasons.values()], list(reasons), "")
    return pd.Series(first, index, "str").where(first != "")


def _labels(tracking: Tracking, events: pd.DataFrame, link: Link) -> pd.DataFrame:
    """Names where either file has them, since some providers' ids hold for one match only."""
    players = tracking.players
    logged = events[["player", "player_id", "position"]].groupby(link.who).first()
    logged = logged.reindex(players.index)
    names = players["name"].fillna(logged["player"]).fillna(players["id"])
    namesakes = pd.DataFrame({"name": names, "side": tracking.side}).duplicated(keep=False)
    return pd.DataFrame(
        {
            "player": names.mask(namesakes, names + " (" + players["id"] + ")"),
            "player_id": _ids(players["id"], logged["player_id"].astype("str")),
            "team": [link.teams[side] for side in tracking.side],
            "position": players["position"].fillna(logged["position"]),
        }
    )


def _ids(tracked: pd.Series, logged: pd.Series) -> pd.Series:
    """The events' ids, so that the tables can be joined. Two providers' are never mixed."""
    if (logged.notna() & (logged != tracked)).any():
        return logged
    return tracked.mask(tracked.str.fullmatch(r"unnamed \d+"))


def _notes(tracking: Tracking, events: pd.DataFrame, link: Link) -> tuple[str, ...]:
    notes = []
    if events["match"].iloc[0] != tracking.match:
        notes.append(f"The tracking calls this match {tracking.match}.")
    if not (tracking.ball[:, 2] > 0).any():
        notes.append("The ball has no height, so every pass is taken to be along the ground.")
    if len(strangers := events.loc[link.who < 0, "player"].dropna().unique()):
        notes.append(f"Not found in the tracking: {listed(strangers, most=5)}.")
    return tuple(notes)
