"""Rendering of the Jinja templates."""

from pathlib import Path

import jinja2

from foldwise.report.markup import replace_control_characters
from foldwise.utils.files import write_bytes

TEMPLATES_DIRECTORY = Path(__file__).parent / "templates"


def render_markup(template_name: str, **context: object) -> str:
    """Render a template with the variables in `context`, which are HTML-escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES_DIRECTORY),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return replace_control_characters(environment.get_template(template_name).render(**context))


def render_template(template_name: str, path: Path, **context: object) -> None:
    """Write the result of `render_markup` to `path`."""
    write_bytes(path, render_markup(template_name, **context).encode())
