"""The imputers that predict and restore best, as tags and descriptions of the summary run and the imputers' runs."""

from collections.abc import Sequence

lazy from mlflow import MlflowClient

from foldwise.diagnostics.verdict import Verdict
from foldwise.tracking.markdown import escape_markdown, update_section
from foldwise.tracking.runs import search_runs
from foldwise.tracking.standings import get_component_key, sync_standings
from foldwise.tracking.tags import (
    BEST_PREDICTING_IMPUTER_TAG,
    BEST_RESTORING_IMPUTER_TAG,
    NOTE_TAG,
    PREDICTION_STANDING_TAG,
    RESTORATION_STANDING_TAG,
    STATUS_TAG,
    RunKind,
    RunStatus,
    format_tag_filter,
)

BEST_STANDING = "best"
TIED_STANDING = "tied for best"


def build_imputer_tags(verdict: Verdict) -> dict[str, str]:
    """Return the summary run's tags that name the best imputers. A tag is omitted if `verdict` names none."""
    imputers_by_tag = {
        BEST_PREDICTING_IMPUTER_TAG: verdict.best_predicting_imputer,
        BEST_RESTORING_IMPUTER_TAG: verdict.best_restoring_imputer,
    }
    return {tag: imputer for tag, imputer in imputers_by_tag.items() if imputer is not None}


def annotate_imputer_runs(client: MlflowClient, experiment_id: str, verdict: Verdict) -> None:
    """Tag the current runs of the best imputers and no others, and update each current imputer's description."""
    standings_by_tag = {
        PREDICTION_STANDING_TAG: _get_standings(verdict.best_predicting_imputer, verdict.imputers.tied_predicting),
        RESTORATION_STANDING_TAG: _get_standings(verdict.best_restoring_imputer, verdict.imputers.tied_restoring),
    }
    for tag, standings in standings_by_tag.items():
        sync_standings(client, experiment_id, RunKind.COMPONENT, standings, get_component_key, tag=tag)

    conditions = [format_tag_filter(STATUS_TAG, RunStatus.CURRENT), "params.axis = 'imputer'"]
    for run in search_runs(client, experiment_id, RunKind.COMPONENT, *conditions):
        description = run.data.tags.get(NOTE_TAG, "")
        new_description = update_section(description, lambda _: escape_markdown(verdict.imputers.summary))
        if new_description != description:
            client.set_tag(run.info.run_id, NOTE_TAG, new_description)


def _get_standings(best: str | None, tied: Sequence[str]) -> dict[tuple[str, str], str]:
    """Return the standing of `best` and of `tied`, by axis and component. No imputer of a tie is marked as the best."""
    if best is None:
        return {}
    return {("imputer", imputer): TIED_STANDING if tied else BEST_STANDING for imputer in (best, *tied)}
