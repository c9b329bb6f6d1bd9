"""The warning that a run's `time_budget` has left pipelines out."""

from collections.abc import Collection

from foldwise.model_selection.results import PipelineResult
from foldwise.utils.formatting import join_words

MAX_LISTED_COMPONENTS = 6


def describe_left_out_pipelines(results: Collection[PipelineResult]) -> list[str]:
    """Count the pipelines that there was no time for, and name the components that have no other pipeline."""
    left_out_results = [result for result in results if result.is_over_budget]
    if not left_out_results:
        return []
    scored_components = set(_list_components([result for result in results if result.has_scores]))
    names = [name for axis, name in _list_components(left_out_results) if (axis, name) not in scored_components]
    scope = f", including all with {join_words(names, max_count=MAX_LISTED_COMPONENTS)}" if names else ""
    return [
        f"`time_budget` left out {len(left_out_results)} of {len(results)} pipelines{scope}. "
        "Raise it and run again to add them."
    ]


def _list_components(results: Collection[PipelineResult]) -> list[tuple[str, str]]:
    """List the axis and the name of each distinct component."""
    pairs = [(axis, component.name) for result in results for axis, component in result.spec.components.items()]
    return list(dict.fromkeys(pairs))
