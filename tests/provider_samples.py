"""The providers' sample files that come with kloppy, each read once. Don't change them."""

import json
import warnings
from functools import cache
from importlib import import_module
from pathlib import Path

import kloppy
from once import once

import bayesfoot

SAMPLES = Path(kloppy.__file__).parent / "tests" / "files"
# kloppy's loader, and the files in the order that it takes them.
MATCHES = {
    "statsbomb": ("load", "statsbomb_15986_event.json", "statsbomb_15986_lineup.json"),
    "statsperform": ("load_event", "statsperform_event_ma1.json", "statsperform_event_ma3.json"),
    "metrica": ("load_event", "metrica_events.json", "epts_metrica_metadata.xml"),
    "sportec": ("load_event", "sportec_events.xml", "sportec_meta.xml"),
    "impect": ("load", "impect_events.json", "impect_lineups.json"),
    "datafactory": ("load", "datafactory_events.json"),
    "wyscout": ("load", "wyscout_events_v3.json"),
}


@once
def sample_events(*names):
    return bayesfoot.read_events([SAMPLES / name for name in names])


def events_of(provider):
    return sample_events(*MATCHES[provider][1:])


@cache
def sample_json(name):
    return json.loads((SAMPLES / name).read_bytes())


@cache
def dataset_of(provider):
    loader, *names = MATCHES[provider]
    with warnings.catch_warnings(action="ignore"):
        load = getattr(import_module(f"kloppy.{provider}"), loader)
        return load(*(SAMPLES / name for name in names))
