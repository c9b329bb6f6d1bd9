"""What MLflow's UI shows first: the saved views, and the experiment's description."""

import json
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

lazy from mlflow import MlflowClient

from foldwise.config.axes import AXES, AXIS_NAMES
from foldwise.tracking.tags import (
    CHANGES_TAG,
    KIND_TAG,
    MODEL_VERSION_TAG,
    NOTE_TAG,
    OUTCOME_TAG,
    PARENT_NAME_TAG,
    PARENT_TAG,
    STANDING_TAG,
    STATUS_TAG,
    RunKind,
    RunStatus,
    format_tag_filter,
)
from foldwise.utils.formatting import join_words
lazy from foldwise.metrics.collection import MetricCollection


class SavedView(NamedTuple):
    """An entry of MLflow's Views menu.

    Attributes
    ----------
    title : str
        Its name in the menu.
    kind : RunKind
        The kind of its runs, which determines its columns and their order.
    conditions : sequence of str
        Further conditions on its runs, in MLflow's search syntax.
    link_text : str
        If not empty, the experiment's description links to it with this text, and `foldwise ui` prints its URL.
    """

    title: str
    kind: RunKind
    conditions: Sequence[str] = ()
    link_text: str = ""

    @property
    def run_filter(self) -> str:
        """The filter that selects its runs."""
        return " and ".join([*self.conditions, format_tag_filter(KIND_TAG, self.kind)])


BEST_PIPELINES_KEY = "foldwise-best"
IS_CURRENT = format_tag_filter(STATUS_TAG, RunStatus.CURRENT)
# By the key under which they are stored, in menu order.
SAVED_VIEWS = {
    BEST_PIPELINES_KEY: SavedView("Pipelines, best first", RunKind.PIPELINE, [IS_CURRENT], "all pipelines"),
    **{
        f"foldwise-by-{axis.name}": SavedView(
            f"{axis.title.capitalize()}s, on matched pipelines",
            RunKind.COMPONENT,
            [f"params.axis = '{axis.name}'", IS_CURRENT],
            "the imputers" if axis.name == "imputer" else "",
        )
        for axis in AXES
    },
    "foldwise-history": SavedView("History", RunKind.SUMMARY, link_text="the history"),
    "foldwise-report": SavedView("The report", RunKind.SUMMARY, [IS_CURRENT]),
}
VIEW_TAG_PREFIX = "mlflow.sharedViewState."
REPORT_LINK_PATTERN = re.compile(r"\[Read the report\]\(\S+?\)")
# The sentences that this release or an earlier one wrote into the experiment's description.
INTRODUCTION_PATTERN = re.compile(
    r"(?:Created|Made) by foldwise\. The runs are under Model training: see "
    r"(?:\[[\w ]+\]\(#\S+?viewStateShareKey=foldwise-[\w-]+\)(?:, | or | and )?)+\."
)
RUN_NAME_COLUMN = "attributes.`Run Name`"
COLUMN_WIDTHS = {
    RUN_NAME_COLUMN: 260,
    f"tags.`{STANDING_TAG}`": 320,
    f"tags.`{OUTCOME_TAG}`": 135,
    f"tags.`{CHANGES_TAG}`": 320,
    f"tags.`{MODEL_VERSION_TAG}`": 170,
    f"tags.`{PARENT_NAME_TAG}`": 165,
}
ESTIMATE_COLUMN_WIDTH = 150


def save_views(client: MlflowClient, experiment_id: str, metrics: MetricCollection, metric_name: str) -> list[str]:
    """Store the views that have runs as tags of the experiment, remove the others, and link them in its description.

    Parameters
    ----------
    client : MlflowClient
        The store.
    experiment_id : str
        The project's experiment.
    metrics : MetricCollection
        The task's metrics, which determine the columns.
    metric_name : str
        The primary metric, by which pipelines and components are sorted.

    Returns
    -------
    list of str
        The keys of the stored views.
    """
    experiment = client.get_experiment(experiment_id)
    creation_time = experiment.creation_time or 0
    view_keys = []
    tags = {}
    for index, (key, view) in enumerate(SAVED_VIEWS.items()):
        if client.search_runs([experiment_id], view.run_filter, max_results=1):
            stored_view = {
                "name": view.title,
                "createdAt": creation_time,
                "updatedAt": creation_time - index,  # The menu lists the most recent view first.
                "state": json.dumps(_build_state(view, metrics, metric_name)),
            }
            tags[VIEW_TAG_PREFIX + key] = json.dumps(stored_view)
            view_keys.append(key)
        elif VIEW_TAG_PREFIX + key in experiment.tags:
            client.delete_experiment_tag(experiment_id, VIEW_TAG_PREFIX + key)

    introduction = _format_introduction(experiment_id, view_keys)
    tags[NOTE_TAG] = INTRODUCTION_PATTERN.sub(introduction, experiment.tags.get(NOTE_TAG, introduction))
    for key, value in tags.items():
        if experiment.tags.get(key) != value:
            client.set_experiment_tag(experiment_id, key, value)
    return view_keys


def link_report(client: MlflowClient, experiment_id: str, report_run_id: str) -> None:
    """Add or update the link to the report in the experiment's description, keeping the user's text."""
    description = client.get_experiment(experiment_id).tags.get(NOTE_TAG, "")
    link = format_report_link(experiment_id, report_run_id)
    if REPORT_LINK_PATTERN.search(description):
        description = REPORT_LINK_PATTERN.sub(link, description)
    else:
        description = f"{description} {link}"
    client.set_experiment_tag(experiment_id, NOTE_TAG, description)


def format_report_link(experiment_id: str, report_run_id: str) -> str:
    """Return a Markdown link to the report of the run `report_run_id`, for any page of MLflow's UI."""
    return f"[Read the report]({_format_report_fragment(experiment_id, report_run_id)})"


def build_links(
    ui_url: str, experiment_id: str, *, view_keys: Collection[str], report_run_id: str | None
) -> dict[str, str]:
    """Return the URLs of the pipelines, of the main views among `view_keys` and of the report, by title."""
    links = {
        view.title: ui_url + _format_view_fragment(experiment_id, key)
        for key, view in _select_linked_views({BEST_PIPELINES_KEY, *view_keys}).items()
    }
    if report_run_id:
        links["The report"] = ui_url + _format_report_fragment(experiment_id, report_run_id)
    return links


def _select_linked_views(view_keys: Collection[str]) -> dict[str, SavedView]:
    return {key: view for key, view in SAVED_VIEWS.items() if view.link_text and key in view_keys}


def _build_state(view: SavedView, metrics: MetricCollection, metric_name: str) -> dict[str, object]:
    """Return the UI state of `view`.

    MLflow keeps only one layout across a reload, so `columnOrder` has the columns of all views, and app.html selects
    them all. MLflow hides the columns that no loaded run has.
    """
    metric = metrics.get_metric(metric_name)
    other_names = [name for name in metrics.displayed_names if name != metric_name]
    score_names = [*other_names, f"{metric_name}_plain", "fit_seconds"]
    score_columns = [
        *_format_columns("metrics", [metric_name]),
        *_format_columns("tags", [STANDING_TAG]),
        *_format_columns("metrics", [f"{metric_name}_low", f"{metric_name}_high", *score_names]),
        *_format_columns("params", [*AXIS_NAMES, "matched_cells"]),
    ]
    estimate_column, *bound_columns = _format_columns(
        "metrics", [f"estimate_{metric_name}{suffix}" for suffix in ("", "_low", "_high")]
    )
    # Earlier runs may have had another primary metric.
    other_estimate_names = [
        f"estimate_{other.name}" for other in (*metrics.standard, *metrics.optional) if other.name != metric_name
    ]
    summary_columns = [
        estimate_column,
        *_format_columns("tags", [OUTCOME_TAG, CHANGES_TAG, MODEL_VERSION_TAG, PARENT_NAME_TAG]),
        *bound_columns,
        *_format_columns("metrics", other_estimate_names),
        *_format_columns("tags", [PARENT_TAG]),
    ]
    if view.kind == RunKind.SUMMARY:
        columns = summary_columns
        order = {"orderByKey": "attributes.start_time", "orderByAsc": False}
    else:
        columns = [*score_columns, *_format_columns("tags", [CHANGES_TAG, PARENT_TAG])]
        order = {"orderByKey": f"metrics.`{metric_name}`", "orderByAsc": not metric.higher_is_better}

    return order | {
        "searchFilter": view.run_filter,
        "selectedColumns": columns,
        "columnOrder": [RUN_NAME_COLUMN, *score_columns, *summary_columns],
        "columnWidths": COLUMN_WIDTHS | {estimate_column: ESTIMATE_COLUMN_WIDTH},
        "groupBy": None,
        "runsHiddenMode": "FIRST_20_RUNS",
        "compareRunCharts": [
            {"type": "BAR", "uuid": name, "metricKey": name, "metricSectionId": "scores"}
            for name in (metric_name, *score_names, f"estimate_{metric_name}")
        ],
        "compareRunSections": [
            {"uuid": "scores", "name": "Scores", "display": True, "isReordered": True, "columns": 1},
            {"uuid": "others", "name": "Model metrics", "display": False, "isReordered": False},
        ],
        "isAccordionReordered": True,
    }


def _format_columns(group: str, names: Sequence[str]) -> list[str]:
    return [f"{group}.`{name}`" for name in names]


def _format_view_fragment(experiment_id: str, key: str) -> str:
    query = f"workflowType=machine_learning&compareRunsMode=TABLE&viewStateShareKey={key}"
    return f"#/experiments/{experiment_id}/runs?{query}"


def _format_report_fragment(experiment_id: str, run_id: str) -> str:
    return f"#/experiments/{experiment_id}/runs/{run_id}/artifacts/report.html?workflowType=machine_learning"


def _format_introduction(experiment_id: str, view_keys: Collection[str]) -> str:
    """Return links to the runs. MLflow opens an experiment on its traces page, and shows this text above it."""
    links = [
        f"[{view.link_text}]({_format_view_fragment(experiment_id, key)})"
        for key, view in _select_linked_views(view_keys).items()
    ]
    return f"Created by foldwise. The runs are under Model training: see {join_words(links)}."
