import datetime

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from foldwise.io.statistical_files import read_sas_dataset, read_sas_transport, read_stata


def test_sas_transport_file_preserves_zeros_and_dates(tmp_path):
    days = [datetime.date(2024, 1, day) for day in (1, 2, 3, 4)]
    pyreadstat.write_xport(pd.DataFrame({"x": [0, 1.5, np.nan, -2], "day": days}), tmp_path / "t.xpt")
    frame = read_sas_transport(tmp_path / "t.xpt")
    np.testing.assert_array_equal(frame["x"], [0, 1.5, np.nan, -2])
    assert frame["day"].dt.date.tolist() == days


def test_sas_dataset_is_decoded_in_its_declared_encoding(tmp_path):
    cities = ["Zürich", "Łódź", "北京"]
    pyreadstat.write_sas7bdat(pd.DataFrame({"city": cities}), tmp_path / "t.sas7bdat")
    assert read_sas_dataset(tmp_path / "t.sas7bdat")["city"].tolist() == cities


@pytest.mark.parametrize(
    ("values", "labels", "expected"),
    [
        ([18, 35, 90, 41], {90: "90 or older"}, [18, 35, 90, 41]),
        ([90, 90], {90: "90 or older"}, [90, 90]),
        ([1, 2, 3, 4, 5], {1: "never", 5: "always"}, [1, 2, 3, 4, 5]),
        ([1, 2, 1], {1: "north", 2: "south"}, ["north", "south", "north"]),
        ([1, 2, 3], {1: "north", 2: "south"}, ["north", "south", "3"]),
        ([1, 2, 3], {1: "north", 2: "other", 3: "other"}, ["north", "other", "other"]),
    ],
)
def test_stata_labels_apply_only_if_they_cover_most_values(tmp_path, values, labels, expected):
    pd.DataFrame({"x": values}).to_stata(tmp_path / "t.dta", write_index=False, value_labels={"x": labels})
    assert read_stata(tmp_path / "t.dta")["x"].tolist() == expected


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252"])
def test_sas_transport_text_is_decoded(tmp_path, encoding):
    path = tmp_path / "t.xpt"
    pyreadstat.write_xport(pd.DataFrame({"city": ["Zürich"]}), path)
    path.write_bytes(path.read_bytes().replace("Zürich".encode(), "Zürich".encode(encoding).ljust(7)))
    assert read_sas_transport(path)["city"].tolist() == ["Zürich"]
