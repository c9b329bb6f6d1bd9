"""The jobs that Snakemake has scheduled, without its own types."""

from dataclasses import dataclass

from foldwise.execution.job_graph import JobId


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """What a run is about to execute.

    Attributes
    ----------
    outputs_by_job : dict of JobId to list of str
        The scheduled jobs of foldwise's rules, with their outputs.
    forced_jobs : set of JobId
        Those of them that the command line forces.
    custom_rules : list of str
        The rule of each scheduled job that the project's Snakefile adds.
    core_count : int
        The value of `--cores`.
    is_dry_run : bool
        Whether the jobs are only listed.
    """

    outputs_by_job: dict[JobId, list[str]]
    forced_jobs: set[JobId]
    custom_rules: list[str]
    core_count: int
    is_dry_run: bool
