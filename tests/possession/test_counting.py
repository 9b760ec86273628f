import gzip
import json
from zipfile import ZipFile

import msgspec
import pandas as pd
import pytest
from real_seasons import wyscout_events

from bayesfoot.data.leagues import LEAGUES, league_counts
from bayesfoot.errors import InputError
from bayesfoot.possession.counting import (
    bundle_leagues,
    count_events,
    count_possessions,
    season_counts,
)

COUNTED = [league.name for league in LEAGUES if league.evidence == "counts"]
RESULTS = "match,date,home,away,home_goals,away_goals\n7,2020-02-01,Reds,Blues,1,0\n"


def test_possessions_are_counted_by_side_length_and_ending():
    possessions = pd.DataFrame(
        [
            ("Reds", "Blues", 3, "shot", 9.0),
            ("Blues", "Reds", 1, "loss", 2.0),
            ("Reds", "Blues", 3, "loss", 7.5),
            ("Reds", "Blues", 3, "loss", 6.0),
            ("Reds", "Blues", 1, "censored", 0.0),
        ],
        columns=["team", "opponent", "length", "outcome", "duration"],
    )
    counts = count_possessions(possessions.assign(match="m"))
    assert list(counts.cells) == ["match", "team", "opponent", "length", "shot", "loss", "censored"]
    assert counts.cells.to_numpy().tolist() == [
        ["m", "Blues", "Reds", 1, 0, 1, 0],
        ["m", "Reds", "Blues", 1, 0, 0, 1],
        ["m", "Reds", "Blues", 3, 1, 2, 0],
    ]
    assert counts.sides.to_dict("list") == {
        "match": ["m", "m"],
        "team": ["Blues", "Reds"],
        "opponent": ["Reds", "Blues"],
        "seconds": [2.0, 22.5],
    }


@pytest.fixture
def small_seasons(tmp_path):
    common = {"matchId": 7, "matchPeriod": "1H", "playerId": 0, "tags": [], "positions": []}
    match = {
        "events": [
            common | {"id": second, "eventSec": second, "teamId": team, "subEventId": code}
            for second, team, code in [(0, 2, 85), (2, 1, 85), (5, 1, 100)]
        ],
        "teams": {
            key: {"team": {"wyId": key, "name": name}} for key, name in [(1, "Reds"), (2, "Blues")]
        },
    }
    for name in COUNTED:
        with ZipFile(tmp_path / f"{name}.zip", "w") as archive:
            archive.writestr("7.json", json.dumps(match))
    (tmp_path / "results.csv").write_text(RESULTS)
    return tmp_path


def test_bundling_gives_the_same_bytes_on_another_day(small_seasons, monkeypatch):
    def bundle(name):
        bundle_leagues(small_seasons, small_seasons / name)
        return {path.name: path.read_bytes() for path in (small_seasons / name).iterdir()}

    files = bundle("today")
    monkeypatch.setattr("time.time", lambda: 1e9)
    assert bundle("another day") == files
    assert len(files) == 2 * len(COUNTED)
    assert gzip.decompress(files["epl-2017-sides.csv.gz"]).decode().splitlines()[1:] == [
        "7,Blues,Reds,2.0,2020-02-01,False,0",
        "7,Reds,Blues,3.0,2020-02-01,True,1",
    ]


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ("", r"results\.csv: the file is empty"),
        (RESULTS.replace("Reds", "Greens"), "`home` is Greens, but match 7 is between"),
        (RESULTS + RESULTS.splitlines()[1].replace("2020", "2021"), "match 7 is listed twice"),
    ],
)
def test_bad_results_stop_the_bundling(small_seasons, results, message):
    (small_seasons / "results.csv").write_text(results)
    with pytest.raises(InputError, match=message):
        bundle_leagues(small_seasons, small_seasons / "out")
    assert not (small_seasons / "out").exists()


class RawEvent(msgspec.Struct, rename="camel", gc=False):
    sub_event_name: str
    match_period: str


class RawMatch(msgspec.Struct):
    events: list[RawEvent]


def raw_shots(path):
    """Shots in each match, by the names that the reader never looks at."""
    with ZipFile(path) as archive:
        return {
            name.removesuffix(".json"): sum(
                event.sub_event_name in ("Shot", "Free kick shot", "Penalty")
                and event.match_period != "P"
                for event in msgspec.json.decode(archive.read(name), type=RawMatch).events
            )
            for name in archive.namelist()
        }


@pytest.mark.parametrize("name", [*COUNTED, "euro-2016"])
def test_real_events_keep_every_shot_and_give_the_bundled_counts(shared_data, name):
    path = shared_data / "wyscout" / f"{name}.zip"
    events = wyscout_events(shared_data, name)
    results = path.with_name("results.csv")
    counts = season_counts(events, results) if name in COUNTED else count_events(events)
    assert counts.cells.groupby("match")["shot"].sum().to_dict() == raw_shots(path)
    if name in COUNTED:
        bundled = league_counts(name)
        pd.testing.assert_frame_equal(bundled.cells, counts.cells)
        pd.testing.assert_frame_equal(bundled.by_state, counts.by_state)
        pd.testing.assert_frame_equal(bundled.sides, counts.sides)
