"""Fit a stopped pipeline on all folds after all, because the pipeline that it trailed has failed."""

from foldwise.execution.jobs import Job
from foldwise.execution.training_data import load_training_data
from foldwise.model_selection.preprocessing import preprocess_splits
from foldwise.model_selection.training import Trainer, train_folds
from foldwise.pipeline.grid import PipelineSpec
from foldwise.utils.serialization import save_pickle


def main(job: Job) -> None:
    data = load_training_data(job.input["dataset"], job.input["folds"], job.input["new_rows"])
    spec = PipelineSpec.from_dict(job.params["pipeline"])
    preprocessed_folds = preprocess_splits(
        data.make_fold_preprocessor_for(spec),
        data.folds.fit_splits,
        inner_fold_count=spec.search.folds if spec.search else 0,
    )
    fold_results = train_folds(Trainer.from_spec(spec), preprocessed_folds, keep_first_model=False)
    save_pickle(job.output["fold_results"], fold_results)
