"""From a kloppy dataset, in whatever coordinates, to a match's arrays."""

from functools import cache, partial
from typing import Any

import numpy as np

from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.notices import refusal, tell
from bayesfoot.data.providers.frames import Frames
from bayesfoot.data.providers.kloppy_events import name_of, role_of
from bayesfoot.data.providers.rows import Sheet
from bayesfoot.data.tracking.assembly import pitch_or_usual
from bayesfoot.data.tracking.match import Tracking

_TURNING = ("BALL_OWNING_TEAM", "ACTION_EXECUTING_TEAM")


def from_kloppy(dataset: Any, match: str, source: str, pitch: Pitch | None) -> Tracking:
    """`pitch` is used only if the dataset doesn't know its own."""
    metadata, provider = dataset.metadata, name_of(dataset.metadata.provider)
    _check_true_to_scale(metadata, source)
    size = metadata.pitch_dimensions
    is_stated = size.pitch_length and size.pitch_width and not size.standardized
    stated = (float(size.pitch_length), float(size.pitch_width)) if is_stated else None
    pitch = pitch_or_usual(source, stated or pitch)
    centre, scale = _to_metres(metadata, pitch)
    late = [frame for frame in dataset.frames if frame.period and frame.period.id > 2]
    centre_late = _recentred(late, centre, pitch / scale[:2]) if provider == "PFF" else centre
    if provider in ("PFF", "SKILLCORNER"):
        tell(
            f"{source}: kloppy drops which players were only estimated, so all count as visible. "
            "The provider's own files keep that."
        )
    teams = {str(team.team_id): team.name for team in metadata.teams}
    frames = Frames(sheet := Sheet(match, source, teams=teams))
    tracked = cache(partial(_tracked, sheet=sheet))
    for frame in (frame for frame in dataset.frames if frame.period):
        origin = centre_late if frame.period.id > 2 else centre
        ball = np.array([getattr(frame.ball_coordinates, axis, None) for axis in "xyz"], float)
        # kloppy calls SkillCorner's ball dead whenever neither team has it.
        in_play = name_of(frame.ball_state) != "DEAD" or provider == "SKILLCORNER"
        time = frame.timestamp.total_seconds()
        frames.begin(frame.period.id, time, ((ball - origin) * scale).tolist(), in_play)
        players, places = _places(frame)
        places = (places - origin[:2]) * scale[:2]
        for player, place in zip(players, places.tolist(), strict=True):
            frames.see(place, *tracked(player))
    return frames.tracking(pitch)


def _places(frame: Any) -> tuple[list[Any], np.ndarray]:
    points = {player: data.coordinates for player, data in frame.players_data.items()}
    known = {player: (p.x, p.y) for player, p in points.items() if p and None not in (p.x, p.y)}
    return list(known), np.array(list(known.values()), float).reshape(-1, 2)


def _recentred(late: list[Any], centre: np.ndarray, size: np.ndarray) -> np.ndarray:
    """kloppy may turn PFF's extra time about the origin, which in its own system is a corner."""
    places = np.concatenate([centre[None, :2], *(_places(frame)[1] for frame in late)])
    pitches_off = np.round((np.nanmedian(places, axis=0) - centre[:2]) / size)
    return centre + np.append(pitches_off * size, 0)


def _tracked(player: Any, sheet: Sheet) -> tuple[str, str | None]:
    """The player's team and id."""
    key, team = str(player.player_id), str(player.team.team_id)
    if "_anon_" in key or player.jersey_no == -1:  # SkillCorner's nobodies, and Tracab's
        return team, None
    return team, sheet.add_player(key, player.name, player.jersey_no, role_of(player), team)


def _check_true_to_scale(metadata: Any, source: str) -> None:
    if name_of(metadata.orientation) in _TURNING:
        cause = "its pitch turns round with the ball, which breaks every run"
        raise refusal(source, f"{cause}. Transform it to the orientation STATIC_HOME_AWAY")
    dimensions = metadata.pitch_dimensions
    if dimensions.standardized and dimensions.x_dim.max != 1:
        cause = "it is on an event provider's scale, which stretches parts of the pitch"
        raise refusal(source, f"{cause}. Load it in kloppy's coordinates, or its own provider's")


def _to_metres(metadata: Any, pitch: Pitch) -> tuple[np.ndarray, np.ndarray]:
    """The centre spot in the dataset's coordinates, and the metres in a unit of x, y and z."""
    from kloppy.domain import Unit
    from kloppy.infra.serializers.tracking.metrica_epts.models import EPTSMetadata

    dimensions = metadata.pitch_dimensions
    low = np.array([dimensions.x_dim.min, dimensions.y_dim.min], float)
    high = np.array([dimensions.x_dim.max, dimensions.y_dim.max], float)
    high = np.where(np.isnan(high), pitch, high)  # Stats Perform: metres from a corner
    height = 1 if dimensions.unit == Unit.NORMED else dimensions.unit.convert(Unit.METERS, 1)
    scale = np.array([*(pitch / (high - low)), height])
    system = metadata.coordinate_system
    downwards = system is None or name_of(system.vertical_orientation) == "TOP_TO_BOTTOM"
    # kloppy turns the y of Metrica's CSV upwards, and still declares that it runs downwards.
    mirrored = name_of(metadata.provider) == "METRICA" and not isinstance(metadata, EPTSMetadata)
    if downwards != mirrored:
        scale[1] *= -1
    return np.array([*(low + high) / 2, 0]), scale
