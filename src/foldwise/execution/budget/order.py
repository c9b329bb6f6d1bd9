"""The order in which a run with a `time_budget` fits its pipelines.

It depends on the config alone. An order by scores would select pipelines on the test rows, and bias the estimate.
"""

from collections.abc import Iterable

from foldwise.pipeline.grid import PipelineSpec
from foldwise.pipeline.lookup import contains_booster, get_method_spec


def order_pipelines(pipelines: Iterable[PipelineSpec]) -> list[str]:
    """Return the pipelines' names in three stages. Ties keep the order of the config.

    1. The simplest pipeline of each model, simplest first.
    2. One pipeline for each further component, with the most promising model that it is combined with.
    3. The rest, model by model, so that the imputers and resamplers are compared on complete grids.
    """
    specs = sorted(pipelines, key=lambda spec: (_rank_model(spec), spec.complexity))
    first_of_each_model = _select_covering(sorted(specs, key=_get_cost), ["model"])
    first_of_each_component = _select_covering(specs, ["feature_set", "imputer", "resampler"])
    return list(dict.fromkeys(spec.name for spec in [*first_of_each_model, *first_of_each_component, *specs]))


def _rank_model(spec: PipelineSpec) -> tuple[bool, int, str]:
    """Return a sort key that puts the boosters first: they are fast, and the best model on most tables."""
    return not contains_booster(spec.model), get_method_spec("model", spec.model).complexity, spec.model.name


def _get_cost(spec: PipelineSpec) -> tuple[bool, int]:
    """Return a sort key for the expected fitting time, which a hyperparameter search multiplies."""
    return spec.search is not None, spec.complexity


def _select_covering(specs: Iterable[PipelineSpec], axis_names: list[str]) -> list[PipelineSpec]:
    """Return each pipeline that has a component on `axis_names` that no earlier pipeline has."""
    covered_components: set[tuple[str, str]] = set()
    selected_specs = []
    for spec in specs:
        components = {(axis_name, spec.components[axis_name].name) for axis_name in axis_names}
        if not components <= covered_components:
            covered_components |= components
            selected_specs.append(spec)
    return selected_specs
