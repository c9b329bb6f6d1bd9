"""Writing diff.json and diff.html."""

from pathlib import Path

import pandas as pd

from foldwise.comparison.outcomes import MetricDifference, PairedOutcome
from foldwise.diff.records import RunDiff
from foldwise.errors import InputError
from foldwise.report.blocks import TextStyle
from foldwise.report.page import Page

JSON_FILE_NAME = "diff.json"
PAGE_FILE_NAME = "diff.html"
TABLES_DIRECTORY_NAME = "diff_tables"
TABLE_NAMES = ("final", "changes", "pipelines")
PAGE_TITLE = "Run B against run A"
# Text that only these two files have, by which an earlier one is recognized.
SIGNATURES = {JSON_FILE_NAME: '"added_pipelines"', PAGE_FILE_NAME: f"<title>{PAGE_TITLE}</title>"}
HEADINGS = {"score_a": "A", "score_b": "B", "difference": "B − A", "low": "low", "high": "high", "result": "B is"}
METHOD = (
    "The runs' out-of-fold predictions are compared by a paired test on the rows that both scored. Better and worse "
    "are statistically significant after a correction for the number of metrics and pipelines, so the intervals "
    "are wider than 95% intervals. The same means that each interval is within the equivalence margin."
)


def write_diff(diff: RunDiff, directory: Path) -> None:
    """Write both files to `directory`. Raise InputError if that would replace anything but an earlier comparison."""
    for name, signature in SIGNATURES.items():
        path = directory / name
        if directory.is_file() or (path.exists() and signature.encode() not in path.read_bytes()):
            raise InputError(f"Writing {path} would replace a file of yours. Choose another output directory.")
    diff.write(directory / JSON_FILE_NAME)
    for name in TABLE_NAMES:
        (directory / TABLES_DIRECTORY_NAME / f"{name}.csv").unlink(missing_ok=True)
    page = Page(directory / TABLES_DIRECTORY_NAME, is_generated=diff.a.is_generated or diff.b.is_generated)
    _add_result_section(page, diff)
    _add_changes_section(page, diff)
    _add_pipelines_section(page, diff)
    page.write_html(directory / PAGE_FILE_NAME, title=PAGE_TITLE)


def _add_result_section(page: Page, diff: RunDiff) -> None:
    page.add_section("Final model")
    page.add_text(diff.describe_final_model(), TextStyle.LEAD)
    runs = {"Run A": diff.a, "Run B": diff.b}
    page.add_definitions({title: f"{run.describe()}, started {run.started}" for title, run in runs.items()})
    for caveat in diff.caveats:
        page.add_warning(caveat)
    scores = pd.DataFrame(map(_format_scores, [diff.final, *diff.final.secondary]))
    page.add_table("final", scores, caption="The final model's scores.", headings=HEADINGS)
    if diff.final.row_count:
        page.add_text(METHOD, TextStyle.ASIDE)


def _add_changes_section(page: Page, diff: RunDiff) -> None:
    page.add_section("Changes")
    rows = [(title, change.describe()) for title, changes in dict(diff.changes).items() for change in changes]
    if rows:
        page.add_table("changes", pd.DataFrame(rows, columns=["in", "change"]), caption="What changed from A to B.")
    else:
        page.add_text("The config, data and code are unchanged.")


def _add_pipelines_section(page: Page, diff: RunDiff) -> None:
    page.add_section("Pipelines")
    page.add_text(diff.describe_pipelines())
    rows = [
        {"cell": name, "result": result.outcome.label, **_format_scores(_get_deciding_metric(result))}
        for name, result in diff.pipelines.items()
    ]
    rows += [{"cell": name, "result": reason} for name, reason in diff.unpaired_pipelines.items()]
    if rows:
        caption = "Each pipeline that changed, by the metric that decides its outcome, or else by the primary metric."
        page.add_table("pipelines", pd.DataFrame(rows), caption=caption, headings=HEADINGS)


def _get_deciding_metric(result: PairedOutcome) -> MetricDifference:
    return next((item for item in result.secondary if item.metric == result.decided_by), result)


def _format_scores(scores: MetricDifference) -> dict[str, object]:
    direction = "higher" if scores.higher_is_better else "lower"
    values = scores.model_dump(include={"score_a", "score_b", "difference", "low", "high"})
    return {"metric": f"{scores.metric_title} ({direction} is better)", **values}
