import pandas as pd
import pytest

from bayesfoot.cli.printing import show
from bayesfoot.reporting.tables import with_intervals, write_table

TABLE = pd.DataFrame({"team": ["=1+1", "[bold]Reds\x1b[2J", "Köln", None], "x": [-1.5, 0.25, 2, 3]})


def test_csv_is_inert_in_a_spreadsheet(tmp_path):
    write_table(TABLE, tmp_path / "t.csv")
    written = pd.read_csv(tmp_path / "t.csv")
    assert list(written["team"].fillna("")) == ["'=1+1", "[bold]Reds\x1b[2J", "Köln", ""]
    assert written["x"].equals(TABLE["x"])


@pytest.mark.parametrize(("ending", "read"), [("parquet", pd.read_parquet), ("json", pd.read_json)])
def test_other_formats_keep_the_text_as_it_is(tmp_path, ending, read):
    write_table(TABLE, tmp_path / f"t.{ending}")
    pd.testing.assert_frame_equal(read(tmp_path / f"t.{ending}"), TABLE)


def test_the_screen_obeys_nothing_in_a_name(capsys):
    show(TABLE)
    assert capsys.readouterr().out.splitlines()[2] == "[bold]Reds\ufffd[2J   0.25"


def test_the_screen_leaves_out_empty_columns_unless_there_are_no_rows(capsys):
    table = TABLE.assign(period=float("nan"), note="")
    show(table)
    show(table.head(0))
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].split() == ["team", "x"]
    assert lines[5].split() == ["team", "x", "period", "note"]


def test_intervals_fold_into_one_column():
    table = pd.DataFrame({"p": [0.01734], "p_low": [0.016], "p_high": [0.0191], "n": [3]})
    assert with_intervals(table).to_dict("list") == {"p": ["0.0173 [0.0160, 0.0191]"], "n": [3]}
