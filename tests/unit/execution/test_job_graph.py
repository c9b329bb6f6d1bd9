"""Cache keys and staleness, on stand-ins for Snakemake's rules."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from foldwise.execution import job_graph
from foldwise.execution.job_graph import JobGraph

OUTPUTS = ["folds.pkl", "train/a.pkl", "train/b.pkl", "scores.csv"]


@pytest.fixture(autouse=True)
def skip_source_keys(monkeypatch):
    monkeypatch.setattr(job_graph, "compute_source_key", str)


def create_graph(fold_count=2, seed=3, penalty_of_a=1, retry=0):
    """Create the graph split -> train (models a and b) -> score."""
    penalties = {"a": penalty_of_a, "b": 1}
    rules = SimpleNamespace(
        split=SimpleNamespace(input=["data.csv"], output=["folds.pkl"], params={"folds": fold_count, "seed": seed}),
        train=SimpleNamespace(
            input=["folds.pkl"],
            output=["train/{model}.pkl"],
            params={"penalty": lambda wildcards: penalties[wildcards.model], "retry": retry},
        ),
        score=SimpleNamespace(
            input=[lambda wildcards: ["train/a.pkl", ["train/b.pkl"]]], output=["scores.csv"], params={}
        ),
    )
    graph = JobGraph(rules, excluded_params=["retry"])
    for rule in vars(rules):
        graph.register_rule(rule)
    return graph


@pytest.mark.parametrize(
    ("changes", "expected_outputs"),
    [
        ({}, []),
        ({"retry": 1}, []),
        ({"penalty_of_a": 2}, ["train/a.pkl", "scores.csv"]),
        ({"fold_count": 3, "seed": 2}, OUTPUTS),
    ],
)
def test_changed_param_changes_the_keys_of_its_job_and_downstream_jobs(changes, expected_outputs):
    original = create_graph()
    modified = create_graph(**changes)
    changed_outputs = [
        path for path in OUTPUTS if original.compute_output_key(path) != modified.compute_output_key(path)
    ]
    assert changed_outputs == expected_outputs


def test_path_without_a_producer_has_no_key():
    with pytest.raises(ValueError, match=r"data\.csv"):
        create_graph().compute_output_key("data.csv")


@pytest.mark.parametrize(
    ("updated_outputs", "expected_stale_outputs"),
    [
        ([], []),
        (["train/a.pkl"], ["scores.csv"]),
        (["folds.pkl", "train/a.pkl"], ["train/b.pkl", "scores.csv"]),
        (["folds.pkl"], ["train/a.pkl", "train/b.pkl", "scores.csv"]),
    ],
)
def test_outputs_downstream_of_updated_outputs_are_stale(updated_outputs, expected_stale_outputs):
    is_stale = create_graph().create_staleness_check(updated_outputs)
    assert [path for path in OUTPUTS if is_stale(Path(path))] == expected_stale_outputs
