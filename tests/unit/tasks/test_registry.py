import ast
import pickle

import pytest

from foldwise.config.schema import load_config
from foldwise.errors import InputError
from foldwise.pipeline.grid import Grid
from foldwise.tasks.registry import TASK_NAMES, get_task, list_tasks
from tests.support.datasets import build_dataset_from_tables
from tests.support.projects import REPOSITORY_ROOT
from tests.support.tables import make_classification_table, make_regression_table

REGRESSION_CONFIG = {"train": "train.csv", "target": "y", "task": "regression"}
TASK_IDENTIFIERS = {
    "CLASSIFICATION",
    "REGRESSION",
    "ClassificationTask",
    "RegressionTask",
    "ClassificationTarget",
    "RegressionTarget",
    "ClassificationDefinition",
    "RegressionDefinition",
    *map(repr, TASK_NAMES),
}


def test_tasks_are_listed_in_the_order_of_their_names():
    assert TASK_NAMES == ("classification", "regression")
    assert list_tasks() == [get_task(name) for name in TASK_NAMES]


@pytest.mark.parametrize("name", TASK_NAMES)
def test_the_defaults_name_existing_and_described_metrics(name):
    definition = get_task(name)
    for metric_name in (definition.defaults.metric, *definition.defaults.alternative_metrics):
        assert definition.metrics.get_metric(metric_name).description


@pytest.mark.parametrize(
    ("name", "make_table"), [("classification", make_classification_table), ("regression", make_regression_table)]
)
def test_a_fitted_task_can_be_pickled_and_refers_to_its_definition(tmp_path, name, make_table):
    task = get_task(name).fit(build_dataset_from_tables(tmp_path, make_table(), id="id", task=name))
    restored_task = pickle.loads(pickle.dumps(task))
    assert restored_task == task
    assert restored_task.definition is get_task(name)


def test_a_classification_resampler_is_skipped_for_regression():
    grid = Grid(load_config(REGRESSION_CONFIG | {"resamplers": ["none", "smote"]}))
    assert "smote supports only `task: classification`, but the task is regression" in grid.skipped.values()


def test_a_classification_key_is_rejected_for_regression():
    with pytest.raises(InputError, match="`min_recall` is not supported with `task: regression`"):
        load_config(REGRESSION_CONFIG | {"min_recall": 0.9})


def is_keyed_by_task(node):
    """Return whether `node` is a dict key, a comparison, an isinstance call or a case pattern that names a task."""
    if isinstance(node, ast.Dict):
        return any(key is not None and ast.unparse(key) in TASK_IDENTIFIERS for key in node.keys)
    is_type_check = isinstance(node, ast.Call) and getattr(node.func, "id", None) == "isinstance"
    if not is_type_check and not isinstance(node, ast.Compare | ast.pattern):
        return False
    return any(ast.unparse(child) in TASK_IDENTIFIERS for child in ast.walk(node) if isinstance(child, ast.expr))


@pytest.mark.parametrize(
    "source",
    [
        "task == REGRESSION",
        "isinstance(task, ClassificationTask)",
        "{'regression': 1}",
        "match task:\n case 'regression': pass",
    ],
)
def test_code_that_is_keyed_by_task_is_detected(source):
    assert any(is_keyed_by_task(node) for node in ast.walk(ast.parse(source)))


def test_no_code_branches_on_the_task():
    locations = []
    for path in [*REPOSITORY_ROOT.glob("src/**/*.py"), *REPOSITORY_ROOT.glob("workflow/**/*.py")]:
        source = path.read_text(encoding="utf-8")
        if any(name in source.lower() for name in TASK_NAMES):
            locations += [f"{path}:{node.lineno}" for node in ast.walk(ast.parse(source)) if is_keyed_by_task(node)]
    assert locations == []
