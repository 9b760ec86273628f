"""From a kloppy dataset, in whatever coordinates, to a match's arrays."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
from defusedxml import ElementTree

from bayesfoot.data.notices import tell
from bayesfoot.data.providers.common.feeds import Delivery
from bayesfoot.data.providers.common.frames import Frames, Tracked, text_of
from bayesfoot.data.providers.common.kloppy_events import name_of, position_group
from bayesfoot.data.providers.common.markup import (
    XML_ERRORS,
    is_xml,
    parse_json,
    parse_xml,
    unparsed_xml,
)
from bayesfoot.data.providers.common.squads import Person, small_number
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tracking import assembly
from bayesfoot.data.tracking.assembly import pitch_or_usual
from bayesfoot.data.tracking.match import Pitch, Tracking
from bayesfoot.errors import InputError
from bayesfoot.text import printable

if TYPE_CHECKING:  # kloppy is slow to import
    from kloppy.domain import Frame, Metadata, Player, TrackingDataset


STAND_IN_SHIRT = 1000  # kloppy wants one for every player
_TURNING = ("BALL_OWNING_TEAM", "ACTION_EXECUTING_TEAM")


def load_tracking(
    load: Callable[..., "TrackingDataset"],
    files: Sequence[SourceFile],
    delivery: Delivery,
    pitch: Pitch | None,
    *,
    people: Mapping[str, Person] | None = None,
    mend: Callable[[SourceFile, bytes], bytes] | None = None,
    **options: Any,
) -> Tracking:
    """Read `files` with kloppy's `load`, which takes them in this order, and then `options`.

    `people` is our own reading of the line-ups, which overrules kloppy's. `mend` is given each file
    and its content, and returns what kloppy is to read, with stand-ins for what only it needs.
    """
    contents = {file: _content(file) for file in files}
    # Streams, since kloppy would fetch a name that looks like a URL.
    streams = [BytesIO(mend(file, contents[file]) if mend else contents[file]) for file in files]
    try:
        with warnings.catch_warnings(action="ignore"):  # about orientation, which isn't used
            dataset = load(*streams, **options)
    except Exception as error:  # kloppy lets through whatever a damaged file causes
        raise _unread(contents, delivery, error) from error
    return from_kloppy(dataset, delivery.match, delivery.place, pitch, people)


def _content(file: SourceFile) -> bytes:
    if not is_xml(file):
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
    people: Mapping[str, Person] | None = None,
) -> Tracking:
    """`pitch` is used only if the dataset doesn't know its own."""
    metadata, provider = dataset.metadata, name_of(dataset.metadata.provider)
    _check_true_to_scale(metadata, source)
    pitch = pitch_or_usual(source, _stated_pitch(metadata) or pitch)
    centre, scale = _to_metres(metadata, pitch)
    late = [frame for frame in dataset.frames if frame.period and frame.period.id > 2]
    centre_late = _recentred(late, centre, pitch / scale[:2]) if provider == "PFF" else centre
    if provider in ("PFF", "SKILLCORNER"):
        tell(
            f"{source}: kloppy drops which players were only estimated, so all count as visible. "
            "The provider's own files keep that."
        )
    frames, tracked = Frames(), cache(partial(_tracked, metadata=metadata, people=people))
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
            frames.see(tracked(player), place)
    return frames.tracking(match, source, pitch)


def _places(frame: "Frame") -> tuple[list["Player"], np.ndarray]:
    points = {player: data.coordinates for player, data in frame.players_data.items()}
    known = {player: (p.x, p.y) for player, p in points.items() if p and None not in (p.x, p.y)}
    return list(known), np.array(list(known.values()), float).reshape(-1, 2)


def _recentred(late: list["Frame"], centre: np.ndarray, size: np.ndarray) -> np.ndarray:
    """kloppy may turn PFF's extra time about the origin, which in its own system is a corner."""
    places = np.concatenate([centre[None, :2], *(_places(frame)[1] for frame in late)])
    return centre + np.append(
        np.round((np.nanmedian(places, axis=0) - centre[:2]) / size) * size, 0
    )


def _tracked(
    player: "Player", metadata: "Metadata", people: Mapping[str, Person] | None
) -> Tracked:
    key, namesakes = str(player.player_id), len({team.name for team in metadata.teams}) < 2
    team = str(player.team.team_id if namesakes else player.team.name)
    if "_anon_" in key or player.jersey_no == -1:  # SkillCorner's nobodies, and Tracab's
        return Tracked(None, team)
    shirt = None if player.jersey_no == STAND_IN_SHIRT else small_number(player.jersey_no)
    if people is None:
        return Tracked(
            key, team, player.name or None, shirt, position_group(player.starting_position)
        )
    name, listed, position = people.get(key, Person())
    return Tracked(key, team, name, shirt if listed is None else listed, position)


def _check_true_to_scale(metadata: "Metadata", source: str) -> None:
    if name_of(metadata.orientation) in _TURNING:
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
    downwards = system is None or name_of(system.vertical_orientation) == "TOP_TO_BOTTOM"
    # kloppy turns the y of Metrica's CSV upwards, and still declares that it runs downwards.
    mirrored = name_of(metadata.provider) == "METRICA" and not isinstance(metadata, EPTSMetadata)
    if downwards != mirrored:
        scale[1] *= -1
    return np.array([*(low + high) / 2, 0]), scale
