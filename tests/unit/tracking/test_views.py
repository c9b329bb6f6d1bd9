import json
from types import SimpleNamespace

import pytest

from foldwise.tasks.registry import get_task
from foldwise.tracking.tags import NOTE_TAG
from foldwise.tracking.views import SAVED_VIEWS, VIEW_TAG_PREFIX, build_links, link_report, save_views

METRICS = get_task("regression").metrics


class FakeClient:
    """A store with one experiment, which has runs for every filter that contains none of `empty_filters`."""

    def __init__(self, tags):
        self.experiment = SimpleNamespace(experiment_id="1", creation_time=1000, tags=tags)
        self.empty_filters = []

    def get_experiment(self, experiment_id):
        return self.experiment

    def set_experiment_tag(self, experiment_id, key, value):
        self.experiment.tags[key] = value

    def delete_experiment_tag(self, experiment_id, key):
        del self.experiment.tags[key]

    def search_runs(self, experiment_ids, run_filter, max_results):
        return [] if any(text in run_filter for text in self.empty_filters) else ["run"]

    def get_view_state(self, key):
        return json.loads(json.loads(self.experiment.tags[VIEW_TAG_PREFIX + key])["state"])


@pytest.mark.parametrize(("metric_name", "is_ascending"), [("rmse", True), ("r2", False)])
def test_the_main_view_lists_current_pipelines_best_first(metric_name, is_ascending):
    client = FakeClient({})
    save_views(client, "1", METRICS, metric_name)
    state = client.get_view_state("foldwise-best")
    assert state["orderByKey"] == f"metrics.`{metric_name}`"
    assert state["orderByAsc"] is is_ascending
    assert state["searchFilter"] == "tags.`foldwise.status` = 'current' and tags.`foldwise.kind` = 'cell'"


def test_the_history_lists_all_summaries_latest_first():
    client = FakeClient({})
    save_views(client, "1", METRICS, "rmse")
    state = client.get_view_state("foldwise-history")
    assert (state["orderByKey"], state["orderByAsc"]) == ("attributes.start_time", False)
    assert state["searchFilter"] == "tags.`foldwise.kind` = 'summary'"
    tag_columns = [f"tags.`foldwise.{name}`" for name in ("outcome", "changes", "model_version", "parent_name")]
    assert state["selectedColumns"][:5] == ["metrics.`estimate_rmse`", *tag_columns]


def test_a_view_without_runs_is_removed_with_its_link():
    client = FakeClient({})
    save_views(client, "1", METRICS, "rmse")
    assert "[the imputers]" in client.experiment.tags[NOTE_TAG]
    client.empty_filters = ["imputer"]
    view_keys = save_views(client, "1", METRICS, "rmse")
    assert set(view_keys) == set(SAVED_VIEWS) - {"foldwise-by-imputer"}
    assert set(client.experiment.tags) == {NOTE_TAG, *(VIEW_TAG_PREFIX + key for key in view_keys)}
    assert "[the imputers]" not in client.experiment.tags[NOTE_TAG]


def test_the_description_keeps_the_users_text_and_links_to_the_latest_report():
    client = FakeClient({NOTE_TAG: "My note."})
    save_views(client, "1", METRICS, "rmse")
    link_report(client, "1", "first")
    link_report(client, "1", "second")
    assert client.experiment.tags[NOTE_TAG] == (
        "My note. [Read the report](#/experiments/1/runs/second/artifacts/report.html?workflowType=machine_learning)"
    )


def test_the_links_of_format_2_are_updated_within_the_users_text():
    url = "#/experiments/1/runs?workflowType=machine_learning&compareRunsMode=CHART&viewStateShareKey=foldwise"
    links = f"[the imputers]({url}-by-imputer) or [all cells]({url}-best)"
    client = FakeClient(
        {NOTE_TAG: f"Mine. Made by foldwise. The runs are under Model training: see {links}. Mine too."}
    )
    save_views(client, "1", METRICS, "rmse")
    description = client.experiment.tags[NOTE_TAG]
    assert description.startswith("Mine. Created by foldwise.")
    assert description.endswith("viewStateShareKey=foldwise-history). Mine too.")


@pytest.mark.parametrize(
    ("view_keys", "report_run_id", "expected"),
    [
        (SAVED_VIEWS, "a", ["Pipelines, best first", "Imputers, on matched pipelines", "History", "The report"]),
        (["foldwise-best", "foldwise-by-model"], None, ["Pipelines, best first"]),
        ([], None, ["Pipelines, best first"]),
    ],
)
def test_only_what_was_logged_is_linked(view_keys, report_run_id, expected):
    assert list(build_links("/", "1", view_keys=view_keys, report_run_id=report_run_id)) == expected
