"""Have kloppy read one match, and turn whatever goes wrong into a message about its files."""

import json
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO

import pandas as pd
from kloppy import datafactory, impect, metrica, opta, sportec, statsbomb, statsperform
from kloppy.domain import EventDataset, PositionType

from bayesfoot.data import limits
from bayesfoot.data.event_datasets import dataset_table
from bayesfoot.data.event_feeds import FeedFile
from bayesfoot.data.event_markup import read_markup
from bayesfoot.data.event_pairing import match_named
from bayesfoot.data.sources import SourceFile
from bayesfoot.errors import InputError
from bayesfoot.text import printable

# Each takes open streams: kloppy would fetch a string that looked like a URL.
_LOADERS: dict[str, Callable[..., EventDataset]] = {
    "opta": lambda events, lineups: opta.load(lineups, events, coordinates="opta"),
    "statsperform": lambda events, lineups: statsperform.load_event(
        lineups, events, coordinates="opta"
    ),
    "statsbomb": lambda events, lineups: statsbomb.load(events, lineups, coordinates="statsbomb"),
    "sportec": lambda events, lineups: sportec.load_event(events, lineups, coordinates="sportec"),
    "impect": lambda events, lineups: impect.load(events, lineups, coordinates="impect"),
    "metrica": lambda events, lineups: metrica.load_event(events, lineups, coordinates="metrica"),
    "datafactory": lambda events: _datafactory(events.getvalue()),
}
_DATAFACTORY_POSITIONS = {
    1: PositionType.Goalkeeper,
    2: PositionType.Defender,
    3: PositionType.Midfielder,
    4: PositionType.Attacker,
}


def read_match(events: FeedFile, lineups: FeedFile | None) -> pd.DataFrame:
    given = [known for known in (events, lineups) if known]
    streams = [_stream(known.file) for known in given]
    place = " with ".join(known.file.place for known in given)
    with _blaming(place, events.feed.title):
        dataset = _LOADERS[events.feed.provider](*streams)
        table = dataset_table(dataset, place)
    ids = (dataset.metadata.game_id, *(known.match for known in given))
    return table.assign(match=next(filter(None, ids), match_named(events)))


def read_dataset(dataset: object, place: str) -> tuple[str, pd.DataFrame]:
    """The provider and the events of a dataset that the user loaded."""
    if not isinstance(dataset, EventDataset):
        raise InputError(
            f"Events are files, DataFrames or kloppy's EventDataset, not {type(dataset).__name__}."
        )
    with _blaming(place, "events"):
        table = dataset_table(dataset, place)
    provider = dataset.metadata.provider.value if dataset.metadata.provider else "other"
    if "match" not in table:
        digest = pd.util.hash_pandas_object(table[["event", "time"]]).to_numpy().sum()
        table["match"] = dataset.metadata.game_id or f"{provider}-{digest % 16**8:08x}"
    return provider, table


def impect_names(files: Sequence[FeedFile], role: str) -> dict[str, str]:
    """Names by id, from Impect's lists of squads or of players, which serve a whole season."""
    names = {}
    for known in files:
        if (known.feed.provider, known.feed.role) == ("impect", role):
            with _blaming(known.file.place, known.feed.title):
                for entry in json.load(_stream(known.file)):
                    names[str(entry["id"])] = entry.get("name") or entry.get("commonname")
    return names


def _datafactory(content: bytes) -> EventDataset:
    dataset = datafactory.load(BytesIO(content), coordinates="datafactory")
    listed = json.loads(content)["players"]  # kloppy leaves out their positions
    for team in dataset.metadata.teams:
        for player in team.players:
            position = _DATAFACTORY_POSITIONS.get(listed[player.player_id].get("posnId"))
            player.positions.reset()
            player.set_position(dataset.metadata.periods[0].start_time, position)
    return dataset


def _stream(file: SourceFile) -> BytesIO:
    limits.check_limit(file.place, file.size / limits.MEGABYTE, limits.MATCH_MEGABYTES, "megabytes")
    return BytesIO(read_markup(file))


@contextmanager
def _blaming(place: str, title: str) -> Iterator[None]:
    try:
        # kloppy warns of formations and the like, which we don't read.
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:  # kloppy checks little, so a wrong file may raise anything
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        cause = printable(cause[:200]) or type(error).__name__
        raise InputError(f"{place}: this can't be read as {title} ({cause}).") from error
