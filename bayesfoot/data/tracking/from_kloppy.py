"""From a kloppy dataset, in whatever coordinates, to a match's arrays."""

import logging
from array import array

import numpy as np
import pandas as pd
from kloppy.domain import (
    BallState,
    Frame,
    Metadata,
    Orientation,
    Player,
    PositionType,
    Provider,
    TrackingDataset,
    Unit,
    VerticalOrientation,
)
from kloppy.infra.serializers.tracking.metrica_epts.models import EPTSMetadata

from bayesfoot.data.tracking.assembly import PLAYER_TYPES, USUAL_PITCH, Pitch, Sightings, assemble
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError

logger = logging.getLogger(__name__)

_POSITIONS = {
    PositionType.Goalkeeper: "goalkeeper",
    PositionType.Defender: "defender",
    PositionType.Midfielder: "midfielder",
    PositionType.Attacker: "forward",
}
_TURNING = (Orientation.BALL_OWNING_TEAM, Orientation.ACTION_EXECUTING_TEAM)


def from_kloppy(dataset: TrackingDataset, match: str, source: str, pitch: Pitch | None) -> Tracking:
    """`pitch` is used only if the dataset doesn't know its own."""
    metadata = dataset.metadata
    _check_true_to_scale(metadata, source)
    by_moment = {
        (frame.period.id, frame.timestamp.total_seconds()): frame
        for frame in dataset.frames
        if frame.period
    }
    if not by_moment:
        raise InputError(f"{source}: no frame lies within the periods of this match's metadata.")
    moments = sorted(by_moment)
    frames = [by_moment[moment] for moment in moments]
    period, time = map(np.array, zip(*moments, strict=True))

    pitch = _pitch(metadata, source, pitch)
    centre, scale = _to_metres(metadata, pitch)
    players, seen = _seen(frames)
    x, y = ((seen[:, 2:] - centre[:2]) * scale[:2]).T
    frame, who = seen[:, :2].astype(int).T
    sightings = Sightings(_described(players, metadata), frame, who, x, y)
    points = (frame.ball_coordinates for frame in frames)
    ball = np.array([[getattr(point, axis, None) for axis in "xyz"] for point in points], float)
    in_play = np.array([frame.ball_state != BallState.DEAD for frame in frames])
    if metadata.provider == Provider.SKILLCORNER:
        in_play[:] = True  # kloppy calls its ball dead whenever neither team has it
    return assemble(match, source, period, time, (ball - centre) * scale, in_play, sightings, pitch)


def _check_true_to_scale(metadata: Metadata, source: str) -> None:
    if metadata.orientation in _TURNING:
        raise InputError(
            f"{source}: its pitch turns round with the ball, which breaks every run. "
            "Transform it to the orientation STATIC_HOME_AWAY."
        )
    dimensions = metadata.pitch_dimensions
    if dimensions.standardized and dimensions.x_dim.max != 1:
        raise InputError(
            f"{source}: it is on an event provider's scale, which stretches parts of the pitch. "
            "Load it in kloppy's coordinates, or in its own provider's."
        )


def _pitch(metadata: Metadata, source: str, given: Pitch | None) -> Pitch:
    dimensions = metadata.pitch_dimensions
    if dimensions.pitch_length and dimensions.pitch_width and not dimensions.standardized:
        return float(dimensions.pitch_length), float(dimensions.pitch_width)
    if given is None:
        logger.warning(f"{source}: the pitch's size isn't stated, so it is taken as 105 by 68 m.")
    return given or USUAL_PITCH


def _to_metres(metadata: Metadata, pitch: Pitch) -> tuple[np.ndarray, np.ndarray]:
    """The centre spot in the dataset's coordinates, and the metres in a unit of x, y and z."""
    dimensions = metadata.pitch_dimensions
    low = np.array([dimensions.x_dim.min, dimensions.y_dim.min], float)
    high = np.array([dimensions.x_dim.max, dimensions.y_dim.max], float)
    high = np.where(np.isnan(high), pitch, high)  # Stats Perform: metres from a corner
    height = 1 if dimensions.unit == Unit.NORMED else dimensions.unit.convert(Unit.METERS, 1)
    scale = np.array([*(pitch / (high - low)), height])
    system = metadata.coordinate_system
    downwards = system is None or system.vertical_orientation == VerticalOrientation.TOP_TO_BOTTOM
    # kloppy turns the y of Metrica's CSV upwards, and still declares that it runs downwards.
    mirrored = metadata.provider == Provider.METRICA and not isinstance(metadata, EPTSMetadata)
    if downwards != mirrored:
        scale[1] *= -1
    return np.array([*(low + high) / 2, 0]), scale


def _seen(frames: list[Frame]) -> tuple[list[Player], np.ndarray]:
    """The players, and a row of `frame, player, x, y` for each time that one is seen."""
    numbers: dict[Player, int] = {}
    values = array("d")
    for number, frame in enumerate(frames):
        for player, data in frame.players_data.items():
            if (point := data.coordinates) and point.x is not None and point.y is not None:
                values.extend((number, numbers.setdefault(player, len(numbers)), point.x, point.y))
    seen = np.array(values).reshape(-1, 4)
    return list(numbers), seen[np.isfinite(seen).all(axis=1)]


def _described(players: list[Player], metadata: Metadata) -> pd.DataFrame:
    namesakes = len({team.name for team in metadata.teams}) < 2
    rows = []
    for player in players:
        named = "_anon_" not in str(player.player_id)  # SkillCorner's tracks of nobody known
        position = player.starting_position or PositionType.Unknown
        rows.append(
            {
                "id": str(player.player_id) if named else None,
                "team": str(player.team.team_id if namesakes else player.team.name),
                "name": player.name or None,
                "shirt": player.jersey_no,
                "position": _POSITIONS.get(position.position_group),
            }
        )
    return pd.DataFrame(rows, columns=list(PLAYER_TYPES))
