"""Datasets that a user loaded with kloppy, and perhaps filtered or transformed."""

from dataclasses import replace

import pandas as pd
import pytest
from kloppy import tracab
from kloppy.domain import Provider
from provider_samples import SAMPLES, dataset_of, events_of

from bayesfoot.data.events.reading import read_events
from bayesfoot.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore")

PLAY = ["period", "time", "type", "team_id", "player_id", "success", "goal", "card", "kind"]
PLACES = ["x", "y", "end_x", "end_y"]
PASSES = ["pass", "cross", "throw_in", "free_kick", "corner", "goal_kick", "kick_off"]
each_provider = pytest.mark.parametrize("provider", ["statsbomb", "impect", "datafactory"])


def of_types(events, types, columns=(*PLAY, *PLACES)):
    return events.loc[events["type"].isin(types), list(columns)].reset_index(drop=True)


@each_provider
def test_a_dataset_gives_what_its_files_do(provider):
    columns = [*PLAY, *PLACES, "recipient_id", "shirt"]
    events, expected = (
        table.set_index("event").sort_index()[columns]
        for table in (read_events(dataset_of(provider)), events_of(provider))
    )
    pd.testing.assert_frame_equal(events, expected, atol=0.002)


@each_provider
@pytest.mark.parametrize(("kept", "types"), [("pass", PASSES), ("shot", ["shot"])])
def test_a_filtered_dataset_gives_what_was_kept(provider, kept, types):
    events = read_events(dataset_of(provider).filter(kept))
    types = set(types) - {"goal_kick"}  # which kloppy doesn't count among DataFactory's passes
    pd.testing.assert_frame_equal(of_types(events, types), of_types(events_of(provider), types))
    assert not events["type"].isin(["out", "foul", "card", "substitution", "recovery"]).any()


@pytest.mark.parametrize("provider", ["statsbomb", "impect"])
def test_keeping_duels_does_not_bring_back_the_touches_that_they_are_logged_on(provider):
    events = read_events(dataset_of(provider).filter("duel"))
    assert set(events["type"]) - {"loose_ball"} == {"aerial", "tackle"}


@pytest.mark.parametrize(
    ("orientation", "system"),
    [("STATIC_HOME_AWAY", "wyscout"), ("AWAY_HOME", "opta"), ("BALL_OWNING_TEAM", "kloppy")],
)
def test_an_unknown_providers_dataset_goes_by_kloppys_types(orientation, system):
    moved = dataset_of("statsbomb").transform(
        to_orientation=orientation, to_coordinate_system=system
    )
    moved.metadata = replace(moved.metadata, provider=Provider.OTHER)
    events, expected = read_events(moved), events_of("statsbomb")
    types = [*PASSES, "shot", "card", "substitution", "aerial", "clearance"]
    columns = [*PLAY[:-1], *PLACES]
    pd.testing.assert_frame_equal(
        of_types(events, types, columns), of_types(expected, types, columns), atol=0.02
    )
    changes = [of_types(table, ["substitution"], ["recipient_id"]) for table in (events, expected)]
    pd.testing.assert_frame_equal(*changes)
    assert events["kind"].value_counts()["head"] == expected["kind"].value_counts()["head"]


def test_datasets_with_no_ids_are_told_apart_by_their_events():
    first, other = (dataset_of("statsbomb").filter(kept) for kept in ("shot", "clearance"))
    assert read_events([first, other, first])["match"].nunique() == 2
    assert set(read_events(dataset_of("datafactory"))["match"]) == {"1111111"}


def test_what_holds_no_events_is_refused():
    frames = tracab.load(SAMPLES / "tracab_meta.xml", SAMPLES / "tracab_raw.dat")
    with pytest.raises(InputError, match="this is tracking, not events"):
        read_events(frames)
    with pytest.raises(InputError, match="holds no events"):
        read_events(dataset_of("statsbomb").filter(lambda event: False))
