"""Project directories that tests run with the real Snakemake."""

import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import psutil
import yaml
lazy from mlflow import MlflowClient
lazy from mlflow.store.model_registry.sqlalchemy_store import SqlAlchemyStore as RegistryStore
lazy from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore as TrackingStore
lazy from mlflow.tracking._model_registry.utils import _get_store_registry
lazy from mlflow.tracking._tracking_service.utils import _tracking_store_registry

from foldwise.config.axes import format_pipeline_name
from foldwise.project import create_example_project
from tests.support.processes import BIN_DIRECTORY
from tests.support.tables import make_classification_table

REPOSITORY_ROOT = Path(__file__).parents[2]
SMALL_GRID = {"imputers": ["mean"], "resamplers": ["none", "class_weight"], "models": ["logistic"], "folds": 3}


def get_modification_times(directory):
    return {path: path.stat().st_mtime_ns for path in directory.rglob("*") if path.is_file()}


def get_closing_text(output):
    """Return the closing lines in the `output` of a run, unwrapped."""
    return " ".join(output.rpartition("\n\n")[2].split())


def close_mlflow_connections():
    """MLflow caches its connections, and would go on reading a database file that has since been replaced."""
    for store in (TrackingStore, RegistryStore):
        getattr(store, "_engine_map", {}).clear()
    for registry in (_tracking_store_registry, _get_store_registry()):
        registry._get_store_with_resolved_uri.cache_clear()


class Project:
    """A project directory. A fixture that runs it may keep the terminal's text in `output`."""

    def __init__(self, directory):
        self.directory = directory
        self.results = directory / "results"
        self.output = ""

    @classmethod
    def create(cls, directory, table=None, **config):
        """Write a project that learns `y` from `table`, on a small grid."""
        create_example_project(directory)
        if table is None:
            table = make_classification_table()
        table.to_csv(directory / "train.csv", index=False)
        defaults = {"train": "train.csv", "target": "y", "id": "id", "shap_rows": 20} | SMALL_GRID
        (directory / "config/config.yaml").write_text(yaml.safe_dump(defaults | config))
        return cls(directory)

    def update_config(self, **config):
        path = self.directory / "config/config.yaml"
        path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | config))

    def run_command(self, program, *arguments, expect_success=True, env=None):
        """Run a program of this environment, or one given by its absolute path. It must print no traceback."""
        process = subprocess.run(
            [BIN_DIRECTORY / program, *map(str, arguments)],
            cwd=self.directory,
            capture_output=True,
            text=True,
            env=os.environ | (env or {}),
            timeout=1500,
            check=False,
        )
        assert (process.returncode == 0) == expect_success, process.stdout + process.stderr
        assert "Traceback" not in process.stderr, process.stderr
        return process

    def run_snakemake(self, *arguments, cores=8, **options):
        (self.results / "logs/jobs.csv").unlink(missing_ok=True)
        (self.results / "logs/cache_hits.txt").unlink(missing_ok=True)
        return self.run_command("snakemake", "--cores", cores, *arguments, **options)

    def start_snakemake(self, *arguments):
        command = [str(BIN_DIRECTORY / "snakemake"), "--cores", "8", *arguments]
        with (self.directory / "snakemake.log").open("w") as log:
            return psutil.Popen(command, cwd=self.directory, stdout=log, stderr=log, start_new_session=True)

    def get_completed_jobs(self):
        """Return the jobs that the last run executed, such as `train+mean+none+logistic+0`."""
        path = self.results / "logs/jobs.csv"
        if not path.exists():
            return set()
        return {line.partition(",")[0] for line in path.read_text().splitlines()}

    def get_restored_jobs(self):
        """Return the jobs that the last run restored from the cache."""
        path = self.results / "logs/cache_hits.txt"
        return set(path.read_text().split()) if path.exists() else set()

    def get_completed_rules(self):
        return {job.partition("+")[0] for job in self.get_completed_jobs()}

    def read_json(self, name):
        return json.loads((self.results / name).read_text())

    def read_leaderboard(self):
        """Read the leaderboard without its timings, which differ between runs."""
        table = pd.read_csv(self.results / "leaderboard.csv")
        table.index = [format_pipeline_name(row) for row in table.to_dict("records")]
        return table.drop(columns=table.filter(like="_seconds").columns)

    def create_mlflow_client(self, uri=None):
        close_mlflow_connections()
        uri = uri or f"sqlite:///{self.results / 'mlflow.db'}"
        return MlflowClient(uri, uri)

    def search_runs(self, kind="cell", uri=None, experiment="foldwise"):
        client = self.create_mlflow_client(uri)
        experiment_id = client.get_experiment_by_name(experiment).experiment_id
        return client.search_runs([experiment_id], f"tags.`foldwise.kind` = '{kind}'")

    def get_run_statuses(self, uri=None):
        return sorted((run.info.run_name, run.data.tags["foldwise.status"]) for run in self.search_runs(uri=uri))

    def get_expected_statuses(self):
        """Return what `get_run_statuses` gives when each pipeline has one run, which is current."""
        return sorted((pipeline_name, "current") for pipeline_name in self.read_leaderboard().index)
