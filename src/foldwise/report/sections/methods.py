"""A methods paragraph that a paper can quote, the notes on the final model, and the glossary."""

from foldwise.config.axes import ALL_FEATURES, AXES
from foldwise.config.components import ComponentConfig
from foldwise.config.schema import Config
from foldwise.diagnostics.model_description import describe_final_model
from foldwise.report.blocks import TextStyle
from foldwise.report.glossary import TERM_DEFINITIONS, get_heading
from foldwise.report.inputs import ReportInputs
from foldwise.report.page import Page
from foldwise.utils.formatting import format_count, join_words
from foldwise.utils.versions import get_dependency_versions

# Prefixes of distribution names: "xgboost" also matches "xgboost-cpu".
CITED_LIBRARIES = ("scikit-learn", "imbalanced-learn", "xgboost", "lightgbm", "shap")


def add_methods_section(page: Page, inputs: ReportInputs) -> None:
    """Add a paragraph that describes the study, and the composition of the final model."""
    sentences = [
        *_describe_data(inputs),
        *_describe_cross_validation(inputs),
        *_describe_decision_rule(inputs),
        *_describe_results(inputs),
        _describe_libraries(),
    ]
    page.add_section("Methods", f"All pipelines shared {inputs.folds.describe()}, and were compared by paired tests.")
    page.add_text(" ".join(sentences), TextStyle.QUOTE)
    page.add_subsection("The final model")
    for paragraph in [*describe_final_model(inputs.model_summary, inputs.comparison_results), *inputs.verdict.notes]:
        page.add_text(paragraph)


def add_glossary(page: Page, inputs: ReportInputs) -> None:
    """Add the definitions of the terms, and of this run's metrics."""
    page.add_subsection("Glossary")
    available_metrics = inputs.task.metrics
    metrics = [inputs.metric, *map(available_metrics.get_metric, available_metrics.displayed_names)]
    definitions = {get_heading(metric.name): f"It {metric.description}" for metric in metrics if metric.description}
    page.add_definitions(TERM_DEFINITIONS | definitions)


def _format_component(component: ComponentConfig) -> str:
    """Return the name, followed by the method if it differs, and by the configured parameters."""
    details = [f"{name} = {value}" for name, value in component.raw_params.items()]
    if component.method != component.name:
        details.insert(0, component.method)
    return f"{component.name} ({', '.join(details)})" if details else component.name


def _describe_data(inputs: ReportInputs) -> list[str]:
    feature_count = len(inputs.dataset.preprocessor.feature_columns_)
    sentences = [
        f"We predicted {inputs.config.target} from {feature_count:,} features in "
        f"{inputs.data_summary.labelled_count:,} labelled rows, with foldwise {get_dependency_versions()['foldwise']}."
    ]
    if inputs.data_summary.imputation_rules:
        sentences.append("Missing values that other values determine were first imputed by deterministic rules.")
    holdout_row_count = len(inputs.folds.holdout_indices)
    if holdout_row_count:
        sentences.append(f"{holdout_row_count:,} rows were reserved as a holdout set.")
    return sentences


def _describe_grid(inputs: ReportInputs) -> str:
    descriptions = []
    for axis in AXES:
        components = inputs.get_scored_components(axis)
        if components == [ComponentConfig(method=ALL_FEATURES)]:
            continue
        noun = f"{axis.title}s" if len(components) > 1 else axis.title
        names = join_words(list(map(_format_component, components)), max_count=len(components))
        descriptions.append(f"the {noun} {names}")
    pipeline_count = len(inputs.comparison_results.shared_results.scored_leaderboard)
    return f"We compared {format_count(pipeline_count, 'combination')} of {'; '.join(descriptions)}."


def _describe_cross_validation(inputs: ReportInputs) -> list[str]:
    sentences = [
        _describe_grid(inputs),
        f"All shared one cross-validation of {inputs.folds.describe()}, with seed {inputs.config.seed}.",
        "Encoding, imputation and resampling were fitted on the training rows of each fold only.",
    ]
    if stopped_names := inputs.comparison_results.comparison.stopped_names:
        sentences.append(
            f"Racing stopped {format_count(len(stopped_names), 'combination')} before the last fold, for trailing the "
            "best one on each of two halves of the test rows."
        )
    tuning = inputs.config.tune
    if tuning:
        sentences.append(
            f"The hyperparameters of {join_words(tuning.models or ['each model'])} were tuned within each training "
            f"fold, in {tuning.trials} trials on {tuning.folds} inner folds."
        )
    return sentences


def _describe_decision_rule(inputs: ReportInputs) -> list[str]:
    sentences = []
    if inputs.config.decisions:
        sentences.append("The predictions for each fold were calibrated, and adjusted for the metric, on other folds.")
    if inputs.config.costs:
        sentences.append(describe_costs(inputs.config))
    operating_point = inputs.metric.operating_point
    if operating_point:
        sentences.append(f"The threshold was set for {operating_point.key} = {operating_point.value:g}.")
    return sentences


def describe_costs(config: Config) -> str:
    """Return a sentence that lists the config's `costs`."""
    descriptions = []
    for true_class, costs in config.costs.items():
        descriptions += [f"{cost:g} for {true_class!r} predicted as {label!r}" for label, cost in costs.items()]
    return f"The costs are {join_words(descriptions, max_count=len(descriptions))}; any other error costs 1."


def _describe_results(inputs: ReportInputs) -> list[str]:
    summary = inputs.model_summary
    criterion_titles = [criterion.title for criterion in inputs.comparison_results.comparison.criteria]
    pipeline_names = list(summary.pipeline_weights)
    if len(pipeline_names) > 1:
        model = f"a weighted mean of {len(pipeline_names)} combinations, selected greedily"
    else:
        model = pipeline_names[0]
    sentences = [
        f"Differences in {join_words(criterion_titles)} were tested on paired out-of-fold predictions (Bayle et al. "
        "2020), with Bonferroni's correction to a family-wise error rate of 5%.",
        f"The final model was {model}.",
        *(f"In it, {name} averaged {count} early-stopped boosters." for name, count in summary.bag_counts.items()),
        f"Its {inputs.metric.title}, on rows that were not used to select it, was {summary.estimate.format()}.",
    ]
    if summary.holdout:
        sentences.append(f"On the holdout set it was {summary.holdout.format()}.")
    return sentences


def _describe_libraries() -> str:
    libraries = [
        f"{name} {version}" for name, version in get_dependency_versions().items() if name.startswith(CITED_LIBRARIES)
    ]
    return f"The libraries were {join_words(libraries)}."
