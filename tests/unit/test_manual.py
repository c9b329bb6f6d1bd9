"""The generated parts of the manual, and the matching of the output that its pages show."""

import re

import pytest

from scripts import draw_rule_graph, write_cli_reference
from tests.support.manual import contains_excerpt
from tests.support.projects import REPOSITORY_ROOT
from tests.unit.steps.test_public_estimators import ESTIMATOR_CLASSES


def test_command_reference_is_up_to_date():
    page = write_cli_reference.PAGE_PATH.read_text(encoding="utf-8")
    assert page == write_cli_reference.render_page(), "Run `python scripts/write_cli_reference.py`"


def test_estimator_reference_lists_every_public_estimator():
    page = (REPOSITORY_ROOT / "docs/reference/api-estimators.md").read_text(encoding="utf-8")
    expected_paths = {f"{estimator.__module__}.{estimator.__name__}" for estimator in ESTIMATOR_CLASSES}
    assert set(re.findall(r"autoclass:: (\S+)", page)) == expected_paths


def test_rule_graph_shows_the_rules_of_the_example():
    file_names = [path.name for path in (REPOSITORY_ROOT / "workflow/rules").glob("*.smk")]
    unused_rule_names = draw_rule_graph.read_rule_names(["racing.smk", "stress.smk"])
    node_names = re.findall(r'class="node">\s*<title>(\w+)', draw_rule_graph.OUTPUT_PATH.read_text())
    assert set(node_names) == draw_rule_graph.read_rule_names(file_names) - unused_rule_names


@pytest.mark.parametrize(
    ("excerpt", "expected"),
    [
        ("Final model better: RMSE 9.5\n...\n2 better.", True),
        ("Final model worse: RMSE 16.0", False),
        ("2 better. ... Final model", False),
    ],
)
def test_excerpt_matches_words_in_order_with_any_numbers(excerpt, expected):
    output = "Final model   better: RMSE\n1,016.0 on 800 rows.\nPipelines: 2 better."
    assert contains_excerpt(output, excerpt) is expected
