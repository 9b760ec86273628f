import pandas as pd
import pytest

from bayesfoot.cli.printing import show
from bayesfoot.reporting.tables import as_text, with_intervals, write_table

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


def test_a_terminal_leaves_out_empty_columns_and_a_pipe_keeps_them(capsys, monkeypatch):
    table = TABLE.assign(period=float("nan"), note="")
    show(table)
    assert "period  note" in capsys.readouterr().out
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    show(table)
    assert "period" not in capsys.readouterr().out
    show(table.head(0))
    assert "period" in capsys.readouterr().out


def test_whole_numbers_have_no_decimals_and_zero_has_no_sign():
    table = pd.DataFrame({"period": [1.0, 2.0, None], "gain": [-0.0001, 0.25, 0.1]})
    assert as_text(table).to_numpy().tolist() == [["1", "0.000"], ["2", "0.250"], ["", "0.100"]]


def test_intervals_fold_into_one_column():
    table = pd.DataFrame({"p": [0.01734], "p_low": [0.016], "p_high": [0.0191], "n": [3]})
    assert with_intervals(table).to_dict("list") == {"p": ["0.0173 [0.0160, 0.0191]"], "n": [3]}
