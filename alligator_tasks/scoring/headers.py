"""Links the headers of a wide table that has a column for each country, product or the like."""

from collections import Counter
from collections.abc import Sequence

from alligator_tasks.candidates.hints import sample_columns
from alligator_tasks.candidates.probing import GraphProbe, read_tables
from alligator_tasks.candidates.retriever import Retriever
from alligator_tasks.linking.compare.shortlist import Shortlist
from alligator_tasks.linking.links import Links
from alligator_tasks.linking.table import Column, Rows, Table
from alligator_tasks.linking.text.forms import is_name, spread
from alligator_tasks.linking.text.places import codes_of
from alligator_tasks.scoring.linker import Linker
from alligator_tasks.settings import TargetColumns

_LEAST_HEADERS = 3
_ALIKE = 0.6  # The share of the headers that must name things of one kind.
_AS_NAMES = TargetColumns(NE={"0": "OTHER"})


def _holds_values(column: Column) -> bool:
    return column.kind != "NE" and column.role == "value" and not column.looked_up and is_name(column.name)


def _alike_columns(table: Table) -> list[int]:
    """The most columns that hold values of one form, as those of one measure do. Empty ones may be among them."""
    own = {at: each.label for at, each in enumerate(table.columns) if _holds_values(each)}
    usual = Counter(filter(None, own.values())).most_common(1)
    return [at for at, label in own.items() if usual and label in ("", usual[0][0])]


def _name_one_kind(found: Sequence[Shortlist], is_list: bool) -> bool:
    """In a graph of everything, "Area" and "Population" are names too, but of no one kind."""
    kinds = [{key for entity in each.namesakes for key in entity.types} for each in found]
    named = sum(bool(each.namesakes) for each in found)
    count = named if is_list else max(Counter(key for own in kinds for key in own).values(), default=0)
    return count >= max(_ALIKE * len(found), _LEAST_HEADERS)


def link_headers(table: Table, linker: Linker, retriever: Retriever) -> Links | None:
    """They are linked as a column of names, whose row numbers are their positions. None if they are no names."""
    if len(columns := _alike_columns(table)) < _LEAST_HEADERS:
        return None
    names = [table.header[at] for at in columns]
    found = GraphProbe(retriever).shortlists(spread(names), codes_of("", names), thorough=False)
    if not _name_one_kind(found, retriever.graph.profile.is_list):
        return None
    rows = [[name * (at in columns)] for at, name in enumerate(table.header)]
    (reading,) = read_tables([sample_columns("headers", [""], rows, _AS_NAMES, {})], retriever)
    return linker.link(retriever, [(Table("", tuple(reading), len(rows)), Rows(0, rows))])[0]
