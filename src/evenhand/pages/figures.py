"""Charts as SVG, PDF and PNG files of a journal's column width, and as altair charts."""

import json
import math
import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any
from xml.sax.saxutils import escape

from evenhand.core.errors import InputError
from evenhand.core.words import quoted
from evenhand.pages.blocks import CHOSEN_METRIC, Chart
from evenhand.pages.choices import Selection
from evenhand.pages.layout import CHARACTER_PX, NARROW_PX, laid_out
from evenhand.pages.markdown import markdown_text
from evenhand.pages.theme import FONT, FONT_PX, INK
from evenhand.runtime import progress

TEXT_PT, SMALLEST_PT, PAGE_HEIGHT_MM, PNG_DPI = 7, 5, 247, 300
_PT_PER_MM = 72 / 25.4
_NOTEBOOK_PX = 520
_CHOICE_STYLE = {
    "anchor": "start",
    "frame": "bounds",
    "fontSize": FONT_PX,
    "fontWeight": "normal",
    "color": INK,
}

# Vega looks text up in plain objects, where these names are already taken.
_TAKEN = re.compile(
    r"constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|toLocaleString|toString|valueOf"
    r"|__proto__|__(define|lookup)[GS]etter__"
)
_INVISIBLE = "\u200b"
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def figure_files(
    views: Sequence[Selection[Chart]], widths: Sequence[float], notes: list[str]
) -> dict[str, bytes]:
    import vl_convert

    files: dict[str, bytes] = {}
    captions, cramped, characters = ["# Captions"], [], set[str]()
    with progress.track("Drawing figures", len(views) * len(widths)) as advance:
        for view in views:
            for width in widths:
                name = f"{view.name}-{width:g}mm"
                svg, in_points, fits = sized_svg(view, width)
                files[f"figures/{name}.svg"] = svg.encode()
                files[f"figures/{name}.pdf"] = vl_convert.svg_to_pdf(in_points)
                files[f"figures/{name}.png"] = vl_convert.svg_to_png(in_points, ppi=PNG_DPI)
                characters.update(*re.findall(r"<(?:text|tspan)[^>]*>([^<]+)", svg))
                cramped += [] if fits else [name]
                advance(1)
            caption = f"**{markdown_text(view.caption)}.** {markdown_text(view.block.reading)}"
            captions += [
                f"## {view.name}",
                caption,
                f"Text alternative: {markdown_text(view.block.alternative)}",
            ]
    if cramped:
        notes.append(
            f"Text under {SMALLEST_PT} pt or taller than a page: {quoted(cramped, most=3)}. "
            "Use a wider size, or put these in a supplement."
        )
    if lost := [character for character in sorted(characters) if _lacks_font(character)]:
        notes.append(
            f"No font on this machine has {quoted(lost)}, so the PDF and PNG files lack them; the SVG files "
            "keep them. Install one that does (Noto Sans CJK for Chinese, Japanese and Korean) and export again."
        )
    return files | {"figures/captions.md": "\n\n".join(captions).encode(errors="replace") + b"\n"}


def altair_chart(view: Selection[Chart]) -> Any:
    import altair

    spec = {"title": view.caption, **standalone(view)}
    if spec.get("width") == "container":
        spec["width"] = _NOTEBOOK_PX
    # altair puts the data into a script element as it is, where "</script>" would end it.
    return altair.Chart.from_dict(_with_texts(spec, lambda text: re.sub("<(?=[/!])", f"<{_INVISIBLE}", text)))


def standalone(view: Selection[Chart], *, narrow: bool = False) -> dict[str, Any]:
    """A whole Vega-Lite specification, with its data. `assets/charts.js` does the same in the page."""
    spec = laid_out(replace(view.block, data=view.rows), narrow=narrow) | {
        "data": {"values": json.loads(view.rows.write_json())}
    }
    titles = {CHOSEN_METRIC: view.picked.get("metric", CHOSEN_METRIC)}
    drawable: dict[str, Any] = _with_texts(spec, lambda text: _drawable(titles.get(text, text)))
    return drawable


def _drawable(text: str) -> str:
    return text + _INVISIBLE if _TAKEN.fullmatch(text) else _NOT_XML.sub(" ", text)


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def sized_svg(view: Selection[Chart], width_mm: float) -> tuple[str, str, bool]:
    """Return the SVG sized in millimetres, the same in points, and whether it suits a printed page."""
    column = math.floor(width_mm * _PT_PER_MM * FONT_PX / TEXT_PT)
    spec = standalone(view, narrow=column < NARROW_PX)
    if view.picked:
        lines = textwrap.wrap(_drawable(view.choice), int(column / CHARACTER_PX))
        spec.setdefault("title", {"text": lines, **_CHOICE_STYLE})
    if spec.get("width") == "container":
        # Vega's own fitting clips a wide legend. So measure the margins, and shrink what still overflows.
        margins = _drawn(spec | {"width": column}, view.name)[1] - column
        least = spec.get("usermeta", {}).get("minWidth", 0) - margins
        spec["width"] = max(column - margins, column // 3, least)
        if "projection" in spec:  # a world map is twice as wide as high
            spec["height"] = spec["width"] // 2
    body, natural, down = _drawn(spec, view.name)
    across = max(natural, column)
    left = (natural - across) / 2
    height_mm = width_mm * down / across
    label = f"<title>{escape(_drawable(view.caption))}</title><desc>{escape(_drawable(view.block.alternative))}</desc>"
    paper = f'<rect x="{left:g}" width="{across:g}" height="{down:g}" fill="white"/>'

    def svg(scale: float, unit: str) -> str:
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" role="img" '
            f'width="{width_mm * scale:g}{unit}" height="{height_mm * scale:g}{unit}" '
            f'viewBox="{left:g} 0 {across:g} {down:g}">{label}{paper}{body}'
        )

    fits = TEXT_PT * column / across >= SMALLEST_PT and height_mm <= PAGE_HEIGHT_MM
    return svg(1, "mm"), svg(_PT_PER_MM, ""), fits


def _drawn(spec: dict[str, Any], name: str) -> tuple[str, float, float]:
    """Return what follows the SVG's opening tag, and its width and height."""
    import vl_convert

    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    head = re.match(r'<svg [^>]*viewBox="0 0 ([\d.]+) ([\d.]+)"[^>]*>', svg)
    # Vega logs a failure, and returns an empty picture.
    if not head or 'class="mark-' not in svg.partition("role-frame")[2]:
        raise InputError(f'The chart "{name}" cannot be drawn from this result. Run the analysis again.')
    return _renumbered(svg[head.end() :]).replace(_INVISIBLE, ""), float(head[1]), float(head[2])


def _renumbered(svg: str) -> str:
    """Vega counts gradients and clip paths over the life of the process; count within the file instead."""
    numbers: dict[str, int] = {}
    return re.sub(
        r'( id="|="url\(#)((gradient_|p_gradient_|clip)\d+)',
        lambda found: f"{found[1]}{found[3]}{numbers.setdefault(found[2], len(numbers))}",
        svg,
    )


def _lacks_font(character: str) -> bool:
    """It is drawn just as a code point that Unicode has not assigned is."""
    visible = character.isprintable() and ord(character) > 0x17F
    return visible and _glyph(character) == _glyph("\u0378")


@cache
def _glyph(character: str) -> bytes:
    import vl_convert

    return vl_convert.svg_to_png(
        '<svg xmlns="http://www.w3.org/2000/svg" width="32" height="32">'
        f'<text x="8" y="22" font-size="16" font-family="{FONT}">{character}</text></svg>'
    )
