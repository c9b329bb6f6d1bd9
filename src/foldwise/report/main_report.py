"""The main report, results/report.html."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from foldwise import paths
from foldwise.report.blocks import Section
from foldwise.report.inputs import DraftInputs, ReportInputs
from foldwise.report.page import Page
from foldwise.report.sections.comparison import add_component_tests, start_comparison_section
from foldwise.report.sections.data import add_data_section
from foldwise.report.sections.feature_importance import add_feature_importance_section
from foldwise.report.sections.feature_sets import add_feature_sets
from foldwise.report.sections.imputation import add_imputation_errors
from foldwise.report.sections.leaderboard import add_ranking, add_unscored_pipelines, start_leaderboard_section
from foldwise.report.sections.learning_curves import add_learning_curves
from foldwise.report.sections.methods import add_glossary, add_methods_section
from foldwise.report.sections.out_of_fold import add_errors_section
from foldwise.report.sections.provenance import add_provenance
from foldwise.report.sections.resampling import add_resampling
from foldwise.report.sections.verdict import add_verdict_section
from foldwise.utils.files import write_bytes


@dataclass(frozen=True)
class DraftPart:
    """A part that needs no final model. These draw most figures, so they run while it is refitted and explained."""

    build: Callable[[Page, DraftInputs], None]


# In reading order. A part starts a section, or continues the previous one.
REPORT_PARTS: tuple[DraftPart | Callable[[Page, ReportInputs], None], ...] = (
    add_verdict_section,
    start_leaderboard_section,
    DraftPart(add_ranking),
    add_unscored_pipelines,
    start_comparison_section,
    DraftPart(add_component_tests),
    DraftPart(add_imputation_errors),
    DraftPart(add_resampling),
    DraftPart(add_feature_sets),
    DraftPart(add_errors_section),
    add_learning_curves,
    add_feature_importance_section,
    DraftPart(add_data_section),
    add_methods_section,
    add_glossary,
    add_provenance,
)


@dataclass(frozen=True)
class ReportDraft:
    """The content of every `DraftPart`.

    Attributes
    ----------
    sections_by_part : dict of int to list of Section
        By index in `REPORT_PARTS`, an untitled section that continues the previous one, and then any new sections.
    assets : dict of str to bytes
        The content of their CSV and SVG files, by file name.
    """

    sections_by_part: dict[int, list[Section]]
    assets: dict[str, bytes]


def _create_page(inputs: DraftInputs, assets_directory: Path) -> Page:
    return Page(
        assets_directory,
        is_generated=inputs.config.uses_sample_data,
        collapse_sections=True,
        links={"Model card": paths.MODEL_CARD_FILE.name},
        metrics=inputs.task.metrics.list_reported(inputs.metric),
    )


def draft_report(inputs: DraftInputs) -> ReportDraft:
    """Build the parts that need no final model."""
    sections_by_part = {}
    with tempfile.TemporaryDirectory() as directory:
        for index, part in enumerate(REPORT_PARTS):
            if isinstance(part, DraftPart):
                page = _create_page(inputs, Path(directory))
                page.add_section("")
                part.build(page, inputs)
                sections_by_part[index] = page.sections
        assets = {path.name: path.read_bytes() for path in sorted(Path(directory).iterdir())}
    return ReportDraft(sections_by_part, assets)


def write_report(inputs: ReportInputs, draft: ReportDraft, *, path: Path, assets_directory: Path) -> None:
    """Write the main report.

    Parameters
    ----------
    inputs : ReportInputs
        The results to present.
    draft : ReportDraft
        The result of `draft_report`.
    path : Path
        The HTML file to write.
    assets_directory : Path
        The directory for a CSV file of each table and an SVG file of each figure.
    """
    page = _create_page(inputs, assets_directory)
    for index, part in enumerate(REPORT_PARTS):
        if isinstance(part, DraftPart):
            continuation, *new_sections = draft.sections_by_part[index]
            page.sections[-1].blocks += continuation.blocks
            page.sections += new_sections
        else:
            part(page, inputs)
    for file_name, content in draft.assets.items():
        write_bytes(assets_directory / file_name, content)
    page.write_html(path, title=f"Predicting {inputs.config.target}")
