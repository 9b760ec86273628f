"""Stats Perform: MA3 events, which are Opta's, MA1 line-ups and MA25 tracking."""

from itertools import compress

import pandas as pd

from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers import opta
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader, by_match
from bayesfoot.data.providers.frames import Frames, lines_of
from bayesfoot.data.providers.records import Record, read_record
from bayesfoot.data.providers.rows import Sheet
from bayesfoot.data.tracking.assembly import pitch_or_usual
from bayesfoot.data.tracking.match import Tracking

MA3 = Feed(
    "Stats Perform MA3 events",
    tuple(f"event.{key}|$.{key}" for key in ("typeId", "periodId", "timeMin", "contestantId")),
    columns=("typeid", "periodid", "contestantid"),
    telltale="event.typeId",
    match="matchInfo.id",
)
MA1 = Feed("Stats Perform MA1 line-ups", ("matchInfo", "liveData", "lineUp"), match="matchInfo.id")
# One match in XML also has `match` at its root, but wraps its contestants in `contestants`.
MA1_LIST = Feed(
    "a list of Stats Perform MA1 line-ups",
    (*MA1.marks, "$.match.matchInfo.contestant|$.matches.match"),
    scope="season",
)
MA25 = Feed("Stats Perform MA25 frames", opening=r"\d+;\d+,\d+,\d+:")

_DAY = pd.Timedelta(days=1)
from_dataset = opta.from_dataset


def _matches(content: Record) -> list[Record]:
    return content.each("match") or [content]


def _sheet(match: Record, sheet: Sheet) -> Sheet:
    """The sheet, with what a match's `matchInfo` and `lineUp` add to it."""
    sheet.date = sheet.date or match.text("matchInfo.localDate|matchInfo.date")
    for side in match.each("matchInfo.contestant|matchInfo.contestants.contestant"):
        team = sheet.add_team(side.text("id"), side.text("name"))
        sheet.home = team if side.word("position") == "home" else sheet.home
    for side in match.each("liveData.lineUp"):
        for one in side.each("player"):
            name = one.text("matchName") or one.joined("firstName", "lastName")
            role, place = one.text("subPosition|position"), one.text("formationPlace")
            position = opta.position_in(role, side.text("formationUsed"), place)
            sheet.add_player(one.text("playerId"), name, one.text("shirtNumber"), position)
    return sheet


def _lineups(content: Record) -> dict[str, Record]:
    return {match.text("matchInfo.id") or "": match for match in _matches(content)}


def read_events(delivery: Delivery) -> pd.DataFrame:
    """The file has a match or a list of them, or only events that have lost their wrappers."""
    own, tables = delivery.record(MA1, optional=True), []
    lineups = _lineups(own) if own else delivery.lookup(MA1_LIST, _lineups)
    for match in _matches(read_record(delivery.file)):
        events = match.entries("liveData.event|liveData.events.event|event")
        for key, played in by_match(events, match.text("matchInfo.id") or delivery.match).items():
            sheet = _sheet(match, delivery.sheet(key))
            _sheet(lineups.get(key) or lineups.get("") or match, sheet)
            tables.append(opta.match_table(played, sheet))
    return pd.concat(tables, ignore_index=True)


def read_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    sheet = _listed_sheet(delivery) or _sheet(delivery.record(MA1), delivery.sheet())
    if len(sheet.teams) != 2 or not sheet.home:
        how = "each as a `contestant` with an `id` and a `position`"
        raise refusal(delivery.place, f"its {MA1.title} must name both teams, {how}")
    away = sheet.opponent(sheet.home)
    teams = {"0": sheet.home, "1": away, "3": sheet.home, "4": away}  # 2 is an official
    length, width = pitch = pitch_or_usual(delivery.place, pitch)
    frames = Frames(sheet)

    def place(x: str, y: str, *z: str) -> list[float]:
        return [float(x) - length / 2, width / 2 - float(y), *map(float, z)]

    with lines_of(delivery.file) as lines:
        for when, people, *ball in (line.split(":") for line in lines if ":;" not in line[:40]):
            milliseconds, period, stopped = map(int, when.split(";")[1].split(","))
            at = place(*ball[0].split(";")[0].split(",")) if any(ball) else None
            frames.begin(period, milliseconds / 1000, at, not stopped)
            for side, key, shirt, x, y in (one.split(",") for one in people.split(";") if one):
                frames.see(place(x, y), teams.get(side), key, shirt)
    return frames.tracking(pitch)


def _listed_sheet(delivery: Delivery) -> Sheet | None:
    """Frames state no match, so its line-ups are those with their players, on their day."""
    listed = delivery.lookup(MA1_LIST, _lineups)
    sheets = [_sheet(match, delivery.sheet(key)) for key, match in listed.items()]
    head = delivery.file.head(65_536)
    fitting = [sheet for sheet in sheets if any(f",{p},".encode() in head for p in sheet.players)]
    if len(fitting) > 1 or MA1 in delivery.files:
        start = pd.to_datetime(pd.to_numeric(head.split(b";")[0], "coerce"), "coerce", unit="ms")
        days = [pd.to_datetime((sheet.date or "")[:10], "coerce") for sheet in fitting]
        fitting = list(compress(fitting, (abs(day + _DAY / 2 - start) <= _DAY for day in days)))
    if listed and len(fitting) != 1 and MA1 not in delivery.files:
        cause = "no one match in the lists of MA1 line-ups has its players and its date"
        raise refusal(delivery.place, f"{cause}. Give that match's own MA1")
    return fitting[0] if len(fitting) == 1 else None


READERS = [
    Reader("events", MA3, read_events, (MA1, MA1_LIST)),
    Reader("tracking", MA25, read_frames, (MA1, MA1_LIST)),
]
