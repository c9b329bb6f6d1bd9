"""The tags that foldwise sets in MLflow. Existing stores hold these keys and values, so they must not change."""

from enum import StrEnum

# On experiments, runs and registered models.
PROJECT_TAG = "foldwise.project"
NOTE_TAG = "mlflow.note.content"

# On runs.
KIND_TAG = "foldwise.kind"
STATUS_TAG = "foldwise.status"
RUN_KEY_TAG = "foldwise.key"
ARTIFACTS_KEY_TAG = "foldwise.files"
FAILURE_REASON_TAG = "foldwise.reason"
FORMAT_VERSION_TAG = "foldwise.format"
PACKAGE_VERSION_TAG = "foldwise.version"
DATA_SOURCE_TAG = "foldwise.data"
DATA_HASH_TAG = "foldwise.data_hash"
PROVENANCE_HASH_TAG = "foldwise.provenance_hash"  # Runs with equal values have the same provenance.yaml.
MODEL_VERSION_TAG = "foldwise.model_version"
MODEL_RUN_TAG = "foldwise.model_run"

# On a summary or pipeline run that follows another: the previous run's id and name, one line on what changed, and
# the result of their comparison. MLflow's own `mlflow.parentRunId` is not used, since it nests runs in the UI.
PARENT_TAG = "foldwise.parent"
PARENT_NAME_TAG = "foldwise.parent_name"
CHANGES_TAG = "foldwise.changes"
OUTCOME_TAG = "foldwise.outcome"

# On a summary run: an identifier of its labelled rows, and when it last became current, in milliseconds.
ROWS_TAG = "foldwise.rows"
LAST_USE_TAG = "foldwise.last_used"
# On a summary run: the paragraphs on its comparison with the run that was the latest at that time, one per line.
CHANGE_SUMMARY_TAG = "foldwise.change_summary"

# On the current pipeline and component runs: their standing in the latest comparison. Every sync rewrites these.
STANDING_TAG = "foldwise.standing"

# On a summary run: the imputers that its verdict names.
BEST_PREDICTING_IMPUTER_TAG = "foldwise.best_predicting_imputer"
BEST_RESTORING_IMPUTER_TAG = "foldwise.best_restoring_imputer"

# On the current runs of those imputers, and of the imputers that are tied with them. Every sync rewrites these.
PREDICTION_STANDING_TAG = "foldwise.predicts"
RESTORATION_STANDING_TAG = "foldwise.restores"

# On an evaluation run with `--against`: the other model's version, and when the comparison was last made.
AGAINST_VERSION_TAG = "foldwise.against_version"
COMPARISON_TIME_TAG = "foldwise.compared_at"

# On model versions.
MODEL_ID_TAG = "foldwise.model_id"
RUN_NAME_TAG = "foldwise.name"

# The name of a summary run whose config has no `name`.
DEFAULT_RUN_NAME = "summary"


class RunKind(StrEnum):
    """What a run represents: the value of KIND_TAG."""

    PIPELINE = "cell"
    COMPONENT = "level"
    MODEL = "model"
    SUMMARY = "summary"
    EVALUATION = "evaluation"


class RunStatus(StrEnum):
    """Whether a run matches the project's result files: the value of STATUS_TAG."""

    LOGGING = "logging"  # not yet completely written
    CURRENT = "current"
    SUPERSEDED = "superseded"
    # An earlier model. It is never superseded, since an alias may be set on its version at any time, outside foldwise.
    REGISTERED = "registered"


def get_retired_status(kind: str) -> RunStatus:
    """Return the status of a run of `kind` that no longer matches the result files."""
    return RunStatus.REGISTERED if kind == RunKind.MODEL else RunStatus.SUPERSEDED


def format_tag_filter(tag: str, value: str, *, operator: str = "=") -> str:
    """Return a condition on a tag in MLflow's search syntax."""
    return f"tags.`{tag}` {operator} '{value}'"
