"""Encode and impute one fold, once for all pipelines that share the feature set and the imputer."""

from foldwise.config.components import ComponentConfig
from foldwise.execution.jobs import Job
from foldwise.execution.training_data import load_training_data
from foldwise.model_selection.preprocessing import preprocess_splits
from foldwise.utils.serialization import save_pickle


def main(job: Job) -> None:
    data = load_training_data(job.input["dataset"], job.input["folds"], job.input["new_rows"])
    preprocessor = data.make_fold_preprocessor(
        feature_set=ComponentConfig.model_validate(job.params["feature_set"]),
        imputer=ComponentConfig.model_validate(job.params["imputer"]),
        many_levels=job.params["many_levels"],
        seed=job.params["seed"],
    )
    splits = data.folds.get_job_splits(int(job.wildcards["fold"]), job.params["job_count"])
    preprocessed_folds = preprocess_splits(preprocessor, splits, inner_fold_count=job.params["inner_fold_count"])
    save_pickle(job.output["preprocessed"], preprocessed_folds)
    save_pickle(job.output["fingerprint"], [fold.compute_fingerprint() for fold in preprocessed_folds])
    save_pickle(job.output["summaries"], [fold.summary for fold in preprocessed_folds])
