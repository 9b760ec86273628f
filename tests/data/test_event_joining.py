"""Matches from several providers, and the flat tables that other libraries write."""

import json
from collections import Counter
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from provider_samples import MATCHES, SAMPLES, dataset_of, events_of, sample_json

from bayesfoot import InputError, match_sheets, read_events
from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.data.events.reading import Batch, join_matches


def logged(provider, match, teams=("Reds", "Blues"), seed=0, passes=900, **same):
    """The seed decides the play. Each provider misses some of it, and has its own clock."""
    rng, noise = np.random.default_rng(seed), np.random.default_rng(len(provider))
    side = (rng.random(passes) < 0.2).cumsum() % 2
    events = pd.DataFrame(
        {
            "match": match,
            "period": np.repeat([1, 2], passes // 2),
            "time": np.sort(rng.uniform(2, 2700, (2, passes // 2))).ravel(),
            "team": np.array(teams)[side],
            "type": "pass",
            "goal": False,
        }
    )
    events = events.assign(time=events["time"] + noise.uniform(-0.8, 0.8, passes), **same)
    events = events.assign(team_id=provider + events["team"])[noise.random(passes) < 0.95]
    return Batch(f"{provider}/{match}", provider, events)


def teams_by_match(*batches):
    return join_matches(batches).groupby("match")["team"].agg(frozenset).to_dict()


def test_two_providers_teams_under_other_names_are_kept_apart_and_named(caplog):
    found = teams_by_match(logged("opta", "1"), logged("wyscout", "71", ("Rojos", "Azules")))
    assert found == {"1": {"Reds", "Blues"}, "71": {"Rojos", "Azules"}}
    assert "opta has Blues, Reds; wyscout has Azules, Rojos" in caplog.text


def test_short_logs_are_known_by_their_teams_and_their_day_or_passes():
    first = logged("opta", "1", passes=10, date="2024-02-03")
    for other, matches in [
        (logged("wyscout", "2", passes=10), {"1"}),
        (logged("wyscout", "2", passes=10, seed=1, date="2024-02-03"), {"1"}),
        (logged("wyscout", "2", passes=10, seed=1), {"1", "2"}),
        (logged("wyscout", "2", passes=10, date="2024-09-03"), {"1", "2"}),
    ]:
        assert set(teams_by_match(first, other)) == matches


def test_a_clip_never_stands_in_for_its_match():
    whole = logged("wyscout", "2")
    clip = whole.events[whole.events["time"] < 120].assign(match="clip")
    assert set(teams_by_match(Batch("clip.csv", "table", clip), whole)) == {"2"}
    two_passes = Batch("typed.csv", "table", clip.groupby("team").head(1))
    assert set(teams_by_match(two_passes, whole)) == {"clip", "2"}


def test_clubs_that_differ_in_their_letters_stay_apart():
    ours, theirs = ("FC Reds", "Blues"), ("Reds SC", "Blues FC")
    found = teams_by_match(logged("opta", "1", ours), logged("wyscout", "2", theirs, seed=1))
    assert found["2"] == {"Reds SC", "Blues"}


def test_a_copy_gives_its_fixture():
    dated = logged("wyscout", "2", date="2024-02-03", home_id="wyscoutBlues")
    events = join_matches([logged("opta", "1"), dated])
    assert events[["match", "date", "home", "home_id"]].drop_duplicates().to_numpy().tolist() == [
        ["1", pd.Timestamp("2024-02-03"), "Blues", "optaBlues"]
    ]


def test_one_id_for_two_matches():
    other = ("REDS FC", "Greens")
    assert teams_by_match(logged("opta", "1"), logged("wyscout", "1", other, seed=1)) == {
        "opta-1": {"Reds", "Blues"},
        "wyscout-1": {"Reds", "Greens"},
    }
    with pytest.raises(InputError, match="match 1 is also in opta/1"):
        join_matches([logged("opta", "1"), logged("opta", "1", other)])


def test_halves_may_be_in_different_files_but_not_from_different_providers():
    def half(provider, match, period):
        batch = logged(provider, match, date="2024-02-03")
        return batch._replace(events=batch.events[batch.events["period"] == period])

    whole = join_matches([logged("opta", "1", date="2024-02-03")])
    assert_frame_equal(join_matches([half("opta", "1", 2), half("opta", "1", 1)]), whole)
    with pytest.raises(InputError, match="match 2 is also in opta/1"):
        join_matches([half("opta", "1", 1), half("wyscout", "2", 2)])


def as_statsbombpy(raws, flatten, ids):
    rows = []
    for raw in raws:
        row = raw | {"match_id": 15986}
        own = raw["type"]["name"].lower().replace("goal keeper", "goalkeeper").strip("*")
        if flatten and (own := own.replace(" ", "_")) in row:
            row |= {f"{own}_{key}": value for key, value in row.pop(own).items()}
        for key, value in list(row.items()):
            if isinstance(value, dict) and "name" in value:
                row[key] = value["name"]
                if ids and key in ("team", "player", "pass_recipient", "substitution_replacement"):
                    row[f"{key}_id"] = value["id"]
        rows.append(row)
    return pd.DataFrame(rows).sort_values("type", kind="stable", ignore_index=True)


@cache
def every_kind_of_event():
    """The first few of a match's events with each type and each set of details."""
    seen, kept = Counter(), []
    for raw in sample_json("statsbomb_15986_event.json"):
        details = (value for value in raw.values() if isinstance(value, dict))
        seen[kind := (raw["type"]["name"], *(key for one in details for key in one))] += 1
        kept += [raw] * (seen[kind] <= 3)
    return kept


@pytest.mark.parametrize("saved", ["memory", "csv.gz", "parquet", "parquet read back"])
@pytest.mark.parametrize(("flatten", "ids"), [(True, True), (True, False), (False, True)])
def test_statsbombpy_means_what_the_json_does(tmp_path, saved, flatten, ids):
    (tmp_path / "15986.json").write_text(json.dumps(raws := every_kind_of_event()))
    source = frame = as_statsbombpy(raws, flatten, ids)
    if saved != "memory":
        source = tmp_path / f"events.{saved.split()[0]}"
        frame.to_csv(source) if saved == "csv.gz" else frame.to_parquet(source)
        source = pd.read_parquet(source) if "back" in saved else source
    expected, events = read_events(tmp_path / "15986.json"), read_events(source)
    columns = [name for name in events if name != "shirt" and (ids or not name.endswith("_id"))]
    assert_frame_equal(events[columns], expected[columns])
    assert len(read_events([source, tmp_path / "15986.json"])) == len(expected)


def test_statsbombpy_without_outcomes_is_refused():
    raws = sample_json("statsbomb_15986_event.json")[:400]
    with pytest.raises(InputError, match="without its column `pass_outcome`"):
        read_events(as_statsbombpy(raws, flatten=True, ids=True).drop(columns="pass_outcome"))


@pytest.mark.parametrize("provider", ["statsbomb", "statsperform", "metrica"])
def test_to_df_comes_close_to_the_providers_files(tmp_path, provider):
    paths = [SAMPLES / name for name in MATCHES[provider][1:]]
    frame = dataset_of(provider).to_df()
    frame.to_csv(tmp_path / "final.csv", sep=";" if provider == "metrica" else ",")
    frame.to_parquet(tmp_path / "final.parquet")
    events, own = read_events(tmp_path / "final.csv"), events_of(provider).copy()
    for other in (tmp_path / "final.parquet", frame.assign(match="final")):
        assert_frame_equal(read_events(other), events)
    ours, theirs = cut_possessions(events), cut_possessions(own)
    assert len(ours) == pytest.approx(len(theirs), rel=0.07)
    assert ours["length"].sum() == pytest.approx(theirs["length"].sum(), rel=0.06)
    assert events["goal"].sum() == own["goal"].sum()
    # kloppy starts Metrica's first half at the metadata's clip, a few seconds after the kick-off.
    for table in (events, own):
        table["time"] -= table.groupby("period")["time"].transform("min")
    shots = [table.loc[table["type"] == "shot", ["time", "x", "y"]] for table in (events, own)]
    assert np.median(np.abs(shots[0].to_numpy() - shots[1].to_numpy()), axis=0).max() < 2
    names = dict(own[["team_id", "team"]].dropna().to_numpy())
    assert len(match_sheets([*paths, frame.assign(team=frame["team_id"].map(names))])) == 1


@pytest.mark.parametrize(
    ("header", "whose"),
    [
        ("Team,Type,Subtype,Period,Start Frame,Start Time [s],End Frame", "Metrica's CSV"),
        ("id,minute,second,teamId,period,type,outcomeType", "WhoScored's"),
    ],
)
def test_flat_tables_that_are_not_read_say_what_to_give(tmp_path, header, whose):
    (tmp_path / "events.csv").write_text(f"{header}\n1,2,3,4,5,6,7\n")
    with pytest.raises(InputError, match=rf"events\.csv: .*{whose}.* Give "):
        read_events(tmp_path)
