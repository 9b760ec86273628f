"""Sportec, the German league's provider: events and positions, each with the match information."""

import pandas as pd

from bayesfoot.data.finding.outline import Outline
from bayesfoot.data.providers.common.feeds import Delivery, Feed, Provider, Reader
from bayesfoot.data.providers.common.kloppy_tracking import load_tracking
from bayesfoot.data.providers.common.markup import read_xml
from bayesfoot.data.providers.sportec.events import from_dataset, match_table
from bayesfoot.data.providers.sportec.information import for_kloppy, pitch_size, read_information
from bayesfoot.data.providers.sportec.log import from_xml
from bayesfoot.data.tracking.match import USUAL_PITCH, Pitch, Tracking
from bayesfoot.errors import InputError

EVENTS = Feed(
    "Sportec events",
    ("PutDataRequest", "PutDataRequest.Event", "Event.EventTime"),
    telltale="Event.EventTime",
    match="Event.MatchId",
)
INFORMATION = Feed("Sportec match information", ("MatchInformation",), match="General.MatchId")
FRAMES = Feed("Sportec positions", ("FrameSet",), match="FrameSet.MatchId|MetaData.MatchId")


def read_events(delivery: Delivery) -> pd.DataFrame:
    events = from_xml(read_xml(delivery.file), delivery.place)
    information = read_information(delivery.need(INFORMATION), delivery.match)
    logged = {team: team for e in events for team in (e.team, e.winner_team, e.loser_team) if team}
    sheet = information.sheet._replace(teams=logged | information.sheet.teams)
    return match_table(events, information._replace(sheet=sheet), delivery.place)


def read_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    from kloppy import sportec  # slow to import

    file = delivery.need(INFORMATION)
    information = read_information(file, delivery.match)
    if len(set(information.team_of.values())) != 2:
        raise InputError(f"{file.place}: it must list two teams, each with its `Players`.")
    head = Outline.of_xml(delivery.place, delivery.file.head(8_192))
    in_frames = pitch_size(*(next(iter(head.values(f"PitchSize.{axis}")), None) for axis in "XY"))
    size = information.pitch or in_frames or pitch or USUAL_PITCH
    return load_tracking(
        lambda frames, **options: sportec.load_tracking(
            for_kloppy(information, size), frames, **options
        ),
        [delivery.file],
        delivery,
        pitch,
        people=information.sheet.players,
        mend=lambda _, frames: frames.replace(b'TeamId="Ball"', b'TeamId="BALL"'),  # as it once was
        coordinates="sportec",
        only_alive=False,
    )


PROVIDER = Provider(
    "sportec",
    events=(Reader(EVENTS, read_events, (INFORMATION,)),),
    tracking=(Reader(FRAMES, read_frames, (INFORMATION,)),),
    from_dataset=from_dataset,
)
