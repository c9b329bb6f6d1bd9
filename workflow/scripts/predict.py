"""Predict the new rows with the saved model, check them for drift, and evaluate those that have a label."""

from pathlib import Path

from foldwise.ensemble.prediction_table import build_prediction_table, build_submission_table
from foldwise.execution.jobs import Job
from foldwise.execution.messages import Message, Severity
from foldwise.io.writers import write_predictions
from foldwise.report.evaluation_report import write_evaluation
from foldwise.serving.evaluation import check_drift, evaluate_model, select_labelled
from foldwise.serving.persistence import load_model
from foldwise.utils.serialization import load_pickle


def main(job: Job) -> list[Message]:
    model = load_model(job.input["model"])
    rows = load_pickle(job.input["rows"])
    predictions = model.predict(rows.to_pipeline_input())
    table = build_prediction_table(model, rows, predictions)
    write_predictions(job.output["predictions"], table)
    submission = build_submission_table(model, table, as_codes=job.params["submission_labels"] == "codes")
    write_predictions(job.output["submission"], submission)

    evaluation_directory = job.output["evaluation"]
    evaluation_directory.mkdir(exist_ok=True)
    if table.empty:
        return [Message("There are no rows to predict. Score new files with `foldwise predict`.")]

    drift_alerts = check_drift(model, rows, predictions.y_pred).alerts
    messages = [Message(f"Drift alert in the rows to predict: {alert}", Severity.ALERT) for alert in drift_alerts]
    if select_labelled(model, rows, predictions) is not None:
        source_name = Path(job.params["source_file"]).name
        evaluation = evaluate_model(model, rows, predictions, source_name=source_name)
        write_evaluation(evaluation, evaluation_directory)
        report_path = evaluation_directory / "report.html"
        messages.append(Message(f"{source_name} has labels. {evaluation.result.summary} See {report_path}."))
    return messages
