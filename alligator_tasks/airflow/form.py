"""The trigger form of a link DAG, and what a trigger may set."""

import difflib
from collections.abc import Collection, Mapping
from typing import Any

from airflow.sdk import Param

from alligator_tasks.errors import SettingsError
from alligator_tasks.settings import NAMES, Settings


def _one_of(*choices: str) -> dict[str, Any]:
    return {"enum": [None, *choices]}


# Admitting text gets a plain box. Airflow's JSON editor drops a value that does not parse, and triggers without it.
_OBJECT = ["object", "string"]
_SHARE = {"minimum": 0, "maximum": 1}
_HINTS, _MATCHING, _FILES, _WORK = "Hints", "Matching", "Files", "Work"
# Name, then title, JSON types, help, section and limits.
_FIELDS: dict[str, tuple[str, list[str], str, str | None, dict[str, Any]]] = {
    "input": (
        "Input",
        ["string", "array"],
        "Table files or folders: paths or storage URLs, one on each line.",
        None,
        {},
    ),
    "output": ("Output", ["string"], "The folder for the results: a path or a storage URL.", None, {}),
    "graph": ("Graph", ["string"], "An index folder, the base URL of your LamAPI server, or `wikidata`.", None, {}),
    "force": ("Force", ["boolean"], "Link again, even the tables that have not changed.", None, {}),
    "overwrite": ("Overwrite", ["boolean"], "Replace files that are not a table's own unedited results.", None, {}),
    "target_columns": (
        "Target columns",
        _OBJECT,
        'Columns by header or index, such as `{"NE": {"Title": "OTHER"}, "LIT": {"Year": "DATETIME"}}`. '
        "Without it, they are classified.",
        _HINTS,
        {},
    ),
    "column_types": ("Column types", _OBJECT, 'Admit only these types: `{"Title": "Q11424"}`.', _HINTS, {}),
    "target_rows": (
        "Target rows",
        ["array", "string"],
        "Link only these data rows, counted from 0: `[0, 1, 2]`.",
        _HINTS,
        {"items": {"type": "integer", "minimum": 0}},
    ),
    "correct_qids": ("Known answers", _OBJECT, 'Ids by row and column: `{"0-2": "Q42"}`.', _HINTS, {}),
    "corrections": ("Corrections", ["string"], "A CSV file with the columns column, value and id.", _HINTS, {}),
    "adopt_corrections": (
        "Adopt corrections",
        ["string"],
        "The stored table whose corrections this one takes.",
        _HINTS,
        {},
    ),
    "confirm_corrections": (
        "Confirm corrections",
        ["boolean"],
        "Apply those that may be about another graph, if this one has their ids.",
        _HINTS,
        {},
    ),
    "match_threshold": ("Match threshold", ["number"], "A link with this score is a match.", _MATCHING, _SHARE),
    "match_margin_delta": (
        "Match margin",
        ["number"],
        "A link this far ahead of the next candidate is a match too.",
        _MATCHING,
        _SHARE,
    ),
    "raw_min_confidence": ("Least score", ["number"], "Below this score, a cell has no link.", _MATCHING, _SHARE),
    "encoding": ("Encoding", ["string"], "Of text files, such as `cp1252`. Default: detected.", _FILES, {}),
    "delimiter": ("Delimiter", ["string"], "One character, or `tab`. Default: detected.", _FILES, {}),
    "header_row": ("Header row", ["integer"], "Counted from 1; 0 for none.", _FILES, {"minimum": 0}),
    "sheet": ("Sheet", ["string"], "The one sheet of a workbook to link. Default: all visible.", _FILES, {}),
    "keep_long_rows": ("Keep long rows", ["boolean"], "Accept rows with more cells than headers.", _FILES, {}),
    "read_as": ("Read as", _OBJECT, 'For one sheet or file: `{"Films": {"header_row": 2}}`.', _FILES, {}),
    "output_format": ("Output format", ["string"], "Of the linked tables.", _FILES, _one_of("csv", "parquet", "xlsx")),
    "rdf": ("RDF", ["string"], "Also write each table as a graph.", _FILES, _one_of("nt", "ttl")),
    "add_columns": ("Added columns", _OBJECT, 'Properties of matches: `{"Director": ["P569"]}`.', _FILES, {}),
    "shards": (
        "Shards",
        ["integer"],
        "How many tasks share the look-ups. The results do not depend on it.",
        _WORK,
        {"minimum": 1, "maximum": 1024},
    ),
    "dataset_name": ("Dataset name", ["string"], "Results and corrections are stored under it.", _WORK, {}),
    "table_name": ("Table name", ["string"], "For a single table: a name other than its file's.", _WORK, {}),
}


def link_params(settings: Settings) -> dict[str, Param]:
    """Every field is optional. Left empty, it keeps the value that the worker has for the pipeline."""
    params = {}
    for name, (title, types, text, section, limits) in _FIELDS.items():
        value = getattr(settings, name)
        schema: dict[str, Any] = {"title": title, **limits} | ({"section": section} if section else {})
        if isinstance(value, bool):
            params[name] = Param(value, type="boolean", description_md=text, **schema)
        else:
            default = f" Default: {value}." if limits and isinstance(value, int | float | str) else ""
            params[name] = Param(None, type=[*types, "null"], description_md=text + default, **schema)
    return params


def refuse_unknown(params: Mapping[str, Any], known: Collection[str]) -> None:
    """Airflow passes on whatever a trigger's configuration holds, misspellings included."""
    for name in params:
        if name not in known:
            close = [] if name in NAMES else difflib.get_close_matches(name, known, 1)
            advice = f"did you mean {close[0]}?" if close else f"it takes {', '.join(known)}"
            raise SettingsError(f"A trigger of this DAG cannot set {name}; {advice}")


def triggered_settings(params: Mapping[str, Any], declared: Collection[str]) -> dict[str, Any]:
    """The settings among a run's params: those of our form, and those that the DAG's author has declared.

    The others, such as the database or a model file, are not for whoever may press the trigger button.
    """
    refuse_unknown(params, list(dict.fromkeys([*_FIELDS, *declared])))
    given = {name: value for name, value in params.items() if name in NAMES}
    if isinstance(given.get("input"), str):
        lines = [line for line in map(str.strip, given["input"].split("\n")) if line]
        given["input"] = lines[0] if len(lines) == 1 else lines
    # A form sends a field that was opened and left blank as empty, rather than as null.
    return {name: value for name, value in given.items() if value not in (None, "", [], {})}
