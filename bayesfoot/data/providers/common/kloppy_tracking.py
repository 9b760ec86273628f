"""From a kloppy dataset, in whatever coordinates, to a match's arrays."""

import logging
import warnings
from array import array
from collections.abc import Callable, Mapping, Sequence
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from defusedxml import ElementTree

from bayesfoot.data.decoding import decoded
from bayesfoot.data.providers.common.feeds import Delivery
from bayesfoot.data.providers.common.frames import position_of, text_of
from bayesfoot.data.providers.common.markup import XML_ERRORS, parse_json, parse_xml, unparsed_xml
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tracking import assembly
from bayesfoot.data.tracking.assembly import (
    PLAYER_TYPES,
    Pitch,
    Sightings,
    assemble,
    pitch_or_usual,
)
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError
from bayesfoot.text import printable

if TYPE_CHECKING:  # kloppy is slow to import
    from kloppy.domain import Frame, Metadata, Player, TrackingDataset

logger = logging.getLogger(__name__)

_TURNING = ("BALL_OWNING_TEAM", "ACTION_EXECUTING_TEAM")


def load_tracking(
    load: Callable[..., "TrackingDataset"],
    files: Sequence[SourceFile],
    delivery: Delivery,
    pitch: Pitch | None,
    *,
    positions: Mapping[str, str | None] | None = None,
    mend: Callable[[SourceFile, bytes], bytes] | None = None,
    **options: Any,
) -> Tracking:
    """Read `files` with kloppy's `load`, which takes them in this order, and then `options`.

    `positions`, by player id, overrule kloppy's. `mend` is given each file and its content, and
    returns what kloppy is to read, so that it can fill in what kloppy needs and we don't.
    """
    contents = {file: _content(file) for file in files}
    # Streams, since kloppy would fetch a name that looks like a URL.
    streams = [BytesIO(mend(file, contents[file]) if mend else contents[file]) for file in files]
    try:
        with warnings.catch_warnings(action="ignore"):  # about orientation, which isn't used
            dataset = load(*streams, **options)
    except Exception as error:  # kloppy lets through whatever a damaged file causes
        raise _unread(contents, delivery, error) from error
    return from_kloppy(dataset, delivery.match, delivery.place, pitch, positions)


def _content(file: SourceFile) -> bytes:
    if not decoded(file.head(4096)).lstrip().startswith("<"):
        return text_of(file).lstrip().encode()
    content = file.read(assembly.MEGABYTES).lstrip()
    try:  # entities are declared before the first element, and frames are too many to parse twice
        next(ElementTree.iterparse(BytesIO(content), ("start",)))
    except XML_ERRORS as error:
        raise unparsed_xml(file.place, error) from error
    return content


def _unread(
    contents: Mapping[SourceFile, bytes], delivery: Delivery, error: Exception
) -> InputError:
    for file, content in contents.items():  # a file that doesn't parse is the likeliest cause
        if file.suffix == ".xml":
            parse_xml(file.place, content)
        elif file.suffix == ".json":
            parse_json(file.place, content.decode())
    cause = "a line is cut short or damaged, or the files are of different matches"
    if isinstance(error, KeyError) and isinstance(key := next(iter(error.args), None), str):
        cause = f"`{printable(key[:60])}` is missing or unknown"
    places = ", ".join(file.place for file in contents)
    return InputError(f"{places}: these can't be read as {delivery.reader.feed.title}: {cause}.")


def from_kloppy(
    dataset: "TrackingDataset",
    match: str,
    source: str,
    pitch: Pitch | None,
    positions: Mapping[str, str | None] | None = None,
) -> Tracking:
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

    pitch = pitch_or_usual(source, _stated_pitch(metadata) or pitch)
    centre, scale = _to_metres(metadata, pitch)
    players, seen = _seen(frames)
    places = (seen[:, 2:] - centre[:2]) * scale[:2]
    frame, who = seen[:, :2].astype(int).T
    points = (frame.ball_coordinates for frame in frames)
    ball = np.array([[getattr(point, axis, None) for axis in "xyz"] for point in points], float)
    ball = (ball - centre) * scale
    if _name(metadata.provider) == "PFF":
        _recentre_extra_time(places, period[frame] > 2, ball, period > 2, pitch)
    if _name(metadata.provider) in ("PFF", "SKILLCORNER"):
        logger.warning(
            f"{source}: kloppy drops which players were only estimated, so all count as visible. "
            "The provider's own files keep that."
        )
    sightings = Sightings(
        _described(players, metadata, positions or {}), frame, who, places[:, 0], places[:, 1]
    )
    in_play = np.array([_name(frame.ball_state) != "DEAD" for frame in frames])
    if _name(metadata.provider) == "SKILLCORNER":
        in_play[:] = True  # kloppy calls its ball dead whenever neither team has it
    return assemble(match, source, period, time, ball, in_play, sightings, pitch)


def _recentre_extra_time(
    places: np.ndarray, late: np.ndarray, ball: np.ndarray, late_ball: np.ndarray, pitch: Pitch
) -> None:
    """kloppy may turn PFF's extra time about the origin, which in its own system is a corner."""
    if late.any() and (shift := np.round(np.median(places[late], axis=0) / pitch) * pitch).any():
        places[late] -= shift
        ball[late_ball, :2] -= shift


def _name(member: object) -> str:
    """Of a member of one of kloppy's enumerations, any of which may be unset."""
    return getattr(member, "name", "")


def _check_true_to_scale(metadata: "Metadata", source: str) -> None:
    if _name(metadata.orientation) in _TURNING:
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


def _stated_pitch(metadata: "Metadata") -> Pitch | None:
    dimensions = metadata.pitch_dimensions
    if dimensions.pitch_length and dimensions.pitch_width and not dimensions.standardized:
        return float(dimensions.pitch_length), float(dimensions.pitch_width)
    return None


def _to_metres(metadata: "Metadata", pitch: Pitch) -> tuple[np.ndarray, np.ndarray]:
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
    downwards = system is None or _name(system.vertical_orientation) == "TOP_TO_BOTTOM"
    # kloppy turns the y of Metrica's CSV upwards, and still declares that it runs downwards.
    mirrored = _name(metadata.provider) == "METRICA" and not isinstance(metadata, EPTSMetadata)
    if downwards != mirrored:
        scale[1] *= -1
    return np.array([*(low + high) / 2, 0]), scale


def _seen(frames: list["Frame"]) -> tuple[list["Player"], np.ndarray]:
    """The players, and a row of `frame, player, x, y` for each time that one is seen."""
    numbers: dict[Player, int] = {}
    values = array("d")
    for number, frame in enumerate(frames):
        for player, data in frame.players_data.items():
            if (point := data.coordinates) and point.x is not None and point.y is not None:
                values.extend((number, numbers.setdefault(player, len(numbers)), point.x, point.y))
    seen = np.array(values).reshape(-1, 4)
    return list(numbers), seen[np.isfinite(seen).all(axis=1)]


def _described(
    players: list["Player"], metadata: "Metadata", positions: Mapping[str, str | None]
) -> pd.DataFrame:
    namesakes = len({team.name for team in metadata.teams}) < 2
    rows = []
    for player in players:
        player_id = str(player.player_id)
        # SkillCorner's tracks of nobody known, and Tracab's without a shirt.
        named = "_anon_" not in player_id and player.jersey_no != -1
        role = player.starting_position  # Hawk-Eye's is plain text
        group = role if isinstance(role, str) else _name(getattr(role, "position_group", None))
        rows.append(
            {
                "id": player_id if named else None,
                "team": str(player.team.team_id if namesakes else player.team.name),
                "name": player.name or None,
                "shirt": player.jersey_no,
                "position": positions.get(player_id) or position_of(group),
            }
        )
    return pd.DataFrame(rows, columns=list(PLAYER_TYPES))
