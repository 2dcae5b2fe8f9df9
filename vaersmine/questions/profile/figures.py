"""A study's figures, at the width of a journal's page and legible in grey."""

import io
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from vaersmine.errors import warn
from vaersmine.methods import methods_of
from vaersmine.outputs.wording import event_name, product_name
from vaersmine.phrases import counted, number, visible
from vaersmine.questions.profile.characteristics import MIDDAY
from vaersmine.questions.profile.methods_text import provenance_sentence
from vaersmine.questions.profile.study import Study

_WIDTH, _DPI, _LINE = 7.0, 300, 0.15  # Inches, but for the dots.
_INK, _FILL = "#17405f", "#a9c3d6"
_FOREST_ROWS, _FEWEST_IN_FOREST, _NAMES_TRIED = 25, 3, 1000
_STYLE: dict[str, Any] = {
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",  # Text stays text, which a journal can edit.
    "svg.hashsalt": "vaersmine",  # The same study gives the same bytes.
    "text.parse_math": False,  # Names may hold dollar signs.
}
_THOUSANDS = FuncFormatter(lambda value, _: f"{value:,.0f}")


def draw_figures(study: Study) -> dict[str, bytes]:
    """By file name. A figure for which the reports have no data is left out."""
    drawings: dict[str, Callable[[Study], Figure | None]] = {
        "flow": _flow_chart,
        "forest": _forest_plot,
        "onset": _onset_plot,
        "reports_by_year": _reports_by_year,
    }
    files = {}
    shown = [
        study.title,
        study.versus[0] if study.versus else "",
        *study.events["PRODUCT"].unique(),
        *study.clinical_events["EVENT"][:_NAMES_TRIED],
    ]
    with (
        style.context(["default", _STYLE, {"font.family": _fonts_for(visible("".join(shown)))}]),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, draw in drawings.items():
            if (figure := draw(study)) is not None:
                for ending, metadata in (("svg", {"Date": None}), ("png", {})):
                    figure.savefig(file := io.BytesIO(), format=ending, dpi=_DPI, metadata=metadata)
                    files[f"{name}.{ending}"] = file.getvalue()
    return files


def _fonts_for(text: str) -> list[str]:
    """The usual font, and then installed ones for the letters that it lacks. It warns of any that none has."""
    families, lacking = ["DejaVu Sans"], {ord(letter) for letter in text if not letter.isascii()}
    installed = sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name not in families, font.name))
    for font in installed:
        if (
            lacking
            and not font.name.startswith("Last Resort")
            and (has := lacking & font_manager.get_font(font.fname).get_charmap().keys())
        ):
            families.append(font.name)
            lacking -= has
    if lacking:
        warn(
            f'No installed font has the letters "{"".join(map(chr, sorted(lacking)[:10]))}", so the PNGs show boxes. '
            "Use the SVGs, or install a font that has them, such as Noto Sans CJK."
        )
    return list(dict.fromkeys(families))


def _page(study: Study, subject: str, height: float, note: str = "") -> tuple[Figure, Axes]:
    """With its title above, and its data and caution below."""
    title = _wrapped(f"{subject}: {study.title}", 92)
    foot = _wrapped(f"{note} {provenance_sentence(study)}".strip(), 135)
    figure = Figure((_WIDTH, height + _LINE * (_lines(title) + _lines(foot))), layout="constrained")
    figure.suptitle(title, x=0.01, ha="left", fontsize=9, fontweight="bold")
    figure.supxlabel(foot, x=0.01, ha="left", fontsize=6.5, color="#444444")
    return figure, figure.add_subplot()


def _flow_chart(study: Study) -> Figure:
    boxes, losses, lost = [], [], list[str]()
    for step in study.steps:
        lost += [step.loss] if step.lost else []
        if not step.cleaning:
            boxes.append(f"{_wrapped(step.name, 46)}\n{counted(step.reports, 'report')}")
            losses.append("\n".join(["Left out:", *lost]) if lost else "")
            lost = []
    gaps = [max(_lines(loss) + 1.5, 3) for loss in losses[1:]]
    heights = [_lines(box) + 1.2 for box in boxes]
    figure, axes = _page(study, "Selection", _LINE * (sum(heights) + sum(gaps)) + 0.2)
    axes.set(xlim=(0, 1), ylim=(sum(heights) + sum(gaps) + 0.1, -0.1))
    axes.set_axis_off()
    top, arrow = 0.0, {"arrowstyle": "-|>", "color": _INK, "shrinkA": 0, "shrinkB": 0}
    for box, height, gap, loss in zip(boxes, heights, [*gaps, 0], [*losses[1:], ""], strict=True):
        axes.fill_between([0.06, 0.56], top, top + height, facecolor="white" if gap else "#e4edf3", edgecolor=_INK)
        axes.text(0.31, top + height / 2, box, ha="center", va="center")
        top += height + gap
        if gap:
            axes.annotate("", (0.31, top), (0.31, top - gap), arrowprops=arrow)
        if loss:
            axes.annotate("", (0.62, top - gap / 2), (0.31, top - gap / 2), arrowprops=arrow)
            axes.text(0.635, top - gap / 2, loss, va="center")
    return figure


def _forest_plot(study: Study) -> Figure | None:
    method = next((method for method in methods_of(study.events.columns) if method.lower and method.upper), None)
    if method is None or method.lower is None or method.upper is None:
        return None
    scored = study.clinical_events.drop_nulls([method.estimate, method.lower, method.upper])
    enough = scored.filter(pl.col("N") >= _FEWEST_IN_FOREST) if scored.height > _FOREST_ROWS else scored
    rows = enough.head(_FOREST_ROWS)
    if rows.is_empty():
        return None
    with_product = len(study.chosen.names) > 1
    names = [
        _wrapped(event_name(row), 40) + ("\n" + _wrapped(product_name(row), 40) if with_product else "")
        for row in rows.iter_rows(named=True)
    ]
    some = f"The {rows.height} clinical events with the highest lower limits, of {study.events.height:,} events."
    note = some if rows.height < study.events.height else ""
    heights = np.array([_lines(name) + 0.5 for name in names])
    figure, axes = _page(study, method.title, _LINE * heights.sum() * 0.9 + 0.9, note)
    place = np.cumsum(heights) - heights / 2
    estimate, lower, upper = (rows[name].to_numpy() for name in (method.estimate, method.lower, method.upper))
    axes.hlines(place, lower, upper, color=_INK, linewidth=1)
    axes.plot(estimate, place, "s", color=_INK, markersize=3.5)
    axes.axvline(1 if method.is_ratio else 0, color="#777777", linewidth=0.7, linestyle="--")
    if method.is_ratio:
        axes.set_xscale("log")
        wide = upper.max() / min(lower.min(), 1) > 300
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if wide else (1, 2, 5)))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    interval = f"{method.estimate} ({method.coverage}% interval)"
    axes.set(ylim=(heights.sum(), 0), xlabel=interval)
    axes.set_yticks(place, names)
    cells = [
        f"{number(e)} ({number(a)} to {number(b)}), N = {n:,}"
        for n, e, a, b in zip(rows["N"], estimate, lower, upper, strict=True)
    ]
    figures = axes.secondary_yaxis("right")
    figures.set_ticks(place, cells)
    axes.annotate(interval, (1, 1), (4, 3), "axes fraction", "offset points", fontweight="bold")
    for side, spine in ((axes, "left"), (figures, "right")):
        side.tick_params(axis="y", length=0)
        side.spines[spine].set_visible(False)
    return figure


def _onset_plot(study: Study) -> Figure | None:
    days, fit = study.onset.days, study.onset.fit
    if not len(days):
        return None
    last = max(int(np.quantile(days, 0.98, method="higher")), 7)
    later = int((days > last).sum())
    note = f"{study.onset.sentence()} " + (f"Not drawn: {later:,} after day {last}." if later else "")
    figure, axes = _page(study, "Time to onset", 3.0, note)
    width = -(-(last + 1) // 90)
    edges = np.arange(0, last + 1 + width, width)
    centres = edges[:-1] + width / 2 - MIDDAY
    axes.bar(centres, np.histogram(days[days <= last], edges - MIDDAY)[0], 0.85 * width, color=_FILL, label="Reports")
    if fit:
        expected = len(days) * np.diff(fit.share_by(edges.astype(float)))
        axes.plot(
            centres,
            expected,
            color=_INK,
            linewidth=1.2,
            label="Weibull fit" if study.onset.fits else "Weibull, which does not fit",
        )
        axes.legend(frameon=False)
    _count_axes(
        axes, f"Days from {study.run.words.exposure} to onset", f"Reports in {width} days" if width > 1 else "Reports"
    )
    return figure


def _reports_by_year(study: Study) -> Figure | None:
    rows = study.characteristics.filter(FIELD="year").with_columns(year=pl.col("VALUE").cast(pl.Int32, strict=False))
    rows = rows.drop_nulls("year")
    if rows.is_empty():
        return None
    figure, axes = _page(study, "Reports by year", 2.8, "The first and last years of the data may be incomplete.")
    width, years = 0.4 if study.versus else 0.8, rows["year"].to_numpy()
    axes.bar(years - 0.4 + width / 2, rows["N"], width, color=_INK, label="Reports studied")
    if study.versus:
        axes.bar(
            years + width / 2, rows["N_VERSUS"], width, color=_FILL, label=_wrapped(f"Versus {study.versus[0]}", 90)
        )
        axes.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1))
    _count_axes(axes, "Year received", "Reports")
    axes.set_xlim(years.min() - 0.9, years.max() + 0.9)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.0f}"))
    return figure


def _count_axes(axes: Axes, x: str, y: str) -> None:
    axes.set(xlabel=x, ylabel=y)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(_THOUSANDS)


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(visible(text), width, max_lines=6, placeholder=" ...")


def _lines(text: str) -> int:
    return text.count("\n") + 1
