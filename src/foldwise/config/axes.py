"""The axes of the grid, and the names of pipelines.

A pipeline has one component on each axis. Result paths, leaderboard columns, MLflow params and the comparison of
components are all derived from `AXES`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Axis:
    """One dimension of the grid.

    Attributes
    ----------
    name : str
        The singular name, as in the leaderboard.
    config_key : str
        The config key that lists its components.
    is_shared : bool
        Whether its step is fitted once per fold for all pipelines that agree on every shared axis.
    """

    name: str
    config_key: str
    is_shared: bool = False

    @property
    def title(self) -> str:
        """The name as it is written in prose."""
        return self.name.replace("_", " ")


FEATURE_SET_AXIS = Axis("feature_set", "feature_sets", is_shared=True)
AXES = (
    FEATURE_SET_AXIS,
    Axis("imputer", "imputers", is_shared=True),
    Axis("resampler", "resamplers"),
    Axis("model", "models"),
)
AXIS_NAMES = [axis.name for axis in AXES]
AXIS_CONFIG_KEYS = [axis.config_key for axis in AXES]
AXIS_TITLES = {axis.name: axis.title for axis in AXES}
SHARED_AXIS_NAMES = [axis.name for axis in AXES if axis.is_shared]

# The feature set that keeps every column.
ALL_FEATURES = "all"


def is_implicit_component(axis_name: str, component_name: str) -> bool:
    """Return whether pipeline names omit this component, which is true only of the feature set `all`."""
    return axis_name == FEATURE_SET_AXIS.name and component_name == ALL_FEATURES


def format_pipeline_name(components: Mapping[str, str]) -> str:
    """Join component names, given by axis name, as in `knn/smote/xgboost` or `pairs/knn/smote/xgboost`.

    An axis that is absent from `components` is omitted.
    """
    return "/".join(
        components[axis_name]
        for axis_name in AXIS_NAMES
        if axis_name in components and not is_implicit_component(axis_name, components[axis_name])
    )


def parse_pipeline_name(pipeline_name: str) -> dict[str, str]:
    """Return the component names of a pipeline by axis name, including the implicit feature set."""
    component_names = [ALL_FEATURES, *pipeline_name.split("/")]
    return dict(zip(AXIS_NAMES, component_names[-len(AXES) :], strict=True))


def get_preprocessor_name(pipeline_name: str) -> str:
    """Return the part of a pipeline name that identifies its shared steps, such as `pairs/knn`."""
    components = parse_pipeline_name(pipeline_name)
    return format_pipeline_name({axis_name: components[axis_name] for axis_name in SHARED_AXIS_NAMES})


def group_matched_pipelines(pipeline_names: Iterable[str], axis_name: str) -> list[dict[str, str]]:
    """Group the pipelines that differ only on one axis.

    Each group maps a component name on that axis to the pipeline name.
    """
    groups: dict[tuple[str, ...], dict[str, str]] = {}
    for pipeline_name in pipeline_names:
        components = parse_pipeline_name(pipeline_name)
        component_name = components.pop(axis_name)
        group = groups.setdefault(tuple(components.values()), {})
        group[component_name] = pipeline_name
    return list(groups.values())
