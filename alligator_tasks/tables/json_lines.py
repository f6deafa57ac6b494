"""JSON Lines: an object on each line, whose keys are the headers."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from alligator_tasks.errors import InputError
from alligator_tasks.tables.encodings import encoding_of
from alligator_tasks.tables.options import MOST_COLUMNS, Lines, OpenedTable, ReadOptions, within_limits
from alligator_tasks.tables.text import text_lines

_MOST_ARRAY_CHARACTERS = 50_000_000


class _Number(str):
    """As it is written."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if found.setdefault(key, value) != value:
            raise ValueError(f'it has two values for "{key}"')
    return found


_decode = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=_Number, parse_float=_Number, parse_constant=_Number, strict=False
).decode


def _as_json(value: Any) -> str:
    """`json.dumps` cannot be told to leave a number's text alone."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_json(key)}: {_as_json(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_as_json, value))}]"
    return str(value) if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)


def _cell(value: Any) -> str:
    if value is None or (isinstance(value, _Number) and value == "NaN"):  # As pandas writes a gap.
        return ""
    return str(value) if isinstance(value, str) else _as_json(value)


def _texts(path: Path, encoding: str) -> Iterator[tuple[str, str]]:
    """Each object's place and text. Many a file of this name holds one array instead, which is read whole."""
    lines = ((number, line) for number, line in enumerate(text_lines(path, encoding), 1) if line.strip())
    number, first = next(lines, (0, ""))
    if not first.lstrip().startswith("["):
        yield from ((f"line {number}", line) for number, line in chain([(number, first)] if first else [], lines))
        return
    parts, size = [first], 0
    for _, line in lines:
        parts.append(line)
        if (size := size + len(line)) > _MOST_ARRAY_CHARACTERS:
            raise InputError(f"{path.name} is one very large JSON array; save it with one object on each line")
    try:
        items = msgspec.json.decode("".join(parts), type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is neither one JSON array nor one object on each line: {error}") from None
    yield from ((f"item {number}", bytes(item).decode()) for number, item in enumerate(items, 1))


def cells_of(place: str, text: str) -> dict[str, str]:
    """A JSON object's values by key, each as it is written."""
    try:
        found = _decode(text)
        if not isinstance(found, dict):
            raise ValueError("it is another kind of value")
        return {key: _cell(value) for key, value in found.items()}
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place} is not a whole JSON object: {getattr(error, 'msg', error)}") from None


def _objects(path: Path, encoding: str) -> Iterator[dict[str, str]]:
    return (cells_of(f"{path.name}: {place}", text) for place, text in _texts(path, encoding))


def open_json_lines(path: Path, options: ReadOptions) -> OpenedTable:
    encoding = encoding_of(path, options)
    keys: dict[str, None] = {}
    for each in _objects(path, encoding):
        keys |= dict.fromkeys(each)
        if len(keys) > MOST_COLUMNS:
            break
    if not keys:
        raise InputError(f"{path.name} is empty: it has no object with a key")
    (header,) = within_limits(path.name, iter([list(keys)]), options)

    def rows() -> Lines:
        lines = ([each.get(key, "") for key in header] for each in _objects(path, encoding))
        return within_limits(path.name, lines, options)

    return OpenedTable(header, rows, {} if encoding == "utf-8" else {"encoding": encoding})
