"""The warning on the pipelines that a time budget has left out."""

from foldwise.config.schema import load_config
from foldwise.diagnostics.left_out import describe_left_out_pipelines
from foldwise.model_selection.results import PipelineResult
from foldwise.pipeline.grid import Grid


def describe_grid(*left_out_names):
    grid = {"imputers": ["mean", "knn"], "resamplers": ["none"], "models": ["logistic", "lightgbm"]}
    results = []
    for name, spec in Grid(load_config({"train": "train.csv", "target": "y"} | grid)).pipelines.items():
        status = "skipped" if name in left_out_names else "ok"
        results.append(PipelineResult(pipeline_name=name, spec=spec, status=status, is_over_budget=status != "ok"))
    return describe_left_out_pipelines(results)


def test_complete_grid_has_no_warning():
    assert describe_grid() == []


def test_only_components_without_any_scored_pipeline_are_named():
    assert "left out 1 of 4 pipelines. " in describe_grid("knn/none/logistic")[0]
    assert "2 of 4 pipelines, including all with knn. " in describe_grid("knn/none/logistic", "knn/none/lightgbm")[0]
