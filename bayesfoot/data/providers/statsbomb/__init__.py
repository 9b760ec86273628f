"""StatsBomb: events, with their line-ups and the season's list of matches if those are at hand."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from bayesfoot.data.providers.common.feeds import Delivery, Feed, KloppyEvents, Provider, Reader
from bayesfoot.data.providers.common.freeze_frames import FreezeFrames
from bayesfoot.data.providers.common.markup import read_json
from bayesfoot.data.providers.common.records import missing, record
from bayesfoot.data.providers.common.squads import Person, Sheet, small_number
from bayesfoot.data.providers.statsbomb.events import logged_events, match_table
from bayesfoot.data.providers.statsbomb.freeze_frames import framed_passes
from bayesfoot.data.providers.statsbomb.records import Event, Fixture, HomeTeam, Squad
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tracking.match import USUAL_PITCH
from bayesfoot.errors import InputError

EVENTS = Feed(
    "StatsBomb events",
    ("possession_team|play_pattern", "type.name", "timestamp"),
    telltale="play_pattern.name",
    teams="team.id",
)
LINEUPS = Feed(
    "StatsBomb line-ups",
    ("lineup.player_id|lineup.player_name", "team_id|team_name"),
    teams="team_id",
)
MATCHES = Feed(
    "StatsBomb lists of matches", ("match_id", "match_date|home_team.home_team_id"), scope="season"
)
FRAMES = Feed("StatsBomb 360 frames", ("event_uuid", "freeze_frame"), holds_freeze_frames=True)
COMPETITIONS = Feed("StatsBomb's list of competitions", ("$.competition_id", "$.season_id"))


def raw_events_table(raws: list[dict[str, Any]], match: str, place: str) -> pd.DataFrame:
    """One match's events, with no other file. A team or player with no id has its name for one."""
    return match_table(logged_events(raws, place), Sheet(match, {}, {}), place)


def _read(delivery: Delivery) -> pd.DataFrame:
    return _table(logged_events(_entries(delivery.file), delivery.place), delivery)


def _read_freeze_frames(delivery: Delivery) -> FreezeFrames:
    if not delivery.has_freeze_frames:
        raise InputError(
            f"{delivery.place}: without tracking, passes need the {FRAMES.title} of the same "
            "match. Give that file too, or keep it in a folder `three-sixty` beside the events'.",
            see=["tracking"],
        )
    file = delivery.need(FRAMES)
    events = logged_events(_entries(delivery.file), delivery.place)
    if not (passes := framed_passes(events, _entries(file), file.place)):
        raise InputError(f"{file.place}: none of its frames is of a pass in {delivery.place}.")
    return FreezeFrames(_table(events, delivery), passes, None, USUAL_PITCH)


def _table(events: list[Event], delivery: Delivery) -> pd.DataFrame:
    place = delivery.place
    for number, event in enumerate(events, start=1):
        # These say whether it was a restart, went out or went in.
        if (event.name, None) in (("pass", event.pass_), ("shot", event.shot)):
            raise missing(place, event.id or f"number {number}", event.name)
    table = match_table(events, _sheet(delivery), place)
    fixture = delivery.season.lookup(MATCHES, _fixtures).get(delivery.match)
    return _with_fixture(table, fixture) if fixture else table


def _entries(file: SourceFile) -> list[Any]:
    """statsbombpy saves each of StatsBomb's lists as a dictionary, by id."""
    content = read_json(file)
    if isinstance(content, dict) and all(isinstance(entry, dict) for entry in content.values()):
        return list(content.values())
    if not isinstance(content, list):
        raise InputError(f"{file.place}: this isn't a list, as each of StatsBomb's files is.")
    return content


def _sheet(delivery: Delivery) -> Sheet:
    sheet = Sheet(delivery.match, {}, {})
    if file := delivery.get(LINEUPS):
        for squad in record(_entries(file), list[Squad], file.place):
            if squad.team_name:
                sheet.teams[str(squad.team_id)] = squad.team_name
            for one in filter(None, squad.lineup or ()):
                name = one.player_nickname or one.player_name
                sheet.players[str(one.player_id)] = Person(name, small_number(one.jersey_number))
    return sheet


def _fixtures(file: SourceFile) -> dict[str, Fixture]:
    return {str(one.match_id): one for one in record(_entries(file), list[Fixture], file.place)}


def _with_fixture(table: pd.DataFrame, fixture: Fixture) -> pd.DataFrame:
    home = fixture.home_team
    if not isinstance(home, HomeTeam):
        home = HomeTeam(home_team_name=home)
    is_home = (table["team_id"] == str(home.home_team_id)) | (table["team"] == home.home_team_name)
    if home != HomeTeam() and not is_home.any() and table["team_id"].nunique() > 1:
        return table  # the events are known only by their file's name, which is another match's id
    return table.assign(
        home_id=next(iter(table["team_id"][is_home]), None),
        date=pd.to_datetime((fixture.match_date or "")[:10], format="ISO8601", errors="coerce"),
    )


def _from_dataset(loaded: KloppyEvents) -> pd.DataFrame:
    dataset, sheet, _, place = loaded
    raws = [event.raw_event for event in dataset.events if event.raw_event]
    # kloppy takes the first team in the file for the home side, which the file doesn't say.
    sheet = sheet._replace(home_id=None)
    table = match_table(logged_events(raws, place), sheet, place)
    kept = table[table["event"].isin(set(_rows_kept(dataset)))]
    if kept.empty:
        raise InputError(f"{place}: it holds no events of play.")
    return kept


def _rows_kept(dataset: Any) -> Iterator[str]:
    """A raw event may be several of kloppy's, of which the user may have filtered some out."""
    for event in dataset.events:
        logged = (event.raw_event or {}).get("id")
        if event.event_type.name == "BALL_OUT":
            yield f"out-{logged}"
        elif event.event_type.name == "CARD":
            yield f"card-{logged}"
        elif event.event_id == f"duel-{logged}":
            yield f"aerial-{logged}"
        else:
            yield from (event.event_id, f"offside-{event.event_id}")


PROVIDER = Provider(
    "statsbomb",
    events=(Reader(EVENTS, _read, (LINEUPS, MATCHES)),),
    freeze_frames=(Reader(EVENTS, _read_freeze_frames, (LINEUPS, MATCHES, FRAMES)),),
    unused=(COMPETITIONS,),
    from_dataset=_from_dataset,
)
