"""Find the columns that may leak the target."""

from foldwise.diagnostics.leakage import find_leakage_candidates
from foldwise.execution.jobs import Job
from foldwise.execution.training_data import load_training_data
from foldwise.utils.serialization import save_pickle


def main(job: Job) -> None:
    data = load_training_data(job.input["dataset"], job.input["folds"])
    save_pickle(job.output["candidates"], find_leakage_candidates(data, job.params["seed"]))
