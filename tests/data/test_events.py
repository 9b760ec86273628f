import json

import pandas as pd
import pytest
from wyscout_files import PLAY, REDS, TEAMS, as_match, event, match_file, write, write_zip

from bayesfoot.data.events.reading import read_events
from bayesfoot.errors import InputError


def test_namesakes_stay_distinct(tmp_path):
    teams = [team | {"name": "Reds"} for team in TEAMS]
    events = read_events(write(tmp_path, {"7.json": match_file(teams=teams)}))
    assert set(events["team"]) == {"Reds (1)", "Reds (2)"}


def test_folders_and_zips_are_searched_without_their_litter(tmp_path):
    files = {
        "7.json": match_file(),
        "spring/late/8.JSON": "\ufeff" + match_file(as_match(8)),
        "__MACOSX/7.json": "litter",
        "spring/._8.json": "litter",
        ".cache/9.json": "litter",
        "notes.txt": "litter",
    }
    from_folder = read_events(write(tmp_path / ".club", files))
    assert from_folder["match"].tolist() == ["7"] * 3 + ["8"] * 3
    pd.testing.assert_frame_equal(read_events(write_zip(tmp_path / "all.zip", files)), from_folder)
    assert sorted(path.name for path in tmp_path.iterdir()) == [".club", "all.zip"]


def test_a_match_given_twice_counts_once(tmp_path):
    write(tmp_path, {"a.json": match_file(), "b.json": json.dumps(PLAY[::-1])})
    assert len(read_events([tmp_path, tmp_path / "a.json"])) == len(PLAY)


def test_copies_that_differ_are_refused(tmp_path):
    write(tmp_path, {"a.json": match_file(), "b.json": match_file(PLAY[1:])})
    with pytest.raises(InputError, match=r"b\.json: match 7 is also in .*a\.json.*differ"):
        read_events(tmp_path)


BAD_FILES = {
    "cut short": match_file()[:200],
    "holds no events": match_file([]),
    "`eventSec`": match_file([*PLAY, event("late", REDS, 85)]),
    "`matchPeriod`": match_file([*PLAY, event(9, REDS, 85, matchPeriod="3H")]),
    "match 7 needs two teams": match_file([*PLAY, event(9, 3, 85)]),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_the_cause(tmp_path, cause):
    files = {"good.json": match_file(as_match(8)), "bad.json": BAD_FILES[cause]}
    for source in (write(tmp_path / "folder", files), write_zip(tmp_path / "all.zip", files)):
        with pytest.raises(InputError, match=rf"{source.name}.bad\.json.*{cause}"):
            read_events(source)


def test_a_bad_zip_is_named(tmp_path):
    path = write_zip(tmp_path / "all.zip", {"7.json": match_file()})
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    with pytest.raises(InputError, match=r"all\.zip: the zip is empty, cut short or damaged"):
        read_events(path)
    path.write_bytes(whole[:60] + bytes(20) + whole[80:])
    with pytest.raises(InputError, match=r"all\.zip/7\.json: the file can't be read"):
        read_events(path)
    with pytest.raises(InputError, match=r"all\.zip/inner\.zip: a zip inside a zip"):
        read_events(write_zip(path, {"inner.zip": whole}))


def test_nothing_to_read(tmp_path):
    with pytest.raises(InputError, match="No event files"):
        read_events([])
    with pytest.raises(InputError, match=r"gone\.json: there is no such file"):
        read_events(tmp_path / "gone.json")
    with pytest.raises(InputError, match="there are no events here"):
        read_events(tmp_path)
    with pytest.raises(InputError, match="there are no events here"):
        read_events(write(tmp_path, {"teams.json": json.dumps(TEAMS)}))
