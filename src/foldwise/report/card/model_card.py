"""The model card, results/model_card.html.

It is stored with the model, so it shows no value of a single row, and no category that the model may not name.
"""

import datetime
from pathlib import Path

from foldwise.report.card.calibration import list_calibration_entries
from foldwise.report.card.data import list_data_entries, list_input_entries
from foldwise.report.card.decisions import list_decision_entries
from foldwise.report.card.layout import fit_sections
from foldwise.report.card.limits import list_limit_entries
from foldwise.report.card.measurement import truncate_text
from foldwise.report.card.model import (
    list_composition_entries,
    list_constraint_entries,
    list_purpose_entries,
    list_storage_entries,
)
from foldwise.report.card.scores import list_score_entries, list_validation_entries
from foldwise.report.card.subgroups import list_subgroup_entries
from foldwise.report.inputs import ReportInputs
from foldwise.report.rendering import render_template
from foldwise.utils.versions import get_package_version

# At the font size of the body. The title is larger, and must fit one line.
MAX_TITLE_WIDTH = 390
# The warnings come early, where a reviewer sees them beside the scores.
SECTION_BUILDERS = {
    "Purpose": list_purpose_entries,
    "Scores": list_score_entries,
    "Limits": list_limit_entries,
    "Validation": list_validation_entries,
    "Data": list_data_entries,
    "Inputs": list_input_entries,
    "Model": list_composition_entries,
    "Constraints": list_constraint_entries,
    "Storage": list_storage_entries,
    "Decisions": list_decision_entries,
    "Calibration": list_calibration_entries,
    "Subgroups": list_subgroup_entries,
}


def write_model_card(inputs: ReportInputs, path: Path) -> None:
    """Write the card of the final model in `inputs` to `path`, as one HTML file that loads no other resource."""
    render_template(
        "model_card.html",
        path,
        layout=fit_sections({title: list_entries(inputs) for title, list_entries in SECTION_BUILDERS.items()}),
        title=truncate_text(f"Model card: predicting {inputs.config.target}", MAX_TITLE_WIDTH),
        model_id=inputs.model_summary.model_id,
        version=get_package_version("foldwise"),
        date=datetime.date.today().isoformat(),
    )
