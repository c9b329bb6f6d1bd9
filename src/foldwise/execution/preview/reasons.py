"""Why the scheduled jobs run."""

from collections.abc import Mapping
from pathlib import Path

from foldwise.execution.freshness import FreshnessCheck
from foldwise.execution.job_graph import JobId
from foldwise.execution.schedule import Schedule
from foldwise.tracking.changes import LABEL_KEYS, Change, find_changes
from foldwise.tracking.provenance import Provenance
from foldwise.utils.formatting import format_count, join_words

MAX_LISTED_CHANGES = 6
MAX_LISTED_FILES = 3
# If the first of these runs, all of them do, as in every run that logs to a server.
TRACKING_RULES = ("open_store", "log_scores", "log_cells", "log_levels", "publish", "log_diff")


def describe_changes(last_provenance: Provenance | None, provenance: Provenance) -> list[str]:
    """Return a sentence on the changes since the last run, or none. A new `name` or `note` reruns jobs too."""
    if last_provenance is None:
        return []
    changes = find_changes(last_provenance, provenance)
    for key in LABEL_KEYS:
        change = Change(name=key, before=last_provenance.config.get(key), after=provenance.config.get(key))
        if change.before != change.after:
            changes.config.append(change)
    return [f"Changed since the last run: {changes.describe(MAX_LISTED_CHANGES)}."] if changes else []


def describe_result_state(
    schedule: Schedule,
    freshness: FreshnessCheck,
    *,
    keys: Mapping[JobId, str],
    last_planned_keys: Mapping[str, str],
    has_changes: bool,
) -> list[str]:
    """Return a sentence for each reason that lies in the results or the command line, and not in an edit.

    Parameters
    ----------
    schedule : Schedule
        The scheduled jobs.
    freshness : FreshnessCheck
        The keys with which the results were produced.
    keys : mapping of JobId to str
        The current cache key of each scheduled job.
    last_planned_keys : mapping of str to str
        The cache keys of the jobs that the last run scheduled, by job name.
    has_changes : bool
        Whether the config, data or code has changed since the last run, which explains the other stale jobs.
    """
    if not freshness.has_results():
        return ["There are no results yet."]
    stale_jobs = set(filter(freshness.is_job_stale, keys))
    retried_jobs = set(filter(freshness.is_retry_due, stale_jobs))
    unfinished_jobs = [job for job in stale_jobs - retried_jobs if last_planned_keys.get(job.name) == keys[job]]
    current_outputs = [*outputs for job, outputs in schedule.outputs_by_job.items() if job not in stale_jobs]
    missing_files = sorted(path for path in current_outputs if not Path(path).exists())

    other_stale_rules = {job.rule for job in stale_jobs.difference(retried_jobs, unfinished_jobs)}
    is_synchronizing = TRACKING_RULES[0] in other_stale_rules
    if is_synchronizing:
        other_stale_rules.difference_update(TRACKING_RULES)

    sentences = []
    if other_stale_rules and not has_changes:
        sentences.append("Some results are absent or outdated, as after a partial run or an upgrade of foldwise.")
    if unfinished_jobs:
        sentences.append(f"The last run has not finished {format_count(len(unfinished_jobs), 'job')}.")
    if retried_jobs:
        sentences.append(f"Retrying {format_count(len(retried_jobs), 'job')} that failed or ran out of time.")
    if missing_files:
        sentences.append(f"Missing: {join_words(missing_files, MAX_LISTED_FILES)}.")
    if schedule.forced_jobs:
        sentences.append(f"Forced: {join_words(sorted({job.rule for job in schedule.forced_jobs}))}.")
    if is_synchronizing:
        sentences.append("MLflow is synchronized with the results.")
    return sentences
