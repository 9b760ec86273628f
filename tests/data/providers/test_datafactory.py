import json
from collections import Counter
from pathlib import Path

import kloppy
import pytest
from provider_samples import events_of

from bayesfoot.data.events.reading import read_events
from bayesfoot.errors import InputError

SAMPLE = Path(kloppy.__file__).parent / "tests" / "files" / "datafactory_events.json"


def match():
    return json.loads(SAMPLE.read_bytes())


def read(content, folder):
    (folder / "match.json").write_text(json.dumps(content))
    return read_events(folder)


def test_deleted_incidents_and_coaches_cards_are_left_out(tmp_path):
    content, whole = match(), events_of("datafactory")
    card = whole.query("type == 'card'").iloc[0]
    content["players"][card["player_id"]]["posnId"] = 5
    content["deletedIncidences"] = [shot := whole.query("type == 'shot'")["event"].iloc[0]]
    assert not read(content, tmp_path)["event"].isin([card["event"], shot]).any()


def test_a_pass_is_for_the_team_mate_whom_the_file_names():
    passes = events_of("datafactory").set_index("event")["recipient_id"]
    stated = {
        key: str(one["recvId"])
        for key, one in match()["incidences"]["correctPasses"].items()
        if "recvId" in one
    }
    assert passes[list(stated)].to_dict() == stated


def test_a_match_covered_without_its_passes_is_refused(tmp_path):
    content = match()
    del content["incidences"]["correctPasses"]
    with pytest.raises(InputError, match=r"match\.json: `incidences\.correctPasses` is missing"):
        read(content, tmp_path)


def test_the_sample_agrees_with_its_own_score_and_summary():
    events, stated = events_of("datafactory"), json.loads(SAMPLE.read_bytes())
    home, away = (str(stated["match"][f"{side}TeamId"]) for side in ("home", "away"))
    against = events.query("type == 'own_goal'")["team_id"].map({home: away, away: home})
    score = Counter([*events.loc[events["goal"], "team_id"], *against])
    assert score == {team: one["score"] for team, one in stated["scoreStatus"].items()}
    groups = {"clearance": "clearances", "card": "yellowCards", "substitution": "substitutions"}
    for ours, theirs in (groups | {"shot": "shots", "offside": "offsides"}).items():
        summary = stated["summary"][theirs]
        counts = Counter(events.loc[events["type"] == ours, "team_id"])
        assert counts == {home: summary["homeQty"], away: summary["awayQty"]}
    assert (events["type"] == "goal_kick").sum() == len(stated["incidences"]["goalkick"])
