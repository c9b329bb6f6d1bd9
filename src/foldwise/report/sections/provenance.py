"""The data files, library versions and config that the results were computed from."""

import pandas as pd
import yaml

from foldwise.report.inputs import ReportInputs
from foldwise.report.page import Page
from foldwise.utils.versions import get_dependency_versions


def add_provenance(page: Page, inputs: ReportInputs) -> None:
    """Add what is needed to reproduce the run."""
    provenance = inputs.provenance
    page.add_subsection("Provenance")
    page.add_text(f"Seed {inputs.config.seed} determines the folds, every random draw and every model.")
    file_hashes = pd.DataFrame(provenance.file_hashes.items(), columns=["file", "sha256"])
    page.add_table("data_hashes", file_hashes, caption="The data files", collapsed=True)
    versions = pd.DataFrame(get_dependency_versions().items(), columns=["package", "version"])
    page.add_table("versions", versions, caption="Versions", collapsed=True)
    config_text = yaml.safe_dump(dict(provenance.config), sort_keys=False, allow_unicode=True, default_flow_style=None)
    page.add_code("The config, with all defaults", config_text)
