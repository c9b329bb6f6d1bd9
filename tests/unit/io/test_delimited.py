"""Each common variant of a CSV file gives the values of the clean file, or an error that names the cause."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.config.tables import FileConfig
from foldwise.errors import InputError
from foldwise.io import delimited
from foldwise.io.readers import read_table
from foldwise.utils.limits import LIMITS, Limit
from tests.unit.io.clean_csv import CLEAN_CSV, assert_matches_clean_csv, load_dataset

LINES = CLEAN_CSV.splitlines()
HEADER_LINE, *DATA_LINES = LINES
SEMICOLON_CSV = CLEAN_CSV.replace(",", ";").replace(".", ",")
AMBIGUOUS_DECIMAL_CSV = "id;x;y\n1;1.200;a\n2;3.400;b\n"


def prepend_column(name, values):
    return "\n".join(f"{value},{line}" for value, line in zip([name, *values], LINES, strict=True))


CSV_VARIANTS = {
    "clean": CLEAN_CSV,
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "pipes": CLEAN_CSV.replace(",", "|"),
    "semicolons and decimal commas": SEMICOLON_CSV,
    "quoted decimal commas": (
        CLEAN_CSV.replace("1.5", '"1,5"').replace("2.25", '"2,25"').replace("25000.5", '"25000,5"')
    ),
    "crlf": CLEAN_CSV.replace("\n", "\r\n"),
    "cr": CLEAN_CSV.replace("\n", "\r"),
    "no final newline": CLEAN_CSV.rstrip(),
    "spaces around values and names": CLEAN_CSV.replace(",", " , "),
    "all fields quoted": "\n".join('"' + line.replace(",", '","') + '"' for line in LINES),
    "letter case of values": CLEAN_CSV.replace("1200,yes", "1200,YES").replace("25000.5,no", "25000.5,No"),
    "letter case of names": CLEAN_CSV.replace("id,", "ID,").replace(",y\n", ",Y\n"),
    "title rows": "Customer export\nmade on,2024-01-01\n\n" + CLEAN_CSV,
    "padded title": "Customer export,,,,,\n" + CLEAN_CSV,
    "excel separator line": "sep=;\n" + SEMICOLON_CSV,
    "empty rows": "\n" + CLEAN_CSV.replace("\n008", "\n\n,,,,,\n008") + "\n \n",
    "row of dashes": CLEAN_CSV.replace("\n007", "\n,-,---,,,\n007"),
    "trailing commas": CLEAN_CSV.replace("\n", ",\n"),
    "trailing commas on data rows": "\n".join([HEADER_LINE, *(line + "," for line in DATA_LINES)]),
    "repeated header": "\n".join([*LINES[:3], HEADER_LINE, *LINES[3:]]),
    "pandas index": prepend_column("", [0, 1, 2, 3]),
    "index saved twice": prepend_column("Unnamed: 0", [1, 2, 3, 4]),
    "r row names": "\n".join([HEADER_LINE, *(f'"{number}",{line}' for number, line in enumerate(DATA_LINES, 1))]),
    "thousands commas": CLEAN_CSV.replace("1200", '"1,200"').replace("25000.5", '"25,000.5"'),
    "thousands points": SEMICOLON_CSV.replace("1200", "1.200").replace("25000,5", "25.000,5"),
    "thousands spaces": SEMICOLON_CSV.replace("1200", "1\u00a0200").replace("25000,5", "25 000,5"),
    "currency": CLEAN_CSV.replace("1200", "$1200").replace("25000.5", '"$25,000.50"').replace("300", "$300"),
    "r missing values": CLEAN_CSV.replace(",,", ",NA,"),
    **{
        f"missing marker {marker}": CLEAN_CSV.replace("008,,", f"008,{marker},")
        for marker in ["?", "NA", "N/A", "NaN", "NULL", " "]
    },
}
FIELD_CHARACTERS = st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(' ,;"\n')
FIELDS = st.text(FIELD_CHARACTERS, max_size=8).map(str.strip)


def write_csv(directory, text, encoding="utf-8"):
    path = directory / "t.csv"
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_csv_variant_matches_clean_file(tmp_path, variant):
    assert_matches_clean_csv(load_dataset(write_csv(tmp_path, CSV_VARIANTS[variant])))


def test_rows_are_read_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_ROWS", 3)
    assert_matches_clean_csv(load_dataset(write_csv(tmp_path, CLEAN_CSV)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_common_encoding_is_detected(tmp_path, encoding):
    assert_matches_clean_csv(load_dataset(write_csv(tmp_path, CLEAN_CSV, encoding)))


def test_configured_encoding_is_used(tmp_path):
    dataset = load_dataset(write_csv(tmp_path, "id,年龄,y\n1,30,是\n2,40,否\n", "gbk"), encoding="gbk")
    assert list(dataset.labelled.features) == ["年龄"]
    assert sorted(dataset.preprocessor.classes_) == ["否", "是"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t.csv is empty"),
        (HEADER_LINE, "no labels"),
        (CLEAN_CSV.replace("Bern", "Bern, CH"), "line 5: 7 fields where the header has 6"),
        (CLEAN_CSV + "011,4", "line 6: 2 fields"),
        (CLEAN_CSV.replace("None", '"None'), "line 3: a quote opens"),
        (CLEAN_CSV.replace("town", "income"), "two columns named 'income'"),
        (CLEAN_CSV.replace("009", "007"), "line 4: the 'id' '007' is repeated"),
        (CLEAN_CSV.replace("009", ""), "line 4: 'id' is empty"),
        (CLEAN_CSV.replace("id,", "idx,"), "no column 'id'.*Did you mean 'idx'"),
        (AMBIGUOUS_DECIMAL_CSV, r"line 2: '1.200' in 'x' can be read in two ways.*`decimal"),
        ("id,x,y\n1,01/02/2024,a\n2,03/04/2024,b\n", r"line 2: '01/02/2024'.*day_first"),
        (CLEAN_CSV.replace("Bern", "Be\0rn"), "line 5 has a NUL"),
    ],
)
def test_invalid_csv_error_names_the_location(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_dataset(write_csv(tmp_path, text))


@pytest.mark.parametrize(("decimal", "expected"), [(",", [1200, 3400]), (".", [1.2, 3.4])])
def test_decimal_option_resolves_ambiguous_numbers(tmp_path, decimal, expected):
    dataset = load_dataset(write_csv(tmp_path, AMBIGUOUS_DECIMAL_CSV), decimal=decimal)
    assert dataset.labelled.features["x"].tolist() == expected


def test_decimal_separator_is_inferred_from_other_columns(tmp_path):
    dataset = load_dataset(write_csv(tmp_path, "id;x;z;y\n1;1.200;0,5;a\n2;3.400;1,25;b\n"))
    assert dataset.labelled.features["x"].tolist() == [1200, 3400]


@pytest.mark.parametrize("limit", [Limit.ROWS, Limit.COLUMNS, Limit.CATEGORIES, Limit.CLASSES])
def test_file_above_a_limit_is_rejected(tmp_path, monkeypatch, limit):
    monkeypatch.setitem(LIMITS, limit, 1)
    with pytest.raises(InputError, match=f"{limit.value}; the limit is 1"):
        load_dataset(write_csv(tmp_path, CLEAN_CSV))


@given(st.lists(st.tuples(FIELDS, FIELDS), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_arbitrary_text_round_trips(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("text") / "t.csv"
    column_names = ["id", "p", "q"]
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter=separator)
        writer.writerow(column_names)
        writer.writerows((f"r{index}", *row) for index, row in enumerate(rows))
    frame = read_table(path, FileConfig(file="t.csv"), column_names).frame
    assert list(zip(frame["p"], frame["q"], strict=True)) == rows
