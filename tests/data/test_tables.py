import io
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from bayesfoot.data import limits
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.reading import read_table, table_files
from bayesfoot.errors import InputError
from bayesfoot.reporting.tables import write_table

COLUMNS = (
    Column("id", "text", required=True),
    Column("name", "text", required=True),
    Column("run_time", "number", required=True),
    Column("won", "flag"),
    Column("type", "choice", choices=("pass", "throw_in")),
    Column("z", "number"),
)
CLEAN = """\
id,name,run_time,won,type
28,Défenseur,1234.5,1,pass
29,NA,-0.25,0,throw_in
30,007,1.125,,
"""
EXPECTED = [
    ["28", "Défenseur", 1234.5, True, "pass", None],
    ["29", "NA", -0.25, False, "throw_in", None],
    ["30", "007", 1.125, None, None, None],
]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def values(table):
    return table.rows.astype(object).where(table.rows.notna(), None).to_numpy().tolist()


def frame():
    return pd.DataFrame(EXPECTED, columns=[column.name for column in COLUMNS])


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


@pytest.fixture
def read(tmp_path):
    def saved(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(next(table_files(tmp_path / name)), COLUMNS, **options)

    return saved


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "capitals": CLEAN.replace("run_time", "Run Time").replace("throw_in", "Throw-In"),
    "spaces": CLEAN.replace(",", " , "),
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "title": 'Reds, "away"; by id\n\n' + CLEAN,
    "separator hint": "sep=;\n" + EUROPEAN,
    "words for flags": CLEAN.replace(",1,", ",TRUE,").replace(",0,", ",False,"),
    "ids as decimals": CLEAN.replace("28,", "28.0,").replace(",1,", ",1.0,"),
    "NA for no value": CLEAN.replace(",,", ",NA,NA"),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "european thousands": EUROPEAN.replace("1234", "1.234"),
    "spaced thousands": EUROPEAN.replace("1234", "1\N{NO-BREAK SPACE}234"),
    "true minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "header repeated": CLEAN.replace("29,", CLEAN.splitlines()[0] + "\n29,"),
    "extra column": CLEAN.replace("\n", ",note\n"),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(read, form):
    assert values(read(SAVED[form])) == EXPECTED


def test_parquet_and_dataframes(read):
    numeric_ids = frame().astype({"id": float, "name": "category"})
    assert values(read(numeric_ids.to_parquet(row_group_size=2), "table.parquet")) == EXPECTED
    assert values(read_table(numeric_ids, COLUMNS)) == EXPECTED
    assert values(read_table(frame().astype(object).set_index("id"), COLUMNS)) == EXPECTED


def test_durations_are_seconds():
    timed = frame().assign(run_time=lambda table: pd.to_timedelta(table["run_time"], unit="s"))
    assert values(read_table(timed, COLUMNS)) == EXPECTED


def test_the_sheet_that_holds_the_table_is_found(read):
    rows = [["Reds at home"], [], list(frame()), [28, *EXPECTED[0][1:]], [], *EXPECTED[1:]]
    table = read(workbook(notes=[["name", "date"]], data=rows), "table.xlsx")
    assert values(table) == EXPECTED
    assert table.rows.index.tolist() == [4, 6, 7]
    with pytest.raises(InputError, match="'first', 'second'"):
        read(workbook(first=rows, second=rows), "table.xlsx")


def test_our_own_csv_reads_back(tmp_path):
    names = ["=Reds", "-7", "'t Veld"]
    write_table(frame().assign(name=names), tmp_path / "out.csv")
    assert read_table(next(table_files(tmp_path)), COLUMNS).rows["name"].tolist() == names


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n" + CLEAN.replace("\n29", "\n \n29").replace("-0.25", "fast"), "line 5: .*'fast'"),
        (CLEAN.replace("1234.5", '"1,234"'), "line 2: `run_time` is '1,234', .* thousands"),
        (EUROPEAN.replace("1234,5", "1.234"), "line 2: `run_time` is '1.234', .* thousands"),
        (CLEAN.replace("-0.25", "-0,25"), "line 3: .* 6 cells, but the header has 5"),
        (CLEAN.replace("-0.25", "inf"), "line 3: .* isn't a finite number"),
        (CLEAN.replace(",1,", ",2,"), "line 2: `won` is '2'"),
        (CLEAN.replace("pass", "shot"), "line 2: .* isn't one of pass, throw_in"),
        (CLEAN.replace("throw_in", '"throw_in'), "line 3: a quotation mark is left open"),
        (CLEAN.replace("007", "7" * 300), "line 4: .* longer than 200"),
        (CLEAN.replace("run_time", "t"), "lacks the column `run_time`"),
        (CLEAN.replace("won", "Name"), "more than one column is called `name`"),
        (CLEAN[:-4], "line 4: .* 3 cells"),
        (CLEAN.splitlines()[0], "no rows"),
        (np.random.default_rng(0).bytes(5000), "isn't text"),
    ],
)
def test_what_is_unclear_is_refused(read, content, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        read(content)


@pytest.mark.parametrize("name", ["table.parquet", "table.xlsx"])
def test_a_file_that_is_not_what_it_says(read, name):
    with pytest.raises(InputError, match=name):
        read(CLEAN, name)


def test_faults_can_be_left_to_the_caller(read):
    table = read(CLEAN.replace("-0.25", "fast"), keep_faults=True)
    assert table.faults["column"].to_dict() == {3: "run_time"}
    assert table.rows["run_time"].isna().to_dict() == {2: False, 3: True, 4: False}


@pytest.mark.parametrize("limit", ["ROWS", "COLUMNS", "FILE_MEGABYTES"])
@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
def test_limits(read, monkeypatch, limit, name):
    monkeypatch.setattr(limits, limit, 0)
    with pytest.raises(InputError, match="the limit is 0"):
        read(CLEAN if name == "table.csv" else frame().to_parquet(), name)


def test_sizes_are_judged_unpacked(read, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "WORKBOOK_MEGABYTES", 0)
    with pytest.raises(InputError, match="megabytes unpacked"):
        read(workbook(), "table.xlsx")
    monkeypatch.setattr(limits, "FILE_MEGABYTES", 1)
    with ZipFile(tmp_path / "all.zip", "w", ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", CLEAN + "\n" * 2_000_000)
    with pytest.raises(InputError, match="2 megabytes"):
        [read_table(file, COLUMNS) for file in table_files(tmp_path / "all.zip")]


@pytest.mark.parametrize(
    ("name", "code_page"), [("Botić", "cp1250"), ("Зенит", "cp1251"), ("Beşiktaş", "cp1254")]
)
def test_a_name_in_another_code_page_is_refused_not_garbled(read, name, code_page):
    with pytest.raises(InputError, match=r"table\.csv, line 2: .* may be .*UTF-8"):
        read(CLEAN.replace("Défenseur", name).encode(code_page))


@pytest.mark.parametrize("name", ["Brøndby", "São Paulo", "Köln", "Atlético"])
def test_western_names_are_not_doubted(read, name):
    assert read(CLEAN.replace("Défenseur", name).encode("cp1252")).rows["name"].iloc[0] == name
