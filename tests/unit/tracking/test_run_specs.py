import pytest

from foldwise.tracking.markdown import remove_section
from foldwise.tracking.run_specs import build_model_spec, build_pipeline_spec, build_pipeline_specs, build_summary_spec
from tests.support.studies import build_mixed_study

CONFIG = {"drop": ["b"], "keep": [], "certain_fills": True, "costs": {}, "min_recall": 0.9}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return build_mixed_study(tmp_path_factory.mktemp("study"))


@pytest.fixture
def result(study):
    return study.comparison_results.pipeline_results["mean/none/logistic"].model_copy(deep=True)


def test_a_pipeline_has_its_components_and_the_relevant_config_as_params(result):
    params = build_pipeline_spec(result, config=CONFIG).params
    expected = {"imputer": "mean", "model": "logistic", "data.drop": ["b"], "min_recall": 0.9, "positive": "yes"}
    assert {name: params[name] for name in expected} == expected
    assert "costs" not in params


def test_only_ranking_metrics_are_logged_by_fold(result):
    names = ["macro_f1", "roc_auc", "balanced_accuracy", "accuracy", "log_loss"]
    fold_metrics = build_pipeline_spec(result, config=CONFIG).fold_metrics
    assert set(fold_metrics) == {*names, *(f"{name}_plain" for name in names)}


@pytest.mark.parametrize(("changed_name", "is_same_run"), [("fit_seconds", True), ("roc_auc", False)])
def test_the_run_key_depends_on_scores_and_not_on_timings(result, changed_name, is_same_run):
    original_key = build_pipeline_spec(result, config=CONFIG).key
    result.fold_scores[changed_name][0] += 0.01
    assert (build_pipeline_spec(result, config=CONFIG).key == original_key) is is_same_run


def test_a_failed_pipeline_has_a_run_and_a_skipped_one_has_none(study, tmp_path):
    paths = []
    for result in study.results:
        paths.append(tmp_path / result.pipeline_name / "metrics.json")
        result.write(paths[-1])
    specs = {spec.name: spec for spec in build_pipeline_specs(paths, config=CONFIG)}
    assert "median/class_weight/logistic" not in specs
    assert specs["median/none/logistic"].failure_reason == "out of memory"
    assert specs["mean/none/logistic"].failure_reason is None


def test_the_model_run_has_every_estimate_with_its_bounds(study):
    spec = build_model_spec(study.model_summary, study.verdict, artifact_paths=[])
    assert spec.metrics["estimate_roc_auc"] == study.model_summary.estimate.score
    assert spec.metrics["holdout_roc_auc_low"] == study.model_summary.holdout.low
    assert spec.params["headline"] == study.verdict.headline
    assert " × " in spec.params["member.1"]


def test_the_summary_run_has_the_name_the_note_and_the_verdict(study):
    spec = build_summary_spec(
        study.model_summary, study.verdict, report_key="key", artifact_paths=[], model_version="3", note="A note"
    )
    assert spec.name == "summary"
    assert spec.tags["foldwise.model_version"] == "3"
    assert remove_section(spec.tags["mlflow.note.content"]) == "A note"
    assert spec.params["recommended"] == study.verdict.recommended


def test_the_model_run_is_identified_by_the_model_and_not_by_the_verdict(study):
    original_key = build_model_spec(study.model_summary, study.verdict, artifact_paths=[]).key
    other_verdict = study.verdict.model_copy(update={"headline": "Another pipeline was edited."})
    other_summary = study.model_summary.model_copy(update={"model_id": "other"})
    assert build_model_spec(study.model_summary, other_verdict, artifact_paths=[]).key == original_key
    assert build_model_spec(other_summary, study.verdict, artifact_paths=[]).key != original_key


def test_the_run_key_depends_on_the_parameters(result):
    other_result = result.model_copy(update={"params": result.params | {"model.max_iter": 5000}})
    assert build_pipeline_spec(other_result, config=CONFIG).key != build_pipeline_spec(result, config=CONFIG).key
