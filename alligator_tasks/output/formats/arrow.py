"""A linked table in Arrow's columns, for Parquet and for pandas. What was not found is null."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from alligator_tasks.output.columns import MISSING, places_of
from alligator_tasks.output.table import LinkedTable


def _distinct(header: list[str]) -> list[str]:
    """Parquet's readers find columns by name, so repeated and empty names are numbered."""
    taken, names = set(header), {}
    for index, name in enumerate(header):
        if not name or name in names:
            name = f"{name or 'column'}_{index}"
            while name in taken:
                name += "_"
            taken.add(name)
        names[name] = index
    return list(names)


def schema_of(table: LinkedTable) -> Any:
    kinds = dict.fromkeys(places_of(table.stored.table, "score"), pa.float64())
    kinds |= dict.fromkeys(places_of(table.stored.table, "match"), pa.bool_())
    return pa.schema([(name, kinds.get(index, pa.string())) for index, name in enumerate(_distinct(table.header))])


def _added(cells: Sequence[str]) -> Any:
    texts = pa.array(cells, pa.string())
    return pc.if_else(pc.equal(pc.utf8_trim(texts, MISSING), ""), None, texts)


def record_batches(table: LinkedTable) -> Iterator[Any]:
    """One for each slice that has rows. This uses them up."""
    schema, width = schema_of(table), len(table.stored.table.columns)
    for rows, links in table.whole_slices():
        if cells := list(zip(*table.rows_in(rows, links, guard_formulas=False), strict=True)):
            columns = [*(pa.array(each, pa.string()) for each in cells[:width]), *map(_added, cells[width:])]
            yield pa.record_batch(columns, schema.names).cast(schema)
