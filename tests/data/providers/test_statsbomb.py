import json

import pandas as pd
import pytest
from field_deletion import check_deletions
from provider_samples import SAMPLES, sample_events, sample_json

from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.data.events.reading import read_events
from bayesfoot.errors import InputError

EURO = "statsbomb_3788741_event.json"
TEAMS = {1: "Harbour", 2: "Uplands"}
LINEUPS = [
    {
        "team_id": team,
        "team_name": name,
        "lineup": [
            {
                "player_id": 10 * team + shirt,
                "player_name": f"Player {10 * team + shirt}",
                "player_nickname": "Tico" if (team, shirt) == (1, 2) else None,
                "jersey_number": shirt,
            }
            for shirt in (1, 2, 3)
        ],
    }
    for team, name in TEAMS.items()
]
FIXTURES = [
    {"match_id": 76, "match_date": "2019-03-02", "home_team": {"home_team_id": 1}},
    {"match_id": 77, "match_date": "2019-03-09", "home_team": {"home_team_id": 2}},
]


def named(name):
    return {"name": name}


def person(number):
    return {"id": number, "name": f"Player {number}"}


def logged(*entries):
    """Events from (second, type, player, other fields). A player's tens are their team."""
    return [
        {
            "id": f"e{index}",
            "index": index,
            "period": 1,
            "timestamp": f"00:00:{second:06.3f}",
            "type": named(name),
            "possession_team": {"id": 1},
            "play_pattern": named("Regular Play"),
            "team": {"id": player // 10, "name": TEAMS[player // 10]},
            "player": person(player),
            "location": [60.05, 40.05],
        }
        | fields
        for index, (second, name, player, fields) in enumerate(entries, start=1)
    ]


def formation(player, position):
    slot = {"player": person(player), "position": named(position), "jersey_number": 40}
    return {"tactics": {"formation": 442, "lineup": [slot]}}


def match():
    kick_off = {"type": named("Kick Off"), "recipient": person(12), "height": named("Ground Pass")}
    header = {"body_part": named("Head"), "aerial_won": True, "outcome": named("Out")}
    throw = {"type": named("Throw-in"), "recipient": person(22), "height": named("High Pass")}
    return logged(
        (0, "Starting XI", 12, formation(12, "Left Wing Back")),
        (1, "Pass", 11, {"pass": kick_off | {"end_location": [102.05, 18.05]}}),
        (2, "Carry", 12, {}),
        (3, "Pass", 12, {"pass": header | {"end_location": [70, 80]}, "duration": 1.5}),
        (8, "Pass", 21, {"pass": throw}),
        (10, "Duel", 12, {"duel": {"type": named("Tackle"), "outcome": named("Won")}}),
        (11, "Foul Committed", 22, {"foul_committed": {"card": named("Yellow Card")}}),
        (12, "Bad Behaviour", 22, {"bad_behaviour": {"card": named("Second Yellow")}}),
        (13, "Tactical Shift", 12, formation(12, "Secondary Striker")),
        (14, "Substitution", 12, {"substitution": {"replacement": person(13)}}),
        (19, "Dribbled Past", 23, {}),
        (19, "Dribble", 13, {"dribble": {"outcome": named("Complete")}}),
        (20, "Shot", 13, {"shot": {"outcome": named("Goal")}}),
        (21, "Goal Keeper", 21, {"goalkeeper": {"type": named("Goal Conceded")}}),
        (40, "Own Goal For", 13, {}),
        (40, "Own Goal Against", 23, {}),
    )


def files(events, lineups=LINEUPS, fixtures=FIXTURES):
    held = {"events/77.json": events, "lineups/77.json": lineups, "matches/3/4.json": fixtures}
    return {name: json.dumps(content) for name, content in held.items() if content is not None}


@pytest.fixture
def read(tmp_path_factory):
    def written(events, source="", **companions):
        folder = tmp_path_factory.mktemp("statsbomb")
        for name, text in files(events, **companions).items():
            (folder / name).parent.mkdir(parents=True)
            (folder / name).write_text(text)
        return read_events(folder / source)

    return written


def sample(name):
    return sample_events(name), sample_json(name)


def test_each_event_has_its_rows(read):
    events = read(match())
    assert list(zip(events["time"], events["type"], events["team"].str[0], strict=True)) == [
        *[(1, "kick_off", "H"), (3, "aerial", "H"), (3, "pass", "H"), (4.5, "out", "H")],
        *[(8, "throw_in", "U"), (10, "tackle", "H"), (11, "foul", "U"), (11, "card", "U")],
        *[(12, "card", "U"), (14, "substitution", "H"), (19, "dribble", "H"), (20, "shot", "H")],
        *[(21, "goal_conceded", "U"), (40, "own_goal", "U")],
    ]
    assert events["kind"].dropna().tolist() == ["ground", "head", "hand"]
    assert events["card"].dropna().tolist() == ["yellow", "red"]
    assert events.loc[events["goal"], "type"].tolist() == ["shot"]
    # From the centre spot to the left corner of the penalty area.
    assert events.loc[0, ["x", "y", "end_x", "end_y"]].tolist() == [0, 0, 36, 20.16]


def test_a_substitute_takes_the_place_that_the_last_formation_gave(read):
    events = read(match()).set_index("type")
    assert events.loc["pass", ["player", "shirt", "position"]].tolist() == ["Tico", 2, "defender"]
    assert events.loc["substitution", ["player", "recipient"]].tolist() == ["Tico", "Player 13"]
    assert events.loc["shot", "position"] == "forward"


@pytest.mark.parametrize("source", ["", "events", "events/77.json"])
def test_the_list_of_matches_gives_the_date_and_the_home_side(read, source):
    events = read(match(), source)
    assert events[["date", "home"]].drop_duplicates().to_numpy().tolist() == [
        [pd.Timestamp("2019-03-09"), "Uplands"]
    ]


@pytest.mark.parametrize("fixtures", [[], [FIXTURES[1] | {"home_team": {"home_team_id": 9}}]])
def test_a_list_without_this_match_gives_nothing(read, fixtures):
    assert read(match(), fixtures=fixtures)[["date", "home"]].isna().all(axis=None)


def test_the_events_do_without_line_ups(read):
    passer = read(match(), lineups=None).set_index("type").loc["pass"]
    assert passer[["team", "player", "shirt"]].tolist() == ["Harbour", "Player 12", 40]


def test_dictionaries_by_id_are_read_in_any_order(read):
    events = {event["id"]: event for event in reversed(match())}
    lineups = {squad["team_id"]: squad for squad in LINEUPS}
    fixtures = {one["match_id"]: one for one in FIXTURES}
    pd.testing.assert_frame_equal(read(events, lineups=lineups, fixtures=fixtures), read(match()))


@pytest.mark.parametrize(
    ("key", "field"),
    [("shot", "outcome"), ("goalkeeper", "type"), ("dribble", "outcome"), ("duel", "type")],
)
def test_a_gap_is_filled_from_the_events_around_it(read, key, field):
    events = match()
    del next(event for event in events if key in event)[key][field]
    pd.testing.assert_frame_equal(read(events), read(match()))


def test_what_is_unknown_or_empty_stops_nothing(read):
    events = logged(
        (1, "Pass", 11, {"pass": {"end_location": [None, None]}, "position": named("Libero")}),
        (2, "Drinks Break", 11, {"team": None, "timestamp": None}),
        (3, "Interception", 21, {"location": None}),
        (4, "Duel", 11, {"duel": {"type": named("Tackle")}}),
        (5, "Shot", 21, {"shot": {}}),
    )
    lineups = [LINEUPS[0] | {"lineup": [None, {"player_id": 11, "jersey_number": None}]}]
    table = read(events, lineups=lineups)
    assert table["type"].tolist() == ["pass", "interception", "tackle", "shot"]
    assert table["success"].isna().tolist() == [False, True, True, True]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"timestamp": "soon"}, "`timestamp` isn't a time"), ({"team": None}, "`team` is missing")],
)
def test_a_refusal_names_the_file_the_event_and_the_cause(read, change, cause):
    events = match()
    events[3] |= change
    with pytest.raises(InputError, match=rf"77\.json, event e4: {cause}"):
        read(events)


def test_no_field_is_lost_in_silence(tmp_path):
    meaningful = ["pass.outcome", "pass.type", "aerial_won", "duration", "card"]
    meaningful += ["foul_committed", "bad_behaviour", "duel"]  # a bare duel is a lost header
    check_deletions(files(match()), tmp_path, 1, meaningful, per_field=2)


def test_names_serve_where_there_are_no_ids():
    def without_ids(value):
        if not isinstance(value, dict):
            return value
        return {key: without_ids(inner) for key, inner in value.items() if key != "id"}

    events, raws = sample(EURO)
    table = read_events(pd.json_normalize([without_ids(raw) for raw in raws]))
    columns = ["period", "time", "team", "length", "outcome"]
    assert cut_possessions(table)[columns].equals(cut_possessions(events)[columns])


def test_flags_become_events():
    events, raws = sample(EURO)
    count, won = events["type"].value_counts(), events.query("success == True")["type"]
    assert (won == "aerial").sum() == sum('"aerial_won"' in json.dumps(raw) for raw in raws)
    dribbles = [raw["dribble"]["outcome"]["name"] for raw in raws if "dribble" in raw]
    assert (won == "dribble").sum() == dribbles.count("Complete")
    fouls = [raw.get("foul_committed", {}) for raw in raws if raw["type"]["id"] == 22]
    assert count["foul"] == sum("advantage" not in foul for foul in fouls) < len(fouls)
    outcomes = [raw["pass"].get("outcome", {}).get("name") for raw in raws if "pass" in raw]
    assert count["offside"] == outcomes.count("Pass Offside") + 1  # and one of its own
    kicks = ["pass", "cross", "throw_in", "free_kick", "corner", "goal_kick", "kick_off"]
    assert count[kicks].sum() == len(outcomes)


def test_the_sheet_agrees_with_the_line_ups_and_the_result():
    events, _ = sample(EURO)  # Turkey 0, Italy 3
    assert events.loc[events["goal"], "team"].tolist() == ["Italy", "Italy"]
    assert events.query("type == 'own_goal'")["team"].tolist() == ["Turkey"]
    squads = json.loads((SAMPLES / "statsbomb_3788741_lineup.json").read_bytes())
    listed = {str(one["player_id"]): one for squad in squads for one in squad["lineup"]}
    booked = {key for key, one in listed.items() if one["cards"]}
    assert set(events.query("type == 'card'")["player_id"]) == booked
    came_on = {key for key, one in listed.items() if "Substitution - On" in json.dumps(one)}
    assert set(events.query("type == 'substitution'")["recipient_id"]) == came_on


def test_carries_receipts_and_pressures_change_nothing():
    events, raws = sample(EURO)
    idle = ("Carry", "Ball Receipt*", "Pressure")
    table = read_events(pd.json_normalize([raw for raw in raws if raw["type"]["name"] not in idle]))
    columns = ["team", "length", "outcome"]
    assert cut_possessions(table)[columns].equals(cut_possessions(events)[columns])


def test_frames_and_competitions_are_known_and_passed_over(tmp_path, caplog):
    (tmp_path / "77.json").write_text(json.dumps(match()))
    (tmp_path / "competitions.json").write_text('[{"competition_id": 3, "season_id": 4}]')
    (tmp_path / "360.json").write_text('[{"event_uuid": "e2", "freeze_frame": []}]')
    assert len(read_events(tmp_path)) == 14
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_the_shared_cases(shared_data):
    cases = list((shared_data.parent / "cases").glob("sb-*"))
    assert cases
    for case in cases:
        outcomes = cut_possessions(read_events(case))["outcome"].tolist()
        last = ["loss", "shot"] if case.name == "sb-shot-without-outcome" else ["censored"]
        assert outcomes == ["loss", *last]
