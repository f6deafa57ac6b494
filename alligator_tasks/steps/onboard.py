"""Stage 1: lists the tables, reads and stores those that are new or changed, and plans the shards."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, pairwise

import msgspec

from alligator_tasks.corrections.meaning import IdCheck
from alligator_tasks.corrections.of_run import Corrected, RunCorrections
from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.graphs.building.duplicates import duplicates_note
from alligator_tasks.graphs.registry import source_of
from alligator_tasks.intake.readings import Reader
from alligator_tasks.intake.slices import Arrival, Intake, arrive, batch_rows
from alligator_tasks.linking.table import Table
from alligator_tasks.output.added import properties_of
from alligator_tasks.output.check import admitted, sql_output
from alligator_tasks.plumbing.terminal import printable
from alligator_tasks.running.run import Run
from alligator_tasks.running.stages import Summary
from alligator_tasks.running.working_data import calibration_of
from alligator_tasks.settings.wording import called
from alligator_tasks.store.catalog import Catalog, from_store
from alligator_tasks.store.increments import Increments
from alligator_tasks.store.packing import digest
from alligator_tasks.store.tables import StoredTable, version_of
from alligator_tasks.store.work import Plan
from alligator_tasks.tables.locations import stored_table
from alligator_tasks.tables.options import ReadOptions
from alligator_tasks.tables.sources import Source, from_file, with_distinct_names
from alligator_tasks.tables.sql.address import is_sql

# These bound a batch's memory.
_SHARED_CELLS = 2048  # Of small tables.
_MOST_CELLS, _MOST_CHARACTERS = 12_500, 4_000_000
_MOST_UNSETTLED_CELLS = 8500
log = logging.getLogger(__name__)
_TABLES_AT_ONCE = 500
_BESIDE_THE_RECIPE = ("read_as", "own_ids", "iris", "list")  # In `produced_by`.


def grouped(tables: Sequence[StoredTable], most_rows: int, apart: bool) -> list[list[list[str]]]:
    """A long table's slices are a batch each. Small tables share a batch, unless each is to keep its votes `apart`."""
    large = {
        table.version
        for table in tables
        if apart or len(table.slice_starts) > 1 or table.table.properties or table.table.is_large
    }
    alone = (table.slices_to_link for table in tables if table.version in large)
    groups = [[[each] for each in slices] for slices in alone if slices]
    rows, cells = most_rows, 0
    for table in (table for table in tables if table.version not in large):
        own_rows = max(table.table.total_rows, 1)
        own_cells = own_rows * sum(column.looked_up for column in table.table.columns)
        if rows + own_rows > most_rows or cells + own_cells > _SHARED_CELLS:
            groups.append([[]])
            rows = cells = 0
        groups[-1][0] += table.slice_ids
        rows, cells = rows + own_rows, cells + own_cells
    return groups


def merged(run: Run, group: list[list[str]]) -> list[list[str]]:
    """A long table's batch has several slices, since its rows share many mentions. It has more where the cascade
    settles many rows."""
    stored, calibration = run.pending[version_of(group[0][0])], calibration_of(run, group[0])
    if len(group) == 1 or run.retriever.graph.batch_rows or "worker_batch_size" in run.settings.given():
        return group
    cells = stored.table.total_rows * stored.table.looked_up_columns / len(stored.slice_ids)
    unsettled = max(1 - calibration.share, 1e-3) if calibration and calibration.cascade else 1
    most = min(_MOST_CELLS / cells, _MOST_CHARACTERS / max(stored.slice_bytes, 1))
    size = max(int(min(most, _MOST_UNSETTLED_CELLS / cells / unsettled, -(-len(group) // run.settings.shards))), 1)
    count = -(-len(group) // (size * run.settings.shards)) * run.settings.shards  # So that the shards are equal.
    ends = sorted({len(group) * place // count for place in range(count + 1)})
    return [list(chain(*group[start:end])) for start, end in pairwise(ends)]


@contextmanager
def _set_aside(run: Run, plan: Plan, name: str) -> Iterator[None]:
    """One bad table does not cost the others; the output stage reports it."""
    try:
        yield
    except InputError as error:
        plan.failures[name] = str(error)
        run.store.work.log_error(run.id, "onboard", str(error), name)


def _sources(run: Run, plan: Plan) -> list[Source]:
    sources = [from_store(run.store, *names) for names in run.pipeline.get_stored_tables()]
    plan.inputs += [source.origin for source in sources if "/" in source.origin and not is_sql(source.origin)]
    only_stored = sources and all(map(stored_table, run.settings.inputs))
    for each in () if only_stored else run.pipeline.get_objects():
        if isinstance(each, Source):
            sources.append(each)
        else:
            path = run.pipeline.get_path(each) if isinstance(each, str) else each
            plan.inputs.append(str(path.resolve()))
            with _set_aside(run, plan, path.name):
                sources += from_file(path, ReadOptions.of(run.settings))
    reached = {name for source in sources for name in source.known_as}.union(plan.failures)
    if entity_list := run.retriever.graph.file:
        plan.inputs.append(str(entity_list.resolve()))
        reached |= {name for name in run.settings.read_as if name.partition("#")[0] == entity_list.name}
    for name in sorted(run.settings.read_as.keys() - reached):
        log.warning(f'{called("read_as")} names "%s", which is no sheet or file of the input', name)
    for name in ("table_name", "correct_qids"):
        if getattr(run.settings, name) and len(sources) > 1:
            raise SettingsError(
                f"{called(name)} is for one table, but the input has {len(sources)}; give one file, or one sheet"
            )
    if name := run.settings.table_name or "":
        sources = [replace(source, name=name) for source in sources]
    return admitted(run, plan, run.choose_rows(with_distinct_names(sources)))


def _by_stored_name(run: Run, plan: Plan, corrections: RunCorrections) -> dict[str, Source]:
    named = {}
    for each in corrections.placements:
        with _set_aside(run, plan, each.source.name):
            if each.error:
                raise each.error
            named[each.name] = each.source
    return named


def _find_earlier_versions(run: Run, plan: Plan, arrivals: Sequence[Arrival]) -> None:
    versions = Catalog(run.store).versions(run.dataset, [each.table_name for each in arrivals])
    linked = {each.table_name: each for each in versions if each.status == "DONE"}
    by_key = bool(run.settings.key_column) and not (run.settings.force or run.scratch)
    for each in arrivals:
        each.earlier = earlier = linked.get(each.table_name)
        if by_key and earlier:
            recipe = {name: value for name, value in earlier.produced_by.items() if name not in _BESIDE_THE_RECIPE}
            each.reusable = digest(recipe) == plan.recipe and Increments(run.store.db).has_votes(earlier.version)


def _arrivals(run: Run, plan: Plan, tables: Iterable[Corrected], id_check: IdCheck) -> list[Arrival]:
    arrivals = []
    for each in tables:
        with _set_aside(run, plan, each.placement.source.name):
            arrivals.append(arrive(run, each, id_check, plan.recipe))
    if run.pipeline.keeps_reading or run.settings.key_column:
        _find_earlier_versions(run, plan, arrivals)
    return arrivals


def _known(run: Run, arrivals: Sequence[Arrival]) -> dict[str, StoredTable]:
    afresh = run.settings.force or run.scratch
    return {} if afresh else run.store.tables.by_fingerprint([each.fingerprint for each in arrivals])


def _take_in(
    run: Run, plan: Plan, arrivals: Sequence[Arrival], reader: Reader, intake: Intake, corrections: RunCorrections
) -> dict[str, StoredTable]:
    known, tables, output = _known(run, arrivals), {}, sql_output(run)
    reader.read(arrivals, known)
    for each in arrivals:
        with _set_aside(run, plan, each.source.name):
            if output:
                output.check_columns(each.source, Table("", tuple(each.columns), 0))
            stored = known.get(each.fingerprint)
            if not (stored and list(stored.table.columns) == each.columns):
                stored = intake.add(each)
            corrections.store(each.corrected)
            facts: dict[str, object] = {
                "table_name": each.table_name,
                "origin": each.source.origin,
                "query": each.source.query,
                "content": each.content,
                "filled": each.filled,
            }
            facts |= {"applied": stored.applied or 0, "withheld": each.corrected.withheld}
            tables[each.source.name] = run.store.tables.update(stored, **facts)
    intake.flush()
    return tables


def _announce_duration(run: Run, arrivals: Sequence[Arrival]) -> None:
    """Before the first search, while there is still time to build an index instead."""
    done = {fingerprint for fingerprint, table in _known(run, arrivals).items() if table.status == "DONE"}
    wanted = None if run.settings.target_rows is None else set(run.settings.target_rows)
    names: set[int] = set()
    # Of a table with a key column, only the rows that have changed are looked up, and those are not known yet.
    for each in (each for each in arrivals if each.fingerprint not in done and not each.base):
        columns = [index for index, sample in enumerate(each.samples) if sample.column.looked_up]
        with suppress(InputError):  # It is reported when the table is taken in.
            rows = (row for number, row in enumerate(each.source.read()[1]) if wanted is None or number in wanted)
            names.update(hash(text) for row in rows for index in columns if (text := row[index].strip()))
    if names and (forecast := run.retriever.graph.forecast(len(names))):
        log.info("%s", forecast)


def _label(batches: Sequence[list[str]], tables: dict[str, tuple[str, StoredTable]]) -> str:
    slices = [each for batch in batches for each in batch]
    if not slices:
        return "nothing to link"
    versions = list(dict.fromkeys(map(version_of, slices)))
    name, table = tables[versions[0]]
    if len(versions) > 1:
        return (
            f"{name} and {len(versions) - 1} more tables" if len(versions) > 2 else f"{name}, {tables[versions[1]][0]}"
        )
    if table.increment:
        return f"{name}, new and changed rows"
    starts = [*table.slice_starts, table.table.total_rows]
    first, last = (int(each.partition(":")[2]) for each in (slices[0], slices[-1]))
    return f"{name} rows {starts[first]}-{max(starts[last + 1] - 1, 0)}"


def onboard(run: Run) -> Summary:
    graph = run.connect(run.settings.graph_to_link).graph
    produced_by = run.recipe.produced_by(source_of(graph.location), graph.identity)
    plan = Plan(graph.location, graph.identity, digest(produced_by))
    produced_by |= {} if graph.profile.wikibase_ids else {"own_ids": True}
    produced_by |= {"iris": True} if graph.profile.iris else {}
    produced_by |= {"list": msgspec.to_builtins(graph.entity_list)} if graph.entity_list else {}
    sources = _sources(run, plan)
    plan.inputs += [str(path.resolve())] if (path := run.pipeline.get_synonyms_path()) else []
    if graph.duplicates:
        log.info("%s", printable(duplicates_note(graph.duplicates)))
    corrections = RunCorrections(run, sources)
    plan.inputs += filter(None, [corrections.file])
    named = _by_stored_name(run, plan, corrections)
    corrected = list(corrections.of_tables(named).values())
    parts = [corrected[at : at + _TABLES_AT_ONCE] for at in range(0, len(corrected), _TABLES_AT_ONCE)]
    arriving: Iterable[list[Arrival]] = (_arrivals(run, plan, part, corrections.id_check) for part in parts)
    if graph.paced:
        arriving = list(arriving)
        _announce_duration(run, list(chain(*arriving)))
    properties_of(graph, run.settings.add_columns)  # A wrong one should not wait for the output stage.
    reader, intake = Reader(run), Intake(run, produced_by, len(sources))
    tables: dict[str, StoredTable] = {}
    for arrivals in arriving:
        tables |= _take_in(run, plan, arrivals, reader, intake, corrections)

    pending = {table.version: (name, table) for name, table in tables.items() if table.status != "DONE"}
    plan.tables, plan.pending = {name: table.version for name, table in tables.items()}, list(pending)
    plan.groups = grouped(
        [table for _, table in pending.values()], batch_rows(run), apart=bool(run.settings.key_column)
    )
    run.store.tables.set_failure([version for version, (_, table) in pending.items() if table.error], None)
    run.adopt(plan)
    plan.groups = [merged(run, group) for group in plan.groups]
    batches = plan.batches
    # Even with nothing to do there is one shard: Airflow skips whatever follows an empty mapping.
    count = max(min(run.settings.shards, len(batches)), 1)
    plan.shards = [(n * len(batches) // count, (n + 1) * len(batches) // count) for n in range(count)]
    run.adopt(plan)
    rows = sum(table.rows_to_link for _, table in pending.values())
    log.info("onboard: %d of %d tables to link, with %s rows", len(pending), len(sources), f"{rows:,}")
    return {
        "tables": len(tables),
        "to_link": len(pending),
        "rows": rows,
        "shards": [{"index": n, "label": _label(batches[a:b], pending)} for n, (a, b) in enumerate(plan.shards)],
    }
