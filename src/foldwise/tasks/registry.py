"""The tasks by name. This module imports no numpy."""

from foldwise.tasks.base import TaskDefinition
from foldwise.tasks.classification.definition import ClassificationDefinition
from foldwise.tasks.regression.definition import RegressionDefinition

_DEFINITIONS: dict[str, TaskDefinition] = {
    definition.name: definition for definition in (ClassificationDefinition(), RegressionDefinition())
}
TASK_NAMES = tuple(_DEFINITIONS)


def get_task(name: str) -> TaskDefinition:
    """Return the definition of the task called `name`, which must be one of TASK_NAMES."""
    return _DEFINITIONS[name]


def list_tasks() -> list[TaskDefinition]:
    """Return the definitions of all tasks, in the order of TASK_NAMES."""
    return list(_DEFINITIONS.values())
