"""What is known of a table's columns before the graph is asked, and what may be asked of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, Protocol

import msgspec

from alligator_tasks.linking.compare.shortlist import Shortlist
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.profile import Profile
from alligator_tasks.linking.table import GRAPH_IDS, Column
from alligator_tasks.linking.text import forms, lists
from alligator_tasks.linking.text.forms import SAMPLE_SIZE, is_blank
from alligator_tasks.linking.text.places import are_places, codes_of

_ROWS = 16
_SEPARATED = 12
_MOST_CODES = 300
ENOUGH = SAMPLE_SIZE


@dataclass
class Sample:
    """A column as far as it has been read, with some of its cells."""

    column: Column
    values: list[str]  # Distinct.
    rows: list[str] = field(default_factory=list)  # Its cell in each row; empty for a blank.
    worded: list[str] = field(default_factory=list)  # All its distinct values, if they are names or prose.
    form: str = "STRING"
    repeats: bool = False
    kind_is_open: bool = False  # Whether it is for the reading to say if it is linked,
    role_is_open: bool = False  # and what it stands for.

    @classmethod
    def of(cls, header: str, cells: Sequence[str]) -> "Sample":
        cells = [each[: forms.LONGEST_CELL] for each in cells]
        distinct = forms.distinct_values(cells)
        values = forms.spread(distinct)
        form = forms.form_of(values)
        codes = GRAPH_IDS if forms.are_graph_ids(header, distinct) else codes_of(header, distinct[:_MOST_CODES])
        form = forms.NAMES if codes else form
        of_places = form == forms.NAMES and are_places(values)
        label = form if form in ("NUMBER", "DATETIME") else "STRING"
        column = Column(header, "LIT", label, codes=codes, of_places=of_places) if values else Column(header, "IGNORED")
        worded = distinct if form in (forms.NAMES, forms.PROSE) else []
        own = ["" if forms.is_blank(each, codes) else each.strip() for each in cells]
        return cls(column, values, own, worded, form, forms.has_repeats(cells), bool(values), bool(values))

    def settle(self, **changes: Any) -> None:
        self.column = msgspec.structs.replace(self.column, **changes)

    def assign(self, role: str, **changes: Any) -> None:
        """Gives it a role that is no name's. It is then evidence, unless the user has said otherwise."""
        self.settle(role=role, **changes)
        self.role_is_open = self.kind_is_open = False

    def separated(self) -> list[str]:
        """Some values that may be lists."""
        return forms.spread([each for each in self.worded if len(lists.members(each)) > 1], _SEPARATED)

    @property
    def cells(self) -> list[str]:
        """Of the same few rows in every column."""
        return forms.spread(self.rows, _ROWS)

    @property
    def words(self) -> list[str]:
        return forms.header_words(self.column.name)

    @property
    def is_text(self) -> bool:
        return self.form in (forms.NAMES, forms.PROSE)

    @property
    def may_be_linked(self) -> bool:
        return self.column.kind == "NE" or self.kind_is_open


class Holder(NamedTuple):
    entity: Entity
    property: int


class Probe(Protocol):
    """The graph, as the reading sees it."""

    profile: Profile

    def shortlists(self, texts: Sequence[str], codes: str = "", thorough: bool = True) -> list[Shortlist]: ...

    def with_near_names(self, texts: Sequence[str], codes: str = "") -> list[Shortlist]:
        """Shortlists that show whether the graph knows the names, even if it otherwise stops at exact ones."""

    def names_within(self, texts: Sequence[str]) -> list[Shortlist]:
        """Shortlists of the names that each text has as they are."""

    def holders(self, texts: Sequence[str]) -> list[list[Holder]]:
        """The few entities that have each text as an identifier."""

    def held(self, texts: Sequence[str], codes: str) -> list[bool]:
        """Whether each text is some entity's value."""

    def identified(self, column: Column, texts: Sequence[str]) -> list[list[Entity]]:
        """The entities behind each text, were the column one of identifiers as described."""

    def terms(self, keys: Iterable[int]) -> dict[int, tuple[str, str]]:
        """The id and the label of types and properties."""

    def looks_like_entities(self, values: Sequence[str]) -> str | None:
        """A language model's NER label for names that the graph lacks."""


def filled_cells(rows: Sequence[Sequence[str]], width: int) -> list[int]:
    """Of each column, counted until they are enough."""
    return [sum(islice((1 for row in rows if not is_blank(row[at])), ENOUGH)) for at in range(width)]


def filling_rows(rows: Iterable[list[str]], filled: Sequence[int]) -> Iterator[list[str]]:
    """Those that have a cell in a column that still has too few."""
    wanted = {at: ENOUGH - count for at, count in enumerate(filled) if count < ENOUGH}
    for row in rows if wanted else ():
        if found := [at for at in wanted if row[at] and not is_blank(row[at])]:
            yield row
            wanted = {at: left for at, count in wanted.items() if (left := count - (at in found))}
            if not wanted:
                return


def outgrown(then: Sequence[int], now: Sequence[int], groups: Sequence[int]) -> set[int]:
    """The columns to read again: those that have twice the cells, or at last enough.

    Columns of one group, such as the parts of a name, are read together, and only if none has fewer cells than before.
    """
    counts = list(zip(then, now, groups, strict=True))
    grown = {group for old, new, group in counts if new > old and new >= min(2 * old, ENOUGH)}
    grown -= {group for old, new, group in counts if new < old}
    return {at for at, group in enumerate(groups) if group in grown}
