"""After SIGKILL at any of twenty seeded moments, the same command gives the results of an uninterrupted run."""

import random
import time
from contextlib import suppress
from typing import NamedTuple

import pandas as pd
import psutil
import pytest

from tests.support.processes import filter_running, wait_until
from tests.support.projects import Project

pytestmark = pytest.mark.slow


class KillWindow(NamedTuple):
    """The kill comes a random time after a file that matches `trigger_pattern` appears."""

    trigger_pattern: str
    max_delay_seconds: float | None  # None is most of the duration of a run.


class ReferenceRun(NamedTuple):
    project: Project
    seconds: float


ANY_TIME = KillWindow("Snakefile", max_delay_seconds=None)
DURING_STORE_CREATION = KillWindow("results/.part.*mlflow.db", max_delay_seconds=0.6)
DURING_LOGGING = KillWindow("results/mlartifacts/runs/*", max_delay_seconds=0.12)
KILL_WINDOWS = [ANY_TIME] * 12 + [DURING_STORE_CREATION] * 4 + [DURING_LOGGING] * 4


@pytest.fixture(scope="module")
def reference_run(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("reference"))
    start_time = time.monotonic()
    project.run_snakemake("track")
    return ReferenceRun(project, seconds=time.monotonic() - start_time)


@pytest.mark.parametrize(("seed", "window"), list(enumerate(KILL_WINDOWS)))
def test_killed_run_resumes_with_identical_results(reference_run, project, seed, window):
    process = project.start_snakemake("track")
    wait_until(lambda: any(project.directory.glob(window.trigger_pattern)))
    max_delay_seconds = window.max_delay_seconds or 0.9 * reference_run.seconds
    time.sleep(random.Random(seed).uniform(0, max_delay_seconds))
    workers = []
    with suppress(psutil.NoSuchProcess):
        workers = process.children(recursive=True)
        process.kill()
    process.wait()

    project.run_snakemake("track")
    assert filter_running(workers) == []
    expected_leaderboard = reference_run.project.read_leaderboard()
    pd.testing.assert_frame_equal(project.read_leaderboard(), expected_leaderboard, check_exact=True)
    assert project.get_run_statuses() == project.get_expected_statuses()
    client = project.create_mlflow_client()
    for run in project.search_runs():
        assert run.info.status == "FINISHED"
        assert len(client.list_artifacts(run.info.run_id)) == 7
        assert len(client.get_metric_history(run.info.run_id, "fold_macro_f1")) == 3
