import pytest

from foldwise.errors import InputError
from tests.support.datasets import build_dataset_from_file
from tests.unit.io.complete_table import DATA_LINES, HEADER_LINE, TABLE, assert_matches_table, write_csv_lines

EXTRA_HEADER_LINES = [
    pytest.param(["First score,Second score,How many?,Which colour?,Are you a member?,Outcome"], id="descriptions"),
    pytest.param(["mm,kg,pieces,,,"], id="units"),
    pytest.param(["First,Second,Third,Fourth,Fifth,Last", "q1,q2,q3,q4,q5,q6"], id="two extra rows"),
]


@pytest.mark.parametrize("target", [TABLE["y"].iloc[0], "y"])
def test_missing_header_is_reported(tmp_path, target):
    with pytest.raises(InputError, match=r"seems to have no header: line 1.*`header: false`"):
        build_dataset_from_file(write_csv_lines(tmp_path, DATA_LINES), target=target)


def test_header_false_numbers_the_columns(tmp_path):
    path = write_csv_lines(tmp_path, DATA_LINES)
    assert_matches_table(build_dataset_from_file(path, {"header": False}, target="column 6"))


@pytest.mark.parametrize("extra_lines", EXTRA_HEADER_LINES)
def test_multirow_header_is_reported(tmp_path, extra_lines):
    path = write_csv_lines(tmp_path, [HEADER_LINE, *extra_lines, *DATA_LINES])
    with pytest.raises(InputError, match=f"line 2: .*`header: {len(extra_lines) + 1}`"):
        build_dataset_from_file(path)


@pytest.mark.parametrize("extra_lines", EXTRA_HEADER_LINES)
def test_header_option_skips_extra_rows(tmp_path, extra_lines):
    path = write_csv_lines(tmp_path, [HEADER_LINE, *extra_lines, *DATA_LINES])
    assert_matches_table(build_dataset_from_file(path, {"header": len(extra_lines) + 1}))
