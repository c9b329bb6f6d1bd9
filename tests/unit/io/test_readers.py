import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from foldwise.config.tables import FileConfig
from foldwise.errors import InputError
from foldwise.io.readers import read_csv_text, read_id_column, read_table
from tests.support.datasets import build_dataset_from_file
from tests.unit.io.clean_csv import CLEAN_CSV, assert_matches_clean_csv, load_dataset
from tests.unit.io.complete_table import DATA_LINES, TABLE, assert_matches_table

CLEAN_FRAME = pd.read_csv(io.StringIO(CLEAN_CSV), dtype={"id": str}, keep_default_na=False, na_values=[""])
CSV_WITH_TOTAL = "name,x\na,1,\nb,2,\nc,4,\nTotal,7,\n"
XPORT_RECORD_SIZE = 80


def write_clean_file(path):
    match path.suffix:
        case ".gz":
            path.write_bytes(gzip.compress(CLEAN_CSV.encode()))
        case ".parquet":
            CLEAN_FRAME.set_index("id").to_parquet(path)
        case ".xlsx":
            with pd.ExcelWriter(path) as writer:
                pd.DataFrame({"Read me": ["notes"]}).to_excel(writer, sheet_name="about", index=False)
                CLEAN_FRAME.to_excel(writer, sheet_name="data", index=False, startrow=2, startcol=1)


def write_complete_table(path):
    match path.suffix:
        case ".dta":
            TABLE.astype({"colour": "category"}).to_stata(path, write_index=False)
        case ".zip":
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr("export/t.csv", TABLE.to_csv(index=False))
        case ".arff":
            types = ["numeric", "numeric", "numeric", "{red,green,blue}", "{yes,no}", "{no,yes}"]
            attributes = [f"@attribute {name} {type_name}" for name, type_name in zip(TABLE, types, strict=True)]
            path.write_text("\n".join(["% synthetic", "@relation t", *attributes, "@data", *DATA_LINES]))
        case ".feather":
            TABLE.to_feather(path)
        case _:
            path.mkdir()
            TABLE.head(25).to_parquet(path / "part-0.parquet", index=False)
            TABLE.tail(15).to_parquet(path / "part-1.parquet", index=False)
            (path / "_SUCCESS").touch()


def encode_xport_record(text):
    return text.ljust(XPORT_RECORD_SIZE).encode()


def encode_xport_header(header_type, digits="0" * 30):
    return encode_xport_record(f"HEADER RECORD*******{header_type:8}HEADER RECORD!!!!!!!{digits}")


def encode_xport_variable(index, name, *, is_text):
    type_code = 2 if is_text else 1
    descriptor = np.array([type_code, 0, 8, index + 1], ">i2").tobytes() + name.ljust(56).encode()
    return (descriptor + bytes(20) + (8 * index).to_bytes(4)).ljust(140, b"\0")


def encode_xport_file():
    """Return a SAS transport file of 10 rows, in which x cycles through 1, 2, 3 and y through a, b."""
    timestamp = "01JAN24:00:00:00"
    variables = encode_xport_variable(0, "x", is_text=False) + encode_xport_variable(1, "y", is_text=True)
    parts = [
        encode_xport_header("LIBRARY"),
        encode_xport_record(f"{'SAS':8}{'SAS':8}{'SASLIB':8}{'9.4':40}{timestamp}"),
        encode_xport_record(timestamp),
        encode_xport_header("MEMBER", "0" * 17 + "1600000000140"),
        encode_xport_header("DSCRPTR"),
        encode_xport_record(f"{'SAS':8}{'T':8}{'SASDATA':8}{'9.4':40}{timestamp}"),
        encode_xport_record(timestamp),
        encode_xport_header("NAMESTR", "0000000002" + "0" * 20),
        variables.ljust(4 * XPORT_RECORD_SIZE),
        encode_xport_header("OBS"),
    ]
    for row_index in range(10):
        # In IBM floating point, 0x41 followed by one hexadecimal digit has the value of that digit.
        parts.append(bytes([0x41, 16 * (row_index % 3 + 1)]) + bytes(6))
        parts.append("ab"[row_index % 2].ljust(8).encode())
    return b"".join(parts)


@pytest.mark.parametrize("file_name", ["t.csv.gz", "t.parquet", "t.xlsx"])
def test_container_format_matches_clean_csv(tmp_path, file_name):
    write_clean_file(tmp_path / file_name)
    assert_matches_clean_csv(load_dataset(tmp_path / file_name))


@pytest.mark.parametrize("file_name", ["t.dta", "t.zip", "t.arff", "t.feather", "t.parquet", "export"])
def test_other_format_is_read(tmp_path, file_name):
    write_complete_table(tmp_path / file_name)
    assert_matches_table(build_dataset_from_file(tmp_path / file_name))


def test_sas_transport_file_is_read(tmp_path):
    (tmp_path / "t.xpt").write_bytes(encode_xport_file())
    dataset = build_dataset_from_file(tmp_path / "t.xpt", keep=["x"])
    assert dataset.labelled.features["x"].head(4).tolist() == [1, 2, 3, 1]
    assert dataset.preprocessor.classes_ == ["a", "b"]


def test_dropped_columns_may_contain_lists_and_structs(tmp_path):
    TABLE.assign(tags=[["p", "q"], []] * 20, extra=[{"k": 1}] * 40).to_parquet(tmp_path / "t.parquet")
    assert_matches_table(build_dataset_from_file(tmp_path / "t.parquet", drop=["tags", "extra"]))


@pytest.mark.parametrize(
    ("file_name", "content", "message"),
    [
        ("t.sav", b"$FL2@(#) SPSS DATA FILE", "is an SPSS file"),
        ("t.csv", b"$FL2@(#) SPSS DATA FILE", "is an SPSS file"),
        ("t.csv", b"PAR1\x15\x00", "is a Parquet file"),
        ("t.json", b'[{"y": 1}]', "is JSON"),
    ],
)
def test_unsupported_format_is_identified(tmp_path, file_name, content, message):
    (tmp_path / file_name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        build_dataset_from_file(tmp_path / file_name)


@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("t.csv.gz", CLEAN_CSV),
        ("t.xlsx", CLEAN_CSV),
        ("t.parquet", CLEAN_CSV),
        ("t.sas7bdat", "no such thing" * 40),
        ("t.dta", "no such thing" * 40),
        ("t.arff", "no such thing"),
    ],
)
def test_corrupt_file_is_reported(tmp_path, file_name, content):
    (tmp_path / file_name).write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match="cannot be read"):
        build_dataset_from_file(tmp_path / file_name)


def test_missing_file_error_suggests_the_closest_name(tmp_path):
    (tmp_path / "train.csv").write_text(CLEAN_CSV, encoding="utf-8")
    with pytest.raises(InputError, match=r"trian.csv: no such file. Did you mean 'train.csv'"):
        load_dataset(tmp_path / "trian.csv")


@pytest.mark.parametrize("text", [CLEAN_CSV, "\ufeff" + CLEAN_CSV, CSV_WITH_TOTAL])
def test_text_in_memory_is_read_like_a_file(tmp_path, text):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    expected = read_table(tmp_path / "t.csv", FileConfig(file="t.csv"))
    assert_frame_equal(read_csv_text(text, "The request").frame, expected.frame)


def test_text_in_memory_keeps_every_row_without_a_footer():
    table = read_csv_text(CSV_WITH_TOTAL, "The request", file_config=FileConfig(file="The request", footer=0))
    assert table.frame["name"].tolist() == ["a", "b", "c", "Total"]


def test_id_column_is_the_first_column(tmp_path):
    CLEAN_FRAME.to_parquet(tmp_path / "t.parquet")
    assert read_id_column(tmp_path / "t.parquet").tolist() == ["007", "008", "009", "010"]
