"""Print the longest chain of dependent jobs of a project's last run, and its share of the run's CPU time."""

import argparse
import contextlib
import functools
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import yaml
from measure import print_table
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ConfigSettings, ResourceSettings

from foldwise.execution.job_graph import JobGraph, JobId
from foldwise.paths import JOB_TIMES_FILE


def load_job_graph(api: SnakemakeApi, config_settings: ConfigSettings) -> tuple[JobGraph, list[JobId]]:
    """Evaluate the Snakefile of the working directory. Return its job graph, and the jobs of the default target."""
    workflow_api = api.workflow(ResourceSettings(cores=1), config_settings=config_settings)
    variables = workflow_api._workflow.globals
    job_graph = variables["job_graph"]
    return job_graph, [job_graph.find_producer(path) for path in variables["EVERYTHING"]]


def find_longest_chain(job_graph: JobGraph, final_jobs: list[JobId], cpu_seconds: Mapping[str, float]) -> list[str]:
    """Return the names of the jobs in the chain with the most CPU time. A job that was not executed takes none."""

    def sum_seconds(chain: list[str]) -> float:
        return sum(cpu_seconds[name] for name in chain)

    @functools.cache
    def find_chain_to(job: JobId) -> list[str]:
        chain = max(map(find_chain_to, job_graph.find_upstream_jobs(job)), key=sum_seconds, default=[])
        return [*chain, job.name] if job.name in cpu_seconds else chain

    return max(map(find_chain_to, final_jobs), key=sum_seconds)


def main() -> None:
    """Print the jobs of the chain, and its total."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="a project after a run from an empty results/")
    parser.add_argument("--config", nargs="*", default=[], metavar="KEY=VALUE", help="as given to that run")
    parser.add_argument("--configfile", nargs="*", default=[], type=Path, help="as given to that run")
    arguments = parser.parse_args()
    overrides = {key: yaml.safe_load(value) for key, value in (text.split("=", 1) for text in arguments.config)}
    config_settings = ConfigSettings(config=overrides, configfiles=[path.resolve() for path in arguments.configfile])

    with contextlib.chdir(arguments.project), SnakemakeApi() as api:
        cpu_seconds = pd.read_csv(JOB_TIMES_FILE, header=None, index_col=0).iloc[:, -1].groupby(level=0).sum()
        chain = find_longest_chain(*load_job_graph(api, config_settings), cpu_seconds.to_dict())

    chain_seconds = cpu_seconds[chain]
    print_table(pd.DataFrame({"job": chain, "CPU seconds": chain_seconds.to_numpy()}))
    share = chain_seconds.sum() / cpu_seconds.sum()
    print(f"The chain takes {chain_seconds.sum():.1f} of {cpu_seconds.sum():.1f} CPU seconds: {share:.1%}.")


if __name__ == "__main__":
    main()
