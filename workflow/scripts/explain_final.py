"""Compute the SHAP values of the final model for one shard of the sampled rows."""

from foldwise.ensemble.explanation import explain_sample
from foldwise.execution.jobs import Job
from foldwise.serving.persistence import load_model
from foldwise.utils.serialization import load_pickle, save_pickle


def main(job: Job) -> None:
    explanation = explain_sample(
        load_model(job.input["model"]),
        new_rows=load_pickle(job.input["rows"]),
        labelled_rows=load_pickle(job.input["dataset"]).labelled,
        rows_per_pipeline=job.params["shap_rows"],
        random_state=job.params["seed"],
        shard_index=int(job.wildcards["shard"]),
        shard_count=job.params["shard_count"],
    )
    save_pickle(job.output["explanation"], explanation)
