"""kloppy's datasets of events or tracking, perhaps filtered or transformed, and its `to_df()`.

kloppy is slow to import, so the members of its enumerations are known here by their names.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from io import BytesIO
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data import limits
from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH, TYPES, USUAL_PITCH, Pitch
from bayesfoot.data.events.table import TABLE_COLUMNS, meaning_of, table_events
from bayesfoot.data.notices import refusal, tell
from bayesfoot.data.providers import rows
from bayesfoot.data.providers.feeds import Delivery, Feed, by_match
from bayesfoot.data.providers.frames import Frames
from bayesfoot.data.providers.records import NOWHERE, Record, read_record
from bayesfoot.data.providers.rows import Meaning, Row, Sheet, first_of
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.reading import read_table
from bayesfoot.data.tracking.assembly import pitch_or_usual
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError

DATASET = "the kloppy dataset"
KLOPPY_TABLE = Feed(
    "kloppy's table of events",
    columns=(
        *("event_type|type", "period_id|period", "timestamp|time", "team_id|team"),
        *("event_type|set_piece_type", "period_id|ball_owning_team|set_piece_type|coordinates_x"),
    ),
)
_QUALIFIERS = ("set_piece", "pass", "duel", "goalkeeper", "body_part", "card")
_PLAIN_TYPES = {
    name.upper(): name for name in ("clearance", "interception", "recovery", "substitution")
}
_PLAIN_TYPES |= {"TAKE_ON": "dribble", "MISCONTROL": "bad_touch", "FOUL_COMMITTED": "foul"}
_PLAIN_TYPES |= {"BALL_OUT": "out", "GENERIC:GAME_INTERRUPTION": "whistle"}
_PASSES = {name.upper(): name for name in ("throw_in", "free_kick", "goal_kick", "kick_off")}
_PASSES |= {"CORNER_KICK": "corner", "PENALTY": "free_kick", "CROSS": "cross"}  # a passed penalty
_KINDS = (
    dict.fromkeys(("HAND_PASS", "KEEPER_ARM", "THROW_IN"), "hand")
    | dict.fromkeys(("HEAD_PASS", "HEAD"), "head")
    | dict.fromkeys(("HIGH_PASS", "CHIPPED_PASS", "LAUNCH"), "high")
    | {"SIMPLE_PASS": "ground"}
)
_BODY_PARTS = {"LEFT_FOOT": "foot", "RIGHT_FOOT": "foot"}
_BODY_PARTS |= dict.fromkeys(("HEAD", "HEAD_OTHER", "OTHER"), "head")
_CARDS = {"FIRST_YELLOW": "yellow", "SECOND_YELLOW": "red", "RED": "red"}
_TURNING = ("BALL_OWNING_TEAM", "ACTION_EXECUTING_TEAM")  # orientations that follow the ball


def name_of(member: object) -> str:
    """Of a member of one of kloppy's enumerations, any of which may be unset."""
    return getattr(member, "name", "")


def role_of(player: Any, time: Any = None) -> str:
    """At the start, or at that time. Not by kloppy's own groups, which fail for wing backs."""
    with suppress(KeyError):  # the player isn't known to have come on
        position = player.positions.value_at(time) if time else player.starting_position
        return position if isinstance(position, str) else name_of(position)  # Hawk-Eye's is text
    return ""


def qualifiers_of(event: Any) -> set[str]:
    return {name_of(qualifier.value) for qualifier in event.qualifiers or ()}


def loaded_by(
    load: Callable[..., Any], files: Sequence[SourceFile], title: str, **options: Any
) -> Any:
    """The dataset that kloppy's `load` makes of these files, with any failure in our words."""
    contents = [file.text(limits.FRAMES_MEGABYTES).lstrip().encode() for file in files]
    try:
        with warnings.catch_warnings(action="ignore"):  # about orientation, which isn't used
            # Streams, since kloppy would fetch a name that looks like a URL.
            return load(*map(BytesIO, contents), **options)
    except Exception as error:  # kloppy lets through whatever a damaged file causes
        cause = "a line is cut short or damaged, or the files are of different matches"
        if isinstance(error, KeyError) and isinstance(key := next(iter(error.args), None), str):
            cause = f"`{key[:60]}` is missing or unknown"
        places = ", ".join(file.place for file in files)
        raise refusal(places, f"this can't be read as {title}: {cause}") from error


def read_dataset(dataset: Any, providers: Mapping[str, Any]) -> tuple[str, pd.DataFrame]:
    """The provider's name, and the events. Raw events go to the provider's own module."""
    from kloppy.domain import EventDataset, TrackingDataset

    if isinstance(dataset, TrackingDataset):
        raise refusal(DATASET, "this is tracking, not events")
    if not isinstance(dataset, EventDataset):
        given = type(dataset).__name__
        raise InputError(f"Events are files, DataFrames or kloppy's EventDataset, not {given}.")
    if not dataset.events:
        raise refusal(DATASET, "it holds no events")
    name = dataset.metadata.provider.value if dataset.metadata.provider else "other"
    module = providers.get(name) if any(event.raw_event for event in dataset.events) else None
    read = getattr(module, "from_dataset", _by_kloppys_types)
    events = read(dataset, sheet_of(dataset, Sheet(str(dataset.metadata.game_id or ""), DATASET)))
    if not events["match"].iloc[0]:
        digest = pd.util.hash_pandas_object(events[["event", "time"]]).to_numpy().sum()
        events = events.assign(match=f"{name}-{digest % 16**8:08x}")
    return name, events


def sheet_of(dataset: Any, sheet: Sheet) -> Sheet:
    """The sheet, with what the dataset's metadata says of the match."""
    metadata, size = dataset.metadata, dataset.metadata.pitch_dimensions
    sheet.pitch = size.pitch_length or PITCH_LENGTH, size.pitch_width or PITCH_WIDTH
    sheet.date = metadata.date and str(metadata.date)
    for team in metadata.teams:
        key = sheet.add_team(str(team.team_id), team.name)
        sheet.home = key if name_of(team.ground) == "HOME" else sheet.home
    players = [player for team in metadata.teams for player in team.players]
    for one in dict.fromkeys(players + [event.player for event in dataset.events if event.player]):
        name = one.name or " ".join(filter(None, (one.first_name, one.last_name)))
        team = one.team and str(one.team.team_id)
        sheet.add_player(str(one.player_id), name, one.jersey_no, role_of(one), team)
    return sheet


def _meaning(kind: str, result: str, said: set[str]) -> Meaning:
    success = result in ("COMPLETE", "SUCCESS", "WON") if result else None
    match kind:
        case "PASS":
            return first_of(_PASSES, said) or "pass", success
        case "SHOT" if result == "OWN_GOAL":
            return "own_goal", False
        case "SHOT":
            return "shot", result in ("GOAL", "SAVED") if result else None
        case "DUEL" if "AERIAL" in said:
            return "aerial", bool(success)
        case "DUEL":
            return "loose_ball" if "LOOSE_BALL" in said else "tackle", success
        case "GOALKEEPER":
            return "keeper_pick_up" if said & {"CLAIM", "PICK_UP", "SMOTHER"} else "save", True
    return _PLAIN_TYPES.get(kind), success


def _described(row: Row, kind: str, result: str, said: set[str]) -> Iterator[Row]:
    """From kloppy's names for the event's type, result and qualifiers. `row.type` is a fallback."""
    (event_type, success), card = _meaning(kind, result, said), first_of(_CARDS, said)
    is_card = kind == "CARD" and card and row.player  # one with no player is a coach's
    yield row._replace(
        type="card" if is_card else event_type or row.type,
        success=row.success if success is None else success,
        goal=event_type == "shot" and result == "GOAL",
        kind=first_of(_KINDS, said),
        card=card,
        body_part=first_of(_BODY_PARTS, said),
        set_piece=rows.direct_kick_of(" ".join(said)),
    )
    if result == "OFFSIDE":
        yield row.offside()


def kloppy_rows(event: Any, sheet: Sheet) -> Iterator[Row]:
    other = getattr(event, "receiver_player", None) or getattr(event, "replacement_player", None)
    row = Row(
        str(event.event_id),
        event.period.id,
        event.timestamp.total_seconds(),
        team=event.team and str(event.team.team_id),
        player=event.player and str(event.player.player_id),
        start=_metres(event.coordinates, event, sheet),
        end=_metres(getattr(event, "receiver_coordinates", None), event, sheet),
        recipient=str(other.player_id) if other and other.team == event.team else None,
        position=event.player and rows.position_of(role_of(event.player, event.time)),
        xg=next((one.value for one in event.statistics or () if one.name == "xG"), nan),
    )
    said = qualifiers_of(event) | {name_of(getattr(event, "card_type", None))}
    return _described(row, event.event_type.name, name_of(event.result), said)


def _metres(point: Any, event: Any, sheet: Sheet) -> complex:
    """From the centre spot, with y upwards."""
    from kloppy.domain import Point

    if point is None or point.x is None or point.y is None:
        return NOWHERE
    metadata, (length, width) = event.dataset.metadata, sheet.pitch or USUAL_PITCH
    size = metadata.pitch_dimensions
    if None in (size.x_dim.min, size.x_dim.max, size.y_dim.min, size.y_dim.max):
        advice = "Load it with `pitch_length` and `pitch_width`"
        raise refusal(sheet.place, f"its coordinates don't say where the pitch ends. {advice}")
    point = size.to_metric_base(Point(point.x, point.y), length, width)
    vertical = name_of(getattr(metadata.coordinate_system, "vertical_orientation", None))
    up = -1 if vertical == "TOP_TO_BOTTOM" else 1
    defending = event.ball_owning_team not in (None, event.team)
    turn = -1 if defending and name_of(metadata.orientation) == "BALL_OWNING_TEAM" else 1
    return turn * complex(point.x - length / 2, up * (point.y - width / 2))


def _by_kloppys_types(dataset: Any, sheet: Sheet) -> pd.DataFrame:
    """Where teams change ends, the play comes before the metadata.

    kloppy assumes the ends for some providers, and takes extra time to follow the first half.
    """
    events = sheet.table(row for event in dataset.events for row in kloppy_rows(event, sheet))
    orientation = name_of(dataset.metadata.orientation)
    if orientation not in _TURNING:
        sides = {"HOME_AWAY": sheet.home, "AWAY_HOME": sheet.opponent(sheet.home)}
        first = sides.get(orientation.removeprefix("STATIC_"))
        fixed = dict.fromkeys(rows.PERIODS.values(), first) if "STATIC" in orientation else None
        events = rows.facing_forward(events, fixed or rows.changing_ends(first, sheet))
    return rows.with_own_goals_turned(events)


def read_to_df(delivery: Delivery) -> pd.DataFrame:
    """kloppy's `to_df()`, whose `match` is the file's name unless the user has added one."""
    events, tables = read_record(delivery.file).entries(id_path="event_id|event"), []
    for match, own in by_match(events, delivery.match).items():
        sheet = delivery.sheet(match)
        played = sheet.rows(row for event in own for row in _rows_in_table(event, sheet))
        # By default kloppy has fractions of the pitch, from the top left corner.
        x = played["start"].real
        if (abs(x - 0.5) <= 0.6).sum() > 0.9 * np.isfinite(x).sum():
            for name in ("start", "end"):
                played[name] = rows.from_fractions(played[name], USUAL_PITCH)
        tables.append(sheet.table_of(played))
    table = pd.concat(tables, ignore_index=True)
    names = {who: table[who].fillna(table[f"{who}_id"]) for who in ("team", "player", "recipient")}
    file = replace(delivery.file, frame=table.assign(**names))
    return table_events(read_table(file, TABLE_COLUMNS))


def _rows_in_table(event: Record, sheet: Sheet) -> Iterator[Row]:
    kind, result = event.need("event_type|type").word("event_type|type"), event.word("result")
    said = {event.word(f"{name}_type").upper() for name in _QUALIFIERS}
    plain = meaning_of(kind)["type"]
    row = Row(
        event.id,
        event.choice("period|period_id", rows.PERIODS),
        _seconds(event),
        # Its `GENERIC:goal` only repeats a shot.
        plain if plain in TYPES - {"card"} and not kind.endswith("goal") else None,
        sheet.add_team(event.text("team_id"), event.text("team.name")),
        sheet.add_player(event.text("player_id"), event.text("player.name")),
        event.flag("success"),
        start=event.point("x|coordinates_x", "y|coordinates_y"),
        end=event.point("end_x|end_coordinates_x", "end_y|end_coordinates_y"),
        recipient=event.text("receiver_player_id"),
    )
    yield from _described(row, kind.upper(), result.upper(), said)
    if (kind, result) == ("pass", "out"):  # it may have no event of its own
        yield row.implied("out", player=None, start=NOWHERE)


def _seconds(event: Record) -> float:
    """From `0 days 00:00:01.196`, or from seconds."""
    text = event.need("time|timestamp").word("time|timestamp").replace(",", ".")
    for read in (float, lambda span: pd.Timedelta(span).total_seconds()):
        with suppress(ValueError):
            return round(read(text), 3)
    raise event.fault("the time isn't like 00:12:30.5, or in seconds")


def from_kloppy(dataset: Any, sheet: Sheet, pitch: Pitch | None) -> Tracking:
    """What the `sheet` says goes before the dataset. `pitch` serves if neither knows its size."""
    from kloppy.domain import MetricaCoordinateSystem

    metadata, provider, source = dataset.metadata, name_of(dataset.metadata.provider), sheet.place
    # Metrica's metadata may not state a size, and its places are fractions all the same.
    size = metadata.pitch_dimensions or MetricaCoordinateSystem().pitch_dimensions
    if name_of(metadata.orientation) in _TURNING:
        cause = "its pitch turns round with the ball, which breaks every run"
        raise refusal(source, f"{cause}. Transform it to the orientation STATIC_HOME_AWAY")
    if size.standardized and size.x_dim.max != 1:
        cause = "it is on an event provider's scale, which stretches parts of the pitch"
        raise refusal(source, f"{cause}. Load it in kloppy's coordinates, or its own provider's")
    if size.pitch_length and size.pitch_width and not size.standardized:
        pitch = float(size.pitch_length), float(size.pitch_width)
    pitch = pitch_or_usual(source, sheet.pitch or pitch)
    centre, scale = _to_metres(metadata, size, pitch)
    late = [frame for frame in dataset.frames if frame.period and frame.period.id > 2]
    centre_late = _recentred(late, centre, pitch / scale[:2]) if provider == "PFF" else centre
    if provider in ("PFF", "SKILLCORNER"):
        tell(
            f"{source}: kloppy drops which players were only estimated, so all count as visible. "
            "The provider's own files keep that."
        )
    for team in metadata.teams:
        sheet.add_team(str(team.team_id), team.name)
    frames, tracked = Frames(sheet), cache(partial(_tracked, sheet=sheet))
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


def _to_metres(metadata: Any, dimensions: Any, pitch: Pitch) -> tuple[np.ndarray, np.ndarray]:
    """The centre spot in the dataset's coordinates, and the metres in a unit of x, y and z."""
    from kloppy.domain import Unit
    from kloppy.infra.serializers.tracking.metrica_epts.models import EPTSMetadata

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
