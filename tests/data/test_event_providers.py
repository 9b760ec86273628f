"""What holds for every provider's reader, on the sample matches that come with kloppy."""

import pandas as pd
import pytest
from provider_samples import MATCHES, dataset_of, events_of, sample_events, sample_json

from bayesfoot.data.events.columns import COLUMN_TYPES, TYPES
from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.data.events.reading import read_events


def statsbomb_shots(raw):
    return sum(event["type"]["name"] == "Shot" for event in raw)


def opta_shots(raw):
    return sum(event["typeId"] in (13, 14, 15, 16) for event in raw["liveData"]["event"])


WHOLE_MATCHES = {
    "statsbomb_event.json": statsbomb_shots,
    "statsbomb_15986_event.json": statsbomb_shots,
    "statsbomb_3788741_event.json": statsbomb_shots,
    "statsperform_event_ma3.json": opta_shots,
    "wyscout_events_v2.json": lambda raw: sum(
        event["subEventName"] in (33, 35, 100) for event in raw["events"]
    ),
    "wyscout_events_v3.json": lambda raw: sum(bool(event["shot"]) for event in raw["events"]),
    "impect_events.json": lambda raw: sum(bool(event["shot"]) for event in raw),
    "datafactory_events.json": lambda raw: sum(
        event["type"] != 10 for event in raw["incidences"]["shots"].values()
    ),
    "metrica_events.json": lambda raw: sum(e["type"]["name"] == "SHOT" for e in raw["data"]),
}


def sample(name):
    """With the companions that kloppy takes, since several of Metrica's lie beside its events."""
    return sample_events(*next((own for _, *own in MATCHES.values() if name in own), [name]))


@pytest.mark.parametrize("name", WHOLE_MATCHES)
def test_a_whole_match_has_its_possessions_and_shots(name):
    possessions = cut_possessions(sample(name))
    assert 200 <= len(possessions) <= 480
    assert (possessions["outcome"] == "shot").sum() == WHOLE_MATCHES[name](sample_json(name))
    assert 50 < possessions["duration"].sum() / 60 < 70


@pytest.mark.parametrize("name", WHOLE_MATCHES)
def test_clocks_and_places_mean_the_same_for_all(name):
    events = sample(name)
    assert events.dtypes.astype(str).to_dict() == COLUMN_TYPES
    assert set(events["type"]) <= TYPES
    assert events["event"].is_unique
    clock = events.groupby("period")["time"]
    assert clock.min().between(0, 10).all()
    assert clock.max().between(44 * 60, 55 * 60).all()
    shots = events[events["type"] == "shot"]
    assert shots.groupby(["period", "team"])["x"].median().between(25, 52.5).all()
    assert events["y"].abs().quantile(0.99) == pytest.approx(34, abs=2)


@pytest.mark.parametrize("name", [name for name in WHOLE_MATCHES if "metrica" not in name])
def test_passers_are_known(name):
    passes = sample(name).query("type == 'pass'")
    assert passes[["player", "player_id", "team_id", "position"]].notna().all(axis=None)
    assert passes["shirt"].notna().all() or name == "wyscout_events_v2.json"
    by_depth = passes.groupby("position")["x"].mean().sort_values()
    assert list(by_depth.index) == ["goalkeeper", "defender", "midfielder", "forward"]


@pytest.mark.parametrize("name", WHOLE_MATCHES)
def test_a_complete_pass_ends_where_its_team_plays_on(name):
    events = sample(name)
    kicks = events[events["type"].isin(["pass", "cross", "shot"])]
    after = kicks.shift(-1)
    kept = (kicks["type"] == "pass") & kicks["success"] & (after["team"] == kicks["team"])
    gaps = (after["x"] - kicks["end_x"]) ** 2 + (after["y"] - kicks["end_y"]) ** 2
    assert gaps[kept.fillna(False)].median() ** 0.5 < 6


def test_a_left_back_plays_at_positive_y():
    name = "statsbomb_3788741_event.json"
    sides = {e["id"]: e["position"]["name"] for e in sample_json(name) if "position" in e}
    assert sample(name).groupby(sample(name)["event"].map(sides))["y"].mean()["Left Back"] > 15
    name = "wyscout_events_v3.json"
    sides = {str(e["id"]): e["player"]["position"] for e in sample_json(name)["events"]}
    assert sample(name).groupby(sample(name)["event"].map(sides))["y"].mean()["LB"] > 15


@pytest.mark.parametrize("provider", ["statsbomb", "statsperform", "sportec", "wyscout"])
def test_a_kloppy_dataset_gives_what_its_file_does(provider):
    events, expected = read_events(dataset_of(provider)), events_of(provider)
    # A dataset may lack the match's id, date and home side, and has no nicknames.
    unstated = ["match", "date", "home", "home_id", "player", "recipient"]
    if provider == "wyscout":  # kloppy doesn't load its substitutions
        expected = expected.query("type != 'substitution'").reset_index(drop=True)
    pd.testing.assert_frame_equal(
        events.drop(columns=unstated), expected.drop(columns=unstated), atol=0.02
    )


def test_our_table_holds_all_that_was_read(tmp_path):
    events = sample("impect_events.json")
    events.to_csv(tmp_path / "events.csv", index=False)
    for source in (events, tmp_path / "events.csv"):
        pd.testing.assert_frame_equal(read_events(source), events)
