"""Join the tables, apply the imputation rules, select the validation scheme, and summarize the data."""

from foldwise import FORMAT_VERSION
from foldwise.config.data import DataConfig
from foldwise.config.raw_columns import RawColumnRequest
from foldwise.execution.jobs import Job
from foldwise.execution.messages import Message, create_messages
from foldwise.execution.scheme_key import SchemeRecord
from foldwise.io.writers import write_parquet
from foldwise.utils.files import write_bytes
from foldwise.utils.hashing import guard_against_changes
from foldwise.utils.object_hashing import hash_object
from foldwise.utils.serialization import save_pickle
from foldwise.validation.preparation import compute_scheme_fingerprint, prepare_dataset


def main(job: Job) -> list[Message]:
    data_directory = job.params["data_directory"]
    config = DataConfig.model_validate(job.params["data_config"] | {"predict": job.params["predict_file"]})
    raw_request = RawColumnRequest.model_validate(job.params["raw_request"])
    with guard_against_changes(data_directory, job.params["file_hashes"] | job.params["new_file_hashes"]):
        dataset = prepare_dataset(config, data_directory, raw_request=raw_request, **job.params["holdout"])
    save_pickle(job.output["dataset"], dataset)
    write_bytes(job.output["labelled_fingerprint"], hash_object(dataset.get_fit_inputs()).encode())
    write_bytes(job.output["unlabelled_fingerprint"], hash_object(dataset.unlabelled.to_pipeline_input()).encode())
    write_bytes(job.output["rescoring_fingerprint"], hash_object(dataset.get_rescoring_inputs()).encode())
    summary = dataset.summary.model_copy(
        update={"is_generated": job.params["generated"], "format_version": FORMAT_VERSION}
    )
    summary.write(job.output["summary"])
    write_parquet(job.output["table"], dataset.to_frame())
    record = SchemeRecord(
        scheme_key=job.params["scheme_key"],
        fingerprint=compute_scheme_fingerprint(dataset),
        **job.params["source_keys"],
    )
    record.write(job.output["scheme"])
    return create_messages(dataset.get_messages())
