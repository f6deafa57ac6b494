"""List the tables that the database keeps, or delete one."""

import argparse
import logging
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from alligator_tasks.errors import InputError
from alligator_tasks.plumbing.terminal import printable
from alligator_tasks.settings import load_settings
from alligator_tasks.settings.options import add_settings, given_settings

if TYPE_CHECKING:
    from alligator_tasks.store.catalog import Entry

log = logging.getLogger(__name__)
_HEADER = ("dataset", "table", "rows", "corrections", "last used", "from")
_FIGURES = (2, 3)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--delete", metavar="NAME", help="a table, or DATASET/TABLE: deletes its rows, links and corrections"
    )
    add_settings(parser, ["dataset_name", "home", "db_name"])


def _lines(entries: Sequence["Entry"]) -> Iterator[str]:
    rows: list[Sequence[str]] = [_HEADER]
    for each in entries:
        used, figures = f"{each.used_at.astimezone():%Y-%m-%d %H:%M}", (f"{each.rows:,}", f"{each.corrections:,}")
        rows.append(list(map(printable, (each.dataset, each.name, *figures, used, each.origin or "Python"))))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (text.rjust(widths[at]) if at in _FIGURES else text.ljust(widths[at]) for at, text in enumerate(row))
        yield "  ".join(cells).rstrip()


def entry_named(entries: Sequence["Entry"], name: str) -> "Entry":
    found = [each for each in entries if name in (each.name, f"{each.dataset}/{each.name}")]
    if not found:
        raise InputError(f'The database has no table "{name}"; `alligator tables` lists them')
    if len(found) > 1:
        datasets = ", ".join(each.dataset for each in found)
        raise InputError(f'Several datasets have a table "{name}": {datasets}; say which with --dataset-name')
    return found[0]


def main(arguments: argparse.Namespace) -> None:
    from alligator_tasks.store.catalog import Catalog
    from alligator_tasks.store.store import hasten_exit, open_store

    settings = load_settings(given_settings(arguments))
    hasten_exit(settings)
    with open_store(settings) as store:
        catalog = Catalog(store)
        entries = [each for each in catalog.entries() if settings.dataset_name in (None, each.dataset)]
        if arguments.delete is None:
            log.info("%s", "\n".join(_lines(entries)) if entries else "The database has no tables.")
            return
        table = entry_named(entries, arguments.delete)
        catalog.delete(table.dataset, table.name)
    name = printable(f"{table.dataset}/{table.name}")
    log.info(
        "Deleted %s. Rows: %s; corrections: %s. Files that its runs wrote stay.", name, table.rows, table.corrections
    )
