import re
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.escape import unescape

from bayesfoot.errors import InputError
from bayesfoot.reporting import workbooks
from bayesfoot.reporting.tables import write_parts, write_table


def test_text_stays_text(tmp_path):
    texts = ["=1+1", "#N/A", "@A1", "007", " Łódź ", "a\x0bb\x00", "_x0041_", "\uffff", "a\r\nb"]
    write_table(pd.DataFrame({"=name": texts}), path := tmp_path / "t.xlsx")
    cells = [cell for (cell,) in openpyxl.load_workbook(path).active.rows]
    assert [unescape(cell.value) for cell in cells] == ["=name", *texts]
    assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    assert {cell.data_type for cell in cells} == {"s"}


def test_parts_are_joined_and_keep_their_types(tmp_path):
    table = pd.DataFrame(
        {
            "count": pd.array([1, None, 3], "Int64"),
            "share": [0.25, np.nan, np.inf],
            "goal": pd.array([True, False, None], "boolean"),
            "team": pd.Categorical(["a", None, "b"]),
            "date": pd.to_datetime(["2020-01-02", None, "2021-03-04"]),
        }
    )
    write_parts([table[:0], table[:1], table[1:]], path := tmp_path / "t.XLSX")
    assert list(openpyxl.load_workbook(path).active.values) == [
        tuple(table.columns),
        (1, 0.25, True, "a", pd.Timestamp("2020-01-02")),
        (None, None, False, None, None),
        (3, "inf", None, "b", pd.Timestamp("2021-03-04")),
    ]


def test_what_excel_cant_hold_is_refused_and_the_earlier_file_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "SHEET_ROWS", 5)
    path, two = tmp_path / "t.xlsx", pd.DataFrame({"a": [1, 2]})
    write_parts([two, two], path)
    with pytest.raises(InputError, match="at most 4 rows"):
        write_parts([two, two, two[:1]], path)
    with pytest.raises(InputError, match="32,767 characters"):
        write_table(pd.DataFrame({"a": ["x" * 32_768]}), path)
    assert list(tmp_path.iterdir()) == [path]
    assert len(pd.read_excel(path)) == 4


FULL_DISK = """
import resource, sys
from bayesfoot.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
sys.exit(main(["possessions", "events.csv", "--out", "out.xlsx"]))
"""


@pytest.mark.parametrize(("events", "room"), [(3000, 20_000), (2, 3000)], ids=["rows", "zip"])
def test_a_full_disk_gives_one_error(tmp_path, events, room):
    rows = (f"m,1,{second},{'AB'[second % 2]},pass\n" for second in range(events))
    (tmp_path / "events.csv").write_text("match,period,time,team,type\n" + "".join(rows))
    command = [sys.executable, "-c", FULL_DISK, str(room)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert re.fullmatch(r"error: out.xlsx: there is no room[^\n]*\n", done.stderr)
    assert [path.name for path in tmp_path.iterdir()] == ["events.csv"]
