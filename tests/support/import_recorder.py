"""Records the foldwise modules that each job really imports, and the files that its cache key responds to.

A test copies this file into a project and calls `install_recorder` at the end of the Snakefile. The run then writes
imports.json. Neither list is taken from the import scanner.
"""

import atexit
import importlib
import json
import pickle
import sys
from pathlib import Path
from unittest import mock

lazy from foldwise import PACKAGE_DIRECTORY
lazy from foldwise.execution import code_keys, runner

OBSERVATIONS_DIRECTORY = Path("observed_imports")


def install_recorder(job_graph):
    runner.execute_job = execute_job_with_fresh_imports
    atexit.register(write_results, job_graph)


def unload_foldwise():
    names = [name for name in sys.modules if name.partition(".")[0] == "foldwise"]
    return {name: sys.modules.pop(name) for name in names}


def execute_job_with_fresh_imports(job, **options):
    """Execute `job` in a worker that keeps its libraries loaded, but imports foldwise from scratch.

    Objects pass between the two copies of foldwise as pickles, since their classes differ.
    """
    pickled_job = pickle.dumps(job)
    original_modules = unload_foldwise()
    try:
        execute_job = importlib.import_module("foldwise.execution.jobs").execute_job
        pickled_outcome = pickle.dumps(execute_job(pickle.loads(pickled_job), **options))
    except Exception as error:
        pickled_outcome = pickle.dumps(error)
    imported_modules = unload_foldwise()
    sys.modules.update(original_modules)

    observation = {
        "imported_files": [module.__file__ for module in imported_modules.values()],
        "output": str(next(iter(job.output.values()))),
    }
    OBSERVATIONS_DIRECTORY.mkdir(exist_ok=True)
    (OBSERVATIONS_DIRECTORY / job.name).write_text(json.dumps(observation))

    outcome = pickle.loads(pickled_outcome)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def compute_keys(job_graph, observations, edited_file=None):
    """Compute each job's cache key as if the content of `edited_file` had changed."""
    hash_source_file = code_keys._hash_source_file

    def hash_with_edit(file):
        return "edited" if file == edited_file else hash_source_file(file)

    code_keys.compute_source_key.cache_clear()
    code_keys._compute_import_path_key.cache_clear()
    job_graph._keys.clear()
    with mock.patch.object(code_keys, "_hash_source_file", hash_with_edit):
        return {name: job_graph.compute_output_key(observations[name]["output"]) for name in observations}


def write_results(job_graph):
    observations = {path.name: json.loads(path.read_text()) for path in OBSERVATIONS_DIRECTORY.iterdir()}
    results = {job_name: {"imported": [], "in_key": []} for job_name in observations}
    original_keys = compute_keys(job_graph, observations)
    for file in PACKAGE_DIRECTORY.rglob("*.*"):
        if "__pycache__" in file.parts:
            continue
        relative_path = file.relative_to(PACKAGE_DIRECTORY).as_posix()
        for job_name, key in compute_keys(job_graph, observations, edited_file=file).items():
            if str(file) in observations[job_name]["imported_files"]:
                results[job_name]["imported"].append(relative_path)
            if key != original_keys[job_name]:
                results[job_name]["in_key"].append(relative_path)
    Path("imports.json").write_text(json.dumps(results))
