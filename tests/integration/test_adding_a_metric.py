"""The instructions for adding a metric in docs/development.md, applied to a copy of the source."""

import shutil

import pytest

from tests.support.projects import REPOSITORY_ROOT

pytestmark = pytest.mark.slow

METRICS_FILE = "src/foldwise/metrics/classification.py"
METRICS_DECLARATION = "\nCLASSIFICATION_METRICS = (\n"


def read_documented_entry():
    """Return the first fenced code block under the heading "Adding a metric"."""
    _, _, section = (REPOSITORY_ROOT / "docs/development.md").read_text().partition("## Adding a metric")
    _, fenced_block, _ = section.split("```", maxsplit=2)
    _language, _, code = fenced_block.partition("\n")
    return code


def test_a_metric_is_added_in_one_file(project, tmp_path):
    checkout = tmp_path / "checkout"
    for name in ("src", "workflow"):
        shutil.copytree(REPOSITORY_ROOT / name, checkout / name)
    source = (checkout / METRICS_FILE).read_text()
    assert METRICS_DECLARATION in source
    extended_source = source.replace(METRICS_DECLARATION, METRICS_DECLARATION + read_documented_entry())
    (checkout / METRICS_FILE).write_text(extended_source)

    project.update_config(metric="mcc")
    project.run_snakemake(env={"PYTHONPATH": str(checkout / "src")})

    scores = project.read_leaderboard()["mcc"]
    assert scores.is_monotonic_decreasing
    assert scores.between(0.3, 1).all()
    assert "Matthews correlation" in (project.results / "report.html").read_text()
    assert all("mcc_plain" in run.data.metrics for run in project.search_runs())
