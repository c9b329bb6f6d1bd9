"""The standing of pipelines and components. It is a tag, since it can change while a run's scores stay the same."""

from collections.abc import Callable, Iterable, Mapping, Sequence

lazy from mlflow import MlflowClient
lazy from mlflow.entities import Run

from foldwise.comparison.differences import Outcome
from foldwise.config.axes import format_pipeline_name
from foldwise.tracking.runs import search_runs
from foldwise.tracking.tags import STANDING_TAG, STATUS_TAG, RunKind, RunStatus, format_tag_filter
from foldwise.utils.formatting import format_number
lazy from foldwise.comparison.marginal_means import MarginalMean

RECOMMENDED_STANDING = "recommended"
CONTENDER_STANDING = "contender: may be best"


def describe_standing(marginal_mean: MarginalMean) -> str:
    """Return a component's standing against the recommended one, as in "worse than mean, by 0.025 in log loss"."""
    pair = marginal_mean.pair
    if pair is None:
        return marginal_mean.standing.value
    opponent = pair.get_opponent(marginal_mean.component)
    if pair.outcome is Outcome.EQUIVALENT:
        return f"equivalent to {opponent}"
    if pair.outcome is Outcome.INCONCLUSIVE:
        return f"inconclusive against {opponent}"
    difference = pair.deciding_differences[0]
    amount = f"{format_number(difference.value)} in {difference.criterion.title}"
    return f"{marginal_mean.standing.value} than {opponent}, by {amount}"


def tag_components(client: MlflowClient, experiment_id: str, marginal_means: Sequence[MarginalMean]) -> None:
    """Give the current run of each component its standing."""
    standings = {(mean.axis, mean.component): describe_standing(mean) for mean in marginal_means}
    sync_standings(client, experiment_id, RunKind.COMPONENT, standings, get_component_key)


def get_component_key(params: Mapping[str, str]) -> tuple[str, str]:
    """Return the axis and the name of the component whose run has these `params`."""
    return params["axis"], params["level"]


def tag_pipelines(client: MlflowClient, experiment_id: str, *, recommended: str, contenders: Iterable[str]) -> None:
    """Mark the current runs of the `recommended` pipeline and of the other `contenders`, and no other runs."""
    standings = dict.fromkeys(contenders, CONTENDER_STANDING) | {recommended: RECOMMENDED_STANDING}
    sync_standings(client, experiment_id, RunKind.PIPELINE, standings, format_pipeline_name)


def sync_standings[Key](
    client: MlflowClient,
    experiment_id: str,
    kind: RunKind,
    standings: Mapping[Key, str],
    get_key: Callable[[Mapping[str, str]], Key],
    *,
    tag: str = STANDING_TAG,
) -> None:
    """Set `tag` on the current runs of `kind` that are in `standings`, and delete it from all other runs of `kind`.

    Only the tags that differ are written. `get_key` identifies a run by its params, since a user may rename it.
    """

    def is_current(run: Run) -> bool:
        return bool(run.data.tags.get(STATUS_TAG) == RunStatus.CURRENT)

    runs = list(search_runs(client, experiment_id, kind, format_tag_filter(tag, "%", operator="LIKE")))
    if not standings.keys() <= {get_key(run.data.params) for run in runs if is_current(run)}:
        runs = [run for run in runs if not is_current(run)]
        runs += search_runs(client, experiment_id, kind, format_tag_filter(STATUS_TAG, RunStatus.CURRENT))

    for run in runs:
        standing = standings.get(get_key(run.data.params)) if is_current(run) else None
        if standing == run.data.tags.get(tag):
            continue
        if standing is None:
            client.delete_tag(run.info.run_id, tag)
        else:
            client.set_tag(run.info.run_id, tag, standing)
