"""The headline as the description of the summary run and of the experiment."""

import textwrap
from collections.abc import Iterable, Sequence

lazy from mlflow import MlflowClient
lazy from mlflow.entities import Run

from foldwise.diagnostics.headline import EFFECT_COLUMNS, EFFECTS_CAPTION, Headline
from foldwise.diagnostics.verdict import Verdict
from foldwise.tracking.markdown import escape_markdown, format_section, has_section, update_section
from foldwise.tracking.tags import CHANGE_SUMMARY_TAG, NOTE_TAG
from foldwise.utils.formatting import format_count

MAX_TAG_LENGTH = 5000  # what every MLflow store accepts, for runs and for experiments
MAX_PARAGRAPH_LENGTH = 700
MAX_LISTED_WARNINGS = 3


def serialize_changes(paragraphs: Iterable[str]) -> str:
    """Return the value of `CHANGE_SUMMARY_TAG`."""
    return "\n".join(map(_shorten_paragraph, paragraphs))


def get_changes(run: Run) -> list[str]:
    """Return the paragraphs on what had changed when the summary run `run` last became the project's latest."""
    return str(run.data.tags.get(CHANGE_SUMMARY_TAG, "")).splitlines()


def update_answer(client: MlflowClient, run_id: str, verdict: Verdict) -> None:
    """Write the headline into the generated sections of the summary run `run_id` and of its experiment.

    The experiment's description is above every page of its runs, collapsed to its first line. So its section comes
    first, and ends before the average effects.
    """
    run = client.get_run(run_id)
    headline = verdict.answer.model_copy(update={"changes": get_changes(run)})
    opening_blocks = format_opening(headline)
    run_blocks = [*opening_blocks, *format_comparison(headline), _format_paragraph(verdict.imputers.summary)]
    description = run.data.tags.get(NOTE_TAG, "")
    new_description = _replace_section(description, run_blocks)
    if new_description != description:
        client.set_tag(run_id, NOTE_TAG, new_description)

    description = client.get_experiment(run.info.experiment_id).tags.get(NOTE_TAG, "")
    new_description = description if has_section(description) else f"{format_section('')}\n\n{description}"
    new_description = _replace_section(new_description, opening_blocks)
    if new_description != description:
        client.set_experiment_tag(run.info.experiment_id, NOTE_TAG, new_description)


def format_opening(headline: Headline) -> list[str]:
    """Return the Markdown blocks on the model, the warnings and the changes."""
    _, *sentences = headline.describe_model()
    blocks = [f"**{_format_paragraph(headline.describe_score())}** {_format_paragraph(' '.join(sentences))}"]
    if headline.warnings:
        blocks.append(f"**The report has {format_count(len(headline.warnings), 'warning')}:**")
        blocks += [f"- {_format_paragraph(warning)}" for warning in headline.warnings[:MAX_LISTED_WARNINGS]]
    return [*blocks, *map(_format_paragraph, [*headline.caveats, *headline.changes])]


def format_comparison(headline: Headline) -> list[str]:
    """Return the Markdown blocks on the average effects and on the simple alternative."""
    blocks = []
    if headline.effects:
        rows = [list(EFFECT_COLUMNS), ["---"] * len(EFFECT_COLUMNS)]
        rows += [list(map(escape_markdown, effect.format_row())) for effect in headline.effects]
        lines = [f"| {' | '.join(row)} |" for row in rows]
        blocks.append("\n".join([f"{EFFECTS_CAPTION}:", "", *lines]))
    return [*blocks, *map(_format_paragraph, [*headline.describe_effects(), *headline.describe_alternative()])]


def _replace_section(description: str, blocks: Sequence[str]) -> str:
    """Return `description` with the first `blocks` that fit in `MAX_TAG_LENGTH` as its generated section."""
    max_length = MAX_TAG_LENGTH - len(update_section(description, lambda _: ""))
    text = ""
    for block in blocks:
        if len(text) + len(block) + len("\n\n") > max_length:
            break
        text = f"{text}\n\n{block}".lstrip()
    return update_section(description, lambda _: text)


def _format_paragraph(text: str) -> str:
    return escape_markdown(_shorten_paragraph(text))


def _shorten_paragraph(text: str) -> str:
    return textwrap.shorten(text, MAX_PARAGRAPH_LENGTH, placeholder=" ...")
