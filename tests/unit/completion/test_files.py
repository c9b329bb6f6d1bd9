"""`foldwise impute` changes nothing in a file but its missing values."""

import datetime
import gzip
from functools import partial

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

from foldwise.cli.app import app
from foldwise.errors import InputError


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_impute(source, output, *options, method="mean"):
    arguments = ["impute", source, "-o", output, "--method", method, *options]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


@pytest.fixture
def impute_text(tmp_path):
    def impute(text, *options, encoding="utf-8", output="out.csv", method="mean"):
        (tmp_path / "in.csv").write_bytes(text.encode(encoding))
        run_impute("in.csv", output, *options, method=method)
        return (tmp_path / output).read_bytes().decode(encoding)

    return impute


@pytest.mark.parametrize(
    ("observed_texts", "expected_text"),
    [
        (["1.50", "2.00", "4.00"], "2.50"),
        (["1.5", "2", "4.25"], "2.58"),
        (["1.0", "2.0", "5.0"], "3.0"),
        (["0.1", "0.30000000000000004", "0.6"], "0.3"),
        (["1,5", "2,25", "4,0"], "2,58"),
        (["1.200,50", "900,00", "3.000,00"], "1.700,17"),
        (["$1,200", "$900", "$3,000"], "$1,700"),
        (["($30.00)", "$3.00", "($6.00)"], "($11.00)"),
        (["12%", "15%", "20%"], "16%"),
        (["-1", "0", "0"], "0"),
        (["1.50E-07", "2.00E-07", "4.00E-07"], "2.50E-07"),
        (["02134", "02134", "10001"], "02134"),
        (["YES", "YES", "no"], "YES"),
        (["None", "None", "DSL"], "None"),
        (["03/04/2020", "03/14/2020", "03/06/2020"], "03/08/2020"),
        (["3.4.2020", "14.4.2020", "1.4.2020"], "6.4.2020"),
        (["1 Jan 2020", "5 Mar 2020", "29 Jan 2020"], "1 Feb 2020"),
        (["2020-01", "2020-02", "2020-07"], "2020-03"),
        (["2020-01-01T10:00:00Z", "2020-01-01T11:30:00Z", "2020-01-04T12:00:00Z"], "2020-01-02T11:10:00Z"),
        (["8:00 AM", "9:30 AM", "10:00 PM"], "1:10 PM"),
        (["2h 30m", "45 min", "1h 20m"], "1h 32m"),
        (["30:00:00", "50:00:00", "34:00:00"], "34:00:00"),
    ],
)
def test_filled_value_has_format_of_its_column(impute_text, observed_texts, expected_text):
    def create_text(last_text):
        rows = [f"{text}|{number}\n" for number, text in enumerate([last_text, *observed_texts])]
        return "".join(["value|other\n", *rows])

    assert impute_text(create_text("")) == create_text(expected_text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_everything_but_missing_values_is_copied(impute_text, encoding):
    template = (
        'Export März\r\n\r\n,"name",fee,note,\r\n'
        '0,"Zoé, A",  1.50 ,"two\nlines",\r\n'
        "1,{},2.50,=1+1,\r\n"
        ",,,,\r\n"
        '2,"Zoé, A",{},"a ""b""",\r\n'
        "\r\nSource: the billing system\r\n"
    )
    assert impute_text(template.format("?", "NA"), encoding=encoding) == template.format('"Zoé, A"', "2.00")


def test_row_without_any_value_is_filled(impute_text):
    assert impute_text("a,b\n1,\n,\n3,4\n,8\n") == "a,b\n1,6\n2,6\n3,4\n2,8\n"


def test_declared_markers_and_types_apply(impute_text):
    options = ["--missing", "-999", "--columns", "{zip: category, day: {day_first: true}}"]
    template = "zip,day,fee\n90022,01/02/2020,1\n90022,03/02/2020,3\n10001,02/02/2020,2\n{}\n"
    assert impute_text(template.format(",,-999"), *options) == template.format("90022,02/02/2020,2")


def test_indicators_are_appended(impute_text):
    assert impute_text("a;b\n1;x\n;y\n3;x", "--indicators") == "a;b;a (was missing)\n1;x;0\n2;y;1\n3;x;0\n"


def test_output_suffix_selects_separator_and_compression(tmp_path):
    (tmp_path / "in.csv").write_text('a,b\n1,"x, y"\n,z\n3,z\n')
    run_impute("in.csv", "out.tsv.gz")
    assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()) == b"a\tb\n1\tx, y\n2\tz\n3\tz\n"


def test_parquet_keeps_dtypes_and_index(tmp_path):
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 5, 3], "Int16"),
            "grade": pd.Categorical(["b", None, "b", "a"], ["b", "a", "c"], ordered=True),
            "stars": pd.Categorical([1, None, 1, 5]),
            "seen": pd.to_datetime(["2024-01-01", None, "2024-01-03", "2024-01-02"]).tz_localize("Asia/Tokyo"),
            "fee": [1.5, None, 2.5, 2.0],
        },
        index=pd.Index(list("wxyz"), name="key"),
    )
    frame.to_parquet("in.parquet")
    run_impute("in.parquet", "out.parquet")
    fills = {"count": 3, "grade": "b", "stars": 1, "seen": frame["seen"].iloc[3], "fee": 2.0}
    assert_frame_equal(pd.read_parquet("out.parquet"), frame.fillna(fills).astype({"stars": int}))


def test_workbook_keeps_cell_types(tmp_path):
    workbook = openpyxl.Workbook()
    rows = [
        ("count", "day", "share", "zip", "note"),
        (1, datetime.datetime(2024, 1, 1), 0.1, "02134", "=1+1"),
        (None, None, None, None, "b"),
        (3, datetime.datetime(2024, 1, 5), 0.3, "02134", "b"),
    ]
    for row in rows:
        workbook.active.append(row)
    workbook.active["E2"].data_type = "s"
    for cell in workbook.active["C"]:
        cell.number_format = "0%"
    workbook.save("in.xlsx")

    run_impute("in.xlsx", "out.xlsx")
    run_impute("in.xlsx", "out.csv")
    run_impute("in.xlsx", "out.parquet")

    sheet = openpyxl.load_workbook("out.xlsx").active
    rows[2] = (2, datetime.datetime(2024, 1, 3), 0.2, "02134", "b")
    assert list(sheet.values) == rows
    assert sheet["E2"].data_type == "s"
    assert (tmp_path / "out.csv").read_text().splitlines()[1:3] == [
        "1,2024-01-01,10%,02134,'=1+1",
        "2,2024-01-03,20%,02134,b",
    ]
    assert pd.read_parquet("out.parquet")["count"].tolist() == [1, 2, 3]


def test_text_becomes_typed_parquet(tmp_path):
    (tmp_path / "in.csv").write_text(";n;day;zip;fee\nr1;1,5;2024-01-01;02134;$4\nr2;;;;\nr3;2,5;2024-01-03;02134;$6\n")
    run_impute("in.csv", "out.parquet")
    assert pd.read_parquet("out.parquet").iloc[1].tolist() == ["r2", 2.0, pd.Timestamp("2024-01-02"), "02134", "$5"]


@pytest.mark.parametrize("output", ["in.csv", "./in.csv", "link.csv", "out.json"])
def test_input_is_never_overwritten(tmp_path, output):
    (tmp_path / "in.csv").write_text("a,b\n1,\n2,3\n")
    (tmp_path / "link.csv").symlink_to("in.csv")
    with pytest.raises(InputError, match=r"must be a separate file|cannot be written as \.json"):
        run_impute("in.csv", output)
    assert (tmp_path / "in.csv").read_text() == "a,b\n1,\n2,3\n"


@pytest.mark.parametrize(
    ("output", "read"),
    [
        ("out.csv", pd.read_csv),
        ("out.parquet", pd.read_parquet),
        ("out.xlsx", partial(pd.read_excel, engine="calamine")),
    ],
)
def test_draws_are_stacked_and_numbered(tmp_path, output, read):
    (tmp_path / "in.csv").write_text("a,b\n1.5,2\n,4\n2.5,7\n3.5,8\n")
    run_impute("in.csv", output, "--draws", "3", method="mice")
    stacked = read(output)
    assert stacked["draw"].tolist() == [1] * 4 + [2] * 4 + [3] * 4
    assert stacked["b"].tolist() == [2, 4, 7, 8] * 3
    assert stacked["a"].notna().all()
