"""`Study.impute`, on a project that the real workflow has run."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import foldwise
from foldwise.errors import InputError, InputWarning
from tests.support.projects import Project

ROW_COUNT = 320
TOWN_COUNT = 40


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    rows = np.arange(ROW_COUNT)
    tenure = rng.integers(1, 70, ROW_COUNT)
    return pd.DataFrame(
        {
            "id": [f"r{row}" for row in rows],
            "tenure": tenure,
            "fee": 2.5 * tenure + rng.normal(scale=0.2, size=ROW_COUNT).round(2),
            "joined": pd.Timestamp("2024-06-01") - pd.to_timedelta(10 * tenure, "D"),
            "town": [f"t{row % TOWN_COUNT if row < 300 else 7}" for row in rows],
            "plan": np.where(rows % 4, "plus", "basic"),
            "extras": np.where(rows % 4, 3 + rows % 3, 0),
            "shop": rows % 2 + 1,
            "comment": [f"called about the order {row}" for row in rows],
            "y": rng.choice(["yes", "no"], ROW_COUNT),
        }
    )


@pytest.fixture(scope="module")
def study(table, tmp_path_factory):
    directory = tmp_path_factory.mktemp("imputation")
    config = {
        "imputers": ["mean", {"method": "iterative", "indicators": True, "use_unlabelled": True}, "native"],
        "resamplers": ["none"],
        "models": ["lightgbm"],
        "folds": 2,
        "tables": [{"file": "shops.csv", "key": "shop"}],
        "fills": [{"if": {"plan": "basic"}, "then": {"extras": 0}}],
    }
    project = Project.create(directory, table.assign(fee=table["fee"].mask(table.index % 9 == 0)), **config)
    (directory / "shops.csv").write_text("shop,area\n1,120\n2,450\n")
    project.run_snakemake("leaderboard")
    return foldwise.Study(directory)


def test_new_rows_are_filled_from_training_rows_rules_and_lookups(study, table):
    expected = table.head(4).drop(columns="id").assign(area=[120.0, 450, 120, 450], y=None).set_axis(list("aabc"))
    rows = expected.astype({"tenure": "Int64", "extras": "Int64"})
    expected = rows.copy()
    for row_index, name in enumerate(["extras", "tenure", "joined", "area"]):
        rows.iloc[row_index, rows.columns.get_loc(name)] = None
    assert_frame_equal(study.impute(rows, "iterative"), expected)


def test_one_row_gets_training_statistics_and_never_target_or_text(study, table):
    row = table.head(1).assign(tenure=np.nan, town=np.nan, joined=np.nan, comment=None, y=None, extra=None)
    with pytest.warns(InputWarning) as records:
        imputed = study.impute(row, "mean")
    mean_date = table["joined"].mean().round("D")
    assert_frame_equal(
        imputed, row.assign(tenure=table["tenure"].mean().round(), town="t7", joined=mean_date), check_dtype=False
    )
    assert [str(record.message) for record in records] == [
        "Missing values remain because it is free text: 'comment'.",
        "Missing values remain because it is not a feature of the project: 'extra'.",
    ]


@pytest.mark.parametrize("name", ["mean", "iterative"])
def test_default_is_best_restoring_imputer(study, table, tmp_path, name):
    shutil.copytree(study.folder, tmp_path / "copy")
    (tmp_path / "copy/results/verdict.json").write_text(json.dumps({"best_restoring_imputer": name}))
    rows = table.head(3).assign(fee=np.nan)
    assert_frame_equal(foldwise.Study(tmp_path / "copy").impute(rows), study.impute(rows, name))


@pytest.mark.parametrize(("name", "message"), [("native", "fills nothing"), ("knn", "is not in this study")])
def test_unusable_imputer_is_refused(study, table, name, message):
    with pytest.raises(InputError, match=message):
        study.impute(table, name)
