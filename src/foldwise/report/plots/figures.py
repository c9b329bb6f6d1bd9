"""Creating and saving figures. Text is never parsed as math, and remains text in SVG files."""

import functools
import io
import warnings
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from foldwise.report.markup import replace_control_characters
from foldwise.report.plots.style import PALETTE, RED, truncate_label
from foldwise.utils.files import write_bytes

CJK_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei", "WenQuanYi Zen Hei")
SYNTHETIC_DATA_WATERMARK = "generated data"
TITLE_MARGIN_INCHES = 0.4
TITLE_CHARACTERS_PER_INCH = 11
MAX_MESSAGE_LENGTH = 400


@functools.cache
def _configure_matplotlib() -> None:
    installed_fonts = {font.name for font in font_manager.fontManager.ttflist}
    installed_cjk_fonts = [name for name in CJK_FONTS if name in installed_fonts]
    mpl.rcParams.update(
        {
            "font.family": ["DejaVu Sans", *installed_cjk_fonts[:1], "sans-serif"],
            "font.size": 9,
            "text.parse_math": False,
            "text.hinting": "no_hinting",  # hinting takes a fifth of the time to draw a pipeline's figures
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.formatter.useoffset": False,
            "axes.titlesize": 10,
            "axes.prop_cycle": cycler(color=PALETTE),
            "legend.frameon": False,
            "svg.fonttype": "none",  # the browser renders the text, with its own fonts for any script
            "svg.hashsalt": "foldwise",
        }
    )


def create_figure(width: float, height: float, *, constrained: bool = True) -> Figure:
    """Create an empty figure whose size is in inches, with constrained layout unless `constrained` is False."""
    _configure_matplotlib()
    return Figure((width, height), dpi=100, layout="constrained" if constrained else None)


def create_fixed_axes(
    width: float, height: float, *, left: float, bottom: float, right: float = 0.2
) -> tuple[Figure, Axes]:
    """Create axes of the given size inside the given margins, all in inches, with a top margin for `add_title`.

    A fixed layout is much faster than a constrained one, which matters for figures that every pipeline gets.
    """
    figure_width = left + width + right
    figure_height = bottom + height + TITLE_MARGIN_INCHES
    figure = create_figure(figure_width, figure_height, constrained=False)
    bounds = (left / figure_width, bottom / figure_height, width / figure_width, height / figure_height)
    return figure, figure.add_axes(bounds)


def add_title(figure: Figure, title: str) -> None:
    """Add a centered title, truncated to the width of the figure."""
    max_length = int(figure.get_figwidth() * TITLE_CHARACTERS_PER_INCH)
    figure.text(0.5, 1 - 0.27 / figure.get_figheight(), truncate_label(title, max_length), ha="center", size=10)


def plot_message(message: str) -> Figure:
    """Return a placeholder figure whose `message` explains why there is no plot."""
    figure = create_figure(6, 1.5, constrained=False)
    figure.text(0.03, 0.5, message[:MAX_MESSAGE_LENGTH], va="center", wrap=True)
    return figure


def save_figure(figure: Figure, path: Path, *, is_generated: bool) -> bytes:
    """Write the result of `render_figure` in the format of the suffix of `path`, and return the file's content."""
    content = render_figure(figure, path.suffix.removeprefix("."), is_generated=is_generated)
    write_bytes(path, content)
    return content


def render_figure(figure: Figure, image_format: str, *, is_generated: bool) -> bytes:
    """Return `figure` in the `image_format` "svg" or "png".

    With `is_generated`, a watermark states that the data is generated.
    """
    if is_generated:
        figure.text(0.005, 0.005, SYNTHETIC_DATA_WATERMARK, size=7, color=RED, va="bottom")
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(buffer, format=image_format, **_get_save_options(image_format))
    content = buffer.getvalue()
    if image_format == "svg":
        content = replace_control_characters(content.decode()).encode()
    return content


def _get_save_options(image_format: str) -> dict[str, Any]:
    if image_format == "svg":
        return {"metadata": {"Date": None}}
    return {"pil_kwargs": {"compress_level": 1}}
