"""Sphinx configuration. The source directory is the repository's root, so links resolve as they do in the Markdown."""

from pathlib import Path

from sphinx.application import Sphinx

import foldwise

project = "foldwise"
release = foldwise.__version__

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx_copybutton"]
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**.md"]
exclude_patterns = [".*", "build", "results"]

myst_heading_anchors = 6
highlight_language = "none"
smartquotes = False  # It would turn `--` in a heading into a dash.

default_role = "literal"  # Docstrings mark code with single backticks.
autodoc_typehints = "none"
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"foldwise {release}"
html_extra_path = ["_site/index.html"]
html_search_scorer = str(Path(__file__).parent / "_site" / "search_scorer.js")
html_copy_source = False
html_show_copyright = False
copybutton_exclude = ".gp, .go"

# The pages of each section of the navigation, relative to docs/. A pattern adds the pages that are not yet listed.
NAVIGATION = {
    "Tutorials": ["tutorials/first-project", "tutorials/telco-churn", "tutorials/experiment-loop", "tutorials/*"],
    "How-to guides": ["how-to/*"],
    "Explanation": ["explanation/*"],
    "Reference": ["reference/*"],
    "Benchmarks": ["benchmarks/*"],
    "Development": ["development", "../CHANGELOG"],
}


def add_navigation(app: Sphinx, document_name: str, source: list[str]) -> None:
    """Append a hidden toctree per section to the front page, so that the pages contain no Sphinx markup."""
    if document_name == root_doc:
        for caption, patterns in NAVIGATION.items():
            lines = ["```{toctree}", f":caption: {caption}", ":glob:", ":hidden:", *patterns, "```"]
            source[0] += "\n\n" + "\n".join(lines)
    elif document_name == "README":
        source[0] = "---\norphan: true\nnosearch: true\n---\n" + source[0]  # It is built only to check its links.


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_navigation)
