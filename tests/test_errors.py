import pytest

from bayesfoot.errors import InputError, find_team, unknown

TEAMS = ["Athletic Club", "Atlético Madrid", "Everton (since 2017-11-30)", "Liverpool"]
TEAMS += ["Manchester City", "Manchester United", "Swansea City", "Tottenham Hotspur"]
TEAMS += ["AC Milan", "Inter Milan", "West Ham United"]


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


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("liverpool", "Liverpool"),
        ("Liverpool FC", "Liverpool"),
        ("ATLETICO", "Atlético Madrid"),
        ("Man City", "Manchester City"),
        ("spur", "Tottenham Hotspur"),
        ("Ham", "West Ham United"),
        ("Milan", "AC Milan"),
    ],
)
def test_a_team_is_named_by_any_part_that_fits_only_it(typed, meant):
    assert find_team(typed, TEAMS) == meant


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("Man", "could be Manchester City or Manchester United"),
        ("spurs", "Unknown team"),
        ("L", "Unknown team"),
        ("", "Unknown team"),
    ],
)
def test_a_name_that_fits_several_teams_or_none_is_refused(typed, cause):
    with pytest.raises(InputError, match=cause):
        find_team(typed, TEAMS)
