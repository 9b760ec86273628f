"""From the freeze frames of a match's events to its kick table, which has no velocities."""

from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import AIMED_PASSES
from bayesfoot.data.events.reading import Batch, join_matches
from bayesfoot.data.finding.search import find
from bayesfoot.data.kicks.columns import UNNAMED, as_kick_table
from bayesfoot.data.kicks.directions import (
    ASTRAY,
    TEAMMATES,
    WIDEST,
    is_in_view,
    nearest_to_end,
    target_shares,
    to_line,
)
from bayesfoot.data.kicks.extraction.account import tally
from bayesfoot.data.notices import matches_called, tell
from bayesfoot.data.providers.feeds import Delivery, FramedPass, FreezeFrames, Standing
from bayesfoot.text import counted, printable

_RECEIVERS = {"complete": "teammate", "intercepted": "opponent"}


class FramedMatch(NamedTuple):
    """Every copy of a match, or a table of several. It holds only the files' names."""

    copies: Sequence[Delivery]

    def extract(self) -> tuple[pd.DataFrame, list[str]]:
        """The kick table, and the lines of an account of it."""
        read = [(copy, copy.reader.read(copy)) for copy in self.copies]
        events = join_matches([Batch(one.place, one.provider, own.events) for one, own in read])
        frames = read[0][1]._replace(passes=ChainMap(*(own.passes for _, own in read)))
        parts = [framed_kicks(frames._replace(events=own)) for _, own in events.groupby("match")]
        tables, accounts = zip(*parts, strict=True)
        return pd.concat(tables, ignore_index=True), list(chain(*accounts))


def list_framed(sources: Sequence[Any], provider: str | None = None) -> dict[str, FramedMatch]:
    """By match. A season may have freeze frames for only some of its matches."""
    found, framed = find(sources, "freeze frames", provider), defaultdict(list)
    # With none, reading the first says what is lacking.
    for delivery in [one for one in found if one.has_freeze_frames] or found[:1]:
        framed[delivery.match].append(delivery)
    if bare := [one.match for one in found if one.match not in framed]:
        tell(f"Left out {matches_called(bare)}, whose freeze frames aren't here.")
    return {match: FramedMatch(copies) for match, copies in framed.items()}


def framed_kicks(frames: FreezeFrames) -> tuple[pd.DataFrame, list[str]]:
    """The kick table of one match, and the lines of an account of it."""
    events = frames.events
    teams = list(events["team"].dropna().unique())
    people = {key: person.name for key, person in (frames.people or {}).items() if person.name}
    # The event table's names have had namesakes told apart.
    for who in ("recipient", "player"):
        people |= dict(events[[f"{who}_id", who]].dropna().to_numpy())
    rows: list[dict[str, Any]] = []
    fates = []
    for event in events[events["type"].isin(AIMED_PASSES)].itertuples(index=False):
        kick = _Kick(event, frames.passes.get(event.event), frames)
        if not (reason := kick.fault()):
            opponent = next((team for team in teams if team != event.team), None)
            rows += kick.rows(people, opponent)
        fates.append((reason, event.success, not reason and not kick.is_target.any()))
    table = as_kick_table(pd.DataFrame(rows)).astype({"period": "Int8"}).round(4)
    passes = pd.DataFrame(fates, columns=["reason", "success", "is_uncertain"])
    return table, list(map(printable, _account(events["match"].iloc[0], passes, table)))


class _Kick:
    """One logged pass, as a row of the event table, with its frame."""

    def __init__(self, event: Any, framed: FramedPass | None, frames: FreezeFrames) -> None:
        self.event, self.framed = event, framed or FramedPass([], None)
        self.pitch, self.is_anonymous = frames.pitch, frames.people is None
        # In order of place, since the order of a provider's list may tell who got the ball.
        self.players = sorted(self.framed.players, key=lambda one: one.place.real)
        self.roles = np.array([one.role for one in self.players], str)
        self.places = np.array([one.place for one in self.players], complex)
        self.is_ours = self.roles == "teammate"
        self.is_target = self.is_ours & self._is(self.framed.target_id)
        # At the passer's place, which agrees with the others' better than the event's does.
        self.ball = next(iter(self.places[self.roles == "passer"]), np.nan)
        logged = complex(event.x, event.y) if self.framed.ball is None else self.framed.ball
        # Far from the logged place, the frame's passer may be another player.
        self.is_astray = abs(logged - self.ball) > ASTRAY
        self.end = complex(event.end_x, event.end_y)
        path = self.end - complex(event.x, event.y)
        self.direction = float(np.angle(path)) if abs(path) > 0 else None

    def _is(self, player: str | None) -> np.ndarray:
        return np.array([bool(player) and one.player_id == player for one in self.players], bool)

    def fault(self) -> str | None:
        if not self.players:
            return "it has no freeze frame"
        if (self.roles == "passer").sum() != 1:
            return "its frame doesn't show which is the passer"
        if not self.is_ours.any():
            return "its frame shows no team-mate"
        if self.framed.outcome is None:
            return "play was stopped, or its outcome isn't stated"
        if not self.is_anonymous or self.direction is None:
            return None
        if not is_in_view(self.places[self.is_ours] - self.ball, self.direction):
            return f"no team-mate in view is within {np.degrees(WIDEST):.0f}° of its direction"
        return None

    def rows(self, people: dict[str, str], opponent: str | None) -> Iterator[dict[str, Any]]:
        event, key = self.event, {"match": self.event.match, "pass": self.event.event}
        yield key | {
            "role": "ball",
            "x": self.ball.real,
            "y": self.ball.imag,
            "pitch_length": self.pitch[0],
            "pitch_width": self.pitch[1],
            "header": event.kind == "head",
            "outcome": self.framed.outcome,
            **{name: getattr(event, name) for name in ("period", "time", "type", "end_x", "end_y")},
        }
        unnamed: Counter[bool] = Counter()
        for one, share, received in zip(self.players, self._shares(), self._got(), strict=True):
            player, is_theirs = self._id(one, received), one.role == "opponent"
            unnamed[is_theirs] += player is None
            is_passer = one.role == "passer"
            yield key | {
                "role": one.role,
                "player": people.get(player or "", player) or f"{UNNAMED} {unnamed[is_theirs]}",
                "player_id": player,
                "team": opponent if is_theirs else event.team,
                "position": one.position or (event.position if is_passer else None),
                "x": one.place.real,
                "y": one.place.imag,
                "visible": one.visible and not (is_passer and self.is_astray),
                "intended": share,
                "received": bool(received),
            }

    def _id(self, one: Standing, received: bool) -> str | None:
        known, passer = one.player_id, self.event.player_id
        if self.is_anonymous and one.role == "passer":
            known = passer
        elif self.is_anonymous and one.role == "teammate" and received:
            known = None if self.event.recipient_id == passer else self.event.recipient_id
        return None if pd.isna(known) else known

    def _shares(self) -> np.ndarray:
        """The same rule serves every outcome, or complete passes would look the easier for it."""
        shares = self.is_target.astype(float)
        if not shares.any() and self.direction is not None:
            teammates = self.places[self.is_ours] - self.ball
            missing = max(TEAMMATES - len(teammates), 0) * self.is_anonymous
            ahead = to_line(self.ball, np.exp(1j * self.direction), complex(*self.pitch) / 2)
            shares[self.is_ours] = target_shares(teammates, self.direction, missing, ahead)
        return shares

    def _got(self) -> np.ndarray:
        could = self.roles == _RECEIVERS.get(self.framed.outcome or "", "")
        got = could & self._is(self.framed.receiver_id)
        nearest = nearest_to_end(self.places[could], self.end) if self.is_anonymous else None
        if nearest is not None:
            got[np.flatnonzero(could)[nearest]] = True
        return got


def _account(match: str, passes: pd.DataFrame, table: pd.DataFrame) -> Iterator[str]:
    is_kept = passes["reason"].isna()
    yield from tally(match, passes["reason"])
    if not is_kept.any():
        return
    shares = is_kept.groupby(passes["success"].astype("boolean")).mean()
    if len(shares) == 2:
        yield f"  Kept {shares[True]:.0%} of the complete and {shares[False]:.0%} of the failed."
    players = table[table["role"] != "ball"]
    listed, seen = (round(n / is_kept.sum(), 1) for n in (len(players), players["visible"].sum()))
    rest = "all of them seen" if listed == seen else f"{seen:g} of them seen"
    yield f"  A kept pass has {listed:g} players on average, {rest}, and no velocities."
    if uncertain := passes["is_uncertain"].sum():
        yield (
            f"  The frames of {counted(uncertain, 'pass')} don't show the target, so `intended` is "
            "shared by the pass's direction among the team-mates, in view or not."
        )
