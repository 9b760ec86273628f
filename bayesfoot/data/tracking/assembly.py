"""From any source's sightings to a match's arrays: checked, and with only who is playing."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from bayesfoot.data import limits
from bayesfoot.data.clean.scale import FAR_OFF_PITCH, wrong_scales
from bayesfoot.data.events.columns import A_SIDE, USUAL_PITCH, Pitch
from bayesfoot.data.kicks.columns import BOUNDS, UNNAMED
from bayesfoot.data.notices import refusal, tell
from bayesfoot.data.tracking.match import TOP_SPEED, Tracking
from bayesfoot.errors import InputError
from bayesfoot.text import printable

PLAYER_TYPES = {"id": "str", "team": "str", "name": "str", "shirt": "Int64", "position": "str"}

NOT_A_PLAYER = -1
SAME_PLACE = 0.01  # m; a row that is merely repeated does no harm
_LONGEST_EXCURSION = 120.0  # s beyond the lines; nobody waits that long to take a corner
_BATCH = 50_000  # sightings; working arrays that stay in the cache are several times as fast
_SLACK = 1.0  # m that an unnamed player's track may be out, beyond what running explains
_MEMORY = 0.3  # s over which its velocity is averaged


@dataclass(frozen=True)
class Sightings:
    """Who was seen where. `who` is `NOT_A_PLAYER`, or a row of `players`.

    A row without an `id` stands for any of its team's unnamed players. `visible` is false for
    a place that is the provider's estimate, if the source says which those are.
    """

    players: pd.DataFrame
    frame: np.ndarray
    who: np.ndarray
    x: np.ndarray
    y: np.ndarray
    visible: np.ndarray | None = None


def assemble(
    match: str,
    source: str,
    period: np.ndarray,
    time: np.ndarray,
    ball: np.ndarray,
    in_play: np.ndarray,
    sightings: Sightings,
    pitch: Pitch,
) -> Tracking:
    place = printable(f"{source}, match {match}")
    if sightings.players.empty or not (np.isfinite(sightings.x) & (sightings.who >= 0)).any():
        raise InputError(f"{place}: there are no players' positions in it.")
    limits.check_limit(place, len(time), limits.FRAMES, "frames")
    _check_metres(place, sightings, ball, pitch)
    sightings = _with_unnamed_followed(sightings, time, place)
    players = sightings.players
    limits.check_limit(place, len(players), limits.PLAYERS_PER_MATCH, "players")
    xy = _laid_out(sightings, place, period, time)
    if len(players) > limits.PLAYERS_PER_PASS:
        crowd = int(np.isfinite(xy[..., 0]).sum(axis=1).max())
        limits.check_limit(place, crowd, limits.PLAYERS_PER_PASS, "players in one frame")
    visible = np.isfinite(xy[..., 0])
    if sightings.visible is not None:
        estimated = ~sightings.visible & (sightings.who >= 0)
        visible[sightings.frame[estimated], sightings.who[estimated]] = False
    ball = ball.astype(np.float32)
    tracking = Tracking(match, period, time, players, xy, ball, in_play, *pitch, source, visible)
    # Providers park a lost ball under the ground, or far away.
    lost = (ball[:, 2] < BOUNDS["z"][0]) | ~(tracking.beyond_lines(ball) <= FAR_OFF_PITCH)
    ball[lost] = np.nan
    return _only_those_playing(tracking, place)


def pitch_or_usual(source: str, pitch: Pitch | None) -> Pitch:
    if pitch is None:
        tell(f"{source}: the pitch's size isn't stated, so it is taken as 105 by 68 m.")
    return pitch or USUAL_PITCH


def in_two_places(place: str, who: str, period: int, time: float) -> InputError:
    cause = f"{who} is in two places at {time:g} s of period {period}"
    return refusal(place, f"{cause}. The times may be rounded, or two matches may share a name")


def _check_metres(place: str, sightings: Sightings, ball: np.ndarray, pitch: Pitch) -> None:
    for name, size in zip(("pitch_length", "pitch_width"), pitch, strict=True):
        low, high = BOUNDS[name]
        if not low <= size <= high:
            raise refusal(place, f"`{name}` is {size:g}, and must be from {low} to {high} m")
    sample = np.unique(np.random.default_rng(0).integers(len(sightings.x), size=20_000))
    sample = sample[sightings.who[sample] >= 0]
    x, y, height = sightings.x[sample], sightings.y[sample], ball[:, 2]
    for cause in wrong_scales(x, y, 0 * sample, pitch, fewest=20):
        raise refusal(place, cause)
    if np.mean(height > BOUNDS["z"][1]) > 0.02:
        cause = f"the ball's height isn't in metres: it reaches {np.nanmax(height):g}"
        raise refusal(place, cause)


def _with_unnamed_followed(sightings: Sightings, time: np.ndarray, place: str) -> Sightings:
    """Each team gets as many unnamed players as one frame needs."""
    players = sightings.players.astype(PLAYER_TYPES)
    is_unnamed = players["id"].isna().to_numpy()
    if not is_unnamed.any():
        return replace(sightings, players=players)
    rows = np.flatnonzero(is_unnamed[sightings.who] & (sightings.who >= 0))
    columns = {name: getattr(sightings, name)[rows] for name in ("frame", "x", "y")}
    team = players["team"].to_numpy()[sightings.who[rows]]
    is_keeper = (players["position"] == "goalkeeper").to_numpy()[sightings.who[rows]]
    # Sorted, so that the order of the rows can't matter. Nor can a row that is repeated.
    unnamed = pd.DataFrame({"team": team, "is_keeper": is_keeper, **columns}, index=rows)
    unnamed = unnamed.dropna().drop_duplicates().sort_values(["frame", "x", "y"])
    who = np.where(sightings.who >= 0, (np.cumsum(~is_unnamed) - 1)[sightings.who], NOT_A_PLAYER)
    who[rows] = NOT_A_PLAYER
    players = players[~is_unnamed]
    for (name, keeps_goal), seen in unnamed.groupby(["team", "is_keeper"]):
        crowd = seen["frame"].value_counts().max()
        limits.check_limit(place, crowd, limits.PLAYERS_PER_PASS, "players in one frame")
        tracks = _follow(seen["frame"].to_numpy(), (seen["x"] + 1j * seen["y"]).to_numpy(), time)
        who[seen.index] = len(players) + tracks
        earlier = (players["id"].str.startswith(UNNAMED) & (players["team"] == name)).sum()
        added = pd.DataFrame({"id": [f"{UNNAMED} {earlier + n + 1}" for n in range(crowd)]})
        added = added.assign(team=name, position="goalkeeper" if keeps_goal else None)
        players = pd.concat([players, added], ignore_index=True)
    return replace(sightings, players=players.reset_index(drop=True).astype(PLAYER_TYPES), who=who)


def _laid_out(seen: Sightings, place: str, period: np.ndarray, time: np.ndarray) -> np.ndarray:
    width = len(seen.players)
    xy = np.full((len(time), width, 2), np.nan, np.float32)
    all_x, all_y = xy.reshape(-1, 2).T
    for start in range(0, len(seen.x), _BATCH):
        batch = slice(start, start + _BATCH)
        x, y, who = seen.x[batch], seen.y[batch], seen.who[batch]
        kept = (who >= 0) & np.isfinite(x + y)
        cells, x, y = (seen.frame[batch].astype(int) * width + who)[kept], x[kept], y[kept]
        earlier, earlier_y = all_x[cells], all_y[cells]
        all_x[cells], all_y[cells] = x, y
        moved = [earlier - x, all_x[cells] - x, earlier_y - y, all_y[cells] - y]
        clash = (np.abs(moved) > SAME_PLACE).any(axis=0)
        if clash.any():
            frame, player = divmod(cells[clash][0], width)
            raise in_two_places(place, seen.players["id"].iloc[player], period[frame], time[frame])
    return xy


def _only_those_playing(tracking: Tracking, place: str) -> Tracking:
    """Blanks the bench, and players who are still followed after they have left the game."""
    xy = tracking.xy
    batches = np.array_split(xy, xy.size // _BATCH + 1)
    beyond = np.concatenate([tracking.beyond_lines(batch) for batch in batches])
    absent = ~(beyond <= FAR_OFF_PITCH)
    outside = beyond > 0
    for player in np.flatnonzero(outside.any(axis=0)):
        frames = np.flatnonzero(outside[:, player])
        excursion = np.cumsum(np.diff(frames, prepend=frames[0]) > 1)
        seconds = np.bincount(excursion) * min(tracking.frame_step, 1.0)
        absent[frames[seconds[excursion] > _LONGEST_EXCURSION], player] = True
    for side, team in enumerate(tracking.teams):
        members = tracking.side == side
        count = members.sum() - absent[:, members].sum(axis=1)
        crowded = np.flatnonzero(count > A_SIDE)
        distance = np.where(members & ~absent[crowded], beyond[crowded], np.inf)
        surplus = (distance.argsort(axis=1).argsort(axis=1) >= A_SIDE) & (distance > 0)
        surplus &= np.isfinite(distance)
        absent[crowded] |= surplus
        count[crowded] -= surplus.sum(axis=1)
        if (usual := np.median(count)) > A_SIDE:
            raise refusal(place, f"{team} has {usual:.0f} players on the pitch in most frames")
    xy[absent] = np.nan
    tracking.visible[absent] = False
    played = ~absent.all(axis=0)
    if played.all():
        return tracking
    players = tracking.players[played].reset_index(drop=True)
    xy, visible = (array.compress(played, axis=1) for array in (xy, tracking.visible))
    return replace(tracking, players=players, xy=xy, visible=visible)


def _follow(frame: np.ndarray, places: np.ndarray, time: np.ndarray) -> np.ndarray:
    """A track's number for each of one team's sightings, which are sorted by `frame`.

    `places` are complex, `x + iy`. There are as many tracks as the fullest frame needs. Each takes
    the sighting nearest to where it was heading, so players who cross keep their own.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    bounds = np.flatnonzero(np.diff(frame, prepend=-1, append=-1))
    count = np.diff(bounds).max()
    last, velocity = np.zeros(count, complex), np.zeros(count, complex)
    last_frame = np.full(count, -2)
    tracks = np.empty(len(frame), int)
    for start, stop in pairwise(bounds):
        now, here = frame[start], places[start:stop]
        step = max(time[now] - time[now - 1], 0.0)
        reach = TOP_SPEED * step + _SLACK
        miss = np.abs(here[:, None] - (last + velocity * step))
        live = (last_frame == now - 1) & (step > 0)
        # A newcomer takes an idle track, if there is one, and not one that has just lost its own.
        cost = np.where(live, np.where(miss <= reach, miss, 2 * reach), reach)
        rows, chosen = linear_sum_assignment(cost)
        followed = live[chosen] & (miss[rows, chosen] <= reach)
        surprise = here - last[chosen] - velocity[chosen] * step
        velocity[chosen] = followed * (velocity[chosen] + surprise / max(step, _MEMORY))
        last[chosen], last_frame[chosen], tracks[start:stop] = here, now, chosen
    return tracks
