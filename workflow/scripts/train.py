"""Resample and fit one pipeline on one fold."""

from foldwise.config.components import ComponentConfig
from foldwise.execution.jobs import Job
from foldwise.model_selection.training import Trainer, train_folds
from foldwise.pipeline.grid import SearchSpec
from foldwise.utils.serialization import load_result, save_pickle


def main(job: Job) -> None:
    preprocessed_folds = load_result(job.input["preprocessed"])
    search = job.params["search"]
    trainer = Trainer(
        resampler=ComponentConfig.model_validate(job.params["resampler"]),
        model=ComponentConfig.model_validate(job.params["model"]),
        search=SearchSpec.from_dict(search) if search else None,
    )
    # The rule `explain` needs the model of the first fold. The other models are not stored.
    fold_results = train_folds(trainer, preprocessed_folds, keep_first_model=job.wildcards["fold"] == "0")
    save_pickle(job.output["fold_results"], fold_results)
