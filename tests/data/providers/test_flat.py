"""A provider's JSON, flattened or unwrapped as people's tools do it, is read as the JSON is."""

import json
from datetime import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import kloppy
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from bayesfoot import InputError, passes, read_events

SAMPLES = Path(kloppy.__file__).parent / "tests" / "files"
# Each sample, the keys around its events, and its companions.
FEEDS = {
    "statsbomb": ("statsbomb_3788741_event.json", [], []),
    "ma3": ("statsperform_event_ma3.json", ["liveData", "event"], []),
    "wyscout v2": ("wyscout_events_v2.json", ["events"], []),
    "wyscout v3": ("wyscout_events_v3.json", ["events"], []),
    "metrica": ("metrica_events.json", ["data"], []),
    "impect": ("impect_events.json", [], ["impect_lineups.json"]),
}
PLAY = ["period", "time", "type", "team_id", "player_id", "success", "goal", "kind", "card"]
PLAY += ["x", "y", "end_x", "end_y", "body_part", "set_piece", "provider_xg"]


@cache
def entries(feed):
    """Some minutes from the start, and some from past the hour."""
    name, wrappers, _ = FEEDS[feed]
    content = json.loads((SAMPLES / name).read_bytes())
    for key in wrappers:
        content = content[key]
    return content[:150] + content[-150:]


def spread(value, separator, path=()):
    """As an online converter does it: every list and record into columns."""
    if not isinstance(value, dict | list):
        return {separator.join(path): value}
    inner = value.items() if isinstance(value, dict) else enumerate(value)
    parts = (spread(one, separator, (*path, str(key))) for key, one in inner)
    return {column: cell for part in parts for column, cell in part.items()}


def play(feed, source):
    companions = [SAMPLES / name for name in FEEDS[feed][2]]
    return read_events([source, *companions])[PLAY]


def from_json(feed, folder, content):
    (folder / "bare.json").write_text(json.dumps(content))
    return play(feed, folder / "bare.json")


@cache
def as_delivered(feed):
    with TemporaryDirectory() as folder:
        return from_json(feed, Path(folder), entries(feed))


@pytest.mark.parametrize("feed", FEEDS)
@pytest.mark.parametrize("tool", ["pandas", "converter", "converter, saved in Europe"])
def test_a_flattened_feed_is_read_as_its_json(tmp_path, feed, tool):
    if tool == "pandas":
        table = pd.json_normalize(entries(feed))
    else:
        table = pd.DataFrame(spread(raw, "/") for raw in entries(feed))
    table = table.loc[:, ~table.columns.str.contains("freeze_frame|lineup/")]
    if "Europe" in tool:
        table.rename(columns=str.upper).to_csv(tmp_path / "flat.csv", sep=";", decimal=",")
    else:
        table.to_csv(tmp_path / "flat.csv", index=False)
    assert_frame_equal(play(feed, tmp_path / "flat.csv"), as_delivered(feed))


def test_ma3_is_the_same_with_any_of_its_wrappers(tmp_path):
    live = {"event": entries("ma3")}
    whole = from_json("ma3", tmp_path, {"matchInfo": {"id": "m"}, "liveData": live})
    for content in ({"liveData": live}, live, live["event"]):
        assert_frame_equal(from_json("ma3", tmp_path, content), whole)


EXCEL = {  # what becomes of 01:02:30.549, and how far off that may leave it
    "mm:ss.0": (lambda clock: clock[3:10], 0.1),
    "mm:ss,0": (lambda clock: clock[3:10].replace(".", ","), 0.1),
    "h:mm:ss AM": (lambda clock: f"{int(clock[:2]) or 12}{clock[2:8]} AM", 1),
    "hh:mm": (lambda clock: clock[:5], 2),
    "a fraction of a day": (lambda clock: pd.Timedelta(clock) / pd.Timedelta(days=1), 0.001),
    "a time in a workbook": (time.fromisoformat, 0.001),
}


@pytest.mark.parametrize("form", EXCEL)
@pytest.mark.parametrize(
    ("feed", "column"), [("statsbomb", "timestamp"), ("wyscout v3", "matchTimestamp")]
)
def test_times_survive_a_spreadsheet(tmp_path, feed, column, form):
    change, error = EXCEL[form]
    table = pd.json_normalize(entries(feed))
    table = table.loc[:, ~table.columns.str.contains("freeze_frame|possession\\.")]
    table[column] = table[column].map(change)
    path = tmp_path / ("flat.xlsx" if "workbook" in form else "flat.csv")
    table.to_excel(path) if "workbook" in form else table.to_csv(path)
    found, expected = play(feed, path), as_delivered(feed)
    assert sorted(found["type"]) == sorted(expected["type"])
    assert found["time"].to_numpy() == pytest.approx(expected["time"].to_numpy(), abs=error)


@pytest.mark.parametrize("cut", [slice(0, 16), slice(14, 21)], ids=["to minutes", "mm:ss.0"])
def test_ma3_goes_by_the_match_clock_if_its_timestamps_were_cut(tmp_path, cut):
    table = pd.DataFrame(spread(raw, "/") for raw in entries("ma3"))
    found = play("ma3", table.assign(timeStamp=table["timeStamp"].str[cut]))
    expected = as_delivered("ma3")
    assert list(found["type"]) == list(expected["type"])
    assert (found["time"] % 1 == 0).all()
    assert (found["time"] - expected["time"]).abs().median() < 1


def test_a_table_may_hold_several_matches_and_their_frames(tmp_path):
    frames = json.loads((SAMPLES / "statsbomb_3788741_360.json").read_bytes())[:140]
    events = pd.json_normalize(entries("statsbomb")[:150])
    events["match_id"] = 7 + (events.index >= 75)
    events.to_csv(tmp_path / "events.csv")
    spots = [spot | {"id": one["event_uuid"]} for one in frames for spot in one["freeze_frame"]]
    pd.DataFrame(spots).to_csv(tmp_path / "frames.csv")
    season = passes.Season(workers=1)
    flat = passes.extract(events=tmp_path / "events.csv", season=season)
    assert set(flat["match"]) == {"7", "8"}

    (folder := tmp_path / "json").mkdir()
    (folder / "events.json").write_text(json.dumps(entries("statsbomb")[:150]))
    (folder / "360.json").write_text(json.dumps(frames))
    expected = passes.extract(events=folder, season=season)
    assert_frame_equal(flat.drop(columns="match"), expected.drop(columns="match"))


def test_a_cell_that_cannot_be_read_is_named(tmp_path):
    table = pd.json_normalize(entries("statsbomb"))
    table["tactics.lineup"] = "list(player.id = 1:11)"  # as R writes it, and not needed
    assert len(read_events(table)) == len(read_events(table.drop(columns="tactics.lineup")))
    table.loc[20, "location"] = "midfield"
    table.to_csv(tmp_path / "flat.csv")
    with pytest.raises(InputError, match=r"flat\.csv, line 22: `location` is 'midfield'"):
        read_events(tmp_path)


@pytest.mark.parametrize("typed", ["PASS", "Pass.", "\uff30\uff41\uff53\uff53"])
def test_a_word_that_was_retyped_means_the_same(typed):
    table = pd.json_normalize(entries("statsbomb")[:20])
    assert_frame_equal(
        read_events(table.replace({"type.name": {"Pass": typed}})), read_events(table)
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"period": "first"}, "`period` is 'first'"),
        ({"location": {"x": []}}, "`location.x` is"),
        ({"pass": 7}, "`pass` is '7'"),
        ({"team": {"id": [1]}}, "`team.id` is"),
    ],
)
def test_a_field_of_another_type_is_named(tmp_path, change, cause):
    events = list(entries("statsbomb")[:20])
    at = next(number for number, event in enumerate(events) if "pass" in event)
    events[at] = events[at] | change
    with pytest.raises(InputError, match=f"bare.json, event {events[at]['id']}: {cause}"):
        from_json("statsbomb", tmp_path, events)
