"""Refuses, before they are linked, the tables whose files would replace anything but their own unedited results.

Part of the onboard stage, which alone has the tables' files at hand. What it recognises as a table's own after a
move it enters in the database, for the output stage.
"""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.output.dataset_files import DatasetFiles
from alligator_tasks.output.folder import OutputFolder, Place, refusal
from alligator_tasks.output.ownership import OF_ANOTHER, EarlierResult
from alligator_tasks.running.run import Run
from alligator_tasks.store.outputs import Outputs, Owned
from alligator_tasks.store.work import Plan
from alligator_tasks.tables.options import ReadOptions, TableRows
from alligator_tasks.tables.read import read_table
from alligator_tasks.tables.sources import Source

if TYPE_CHECKING:
    from alligator_tasks.output.sql_table import SqlTable

_AS_WRITTEN = ReadOptions(encoding="utf-8", delimiter=",", header_row=1, keep_long_rows=True, max_table_bytes=1 << 62)


def _original_rows(path: Path, header: list[str]) -> TableRows:
    """A result without the columns that linking added."""
    return header, (row[: len(header)] for row in read_table(path, _AS_WRITTEN)[1])


def _adopted(folder: OutputFolder, source: Source, place: Place) -> list[Owned]:
    """The files that turn out to be this table's own. Raises if any other is in its way."""
    unedited = set(filter(place.on_receipt, place.files))
    if foreign := [path for path in place.in_the_way if path not in unedited]:
        raise place.refusal(foreign[0])
    if not (found := place.annotations):
        return []
    path, receipt = folder.path / Path(found.files[0]).name, found.receipt
    rows = functools.partial(_original_rows, path, found.header) if folder.file(path).sha256 else None
    if not folder.ownership.is_own(source, EarlierResult(receipt.source, receipt.reading, found.header, rows)):
        raise refusal(next(path for path, file in place.files.items() if file.stamp), OF_ANOTHER)
    checksums = [folder.file(path).sha256 for path in unedited - place.own]
    return [(place.source, each) for each in (*checksums, *receipt.sha256.values())] if checksums else []


def _refusals(run: Run, folder: OutputFolder, sources: Mapping[str, Source]) -> dict[str, InputError]:
    refused = {}
    for name in sources:
        try:
            folder.check_name(name)
        except InputError as error:
            refused[name] = error
    owner = folder.ownership.owner
    wanted = {name: owner(name, each.origin, each.query) for name, each in sources.items() if name not in refused}
    places = {} if run.settings.overwrite else folder.places(wanted)
    adopted = []
    for name, place in places.items():
        try:
            adopted += _adopted(folder, sources[name], place)
        except InputError as error:
            refused[name] = error
    folder.record.remember(adopted)
    if len(refused) < len(sources):
        DatasetFiles(run, folder).check([place for name, place in places.items() if name not in refused])
    return refused


def sql_output(run: Run) -> "SqlTable | None":
    if not (address := run.pipeline.get_sql_output()):
        return None
    from alligator_tasks.output.sql_table import SqlTable  # SQLAlchemy takes a while to load.

    return SqlTable(run, address)


def _sql_refusals(run: Run, table: "SqlTable", sources: Sequence[Source], unread: int) -> dict[str, InputError]:
    if (count := len(sources) + unread) > 1:
        raise SettingsError(f"A SQL output takes one table, but the input has {count}; give one file, sheet or query")
    if run.settings.rdf:
        raise SettingsError("rdf is written to a folder, but output is a SQL table; leave out one of them")
    for source in sources:
        try:
            table.check(source)
        except InputError as error:
            return {source.name: error}
    return {}


def admitted(run: Run, plan: Plan, sources: list[Source]) -> list[Source]:
    """The others go among the plan's failures. Call it before the database learns where these tables are now."""
    named = {each.name: each for each in sources}
    if table := sql_output(run):
        Outputs(run.store.db).take_turn(run.id)
        refused = _sql_refusals(run, table, sources, len(plan.failures))
    elif (path := run.pipeline.get_output_path()) is not None:
        folder = OutputFolder(run, path, [*plan.inputs, *filter(None, [run.settings.corrections])], named)
        folder.record.take_turn(run.id)
        refused = _refusals(run, folder, named)
    else:
        return sources
    for name, error in refused.items():
        plan.failures[name] = str(error)
        run.store.work.log_error(run.id, "onboard", str(error), name)
    return [each for each in sources if each.name not in refused]
