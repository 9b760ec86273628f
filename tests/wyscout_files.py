"""A made-up match in Wyscout's files."""

import json
from itertools import count
from zipfile import ZIP_DEFLATED, ZipFile

REDS, BLUES = 1, 2
TEAMS = [{"wyId": REDS, "name": "Reds"}, {"wyId": BLUES, "name": "Blues"}]
PLAYERS = [
    {"wyId": 10, "shortName": "Red 9", "role": {"code2": "FW"}},
    {"wyId": 11, "shortName": "Red 14", "role": {"code2": "MD"}},
    {"wyId": 20, "shortName": "Blue 1", "role": {"code2": "GK"}},
]
falling_ids = count(10**6, -1)


def event(time, team, code, *tags, at=(50, 50), to=None, period="1H", **fields):
    return {
        "id": next(falling_ids),
        "matchId": 7,
        "matchPeriod": period,
        "eventSec": time,
        "teamId": team,
        "playerId": 10 * team,
        "eventId": code // 10,
        "subEventId": code,
        "tags": [{"id": tag} for tag in tags],
        "positions": [{"x": x, "y": y} for x, y in filter(None, (at, to))],
    } | fields


PLAY = [
    event(1.5, REDS, 85, 1801, to=(70, 25)),
    event(4, REDS, 100, 101, 1801, at=(90, 25), to=(0, 0)),
    event(5, BLUES, 90, 101, 1802, at=(100, 100)),
]


def sheet(score=(1, 0), changes="null", red=0):
    """Player 10 starts for the Reds, who are away, and 11 is on their bench."""
    formation = {
        "lineup": [{"playerId": 10, "redCards": str(red), "shirtNumber": 9}],
        "bench": [{"playerId": 11, "redCards": "0"}],
        "substitutions": changes,
    }
    return {
        "wyId": 7,
        "dateutc": "2031-05-04 18:30:00",
        "teamsData": {
            REDS: {"side": "away", "score": score[0], "scoreET": 0, "formation": formation},
            BLUES: {"side": "home", "score": score[1], "scoreET": 0, "formation": None},
        },
    }


def match_file(events=PLAY, teams=TEAMS, **parts):
    return json.dumps(
        {
            "events": events,
            "teams": {team["wyId"]: {"team": team} for team in teams},
            "players": {REDS: [None, *({"player": player} for player in PLAYERS)]},
        }
        | parts
    )


def as_match(match, events=PLAY):
    return [logged | {"matchId": match} for logged in events]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def write_zip(path, files):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def values(table, *columns):
    part = table[list(columns)].astype(object)
    return [tuple(row) for row in part.where(part.notna(), None).to_numpy()]
