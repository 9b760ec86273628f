"""Metrica: events in JSON, and tracking as a CSV for each team or as EPTS text with metadata."""

from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element

import pandas as pd

from bayesfoot.data.providers.common.feeds import (
    Delivery,
    EventReader,
    Feed,
    Provider,
    TrackingReader,
)
from bayesfoot.data.providers.common.markup import read_json, read_xml
from bayesfoot.data.providers.common.records import Record, record
from bayesfoot.data.providers.common.squads import with_squads
from bayesfoot.data.providers.metrica.events import from_dataset, match_table
from bayesfoot.data.providers.metrica.metadata import for_kloppy, parse_metadata

if TYPE_CHECKING:
    from bayesfoot.data.tracking.assembly import Pitch
    from bayesfoot.data.tracking.match import Tracking

EVENTS = Feed("Metrica events", ("data.type", "data.start", "data.period", "data.team", "subtypes"))
METADATA = Feed("Metrica EPTS metadata", ("Metadata", "Metadata.GlobalConfig|Metadata.Players"))
EPTS_FRAMES = Feed("Metrica EPTS frames", opening=r"\d+:(-?\d+\.\d*|NaN)?,")
_CSV_HEAD = r"[^\n]*\n[^\n]*\nPeriod,Frame,"
HOME_FRAMES = Feed("Metrica home frames", opening=rf",,,Home,{_CSV_HEAD}")
AWAY_FRAMES = Feed("Metrica away frames", opening=rf",,,(?!Home,){_CSV_HEAD}")


class _File(Record):
    data: list[Any]


def read_events(delivery: Delivery) -> pd.DataFrame:
    raws = record(read_json(delivery.file), _File, delivery.place).data
    file = delivery.get(METADATA)
    metadata = parse_metadata(read_xml(file) if file else Element("main"), delivery.match)
    return match_table(raws, metadata, delivery.place)


def read_csv_frames(delivery: Delivery, pitch: "Pitch | None") -> "Tracking":
    from kloppy import metrica

    from bayesfoot.data.providers.common.kloppy_tracking import load_tracking

    files = [delivery.file, delivery.need(AWAY_FRAMES)]
    return load_tracking(metrica.load_tracking_csv, files, delivery, pitch, coordinates="metrica")


def read_epts_frames(delivery: Delivery, pitch: "Pitch | None") -> "Tracking":
    from kloppy import metrica

    from bayesfoot.data.providers.common.kloppy_tracking import load_tracking

    file = delivery.need(METADATA)
    root = read_xml(file)
    people = parse_metadata(root, delivery.match).sheet.players
    tracking = load_tracking(
        metrica.load_tracking_epts,
        [file, delivery.file],
        delivery,
        pitch,
        mend=lambda given, content: for_kloppy(root) if given == file else content,
        coordinates="metrica",
    )
    return with_squads(tracking, people)


PROVIDER = Provider(
    "metrica",
    events=(EventReader(EVENTS, read_events, (METADATA,)),),
    tracking=(
        TrackingReader(HOME_FRAMES, read_csv_frames, (AWAY_FRAMES,)),
        TrackingReader(EPTS_FRAMES, read_epts_frames, (METADATA,)),
    ),
    kloppy_names=("metrica",),
    from_dataset=from_dataset,
)
