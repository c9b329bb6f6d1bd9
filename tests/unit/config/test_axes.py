import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldwise.config.axes import (
    format_pipeline_name,
    get_preprocessor_name,
    group_matched_pipelines,
    parse_pipeline_name,
)


@given(st.lists(st.sampled_from(["all", "mean", "x.1"]), min_size=4, max_size=4))
def test_pipeline_name_round_trips(component_names):
    components = dict(zip(["feature_set", "imputer", "resampler", "model"], component_names, strict=True))
    assert parse_pipeline_name(format_pipeline_name(components)) == components


@pytest.mark.parametrize(("name", "expected"), [("knn/smote/svm", "knn"), ("pairs/knn/smote/svm", "pairs/knn")])
def test_preprocessor_name_has_the_shared_axes(name, expected):
    assert get_preprocessor_name(name) == expected


def test_matched_pipelines_differ_on_one_axis():
    groups = group_matched_pipelines(["mean/none/svm", "mean/smote/svm", "knn/none/svm"], "imputer")
    assert groups == [{"mean": "mean/none/svm", "knn": "knn/none/svm"}, {"mean": "mean/smote/svm"}]
