"""Fit the finalist at `rank` on one fold, and predict its test rows. The output is None if that rank has none."""

from foldwise.ensemble.refit import predict_test_rows
from foldwise.execution.jobs import Job
from foldwise.execution.selected_pipelines import read_selected_pipeline
from foldwise.execution.training_data import load_training_data
from foldwise.utils.serialization import save_pickle


def main(job: Job) -> None:
    finalist = read_selected_pipeline(job.input["finalist"])
    y_scores = None
    if finalist is not None:
        data = load_training_data(job.input["dataset"], job.input["folds"], job.input["new_rows"])
        splits = data.folds.get_job_splits(int(job.wildcards["fold"]), job.params["job_count"])
        y_scores = predict_test_rows(finalist.spec, data, splits)
    save_pickle(job.output["scores"], y_scores)
