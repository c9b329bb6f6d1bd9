"""Measure the imputation error of one imputer on the first fold."""

from foldwise.config.axes import ALL_FEATURES
from foldwise.config.components import ComponentConfig
from foldwise.execution.jobs import Job
from foldwise.execution.training_data import load_training_data
from foldwise.inspection.imputation_error import evaluate_imputer
from foldwise.utils.serialization import save_pickle


def main(job: Job) -> None:
    data = load_training_data(job.input["dataset"], job.input["folds"], job.input["new_rows"])
    preprocessor = data.make_fold_preprocessor(
        feature_set=ComponentConfig(method=ALL_FEATURES),
        imputer=ComponentConfig.model_validate(job.params["imputer"]),
        many_levels=job.params["many_levels"],
        seed=job.params["seed"],
    )
    save_pickle(job.output["scores"], evaluate_imputer(preprocessor, data.folds.fit_splits[0]))
