"""A table without missing values, long enough for header and footer detection."""

import numpy as np
from numpy.testing import assert_allclose

from tests.support.tables import make_classification_table

TABLE = make_classification_table(40, missing_rate=0).drop(columns="id").replace("None", "blue")
HEADER_LINE, *DATA_LINES = TABLE.to_csv(index=False).splitlines()


def write_csv_lines(directory, lines):
    path = directory / "t.csv"
    path.write_text("\n".join(lines) + "\n")
    return path


def assert_matches_table(dataset):
    features = dataset.labelled.features
    assert_allclose(features.iloc[:, :3], TABLE.iloc[:, :3])
    assert features.iloc[:, 3].tolist() == TABLE["colour"].tolist()
    assert np.array(dataset.preprocessor.classes_)[dataset.y].tolist() == TABLE["y"].tolist()
