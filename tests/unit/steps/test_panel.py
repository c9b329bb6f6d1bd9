import pickle

import numpy as np
import pandas as pd
import pytest

from foldwise.errors import InputError, NotApplicableError
from foldwise.features.schema import CATEGORY_STATISTICS_KEY
from foldwise.steps.panel import GroupMeanImputer, InterpolationImputer, LastValueImputer
from tests.support.panels import make_patient_table
from tests.support.steps import make_imputer

IMPUTER_CLASSES = [GroupMeanImputer, LastValueImputer, InterpolationImputer]
parametrize_imputers = pytest.mark.parametrize("imputer_class", IMPUTER_CLASSES)


def make_rows(groups, times, values):
    return pd.DataFrame({"v": np.array(values, float), "(raw group)": groups, "(raw time)": times})


def make_patient_rows():
    table = make_patient_table().drop(columns=["id", "y"])
    return table.rename(columns={"patient": "(raw group)", "day": "(raw time)"})


@pytest.mark.parametrize(
    ("imputer", "expected"),
    [
        (GroupMeanImputer(), [100, 2, 4, 6, 4, 20, 100]),
        (LastValueImputer(), [100, 2, 4, 6, 6, 20, 100]),
        (InterpolationImputer(), [100, 2, 4, 6, 8, 20, 100]),
        (GroupMeanImputer(causal=False), [8, 2, 4, 6, 8, 20, 100]),
        (LastValueImputer(causal=False), [2, 2, 4, 6, 6, 20, 100]),
        (InterpolationImputer(causal=False), [2, 2, 4, 6, 9.5, 20, 100]),
    ],
    ids=repr,
)
def test_imputed_values(imputer, expected):
    X = make_rows(list("aaaaaab"), [0, 1, 2, 3, 4, 7, 0], [np.nan, 2, 4, 6, np.nan, 20, 100])
    imputed = imputer.fit_transform(X)
    assert imputed.to_dict("list") == {"v": expected}


@parametrize_imputers
def test_later_time_changes_no_earlier_row(imputer_class):
    X = make_patient_rows()
    is_later = X["(raw time)"] > 3
    X_changed = X.assign(dose=X["dose"].mask(is_later, X["dose"] ** 1.5), ward=X["ward"].mask(is_later, "west"))
    X_new = X.assign(dose=np.nan, ward=None).replace({"(raw group)": {"Person 0": "unseen"}})
    imputer = imputer_class()
    changed_imputer = imputer_class()
    pairs = [
        (imputer.fit_transform(X), changed_imputer.fit_transform(X_changed)),
        (imputer.transform(X_new), changed_imputer.transform(X_new)),
    ]
    for expected, actual in pairs:
        pd.testing.assert_frame_equal(actual[~is_later], expected[~is_later], check_exact=True)
        assert (actual["dose"] != expected["dose"])[X["dose"].isna()].any()


@parametrize_imputers
@pytest.mark.parametrize("dropped_columns", [[], ["(raw group)"]])
def test_training_rows_are_imputed_like_new_rows_in_any_order(imputer_class, dropped_columns):
    X = make_patient_rows().drop(columns=[] if imputer_class is GroupMeanImputer else dropped_columns)
    imputer = imputer_class()
    expected = imputer.fit_transform(X)
    pd.testing.assert_frame_equal(imputer.transform(X[::3]), expected[::3])
    pd.testing.assert_frame_equal(imputer_class().fit_transform(X[::-1]), expected[::-1])


def test_new_rows_read_stored_rows_and_earlier_rows_of_their_batch():
    imputer = LastValueImputer().fit(make_rows([1, 2], [0, 0], [10, 30]))
    X_new = make_rows([1.0, 2, 2, 3, 3, 3, np.nan, 1], [1, 2, 1, 1, 2, 3, 1, np.nan], [np.nan] * 8)
    X_new.loc[[2, 4], "v"] = [5, 7]
    assert imputer.transform(X_new)["v"].tolist() == [10, 5, 5, 20, 7, 7, 20, 20]


def test_group_mean_without_times_uses_all_other_rows():
    X = make_rows(list("aaab"), 0, [np.nan, 1, 3, 50]).drop(columns="(raw time)")
    assert GroupMeanImputer().fit_transform(X)["v"].tolist() == [2, 1, 3, 50]


def test_fallback_excludes_an_outlier():
    imputer = LastValueImputer().fit(make_rows(range(22), 0, [*range(21), 1e12]))
    assert imputer.transform(make_rows([99], [1], [np.nan]))["v"].item() == 10


@pytest.mark.parametrize(("values", "expected"), [([3, 1e12, 5], 4), ([1e12, 2e12, 3e12], 2e12)])
def test_group_mean_excludes_an_outlier_unless_the_group_is_large(values, expected):
    X = make_rows([*range(60), *["g"] * 4], range(64), [*range(60), *values, np.nan])
    assert GroupMeanImputer().fit_transform(X)["v"].iloc[-1] == expected


def test_interpolate_does_not_extend_noise():
    values = np.append(np.random.default_rng(0).normal(size=200), np.nan)
    imputed = InterpolationImputer().fit_transform(make_rows("a", range(201), values))
    assert imputed["v"].iloc[-1] == values[-2]


def test_target_encoding_of_another_row_is_not_carried_forward():
    X = make_rows(list("aab"), [0, 1, 0], [0.9, np.nan, 0.1])
    X.attrs[CATEGORY_STATISTICS_KEY] = ["v"]
    assert LastValueImputer().fit_transform(X)["v"].tolist() == [0.9, 0.5, 0.1]


def test_fitted_imputer_holds_no_group_name():
    assert b"erson" not in pickle.dumps(LastValueImputer().fit(make_patient_rows()))


@pytest.mark.parametrize(
    ("imputer_class", "key"), [(GroupMeanImputer, "group"), (LastValueImputer, "time"), (InterpolationImputer, "time")]
)
def test_imputer_does_not_apply_without_its_column(imputer_class, key):
    with pytest.raises(NotApplicableError, match=f"needs a {key} column.*`{key}_by`"):
        imputer_class().fit(make_patient_rows().drop(columns=f"(raw {key})"))


def test_new_rows_without_the_group_are_refused():
    X = make_patient_rows()
    with pytest.raises(InputError, match="lack the study's group column"):
        LastValueImputer().fit(X).transform(X.drop(columns="(raw group)"))


def test_config_cannot_set_causal():
    with pytest.raises(InputError, match="causal"):
        make_imputer("interpolate", causal=False)
