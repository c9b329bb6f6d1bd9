"""The output files of `foldwise evaluate`."""

import itertools
from pathlib import Path

import pandas as pd

from foldwise.errors import InputError
from foldwise.io.writers import write_summary_csv
from foldwise.report.blocks import TextStyle
from foldwise.report.page import Page
from foldwise.report.rendering import render_markup
from foldwise.report.sections.subgroups import add_subgroups
from foldwise.report.sections.task_views import add_task_views
from foldwise.serving.evaluation import Evaluation
from foldwise.serving.results import EvaluationResult, ModelComparison
from foldwise.utils.files import read_json, write_bytes, write_json

METRICS_FILE = "metrics.json"
DRIFT_FILE = "drift.csv"
REPORT_FILE = "report.html"
ASSETS_DIRECTORY = "report"
OUTPUT_NAMES = (METRICS_FILE, DRIFT_FILE, REPORT_FILE, ASSETS_DIRECTORY)
DEFAULT_PARENT_DIRECTORY = Path("evaluations")
MAIN_TAG = b"<main>"  # The report of every model format has it, before its first section.


def choose_output_directory(source_path: Path) -> Path:
    """Return the first of `evaluations/NAME`, `evaluations/NAME-2` and so on that does not exist."""
    name = source_path.resolve().stem
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    directories = (DEFAULT_PARENT_DIRECTORY / name for name in names)
    return next(directory for directory in directories if not directory.exists(follow_symlinks=False))


def check_output_directory(directory: Path) -> None:
    """Raise InputError if writing an evaluation to `directory` would overwrite anything but an earlier evaluation."""
    has_output_names = any((directory / name).exists() for name in OUTPUT_NAMES)
    if directory.is_file() or (has_output_names and not _is_evaluation_result(directory / METRICS_FILE)):
        raise InputError(
            f"{directory} contains files that are not from an earlier evaluation. Choose another output directory."
        )


def _is_evaluation_result(path: Path) -> bool:
    return path.is_file() and b'"model_id"' in path.read_bytes() and "weighted_drift" in read_json(path)


def write_evaluation(evaluation: Evaluation, output_directory: Path) -> None:
    """Write the scores, the drift table and the HTML report of `evaluation` to `output_directory`."""
    model = evaluation.model
    evaluation.result.write(output_directory / METRICS_FILE)
    write_summary_csv(output_directory / DRIFT_FILE, evaluation.drift, is_generated=model.is_generated)

    metrics = model.task.metrics.list_reported(model.metric)
    page = Page(output_directory / ASSETS_DIRECTORY, is_generated=model.is_generated, metrics=metrics)
    _add_result_section(page, evaluation.result)
    _add_drift_section(page, evaluation.drift)
    add_task_views(page, model.task, evaluation.y, evaluation.predictions, evaluation.sample_weight)
    overall_score = evaluation.result.metrics[model.metric.name].score
    add_subgroups(page, evaluation.subgroups, model.metric, overall_score=overall_score)
    page.write_html(output_directory / REPORT_FILE, title=f"Model evaluation on {evaluation.result.source}")


def add_comparison(comparison: ModelComparison, output_directory: Path) -> None:
    """Add `comparison` to the evaluation in `output_directory`, which another version's code may have written."""
    metrics_path = output_directory / METRICS_FILE
    write_json(metrics_path, read_json(metrics_path) | {"comparison": comparison.to_dict()})
    report_path = output_directory / REPORT_FILE
    section = render_markup("model_comparison.html", comparison=comparison).encode()
    write_bytes(report_path, report_path.read_bytes().replace(MAIN_TAG, MAIN_TAG + section, 1))


def _add_result_section(page: Page, result: EvaluationResult) -> None:
    page.add_section("Result")
    page.add_text(result.summary, TextStyle.LEAD)
    for alert in result.drift_alerts:
        page.add_warning(alert)
    for note in result.notes:
        page.add_text(note)
    rows = [(name, estimate.score, *estimate.get_bounds()) for name, estimate in result.metrics.items()]
    scores = pd.DataFrame(rows, columns=["metric", "score", "low", "high"])
    page.add_table("metrics", scores, caption="Each score with its 95% interval.")


def _add_drift_section(page: Page, drift: pd.DataFrame) -> None:
    page.add_section("Drift")
    page.add_table(
        "drift",
        drift,
        caption="A column's drift is the largest change since training in the proportion of missing values, of a "
        "category, or of values above some threshold. It is weighted by the column's relative importance.",
    )
