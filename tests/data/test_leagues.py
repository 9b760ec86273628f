import numpy as np
import pytest

from bayesfoot.data.leagues import BUNDLED, find_league, league_counts, leagues, published_table
from bayesfoot.errors import InputError


def test_six_leagues_are_listed_with_their_credit():
    table = leagues()
    assert list(table) == ["league", "title", "evidence", "teams", "matches", "source"]
    assert table["evidence"].value_counts().to_dict() == {"counts": 5, "published table": 1}
    assert table.loc[table["evidence"] == "counts", "source"].str.contains("CC BY 4.0").all()


@pytest.mark.parametrize("name", leagues().query("evidence == 'counts'")["league"])
def test_a_bundled_season_is_a_double_round_robin(name):
    counts = league_counts(name)
    teams = counts.sides["team"].nunique()
    assert (counts.sides.groupby(["team", "opponent", "home"]).size() == 1).all()
    assert len(counts.sides) == 2 * teams * (teams - 1)
    owners = counts.cells[["match", "team", "opponent"]].drop_duplicates(ignore_index=True)
    assert owners.equals(counts.sides[["match", "team", "opponent"]])


def test_the_published_table_has_the_papers_pattern():
    table = published_table()
    assert list(table) == ["position", "p_k", "p_s", "b"]
    assert table["position"].tolist() == list(range(1, 21))
    assert (table["p_k"].idxmax(), table["p_k"].idxmin()) == ("Arsenal", "Reading")
    # b is nearly a line in p_k, so a mistyped figure would stand out.
    assert np.abs(table["b"] - (2.67 * table["p_k"] - 1.43)).max() < 0.015


def test_a_misspelt_league_suggests_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'laliga-2017'"):
        find_league("la-liga-2017")


def test_the_published_season_has_no_counts():
    with pytest.raises(InputError, match="only a published table"):
        league_counts("epl-2012")


def test_the_bundled_leagues_are_small():
    assert sum(path.stat().st_size for path in BUNDLED.glob("*.csv*")) < 600_000
