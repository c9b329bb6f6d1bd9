"""Create the folds that all pipelines share."""

from foldwise.data.dataset import Dataset
from foldwise.execution.budget.workload import Workload
from foldwise.execution.jobs import Job
from foldwise.execution.messages import Message, create_messages
from foldwise.model_selection.folds import make_folds_from_grouping
from foldwise.tasks.registry import get_task
from foldwise.utils.serialization import load_pickle, save_pickle


def main(job: Job) -> list[Message]:
    dataset: Dataset = load_pickle(job.input["dataset"])
    task = get_task(dataset.preprocessor.config.task).fit(dataset, job.params["positive_class"])
    column_count = len(dataset.preprocessor.feature_columns_)
    folds = make_folds_from_grouping(
        task,
        dataset.y,
        dataset.grouping,
        fold_count=job.params["fold_count"],
        repeat_count=job.params["repeat_count"],
        holdout_fraction=job.params["holdout_fraction"],
        seed=job.params["seed"],
        sample_weight=dataset.sample_weight,
        column_count=column_count,
    )
    save_pickle(job.output["folds"], folds)
    refitted_row_count = len(dataset.y) + (len(folds.development_indices) if len(folds.holdout_indices) else 0)
    workload = Workload(
        row_count=len(dataset.y),
        column_count=column_count,
        output_count=len(task.target.output_names),
        fit_count=len(folds.fit_splits),
        refit_ratio=refitted_row_count / folds.mean_training_row_count,
    )
    workload.write(job.output["workload"])
    return create_messages([f"Cross-validation: {folds.describe()}.", *folds.get_notices()])
