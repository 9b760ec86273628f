import pytest

from bayesfoot.errors import unknown

TEAMS = ["Athletic Club", "Atlético Madrid", "Everton (since 2017-11-30)", "Liverpool"]
TEAMS += ["Manchester City", "Swansea City"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Man City", "Manchester City"),
        ("Atletico", "Atlético Madrid"),
        ("Everton", "Everton (since 2017-11-30)"),
        ("Liverpol", "Liverpool"),
    ],
)
def test_a_short_name_suggests_the_team_that_it_is_short_for(typed, meant):
    assert f"Did you mean '{meant}'?" in str(unknown("team", typed, TEAMS))
