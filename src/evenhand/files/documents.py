"""YAML and JSON documents, read within limits."""

import json
import re
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from evenhand.core.errors import InputError, suggest
from evenhand.files.disk import MIB, read_text

MAX_YAML_BYTES = 4 * MIB
MAX_JSON_BYTES = 1024 * MIB
MAX_YAML_NODES = 200_000  # counted with aliases expanded
MAX_DEPTH = 50
# Python writes half a surrogate pair for a Latin-1 file name, and that is no character.
_SURROGATES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)

Model = TypeVar("Model", bound=BaseModel)
_BaseLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_BaseLoader):  # type: ignore[misc]
    """Leaves as text what YAML 1.1 would mangle: NO (Norway), 007, 1:30 and dates."""

    yaml_implicit_resolvers: dict[str, Any] = {}  # noqa: RUF012


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE|yes|Yes|no|No",
    "int": r"[-+]?(0|[1-9][0-9]{0,30})",
    "float": r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE][-+][0-9]))([eE][-+]?[0-9]+)?|[-+]?\.inf|\.nan",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^(?:{_pattern})$"), None)


def read_document(path: Path) -> Any:
    if path.suffix.lower() in (".json", ".jsonld"):
        return parse_json(read_text(path, limit=MAX_JSON_BYTES), str(path))
    return parse_yaml(read_text(path, limit=MAX_YAML_BYTES), str(path))


def parse_json(text: str, source: str) -> Any:
    """Parse JSON, allowing the bare NaN and Infinity that Python tools write."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs) and (key := next((k for k, v in pairs if mapping[k] != v), None)):
            raise InputError(f'{source}: "{key}" is given twice in one object. Keep one.')
        return mapping

    if "\\ud" in text or "\\uD" in text:
        text = _SURROGATES.sub(lambda match: r"\ufffd" if match[1] else match[0], text)
    try:
        return json.loads(_unfenced(text), object_pairs_hook=unique, strict=False)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}).\n"
            "Check that the file is whole, and has no comments and no comma before a closing bracket."
        ) from None
    except RecursionError:
        raise InputError(f"{source} is nested too deeply to be read.") from None
    except InputError:
        raise
    except ValueError:
        raise InputError(f"{source} holds a number too long to be read.") from None


def parse_yaml(text: str, source: str) -> Any:
    text = _unfenced(text).replace("\u00a0", " ")
    try:
        _check_shape(text, source)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{source}{line}: not valid YAML ({error.problem}).\n"
            "Indent with spaces, and put quotes around text that holds a colon."
        ) from None
    except InputError:
        raise
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{source}: not valid YAML ({str(error).splitlines()[0]}).") from None


def validated(model: type[Model], document: Any, source: str) -> Model:
    """Validate a document, naming each faulty field and suggesting a misspelt one's right name."""
    if not isinstance(document, dict):
        raise InputError(f'{source} should hold lines of the form "field: value".')
    try:
        return model.model_validate(document)
    except ValidationError as error:
        lines = []
        for fault in error.errors()[:10]:
            steps = [f"entry {step + 1}" if isinstance(step, int) else step for step in fault["loc"]]
            problem = fault["msg"].removeprefix("Value error, ").rstrip(".")
            problem += "" if problem.endswith("?") else "."
            if fault["type"] == "extra_forbidden":
                problem = f"no such field. {suggest(steps[-1], _fields_at(model, fault['loc'][:-1]))}"
            lines.append(f"{source}{', ' if steps else ''}{' > '.join(steps)}: {problem}")
        raise InputError("\n".join(lines)) from None


def _fields_at(model: type[BaseModel], steps: tuple[int | str, ...]) -> list[str]:
    for step in steps:
        if step in model.model_fields:
            pending = [model.model_fields[str(step)].annotation]
            while pending:
                annotation = pending.pop()
                if isinstance(annotation, type) and issubclass(annotation, BaseModel):
                    model = annotation
                    break
                pending += getattr(annotation, "__args__", ())
    return list(model.model_fields)


def _unfenced(text: str) -> str:
    """Blank the code fence around a pasted document, keeping the line numbers."""
    if not text.lstrip().startswith("```"):
        return text
    return re.sub(r"(?m)^```\w*[ \t]*$", "", text)


def _check_shape(text: str, source: str) -> None:
    """Refuse deep nesting, aliases that multiply and repeated keys, before anything is built."""
    total, anchors = 0, dict[str, int]()
    open_nodes: list[tuple[str | None, int, list[str | None] | None]] = []  # anchor, start, a mapping's items
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionEndEvent):
            anchor, start, _ = open_nodes.pop()
            if anchor:
                anchors[anchor] = total - start
        elif isinstance(event, yaml.NodeEvent):
            line = event.start_mark.line + 1 if event.start_mark else 0
            if open_nodes and (items := open_nodes[-1][2]) is not None:
                key = getattr(event, "value", None) if len(items) % 2 == 0 else None
                if key is not None and len(items) < 2000 and key in items:
                    raise InputError(f'{source}, line {line}: "{key}" is given twice. Keep one.')
                items.append(key)
            if isinstance(event, yaml.AliasEvent):
                inside_itself = any(event.anchor == anchor for anchor, _, _ in open_nodes)
                total += MAX_YAML_NODES if inside_itself else anchors.get(event.anchor or "", 1)
            elif isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append(
                    (event.anchor, total, [] if isinstance(event, yaml.MappingStartEvent) else None)
                )
            total += 1
            if total > MAX_YAML_NODES or len(open_nodes) > MAX_DEPTH:
                raise InputError(
                    f"{source}, line {line}: past the limit of {MAX_YAML_NODES:,} values (aliases expanded) "
                    f"or {MAX_DEPTH} levels. Simplify the file."
                )
