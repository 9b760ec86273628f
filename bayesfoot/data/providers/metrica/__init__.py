"""Metrica: events in JSON, and tracking as a CSV for each team or as EPTS text with metadata."""

from typing import Any
from xml.etree.ElementTree import Element

import pandas as pd

from bayesfoot.data.providers.common.feeds import Delivery, Feed, Provider, Reader
from bayesfoot.data.providers.common.kloppy_tracking import load_tracking
from bayesfoot.data.providers.common.markup import read_xml
from bayesfoot.data.providers.common.records import Record, read_record
from bayesfoot.data.providers.metrica.events import from_dataset, match_table
from bayesfoot.data.providers.metrica.metadata import for_kloppy, parse_metadata
from bayesfoot.data.tracking.match import Pitch, Tracking

EVENTS = Feed("Metrica events", ("data.type", "data.start", "data.period", "data.team", "subtypes"))
METADATA = Feed("Metrica EPTS metadata", ("Metadata", "Metadata.GlobalConfig|Metadata.Players"))
EPTS_FRAMES = Feed("Metrica EPTS frames", opening=r"\d+:(-?\d+\.\d*|NaN)?,")
_CSV_HEAD = r"[^\n]*\n[^\n]*\nPeriod,Frame,"
HOME_FRAMES = Feed("Metrica home frames", opening=rf",,,Home,{_CSV_HEAD}")
AWAY_FRAMES = Feed("Metrica away frames", opening=rf",,,(?!Home,){_CSV_HEAD}")


class _File(Record):
    data: list[Any]


def read_events(delivery: Delivery) -> pd.DataFrame:
    raws = read_record(delivery.file, _File).data
    file = delivery.get(METADATA)
    metadata = parse_metadata(read_xml(file) if file else Element("main"), delivery.match)
    return match_table(raws, metadata, delivery.place)


def read_csv_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    from kloppy import metrica  # slow to import

    files = [delivery.file, delivery.need(AWAY_FRAMES)]
    return load_tracking(metrica.load_tracking_csv, files, delivery, pitch, coordinates="metrica")


def read_epts_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    from kloppy import metrica  # slow to import

    file = delivery.need(METADATA)
    root = read_xml(file)
    return load_tracking(
        metrica.load_tracking_epts,
        [file, delivery.file],
        delivery,
        pitch,
        people=parse_metadata(root, delivery.match).sheet.players,
        mend=lambda given, content: for_kloppy(root) if given == file else content,
        coordinates="metrica",
    )


PROVIDER = Provider(
    "metrica",
    events=(Reader(EVENTS, read_events, (METADATA,)),),
    tracking=(
        Reader(HOME_FRAMES, read_csv_frames, (AWAY_FRAMES,)),
        Reader(EPTS_FRAMES, read_epts_frames, (METADATA,)),
    ),
    from_dataset=from_dataset,
)
