"""Register the final model in MLflow, and create a summary run with the report."""

from foldwise.ensemble.summary import ModelSummary
from foldwise.execution.jobs import Job
from foldwise.execution.messages import Message, create_messages
from foldwise.execution.sync_context import create_sync_context
from foldwise.serving.training_digests import save_training_digest
from foldwise.tracking.custom_code import archive_resources, stage_modules
from foldwise.tracking.sync import publish_model


def main(job: Job) -> list[Message]:
    context = create_sync_context(job)
    config = job.params["config"]
    model_summary = ModelSummary.read(job.input["model_summary"])
    save_training_digest(model_summary.model_id, job.input["table"], model_summary.columns)
    archive_resources(job.params["custom_code"])
    with stage_modules(job.params["custom_code"]) as code_paths:
        lines = publish_model(
            context,
            model_directory=job.input["model"],
            model_summary_path=job.input["model_summary"],
            model_card_path=job.input["model_card"],
            verdict_path=job.input["verdict"],
            report_paths=[job.input["report_page"], job.input["report_assets"], job.input["leaderboard"], *code_paths],
            evaluation_directory=job.input["evaluation"],
            report_key=job.params["report_key"],
            run_name=config.get("name"),
            note=config.get("note"),
            registered_model_name=config.get("registered_model"),
        )
    return create_messages(lines)
