"""The input of the main report for an in-process study."""

import copy

from foldwise.comparison.leaderboard import get_best_result_per_model
from foldwise.ensemble.explanation import explain_sample
from foldwise.errors import Failure
from foldwise.inspection.shap_values import explain_pipeline
from foldwise.model_selection.learning_curves import compute_learning_curve
from foldwise.model_selection.training import Trainer
from foldwise.report.inputs import Provenance, ReportInputs
from foldwise.report.main_report import draft_report, write_report

SHAP_ROW_COUNT = 20


def build_report_inputs(study, *, explained_row_count=SHAP_ROW_COUNT):
    """Run the report's own jobs on a `SmallStudy`, with one learning curve."""
    data = study.data
    dataset = data.dataset
    first_split = data.folds.fit_splits[0]
    explanations = {}
    preprocessed_folds = []
    for result in study.results:
        if not result.is_ok:
            explanations[result.pipeline_name] = Failure(result.reason)
            continue
        preprocessor = data.make_fold_preprocessor_for(result.spec)
        _, fold = preprocessor.preprocess(first_split)
        model, _ = Trainer.from_spec(result.spec).fit(fold)
        preprocessed_folds.append(fold)
        explanations[result.pipeline_name] = explain_pipeline(model, fold, max_rows=SHAP_ROW_COUNT)

    best_result, *_ = get_best_result_per_model(study.results, study.metric)
    final_explanation = explain_sample(
        study.model, dataset.unlabelled, dataset.labelled, rows_per_pipeline=explained_row_count, random_state=0
    )
    return ReportInputs(
        config=study.config,
        dataset=dataset,
        data_summary=dataset.summary,
        comparison_results=study.comparison_results,
        explanations=explanations,
        imputation_scores=study.imputation_scores,
        learning_curves=[compute_learning_curve(best_result, data, study.metric), None],
        first_fold=preprocessed_folds[:1],
        selection=study.selection,
        verdict=study.verdict,
        model_summary=study.model_summary,
        final_explanation=final_explanation,
        provenance=Provenance(config={"target": "y"}, file_hashes={"train.csv": "0" * 64}, skipped_pipelines={}),
    )


def build_card_inputs(study):
    """Return the inputs of a `SmallStudy` that the model card reads, without running the report's own jobs."""
    dataset = study.data.dataset
    file_names = [table.file for table in (study.config.train, *study.config.tables)]
    not_computed = Failure("not computed")
    return ReportInputs(
        config=study.config,
        dataset=dataset,
        data_summary=dataset.summary,
        comparison_results=study.comparison_results,
        explanations={},
        imputation_scores={},
        learning_curves=[],
        first_fold=not_computed,
        selection=study.selection,
        verdict=study.verdict,
        model_summary=study.model_summary,
        final_explanation=not_computed,
        provenance=Provenance(config={}, file_hashes=dict.fromkeys(file_names, "0" * 64), skipped_pipelines={}),
    )


def write_report_to(directory, inputs):
    """Write `report.html` and `report/` to `directory`, and return the path of the page."""
    path = directory / "report.html"
    write_report(inputs, draft_report(inputs), path=path, assets_directory=directory / "report")
    return path


def replace_fields(inputs, record_name, **fields):
    """Return `inputs` with other `fields` in its record `record_name`, such as "verdict"."""
    return copy.replace(inputs, **{record_name: getattr(inputs, record_name).model_copy(update=fields)})
