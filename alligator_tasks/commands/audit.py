"""Draw a random sample of a stored table for review, and report its precision and recall from the answers."""

import argparse
import logging
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from alligator_tasks.commands.tables import entry_named
from alligator_tasks.errors import InputError, OutputError, SettingsError
from alligator_tasks.plumbing.terminal import printable
from alligator_tasks.settings import Settings, load_settings
from alligator_tasks.settings.options import add_settings, given_settings

if TYPE_CHECKING:
    from alligator_tasks.store.audits import Audit
    from alligator_tasks.store.store import Store
    from alligator_tasks.store.tables import StoredTable

log = logging.getLogger(__name__)
_TITLE = b"<title>Audit of "


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE", help="a table, or DATASET/TABLE, as `alligator tables` lists them")
    parser.add_argument("--size", type=int, metavar="N", help="draw a new sample of this many cells; default: 200")
    parser.add_argument("--seed", type=int, metavar="N", help="draw a new sample with this seed; default: 0")
    parser.add_argument("--report", type=Path, metavar="FILE", help="default: <home>/output/audits/TABLE.html")
    add_settings(parser, ["dataset_name", "home", "db_name"])


def _draw(arguments: argparse.Namespace, settings: Settings, store: "Store", stored: "StoredTable") -> "Audit":
    from alligator_tasks.audit.sample import MOST, SIZE, draw
    from alligator_tasks.review.entity_search import EntitySearch
    from alligator_tasks.review.table_review import TableReview

    size, seed = SIZE if arguments.size is None else arguments.size, arguments.seed or 0
    if not 0 < size <= MOST or seed < 0:
        raise SettingsError(f"--size is a number from 1 to {MOST:,}, and --seed one from 0 up")
    return draw(TableReview(stored, store, EntitySearch(settings, store)), size, seed)


def _write(path: Path, page: str) -> None:
    from alligator_tasks.tables.locations import failing_as
    from alligator_tasks.tables.write import write_bytes

    with failing_as(OutputError, "write", path):
        if path.exists() and _TITLE not in path.read_bytes():
            raise InputError(f"{path} is not the report of an audit, and is kept; choose another file")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, page.encode())


def main(arguments: argparse.Namespace) -> None:
    from alligator_tasks.audit.report import Findings
    from alligator_tasks.store.audits import Audits
    from alligator_tasks.store.catalog import Catalog
    from alligator_tasks.store.store import hasten_exit, open_store

    settings = load_settings(given_settings(arguments))
    hasten_exit(settings)
    with open_store(settings) as store:
        entries = [each for each in Catalog(store).entries() if settings.dataset_name in (None, each.dataset)]
        dataset, name, *_ = entry_named(entries, arguments.table)
        if not (linked := [each for each in Catalog(store).versions(dataset, [name]) if each.outcome]):
            raise InputError(f'"{name}" is not linked yet')
        audits = Audits(store.db, dataset, name)
        if not (audit := audits.latest()) or (arguments.size, arguments.seed) != (None, None):
            audit = _draw(arguments, settings, store, linked[-1])
        findings = Findings(f"{dataset}/{name}", audit, audits.questions(audit))
    lines, place = list(findings.lines()), [quote(each, safe="") for each in (dataset, name)]
    if audit.version != linked[-1].version:
        lines.append(f"The table has been linked again since; --seed {audit.seed + 1} draws a sample of today's result")
    if len(findings.answered) < audit.size:
        lines.append(f"Answer them in `alligator serve`, on the table's Audit tab: /review/#/{'/'.join(place)}/audit")
    if findings.answered or arguments.report:
        _write(
            path := arguments.report or settings.home_path / "output" / "audits" / f"{place[1]}.html", findings.html()
        )
        lines.append(f"The report is in {path}")
    log.info("%s", "\n".join(map(printable, lines)))
