"""Settings as command-line options."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from alligator_tasks.errors import SettingsError
from alligator_tasks.settings import JSON_SETTINGS, NAMES, SECRETS, Settings

# Secrets are left out, since other users of a machine can read command lines.
_ELSEWHERE = ("input", "pipelines", "data", "pool", "max_parallel_shards", "max_upload_bytes")
OPTIONS = [
    name
    for name in NAMES
    if name not in (*SECRETS, *_ELSEWHERE) and not name.startswith("airflow_") and not name.endswith("_conn_id")
]
_HELP = {
    "output": "the folder for the results",
    "graph": "an index folder, a LamAPI base URL, or `wikidata`",
    "force": "link again, even if nothing has changed",
    "overwrite": "replace output files that are not this table's own unedited results",
    "target_columns": 'JSON, such as {"NE": {"Title": "OTHER"}, "LIT": {"Year": "DATETIME"}}',
    "column_types": 'JSON, such as {"Title": "Q11424"}: only entities of these types',
    "target_rows": "JSON list of the data rows to link, counted from 0",
    "correct_qids": 'JSON, such as {"0-2": "Q42"}: known answers by row and column',
    "corrections": "a CSV file of decisions, with the columns column, value and id",
    "adopt_corrections": "the name of a stored table whose corrections this one takes; a run says when to give it",
    "confirm_corrections": "apply stored corrections that may be about another graph, if this one has their ids",
    "encoding": "of text files, such as cp1252; default: detected",
    "delimiter": "of text files: one character, or `tab`; default: detected",
    "header_row": "the row with the headers, counted from 1, or 0 for none; default: detected",
    "sheet": "the one sheet of a workbook to link; default: all that are not hidden",
    "keep_long_rows": "accept rows with more cells than headers, even if they look shifted",
    "read_as": 'JSON, such as {"Films": {"header_row": 2}}: the options above, for one sheet or file',
    "output_format": "csv, parquet or xlsx; default: csv",
    "add_columns": 'JSON, such as {"Director": ["P569"]}: properties to append for matched cells',
    "rdf": "also write the table as a graph: nt or ttl",
    "rdf_base": "the start of the IRIs in RDF, if the graph is not Wikidata",
    "wikidata_contact": "your e-mail address or URL, which Wikidata requires of its clients",
}


def add_settings(parser: argparse.ArgumentParser, names: Iterable[str] = OPTIONS) -> None:
    group = parser.add_argument_group(
        "settings", "Each is also a variable ALLIGATOR_<NAME>. JSON may be given as @FILE."
    )
    for name in names:
        default = getattr(Settings(), name)
        flag, text = (f"--{name.replace('_', '-')}", _HELP.get(name, "" if default is None else f"default: {default}"))
        if isinstance(default, bool):
            group.add_argument(flag, action=argparse.BooleanOptionalAction, help=text)
        else:
            group.add_argument(
                flag, metavar="JSON" if name in JSON_SETTINGS else name.rpartition("_")[2].upper(), help=text
            )


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: value for name in OPTIONS if (value := getattr(arguments, name, None)) is not None}
    for name in JSON_SETTINGS:
        if given.get(name, "").startswith("@"):
            try:
                given[name] = Path(given[name][1:]).read_text(encoding="utf-8-sig")
            except (OSError, UnicodeDecodeError) as error:
                raise SettingsError(f"{name}: {error}") from None
    return given
