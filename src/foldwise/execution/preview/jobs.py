"""The lines on the scheduled jobs."""

from collections import Counter
from collections.abc import Iterable, Mapping

from foldwise.config.axes import format_pipeline_name
from foldwise.config.wildcards import parse_wildcards
from foldwise.execution.job_cache import CacheStatus
from foldwise.execution.job_graph import JobId
from foldwise.utils.formatting import format_count, join_words

PIPELINE_FIT_RULE = "train"
# The rules that fit the imputers, the pipelines and the final model.
FIT_RULES = ("impute", PIPELINE_FIT_RULE, "refit")
MAX_LISTED_PIPELINES = 4
LABELS_BY_STATUS = {
    CacheStatus.MISS: "Run",
    CacheStatus.UNKNOWN: "Run, unless their inputs come out the same as before",
    CacheStatus.HIT: "Restore from the cache",
}


def describe_fits(statuses: Mapping[JobId, CacheStatus], pipeline_count: int) -> str:
    """Return a line on the fits that are computed, and on their pipelines among the grid's `pipeline_count`."""
    fit_jobs = [job for job, status in statuses.items() if job.rule in FIT_RULES and status is not CacheStatus.HIT]
    if not fit_jobs:
        return "Fits: none."
    certain_count = sum(statuses[job] is CacheStatus.MISS for job in fit_jobs)
    count_text = f"{len(fit_jobs):,}"
    if certain_count < len(fit_jobs):
        count_text = f"{certain_count:,} to {count_text}" if certain_count else f"up to {count_text}"
    pipeline_names = sorted(
        {format_pipeline_name(parse_wildcards(job.wildcards)) for job in fit_jobs if job.rule == PIPELINE_FIT_RULE}
    )
    if not pipeline_names:
        return f"Fits: {count_text}."
    scope = f"{len(pipeline_names):,} of {format_count(pipeline_count, 'pipeline')}"
    if len(pipeline_names) < pipeline_count:
        scope += f" ({join_words(pipeline_names, MAX_LISTED_PIPELINES)})"
    return f"Fits: {count_text}, in {scope}."


def describe_jobs(statuses: Mapping[JobId, CacheStatus], custom_rules: Iterable[str]) -> list[str]:
    """Return a line for each status that a job has, with the number of jobs of each rule."""
    counts_by_status = {
        status: Counter(job.rule for job in statuses if statuses[job] is status) for status in LABELS_BY_STATUS
    }
    counts_by_status[CacheStatus.MISS].update(custom_rules)
    lines = []
    for status, counts in counts_by_status.items():
        if counts:
            terms = [rule if count == 1 else f"{count:,} {rule}" for rule, count in counts.items()]
            lines.append(f"{LABELS_BY_STATUS[status]}: {', '.join(terms)}.")
    return lines
