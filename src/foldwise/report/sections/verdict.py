"""The self-contained first screen of the report."""

from foldwise.report.blocks import PlaceholderBlock, TextStyle
from foldwise.report.glossary import describe_metric
from foldwise.report.inputs import ReportInputs
from foldwise.report.page import Page
from foldwise.report.sections.effects import add_effects
from foldwise.report.sections.methods import describe_costs

NO_WARNINGS_MESSAGE = "No check raised a warning. Only you can confirm that every column is known before the outcome."
CAVEAT_ADVICE = "Confirm that this is known before the outcome."


def add_verdict_section(page: Page, inputs: ReportInputs) -> None:
    """Add the model to deploy, the warnings, the changes since the last run, and the effect of each component."""
    page.add_section("Verdict")
    _add_model(page, inputs)
    _add_warnings(page, inputs)
    page.add_subsection("What changed")
    page.add_block(PlaceholderBlock("changes"))
    if paragraphs := inputs.verdict.answer.describe_alternative():
        page.add_subsection("Ensemble or one pipeline")
        page.add_text(" ".join(paragraphs))
    add_effects(page, inputs)


def _add_model(page: Page, inputs: ReportInputs) -> None:
    summary = inputs.model_summary
    answer = inputs.verdict.answer
    page.add_subsection("Model to deploy")
    page.add_text(answer.describe_score(), TextStyle.LEAD)
    page.add_bar_chart({"Final model": summary.estimate.score, "Baseline": summary.baseline.score})
    page.add_text(" ".join([answer.describe_baseline(), *answer.describe_validation()]))
    page.add_text(" ".join(_explain_score(inputs)), TextStyle.ASIDE)


def _explain_score(inputs: ReportInputs) -> list[str]:
    """Return sentences that define the metric, its costs and the positive class."""
    sentences = [describe_metric(inputs.metric)]
    if inputs.config.costs:
        sentences.append(describe_costs(inputs.config))
    target = inputs.task.target
    if target.positive_class:
        sentences.append(
            f"The positive class, {target.positive_class!r}, is the value of {inputs.config.target} in "
            f"{target.is_event(inputs.dataset.y).mean():.1%} of the labelled rows."
        )
    return sentences


def _add_warnings(page: Page, inputs: ReportInputs) -> None:
    verdict = inputs.verdict
    page.add_subsection("Warnings")
    for warning in verdict.warnings:
        page.add_warning(warning)
    for caveat in verdict.answer.caveats:
        page.add_text(f"{caveat} {CAVEAT_ADVICE}", TextStyle.CAVEAT)
    if not verdict.warnings and not verdict.answer.caveats:
        page.add_text(NO_WARNINGS_MESSAGE)
