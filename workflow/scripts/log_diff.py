"""Add the snapshot to the summary run, and its comparison with the previous run to the report and to MLflow."""

from foldwise.diagnostics.verdict import Verdict
from foldwise.diff.lineage import add_changes_to_report, compare_with_previous_run, log_snapshot
from foldwise.execution.jobs import Job
from foldwise.tracking.answer import update_answer
from foldwise.tracking.connection import create_client, translate_server_errors
from foldwise.tracking.markers import SyncMarker
from foldwise.tracking.project import ProjectStore


def main(job: Job) -> None:
    marker = SyncMarker.read(job.input["marker"])
    run_id = str(marker.report_run_id)
    row_key = job.input["row_key"].read_text()
    with translate_server_errors(job.params["server_uri"]):
        store = ProjectStore(create_client(job.params["server_uri"]), marker)
        log_snapshot(store, run_id, job.input["snapshot"], row_key=row_key)
        changes = compare_with_previous_run(store, run_id, row_key=row_key, has_holdout=job.params["has_holdout"])
        add_changes_to_report(store, changes, job.input["report_page"])
        update_answer(store.client, run_id, Verdict.read(job.input["verdict"]))
    changes.write(job.output["changes"])
