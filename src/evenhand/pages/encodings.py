"""Finds the views of a Vega-Lite specification, and the fields that they encode."""

from collections.abc import Iterator
from typing import Any

Spec = dict[str, Any]


def views(spec: Spec) -> Iterator[Spec]:
    """The specification and all within it, but for those that bring their own data."""
    yield spec
    inner = [view for kind in ("layer", "concat", "hconcat", "vconcat") for view in spec.get(kind, ())]
    for view in [*inner, *([spec["spec"]] if "spec" in spec else [])]:
        if "data" not in view:
            yield from views(view)


def encoded(view: Spec) -> Iterator[tuple[str, Spec]]:
    """Each channel of one view that shows a field, with its definition."""
    facet = view.get("facet", {})
    channels = view.get("encoding", {}) | ({"facet": facet} if "field" in facet else facet)
    for channel, definitions in channels.items():
        for definition in definitions if isinstance(definitions, list) else [definitions]:
            if definition and "field" in definition:
                yield channel, definition


def mark_type(view: Spec) -> str:
    mark = view.get("mark", "")
    return str(mark["type"] if isinstance(mark, dict) else mark)
