"""Adding what changed since the previous run to a report that is already written.

The comparison needs MLflow, which holds the previous run, and the report must not. So the report has an empty element
for it on its first screen.
"""

import html
import re
from collections.abc import Sequence

from foldwise.report.markup import replace_control_characters

CHANGES_PATTERN = re.compile(r'(<div id="changes">).*?(</div>)', re.DOTALL)
CODE_PATTERN = re.compile(r"`([^`]+)`")


def insert_changes(page: str, paragraphs: Sequence[str]) -> str:
    """Return the HTML `page` with `paragraphs`, in which backticks mark code, in place of any earlier changes."""
    markup = "".join(f"<p>{CODE_PATTERN.sub(r'<code>\1</code>', html.escape(text))}</p>" for text in paragraphs)
    return CHANGES_PATTERN.sub(lambda match: match[1] + replace_control_characters(markup) + match[2], page, count=1)
