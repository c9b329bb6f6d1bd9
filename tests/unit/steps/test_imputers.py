"""The univariate imputers, and the behavior on a DataFrame that all imputers share."""

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.utils._param_validation import InvalidParameterError

from foldwise.errors import InputError
from foldwise.pipeline.registry import IMPUTERS
from foldwise.steps.classifiers import EncodedClassifier
from foldwise.steps.encoder import TableEncoder
from foldwise.steps.imputers import ConstantImputer, LabelConditionalImputer, MeanImputer, PerColumnImputer
from tests.support.datasets import build_dataset_from_tables
from tests.support.panels import PANEL_IMPUTERS
from tests.support.steps import make_imputer, make_mixed_frame, make_resampler
from tests.support.training import preprocess_fold

SMALL_CSV = """\
age,band,kids,flag,junk,y
20,young,1,yes,1,a
24,young,2,yes,2,b
70,old,9,no,3,a
,young,,,4,b
"""
COLUMN_STRATEGIES = {"age": {"within": ["band"]}, "kids": "zero", "flag": "rarer", "junk": "drop"}


@pytest.mark.parametrize("name", sorted(set(IMPUTERS) - {"native"}))
def test_imputer_changes_only_missing_values_of_dataframe(name):
    table = make_mixed_frame()
    X = table.drop(columns="y")
    params = {"group_by": "visits", "time_by": "day"} if name in PANEL_IMPUTERS else {}
    imputed = make_imputer(name, **params).fit_transform(X, table["y"]).iloc[:, : X.shape[1]]
    assert imputed.notna().all(axis=None)
    assert imputed.index.equals(X.index)
    assert imputed.columns.equals(X.columns)
    is_unchanged = imputed.astype(object) == X.astype(object)
    assert (is_unchanged | X.isna()).all(axis=None)


@pytest.mark.parametrize(
    ("imputer", "expected_last_row"),
    [
        ("mean", [38, "young", 4, "yes", 4]),
        ("median", [24, "young", 2, "yes", 4]),
        ("constant", [-1, "young", -1, "(missing)", 4]),
        ({"method": "per_column", "columns": COLUMN_STRATEGIES}, [22, "young", 0, "no", 0]),
        ({"method": "knn", "k": 1}, [70, "young", 9, "no", 4]),
        ({"method": "mean", "indicators": True}, [38, "young", 4, "yes", 4, "yes", "yes", "yes"]),
    ],
)
def test_imputed_values(tmp_path, imputer, expected_last_row):
    header, *rows = SMALL_CSV.splitlines(keepends=True)
    # Five of each row, so that no category is rare.
    dataset = build_dataset_from_tables(tmp_path, "".join([header, *rows * 5]), group_by=False)
    indices = np.arange(20)
    _, fold = preprocess_fold(dataset, imputer, (indices, indices))
    assert fold.X_test.iloc[-1].tolist() == pytest.approx(expected_last_row, abs=1e-3)


def test_categories_are_matched_by_label_rather_than_code():
    imputer = MeanImputer().fit(pd.DataFrame({"c": pd.Categorical(["a", "a", "b"], categories=["b", "a"])}))
    assert imputer.transform(pd.DataFrame({"c": ["b", None, "new"]}))["c"].tolist() == ["b", "a", "a"]


def test_missing_category_differs_from_existing_category():
    imputed = ConstantImputer().fit_transform(pd.DataFrame({"c": ["(missing)", None]}))
    assert imputed["c"].tolist() == ["(missing)", "(missing)_"]


def test_label_conditional_uses_labels_of_training_rows_only(tmp_path):
    indices = np.arange(400)
    y = indices % 2
    table = pd.DataFrame({"x": np.where(indices % 4 < 2, y, np.nan), "other": indices / 7, "y": y})
    _, fold = preprocess_fold(build_dataset_from_tables(tmp_path, table), "label_conditional", (indices, indices))
    assert (fold.X_train["x"] == y).all()
    matches_label = fold.X_test["x"] == y
    assert matches_label[table["x"].isna()].mean() == pytest.approx(0.5, abs=0.1)


def test_label_conditional_works_in_user_pipeline():
    table = make_mixed_frame()
    pipeline = make_pipeline(
        TableEncoder(),
        LabelConditionalImputer(groups=[["p"]]),
        make_resampler("smote"),
        EncodedClassifier(LogisticRegression()),
    )
    assert cross_val_score(pipeline, table.drop(columns="y"), table["y"], cv=3).mean() > 0.6


def test_label_conditional_rejects_flat_groups():
    with pytest.raises(InvalidParameterError, match=r"must be a list of classes\. Got 'p'"):
        LabelConditionalImputer(groups=["p"]).fit([[1]], ["p"])


def test_per_column_rejects_unknown_strategy():
    with pytest.raises(InvalidParameterError, match=r"must map 'age' to one of 'median', .* Got 'mode'"):
        PerColumnImputer(columns={"age": "mode"}).fit(pd.DataFrame({"age": [1]}))


def test_per_column_rejects_unknown_column():
    with pytest.raises(InputError, match=r"'ages' is not among the features\. Did you mean 'age'"):
        PerColumnImputer(columns={"ages": "zero"}).fit(pd.DataFrame({"age": [1]}))


def test_group_of_few_rows_gets_no_statistic_of_its_own():
    X = pd.DataFrame({"team": [1] * 5 + [2], "salary": [10.0] * 5 + [70.0]})
    imputer = PerColumnImputer(columns={"salary": {"within": ["team"]}}).fit(X)
    assert imputer.transform(X.tail(2).assign(salary=np.nan))["salary"].tolist() == [10, 20]
