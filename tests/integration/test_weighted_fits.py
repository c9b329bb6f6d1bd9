"""A whole run with `sample_weight`, in which the weights reverse the relation between a feature and the target."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_predict

import foldwise
from tests.support.projects import Project
from tests.support.tables import make_reversed_table

PIPELINE_NAME = "mean/class_weight/logistic"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    table = make_reversed_table().assign(shop=[f"s{index % 35}" for index in range(300)])
    grid = {"imputers": ["mean"], "resamplers": ["class_weight"], "models": ["logistic"], "folds": 3, "shap_rows": 5}
    directory = tmp_path_factory.mktemp("weighted")
    return foldwise.compare(table, "y", directory, sample_weight="w", holdout=0.2, progress=False, **grid)


def test_final_model_follows_the_weighted_population_without_the_weight_column(study):
    new_rows = pd.DataFrame({"x": [-1.0, 1.0], "z": 0.0, "shop": "s1"})
    assert study.model.predict(new_rows).tolist() == [0, 1]


def test_scikit_learn_reproduces_the_weighted_pipeline(study):
    actual = cross_val_predict(study.pipeline(PIPELINE_NAME), study.X, study.y, cv=study.splits, method="predict_proba")
    stored = pd.read_parquet(study.folder / "results/cells" / PIPELINE_NAME / "held_out.parquet")
    stored = stored.set_index("id").loc[study.X.index]
    np.testing.assert_allclose(actual, stored.filter(like="p_"), atol=1e-6)
    np.testing.assert_array_equal(study.sample_weight, stored["weight"])


def test_edited_weights_rerun_the_fits(study):
    project = Project(study.folder)
    path = study.folder / "frames/train.feather"
    table = pd.read_feather(path)
    table.assign(w=1 / table["w"]).to_feather(path)
    project.run_snakemake("leaderboard")
    assert {"merge", "split", "impute", "train", "score"} <= project.get_completed_rules()
