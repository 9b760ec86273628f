"""The kinds of file that providers deliver, and the marks by which each is recognised."""

import re
from dataclasses import dataclass
from typing import Literal

from bayesfoot.data.event_markup import unpadded
from bayesfoot.data.sources import SourceFile
from bayesfoot.errors import unknown

PROVIDERS = {
    "opta": "Opta",
    "statsperform": "Stats Perform",
    "statsbomb": "StatsBomb",
    "sportec": "Sportec",
    "wyscout": "Wyscout",
    "impect": "Impect",
    "datafactory": "DataFactory",
    "metrica": "Metrica",
    "table": "event table",
}
HEAD_BYTES = 200_000  # a feed's marks come within this, even after both squads

type Role = Literal["events", "lineups", "teams", "players", "unused"]


@dataclass(frozen=True)
class Feed:
    """A file is of this feed if its head has all the `marks`.

    They are regular expressions, as are `match` and `teams`, which find ids in the head.
    """

    provider: str
    role: Role
    title: str
    marks: tuple[str, ...]
    match: str = ""
    teams: str = ""
    file_name: str = ""


_MATCH_INFO = r'matchInfo(?:"\s*:\s*\{\s*"id"\s*:\s*| (?:[^>]*\s)?id=)"(\w+)"'
_SPORTEC_MATCH = r'MatchId="([\w-]+)"'

WYSCOUT_V2 = Feed("wyscout", "events", "Wyscout v2 events", ('"eventSec"',))
WYSCOUT_V3 = Feed("wyscout", "events", "Wyscout v3 events", ('"matchTimestamp"', '"primary"'))
TABLE = Feed("table", "events", "an event table", ())
FEEDS = (
    WYSCOUT_V2,
    WYSCOUT_V3,
    # By name, since the publisher's lists of coaches and referees look the same.
    Feed("wyscout", "teams", "Wyscout teams", ('"wyId"',), file_name="teams.json"),
    Feed("wyscout", "players", "Wyscout players", ('"wyId"',), file_name="players.json"),
    Feed(
        "statsbomb",
        "events",
        "StatsBomb events",
        ('"possession_team"', '"play_pattern"'),
        teams=r'"team"\s*:\s*\{[^{}]*?"id"\s*:\s*(\d+)',
    ),
    Feed(
        "statsbomb",
        "lineups",
        "StatsBomb line-ups",
        ('"lineup"', '"team_name"'),
        teams=r'"team_id"\s*:\s*(\d+)',
    ),
    Feed(
        "opta",
        "events",
        "Opta F24 events",
        (r"<Games\b",),
        match=r'<Game\s(?:[^>]*\s)?id="(\d+)"',
        teams=r'\steam_id="(\d+)"',
    ),
    Feed(
        "opta",
        "lineups",
        "Opta F7 line-ups",
        (r"<SoccerFeed\b", r"<PlayerLineUp\b"),
        match=r'<SoccerDocument\s[^>]*uID="f?(\d+)"',
        teams=r'TeamRef="t(\d+)"',
    ),
    Feed(
        "statsperform",
        "events",
        "Stats Perform MA3 events",
        ("matchInfo", r'"event"\s*:\s*\[|<events>'),
        match=_MATCH_INFO,
    ),
    Feed(
        "statsperform",
        "lineups",
        "Stats Perform MA1 line-ups",
        ("matchInfo", "lineUp"),
        match=_MATCH_INFO,
    ),
    Feed("sportec", "events", "Sportec events", ("<PutDataRequest", r"<Event\s"), _SPORTEC_MATCH),
    Feed("sportec", "lineups", "Sportec match information", ("<MatchInformation",), _SPORTEC_MATCH),
    Feed("impect", "events", "Impect events", ('"actionType"', '"gameTime"')),
    Feed(
        "impect",
        "lineups",
        "Impect line-ups",
        ('"squadHome"', '"startingPositions"'),
        match=r'\A\{[^{]*?"id"\s*:\s*(\d+)',
    ),
    Feed("impect", "teams", "Impect squads", ('"countryId"', '"CLUB"|"NATIONAL_TEAM"')),
    Feed("impect", "players", "Impect players", ('"commonname"',)),
    Feed("datafactory", "events", "DataFactory events", ('"incidences"',)),
    Feed("metrica", "events", "Metrica events", ('"subtypes"', '"frame"')),
    Feed("metrica", "lineups", "Metrica metadata", ("<GlobalConfig>", "<Players>")),
    Feed("", "unused", "StatsBomb 360 frames", ('"event_uuid"', '"freeze_frame"')),
    Feed("", "unused", "a list of fixtures", ('"competition_name"|"matchDay"|"wyId"',)),
    Feed("", "unused", "tracking", ('<FrameSet|"FrameData"|"trackable_object"|"frameIdx"',)),
)


@dataclass(frozen=True)
class FeedFile:
    """A recognised file, with the ids of its match and teams where its head gives them."""

    file: SourceFile
    feed: Feed
    match: str | None = None
    teams: frozenset[str] = frozenset()


def recognise(file: SourceFile, head: bytes) -> FeedFile | None:
    text = unpadded(head).decode("latin-1")  # the marks are ASCII, and this can't fail
    for feed in FEEDS:
        if feed.file_name in ("", file.name.lower()) and all(
            re.search(mark, text) for mark in feed.marks
        ):
            matches = re.findall(feed.match, text) if feed.match else []
            teams = re.findall(feed.teams, text) if feed.teams else []
            return FeedFile(file, feed, next(iter(matches), None), frozenset(teams))
    return None


def feed_of(provider: str, role: Role) -> Feed | None:
    feeds = (feed for feed in (*FEEDS, TABLE) if (feed.provider, feed.role) == (provider, role))
    return next(feeds, None)


def provider_called(name: str) -> str:
    """'Stats Perform' is `statsperform`."""
    provider = re.sub(r"[\s_-]", "", name.lower())
    if provider not in PROVIDERS:
        raise unknown("provider", name, PROVIDERS)
    return provider
