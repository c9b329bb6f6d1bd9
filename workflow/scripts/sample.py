"""Generate example data in the layout of the telco competition."""

from foldwise.example import write_example_data
from foldwise.execution.jobs import Job
from foldwise.execution.messages import Message


def main(job: Job) -> list[Message]:
    row_count = job.params["row_count"]
    write_example_data(job.output["data"], row_count)
    return [Message(f"No data_dir is set, so {row_count:,} customers were generated in the telco layout.")]
