"""Read the rows to predict with the data preprocessor that was fitted on the training files."""

from foldwise.config.tables import FileConfig
from foldwise.data.dataset import Dataset
from foldwise.execution.jobs import Job
from foldwise.execution.messages import Message, create_messages
from foldwise.utils.hashing import guard_against_changes
from foldwise.utils.serialization import load_pickle, save_pickle


def main(job: Job) -> list[Message]:
    dataset: Dataset = load_pickle(job.input["dataset"])
    subgroups = job.params["subgroups"]
    dataset.get_subgroup_columns(subgroups)  # Reports an unknown column now, and not after training.
    file_config = None
    if job.params["predict_file"]:
        file_config = FileConfig.model_validate(job.params["predict_file"])
    data_directory = job.params["data_directory"]
    with guard_against_changes(data_directory, job.params["file_hashes"]):
        rows = dataset.load_prediction_rows(data_directory, file_config, subgroups)
    save_pickle(job.output["rows"], rows)
    return create_messages(dataset.preprocessor.get_notes(rows))
