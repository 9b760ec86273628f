"""From a kloppy dataset, perhaps filtered or transformed, or its `to_df()`, to the event table.

kloppy is slow to import, so the members of its enumerations are known here by their names.
"""

import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from io import BytesIO
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import (
    COLUMN_TYPES,
    PASSES,
    PITCH_LENGTH,
    PITCH_WIDTH,
    PLACES,
    SHEET,
    TYPES,
    turned,
)
from bayesfoot.data.events.table import TABLE_COLUMNS, meaning_of, table_events
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.feeds import Delivery, Feed, KloppyEvents, Provider
from bayesfoot.data.providers.frames import text_of
from bayesfoot.data.providers.records import id_of
from bayesfoot.data.providers.rows import (
    Person,
    Row,
    Sheet,
    attacking_direction,
    event_table,
    first_of,
    full_name,
    position_of,
    small_number,
    with_own_goals_turned,
)
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.formats import read_header
from bayesfoot.data.tables.reading import Table, as_text, read_table
from bayesfoot.errors import InputError

DATASET = "the kloppy dataset"
KLOPPY_TABLE = Feed(
    "kloppy's table of events",
    columns=(
        "event_type|type",
        "period_id|period",
        "timestamp|time",
        "team_id|team",
        "event_type|set_piece_type",
        "period_id|ball_owning_team|set_piece_type|coordinates_x",
    ),
)
# Where each of our columns is in that table, if the user hasn't added or renamed one to match.
_THEIRS = {
    "match": "match_id game_id",
    "period": "period_id",
    "time": "timestamp",
    "type": "event_type",
    "team": "team_name team_id",
    "player": "player_name player_id",
    "event": "event_id",
    "recipient_id": "receiver_player_id",
    "card": "card_type",
    "body_part": "body_part_type",
} | {name: f"{name[:-1]}coordinates_{name[-1]}" for name in PLACES}
_DETAILS = ["result", "set_piece_type", "pass_type", "duel_type", "goalkeeper_type"]
_PLAIN_TYPES = {
    "TAKE_ON": "dribble",
    "CLEARANCE": "clearance",
    "INTERCEPTION": "interception",
    "RECOVERY": "recovery",
    "MISCONTROL": "bad_touch",
    "FOUL_COMMITTED": "foul",
    "BALL_OUT": "out",
    "SUBSTITUTION": "substitution",
    "GENERIC:GAME_INTERRUPTION": "whistle",
}
SET_PIECES = {
    "THROW_IN": "throw_in",
    "FREE_KICK": "free_kick",
    "PENALTY": "free_kick",  # a penalty that is passed
    "CORNER_KICK": "corner",
    "GOAL_KICK": "goal_kick",
    "KICK_OFF": "kick_off",
}
PASS_KINDS = (
    dict.fromkeys(("HAND_PASS", "KEEPER_ARM", "THROW_IN"), "hand")
    | dict.fromkeys(("HEAD_PASS", "HEAD"), "head")
    | dict.fromkeys(("HIGH_PASS", "CHIPPED_PASS", "LAUNCH"), "high")
)
_CARDS = {"FIRST_YELLOW": "yellow", "SECOND_YELLOW": "red", "RED": "red"}
_KEEPER_HOLDS = {"CLAIM", "PICK_UP", "SMOTHER"}
_FACING_FORWARD = ("ACTION_EXECUTING_TEAM", "BALL_OWNING_TEAM")


def name_of(member: object) -> str:
    """Of a member of one of kloppy's enumerations, any of which may be unset."""
    return getattr(member, "name", "")


def loaded_by(
    load: Callable[..., Any], files: Sequence[SourceFile], title: str, **options: Any
) -> Any:
    """The dataset that kloppy's `load` makes of these files, with any failure in our words."""
    contents = [text_of(file).lstrip().encode() for file in files]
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


def read_dataset(
    dataset: Any, providers: Iterable[Provider], place: str = DATASET
) -> tuple[str, pd.DataFrame]:
    """The provider's name, and the events. Raw events go to the provider's own reader."""
    from kloppy.domain import EventDataset, TrackingDataset

    if isinstance(dataset, TrackingDataset):
        raise InputError(f"{place}: this is tracking, not events.")
    if not isinstance(dataset, EventDataset):
        raise InputError(
            f"Events are files, DataFrames or kloppy's EventDataset, not {type(dataset).__name__}."
        )
    if not dataset.events:
        raise InputError(f"{place}: it holds no events.")
    name = dataset.metadata.provider.value if dataset.metadata.provider else "other"
    read = next((one.from_dataset for one in providers if one.name == name), None)
    if read is None or not any(event.raw_event for event in dataset.events):
        read = _by_kloppys_types
    size = dataset.metadata.pitch_dimensions
    pitch = (size.pitch_length or PITCH_LENGTH, size.pitch_width or PITCH_WIDTH)
    events = read(KloppyEvents(dataset, _sheet(dataset), pitch, place))
    if not events["match"].iloc[0]:
        digest = pd.util.hash_pandas_object(events[["event", "time"]]).to_numpy().sum()
        events = events.assign(match=dataset.metadata.game_id or f"{name}-{digest % 16**8:08x}")
    return name, events.astype({"match": "str"})


def _by_kloppys_types(loaded: KloppyEvents) -> pd.DataFrame:
    rows = (row for event in loaded.dataset.events for row in kloppy_rows(event, loaded))
    events = event_table(rows, loaded.sheet, loaded.place)
    direction = _direction(events, name_of(loaded.dataset.metadata.orientation))
    return with_own_goals_turned(turned(events, direction))


def _sheet(dataset: Any) -> Sheet:
    """Its id is empty if the metadata states none."""
    metadata = dataset.metadata
    players = [player for team in metadata.teams for player in team.players]
    players += [event.player for event in dataset.events if event.player]
    return Sheet(
        str(metadata.game_id or ""),
        {str(team.team_id): team.name for team in metadata.teams},
        {str(player.player_id): _person(player) for player in dict.fromkeys(players)},
        next(
            (str(team.team_id) for team in metadata.teams if name_of(team.ground) == "HOME"), None
        ),
        id_of(metadata.date),
    )


def _person(player: Any) -> Person:
    name = player.name or full_name(player.first_name, player.last_name)
    return Person(name, small_number(player.jersey_no), position_group(player.starting_position))


def position_group(position: Any) -> str | None:
    # Not kloppy's own groups, which fail for wing backs. Hawk-Eye's positions are plain text.
    return position_of(position if isinstance(position, str) else name_of(position))


def kloppy_rows(event: Any, loaded: KloppyEvents) -> Iterator[Row]:
    said = qualifiers_of(event)
    event_type, success = meaning(event.event_type.name, name_of(event.result), said)
    if event.event_type.name == "CARD" and event.player and name_of(event.card_type) in _CARDS:
        event_type = "card"  # one with no player is a coach's
    team = str(event.team.team_id) if event.team else None
    moment = event.period.id, event.timestamp.total_seconds()
    row = Row(str(event.event_id), *moment, event_type, team, _id(event.player), success)
    x, y = (nan, nan) if event_type in SHEET else _metres(event.coordinates, event, loaded)
    is_goal = name_of(event.result) == "GOAL"
    row = row._replace(goal=is_goal, x=x, y=y, position=_position_then(event))
    if event.event_type.name == "PASS":
        end_x, end_y = _metres(event.receiver_coordinates, event, loaded)
        receiver = event.receiver_player
        row = row._replace(
            end_x=end_x,
            end_y=end_y,
            recipient_id=_id(receiver) if receiver and receiver.team == event.team else None,
            kind=first_of(PASS_KINDS | {"SIMPLE_PASS": "ground"}, said),
        )
    elif event_type == "shot":
        xg = next((one.value for one in event.statistics or () if one.name == "xG"), None)
        part = next(iter(said & {"LEFT_FOOT", "RIGHT_FOOT", "HEAD", "HEAD_OTHER", "OTHER"}), None)
        row = row.shot(part, next(iter(said & SET_PIECES.keys()), None), xg)
    elif event_type == "substitution":
        row = row._replace(recipient_id=_id(event.replacement_player))
    elif event_type == "card":
        row = row._replace(card=_CARDS[event.card_type.name])
    yield row
    if name_of(event.result) == "OFFSIDE":
        yield row.offside()


def qualifiers_of(event: Any) -> set[str]:
    return {name_of(qualifier.value) for qualifier in event.qualifiers or ()}


def meaning(kind: str, result: str, said: Collection[str]) -> tuple[str | None, bool | None]:
    """An event's type and success, from kloppy's names for its type, result and qualifiers."""
    success = result in ("COMPLETE", "SUCCESS", "WON") if result else None
    match kind:
        case "PASS":
            return first_of(SET_PIECES | {"CROSS": "cross"}, said) or "pass", success
        case "SHOT" if result == "OWN_GOAL":
            return "own_goal", False
        case "SHOT":
            return "shot", result in ("GOAL", "SAVED") if result else None
        case "DUEL" if "AERIAL" in said:
            return "aerial", bool(success)
        case "DUEL":
            return "loose_ball" if "LOOSE_BALL" in said else "tackle", success
        case "GOALKEEPER":
            return "keeper_pick_up" if _KEEPER_HOLDS.intersection(said) else "save", True
    return _PLAIN_TYPES.get(kind), success


def _id(player: Any) -> str | None:
    return str(player.player_id) if player else None


def _position_then(event: Any) -> str | None:
    with suppress(KeyError):  # the player isn't known to have come on
        return position_group(event.player.positions.value_at(event.time)) if event.player else None
    return None


def _metres(point: Any, event: Any, loaded: KloppyEvents) -> tuple[float, float]:
    """From the centre spot, with y upwards."""
    from kloppy.domain import Point

    if point is None or point.x is None or point.y is None:
        return nan, nan
    metadata, (length, width) = loaded.dataset.metadata, loaded.pitch
    size = metadata.pitch_dimensions
    if None in (size.x_dim.min, size.x_dim.max, size.y_dim.min, size.y_dim.max):
        raise InputError(
            f"{loaded.place}: its coordinates don't say where the pitch ends. Load it with "
            "`pitch_length` and `pitch_width`."
        )
    point = size.to_metric_base(Point(point.x, point.y), length, width)
    vertical = name_of(getattr(metadata.coordinate_system, "vertical_orientation", None))
    up = -1 if vertical == "TOP_TO_BOTTOM" else 1
    defending = event.ball_owning_team not in (None, event.team)
    turn = -1 if defending and name_of(metadata.orientation) == "BALL_OWNING_TEAM" else 1
    return turn * (point.x - length / 2), turn * up * (point.y - width / 2)


def _direction(events: pd.DataFrame, orientation: str) -> np.ndarray:
    """+1 for each event whose team attacks towards +x, and −1 for the others.

    Where teams change ends, the play comes before the metadata: kloppy assumes the ends for some
    providers, and takes extra time to follow the first half.
    """
    if orientation in _FACING_FORWARD:
        return np.ones(len(events))
    side = np.where(events["team_id"] == events["home_id"], 1, -1)
    half = 1 if orientation.startswith("STATIC") else np.where(events["period"] % 2, 1, -1)
    way = {"HOME_AWAY": 1, "AWAY_HOME": -1}.get(orientation.removeprefix("STATIC_"), nan)
    return attacking_direction(events, side * half * way)


def read_to_df(delivery: Delivery) -> pd.DataFrame:
    """kloppy's `to_df()`, whose `match` is the file's name unless the user has added one."""
    header = read_header(
        delivery.file, [Column(name, "text") for name in ("team_id", "result", "team")]
    )
    found = {
        ours: next((n for n in (ours, *_THEIRS.get(ours, "").split()) if n in header), ours)
        for ours in COLUMN_TYPES
    }
    declared = {
        found[c.name]: replace(c, name=found[c.name], required=False) for c in TABLE_COLUMNS
    }
    texts = {name: Column(name, "text") for name in (*_DETAILS, found["time"], found["position"])}
    table = read_table(delivery.file, list((declared | texts).values()))
    given = as_text(table.rows)
    rows = pd.DataFrame({ours: given[theirs] for ours, theirs in found.items()})
    details = given[[found["type"], *_DETAILS]].fillna("").apply(lambda cells: cells.str.upper())
    types = pd.Series(map(_type_in_table, map(tuple, details.to_numpy())), rows.index, "str")
    if types.isna().all():
        raise refusal(table.place, "this looks like kloppy's table, but has none of its types")
    is_pass, is_shot = types.isin(PASSES), types == "shot"
    kinds = details["pass_type"].map(PASS_KINDS).fillna(rows["body_part"].map(PASS_KINDS))
    rows = _in_metres(rows).assign(
        match=rows["match"] if found["match"] in header else delivery.match,
        time=_seconds(table, rows["time"]),
        type=types,
        position=None,
        goal=rows["goal"].fillna(False) | (is_shot & (details["result"] == "GOAL")),
        success=rows["success"].mask(is_shot & (details["result"] == "SAVED"), True),
        kind=kinds.astype("str").mask(types == "throw_in", "hand"),
        set_piece=details["set_piece_type"].where(is_shot),
        score_known=True,
        card=rows["card"].where(types == "card"),
    )
    rows.loc[~is_pass, ["end_x", "end_y"]] = np.nan
    # A pass that ends play says so only in its result.
    stops = rows[is_pass & details["result"].isin(["OUT", "OFFSIDE"])]
    stops = stops[["match", "period", "time", "team", "team_id"]].assign(
        type=details["result"].str.lower(), event="after-" + rows["event"]
    )
    rows = pd.concat([rows[types.notna()], stops.dropna(subset="match")])
    return table_events(replace(table, rows=rows.sort_index(kind="stable")))


@lru_cache(maxsize=1024)
def _type_in_table(details: tuple[str, ...]) -> str | None:
    """None for what is no part of the play, such as a change of formation."""
    kind, result, *said = details
    plain = meaning_of(kind)["type"]
    is_ours = plain in TYPES and not kind.endswith("GOAL")  # which only repeats a shot
    return meaning(kind, result, said)[0] or (plain if is_ours else None)


def _seconds(table: Table, cells: pd.Series) -> pd.Series:
    """From `0 days 00:00:01.196`, or from seconds."""
    numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
    spans = pd.to_timedelta(cells.where(numbers.isna()), errors="coerce")
    seconds = numbers.astype(float).fillna(spans.dt.total_seconds())
    table.check(
        cells.notna() & ~np.isfinite(seconds), "the time isn't like 00:12:30.5, or in seconds"
    )
    return seconds.round(3)


def _in_metres(rows: pd.DataFrame) -> pd.DataFrame:
    """By default kloppy has fractions of the pitch, from the top left corner."""
    if not rows["x"].dropna().between(-0.1, 1.1).mean() > 0.9:
        return rows
    sizes = {"x": PITCH_LENGTH, "y": -PITCH_WIDTH, "end_x": PITCH_LENGTH, "end_y": -PITCH_WIDTH}
    return rows.assign(**{name: ((rows[name] - 0.5) * sizes[name]).round(2) for name in sizes})
