"""Predict the holdout set with the selected pipeline at `rank`, and refit it on all labelled rows.

The outputs are None if fewer pipelines were selected.
"""

from foldwise.ensemble.holdout import merge_holdout, predict_holdout
from foldwise.ensemble.refit import refit_pipeline
from foldwise.execution.jobs import Job
from foldwise.execution.selected_pipelines import read_selected_pipeline
from foldwise.execution.training_data import load_training_data
from foldwise.utils.serialization import CompressedPickle, save_pickle


def main(job: Job) -> None:
    member = read_selected_pipeline(job.input["member"])
    fitted_pipeline = None
    holdout_scores = None
    if member is not None:
        data = load_training_data(job.input["dataset"], job.input["folds"], job.input["new_rows"])
        holdout_scores = predict_holdout(member.spec, data)
        fitted_pipeline = CompressedPickle.from_object(refit_pipeline(member.spec, merge_holdout(data)))
    save_pickle(job.output["holdout_scores"], holdout_scores)
    save_pickle(job.output["fitted_pipeline"], fitted_pipeline)
