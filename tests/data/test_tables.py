import bz2
import gzip
import io
import pickle
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import bayesfoot
from bayesfoot.data import limits
from bayesfoot.data.finding.search import table_files
from bayesfoot.data.sources import decoded
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.reading import read_table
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
    "totals": CLEAN + "Total,,1235.375,,\n\n",
    "full-width choice": CLEAN.replace("pass", "\uff50\uff41ss."),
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


@pytest.mark.parametrize(
    ("typed", "ids"),
    [
        (["1", "1,000", "1,886,347"], ["1", "1000", "1886347"]),
        (["1", "1.000", "1.886.347"], ["1", "1000", "1886347"]),
        (["1", "1 000", "cup"], ["1", "1000", "cup"]),
        (["1", "1.000", "1.250"], None),
        (["1,250", "1250", "7"], None),
    ],
)
def test_ids_with_thousands_marks(read, typed, ids):
    assert read(frame().assign(id=typed).to_csv()).rows["id"].tolist() == (ids or typed)


def test_a_point_in_an_id_sets_off_thousands_beside_decimal_commas(read):
    assert read(EUROPEAN.replace("28;", "1.028;")).rows["id"].tolist() == ["1028", "29", "30"]


def test_a_name_that_is_no_total_stays(read):
    assert read(CLEAN + "Total,,3,,\n").rows["id"].iloc[-1] == "Total"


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
        (CLEAN.replace("-0.25", "10²"), "line 3: .* isn't a number"),
        (CLEAN.replace("-0.25", "-\u0660.\u0662"), "line 3: .* isn't a number"),
        (CLEAN.encode("utf-16-le"), "isn't text.*utf-16-le"),
        (CLEAN.encode("utf-16")[:-1], "marked as utf-16le, but is cut short"),
        (CLEAN.replace("Défenseur", "Šťastný").encode("cp1250"), "in UTF-8 or Windows-1252"),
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


@pytest.mark.parametrize("limit", ["ROWS", "COLUMNS"])
@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
def test_limits(read, monkeypatch, limit, name):
    monkeypatch.setattr(limits, limit, 0)
    with pytest.raises(InputError, match="the limit is 0"):
        read(CLEAN if name == "table.csv" else frame().to_parquet(), name)


def test_sizes_are_judged_unpacked(read, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "WORKBOOK_MEGABYTES", 0)
    with pytest.raises(InputError, match="megabytes unpacked"):
        read(workbook(), "table.xlsx")
    with ZipFile(tmp_path / "all.zip", "w", ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", CLEAN + "\n" * 2_000_000)
    with pytest.raises(InputError, match="2 megabytes"):
        next(table_files(tmp_path / "all.zip")).text(megabytes=1)


@pytest.mark.parametrize(("ending", "pack"), [("gz", gzip.compress), ("bz2", bz2.compress)])
def test_packed_tables_of_every_format(read, tmp_path, ending, pack):
    saved = {
        "csv": CLEAN.encode(),
        "tsv": SAVED["tabs"].encode(),
        "txt": SAVED["utf-16"],
        "parquet": frame().to_parquet(),
        "xlsx": workbook(data=[list(frame()), *EXPECTED]),
    }
    for kind, content in saved.items():
        assert values(read(pack(content), f"table.{kind}.{ending}")) == EXPECTED
    assert len(list(table_files(tmp_path, COLUMNS))) == len(saved)


@pytest.mark.parametrize("name", ["Brøndby", "São Paulo", "Köln", "Sàbregat"])
def test_windows_1252_is_read_and_said_once(tmp_path, caplog, name):
    (tmp_path / "old.csv").write_bytes(CLEAN.replace("Défenseur", name).encode("cp1252"))
    (tmp_path / "new.csv").write_bytes(CLEAN.replace("Défenseur", name).encode("utf-16"))
    files = list(table_files(tmp_path, COLUMNS))
    assert not caplog.text
    assert {read_table(file, COLUMNS).rows["name"].iloc[0] for file in files * 2} == {name}
    (said,) = caplog.messages
    assert "old.csv isn't Unicode" in said


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Botić", "cp1250"), ("Зенит", "windows-1251"), ("Köln", "latin-1"), ("Botic", "UTF-16-LE")],
)
def test_a_named_encoding_goes_with_the_file_and_spares_unicode(tmp_path, caplog, name, encoding):
    text = CLEAN.replace("Défenseur", name)
    for saved_as in (encoding, "utf-8", "utf-16"):
        (tmp_path / f"in {saved_as}.csv").write_bytes(text.encode(saved_as))
    with bayesfoot.encoding(encoding):
        sent = pickle.dumps(list(table_files(tmp_path, COLUMNS)))
    names = [read_table(file, COLUMNS).rows["name"].iloc[0] for file in pickle.loads(sent)]
    assert (names, caplog.text) == ([name] * 3, "")
    assert next(table_files(tmp_path)).encoding is None


@pytest.mark.parametrize("name", ["klingon", "base64", ""])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(InputError, match=f"no encoding called '{name}'"), bayesfoot.encoding(name):
        pass


@pytest.mark.parametrize("name", ["utf-8", "ascii"])
def test_an_encoding_that_does_not_fit_is_refused(read, name):
    with bayesfoot.encoding(name), pytest.raises(InputError, match=f"isn't text in .*{name}"):
        read(CLEAN.encode("cp1252"))


def test_a_head_may_end_inside_a_character(caplog):
    assert decoded("id,Ádám,Á".encode()[:-1]).startswith("id,")
    assert not caplog.text
