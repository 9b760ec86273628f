"""Frames of play from kick tables or tracking, and whose control is wanted in them."""

from dataclasses import dataclass, fields
from functools import cached_property, partial

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.data.notices import tell
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError, find_team, teams_called, unknown
from bayesfoot.passing.situations import by_slot

FEWEST_A_SIDE = 9  # that a whole map needs
IN_VIEW = 10.0  # m from a tracked player, within which a partly tracked frame still has a value
_FULL_PITCH, _FULL_MATCH = 90.0, 10  # the metres and players from which it is eleven a side


@dataclass(frozen=True)
class Whose:
    """A team's control or one player's. By default, the passer's side or the first team tracked."""

    team: str | None = None
    player: str | None = None

    def among(self, players: pd.DataFrame) -> tuple[str | None, np.ndarray | None]:
        """Return the team, if one is meant, and the rows of `player, team` that are the player."""
        teams = players["team"]
        if self.team is not None and teams.isna().all():
            raise InputError("Naming a team needs a `team` column.")
        team = None if self.team is None else find_team(self.team, teams.dropna().unique())
        if self.player is None:
            return team, None
        in_team = teams.eq(team) | (team is None)
        is_player = players["player"].eq(self.player) & in_team
        if not is_player.any():
            raise unknown("player", self.player, players.loc[in_team, "player"].unique())
        if teams[is_player].nunique() > 1:
            raise InputError(f"More than one team has a player '{self.player}'. Name the team too.")
        return next(iter(teams[is_player].dropna()), None), is_player.to_numpy()

    def plays_in(self, source: Kicks | Tracking) -> bool:
        players = source.players if isinstance(source, Kicks) else _squad(source)
        has_team = self.team is None or teams_called(self.team, players["team"].dropna().unique())
        return bool(has_team) and (self.player is None or players["player"].eq(self.player).any())


@dataclass(frozen=True)
class Clip:
    """Part of a tracked match; by default, all of it.

    Parameters
    ----------
    period
        Only this period. A time needs it, if the tracking has several.
    start
        Seconds into the period: alone, the nearest frame; with `end`, where the clip starts.
    end
        Where the clip ends.
    every
        Seconds between the frames that are kept.

    Examples
    --------
    >>> bayesfoot.Clip(period=1, start=300, end=315, every=0.2)
    """

    period: int | None = None
    start: float | None = None
    end: float | None = None
    every: float | None = None

    def rows(self, tracking: Tracking) -> np.ndarray:
        """Return the frames' numbers. With a start and no end, that is the one nearest to it."""
        is_timed = self.start is not None or self.end is not None
        if is_timed and self.period is None and len(tracking.periods) > 1:
            raise InputError("A time counts from the start of its period, so give the period too.")
        rows = np.flatnonzero((tracking.period == self.period) | (self.period is None))
        time = tracking.time[rows]
        if self.start is not None and self.end is None:
            off = abs(time - self.start)
            rows = rows[off <= min(off.min(initial=np.inf), tracking.frame_step, 1)][:1]
        elif self.end is not None:
            rows = rows[((self.start or 0) <= time) & (time <= self.end)]
        if not len(rows):
            spans = ", ".join(
                f"period {period} from {tracking.time[at][0]:g} to {tracking.time[at][-1]:g} s"
                for period, at in tracking.periods.items()
            )
            raise InputError(f"{tracking.source}: no frame is there. It has {spans}.")
        return rows[:: max(1, round((self.every or 0) / tracking.frame_step))]


@dataclass(frozen=True)
class Frames:
    """Where everybody is in some frames of play, and whose control is wanted.

    `labels` has `match, pass, period, time, team, direction`, where the team in question attacks
    towards +x if `direction` is 1. It also counts that team's `players` and their `opponents`, and
    how many of them all are the provider's `estimated` places. The arrays are by frame and player,
    with NaN for the absent.
    """

    labels: pd.DataFrame
    players: np.ndarray  # (frames, players, 4): x, y, vx, vy
    names: np.ndarray
    in_team: np.ndarray
    counted: np.ndarray  # the team, or its one player
    ball: np.ndarray  # (frames, 2)
    pitch: np.ndarray  # (frames, 2)
    full_sides: np.ndarray  # a match of eleven a side, rather than a drill or a sketch

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: slice) -> "Frames":
        arrays = (getattr(self, field.name) for field in fields(self)[1:])
        labels = self.labels.iloc[rows].reset_index(drop=True)
        return Frames(labels, *(array[rows] for array in arrays))

    @cached_property
    def is_partial(self) -> np.ndarray:
        """Whether, in each frame, a side has lost more players than sendings-off explain."""
        fewer = self.labels[["players", "opponents"]].to_numpy().min(axis=1)
        return self.full_sides & (fewer < FEWEST_A_SIDE)

    def unknown(self, rows: np.ndarray, spots: np.ndarray) -> np.ndarray:
        """Mark, by (frame, spot), where control may rest on somebody who isn't tracked."""
        places = self.players[rows, :, :2]
        fewer, more = np.sort(self.labels[["players", "opponents"]].to_numpy()[rows], axis=1).T
        # A camera's framing can't explain one side's having under half as many as the other.
        is_blank = (fewer == 0) | (self.full_sides[rows] & (2 * fewer < more))
        is_blank |= ~(self.counted[rows] & np.isfinite(places[..., 0])).any(axis=1)
        blank = np.repeat(is_blank[:, None], len(spots), axis=1)
        if (has_gaps := self.is_partial[rows] & ~is_blank).any():
            near = np.zeros((has_gaps.sum(), len(spots)), bool)
            for x, y in places[has_gaps].transpose(1, 2, 0)[..., None]:
                near |= (x - spots[:, 0]) ** 2 + (y - spots[:, 1]) ** 2 <= IN_VIEW**2
            blank[has_gaps] = ~near
        return blank

    @classmethod
    def of_kicks(cls, kicks: Kicks, whose: Whose) -> "Frames":
        """Return a frame for each pass. The passer counts, since a ball at rest is anybody's."""
        passes, players = kicks.passes, kicks.players
        team, is_player = whose.among(players)
        kick, attacks = players["kick"].to_numpy(), (players["role"] != "opponent").to_numpy()
        spread = partial(by_slot, kick, len(passes))

        # A name marks a side as ours even if some of its rows lack the team.
        named = players["team"].eq(team).to_numpy() if is_player is None else is_player
        defending = spread(named & ~attacks, False).any(axis=1)
        in_team = attacks != defending[kick]
        if whose != Whose():
            in_team &= spread(named, False).any(axis=1)[kick]
        labels = passes[["match", "pass", "period", "time"]].assign(team=team or passes["team"])
        labels["direction"] = np.where(defending, -1, 1)
        motion = spread(players[["x", "y", "vx", "vy"]].fillna(0).to_numpy(np.float32), np.nan)
        seen = spread(players["visible"].to_numpy(bool, na_value=True), False)
        most = pd.Series(np.bincount(kick)).groupby(passes["match"]).transform("max")
        return cls(
            labels.assign(**_numbers(motion, spread(in_team, False), seen)),
            motion,
            spread(players["player"].to_numpy(object), ""),
            spread(in_team, False),
            spread(in_team if is_player is None else is_player, False),
            passes[["x", "y"]].to_numpy(float),
            passes[["pitch_length", "pitch_width"]].to_numpy(float),
            ((most >= _FULL_MATCH) & (passes["pitch_length"] >= _FULL_PITCH)).to_numpy(),
        )

    @classmethod
    def of_tracking(cls, tracking: Tracking, rows: np.ndarray, whose: Whose) -> "Frames":
        """Return these frames in the tracking's own coordinates, so that teams change ends."""
        squad = _squad(tracking)
        team, is_player = whose.among(squad)
        team = team or tracking.teams[0]
        period = pd.Series(tracking.period[rows])
        directions = {number: tracking.direction(team, number) for number in period.unique()}
        labels = {"match": tracking.match, "pass": "", "period": period.astype(float)}
        labels |= {"time": tracking.time[rows], "team": team, "direction": period.map(directions)}
        in_team = squad["team"].eq(team).to_numpy()
        shirts = tracking.players["shirt"].astype("Int64").astype("str")
        names = shirts.fillna(squad["player"]).to_numpy(object)
        motion = np.concatenate([tracking.xy[rows], tracking.velocities(rows)], 2, dtype=np.float32)
        return cls(
            pd.DataFrame(labels | _numbers(motion, in_team, tracking.visible[rows])),
            motion,
            np.tile(names, (len(rows), 1)),
            np.tile(in_team, (len(rows), 1)),
            np.tile(in_team if is_player is None else is_player, (len(rows), 1)),
            tracking.ball[rows, :2],
            np.tile([tracking.pitch_length, tracking.pitch_width], (len(rows), 1)),
            np.full(len(rows), len(squad) >= _FULL_MATCH and tracking.pitch_length >= _FULL_PITCH),
        )


def as_source(source: KickSources | Tracking) -> Kicks | Tracking:
    """Read kick tables, and warn if they lack velocities."""
    read = source if isinstance(source, Tracking) else read_kicks(source)
    if isinstance(read, Kicks) and read.players["vx"].hasnans:
        tell(f"{read.source}: players with no velocity are taken to be standing still.")
    return read


def _numbers(motion: np.ndarray, in_team: np.ndarray, seen: np.ndarray) -> dict[str, np.ndarray]:
    present = np.isfinite(motion[..., 0])
    kinds = {"players": in_team, "opponents": ~in_team, "estimated": ~seen}
    return {name: (present & kind).sum(axis=1) for name, kind in kinds.items()}


def _squad(tracking: Tracking) -> pd.DataFrame:
    players = tracking.players
    return players[["team"]].assign(player=players["name"].fillna(players["id"]))
