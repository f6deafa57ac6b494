"""Links each query as a table of one row: its name, and a column for each value of its properties."""

from collections.abc import Sequence
from typing import NamedTuple

from alligator_tasks.candidates.hints import sample_columns
from alligator_tasks.candidates.probing import read_tables
from alligator_tasks.candidates.retriever import Retriever
from alligator_tasks.candidates.searches import Request
from alligator_tasks.linking.entities import Entity, key_of
from alligator_tasks.linking.links import Agreement, Link, Links
from alligator_tasks.linking.table import GRAPH_IDS, Rows, Table
from alligator_tasks.linking.text.forms import may_be_identifiers
from alligator_tasks.reconciliation.messages import Query, Reference
from alligator_tasks.reconciliation.vocabulary import Vocabulary
from alligator_tasks.scoring.linker import Linker
from alligator_tasks.settings import ColumnRole, TargetColumns
from alligator_tasks.tables.cells import cell_text

_NAME = 0  # The column of the query itself.


class Candidate(NamedTuple):
    entity: Entity
    score: float
    match: bool
    evidence: list[Agreement]
    veto: str


class _Row(NamedTuple):
    header: list[str]
    cells: list[str]
    targets: TargetColumns
    decided: dict[tuple[int, int], str]
    subject: int  # The column whose entity is asked for.
    types: list[str]


class _Outcome(NamedTuple):
    candidates: list[Candidate]  # Best first.
    linked: bool

    @classmethod
    def of(cls, link: Link | None, links: Links) -> "_Outcome":
        if not link:
            return cls([], False)
        candidates = [
            Candidate(links.entities[each.entity], each.score, link.match and not rank, each.evidence, each.veto)
            for rank, each in enumerate(link.choices)
        ]
        return cls(candidates, link.linked)


class Matcher:
    def __init__(self, retriever: Retriever, vocabulary: Vocabulary, linker: Linker) -> None:
        self._retriever, self._vocabulary = retriever, vocabulary
        self._linker = Linker(linker.models, linker.rule._replace(max_candidates_in_result=0))

    def _is_own_id(self, text: str) -> bool:
        """Of a list. A name that happens to be another entity's id stays a name."""
        if not (text and self._retriever.graph.values and self._retriever.lookup.given([text], known_only=True)[text]):
            return False
        return not self._retriever.lookup.shortlists([Request(text, thorough=False)])[0].namesakes

    def _identifies(self, prop: str, text: str) -> bool:
        """One row cannot show that a column holds identifiers, but here the client has named the property."""
        if (known := self._retriever.graph.profile.identifiers) is not None:
            return key_of(prop) in known
        return may_be_identifiers([text]) and len(self._retriever.identifiers.holders([text], key_of(prop))[0]) == 1

    def _row(self, query: Query) -> _Row:
        name = (query.query or "").strip()
        header, cells, decided, subject = [""], [name], {}, _NAME
        linked = {str(_NAME): "OTHER"}
        roles = {str(_NAME): ColumnRole("name", codes=GRAPH_IDS if self._is_own_id(name) else "")}
        for statement in query.properties:
            prop, label = self._vocabulary.property(self._retriever.graph, statement.pid)
            for value in statement.values:
                column, text = len(cells), (value.name or "") if isinstance(value, Reference) else cell_text(value)
                if isinstance(value, Reference):
                    linked[str(column)], roles[str(column)], decided[0, column] = "OTHER", ColumnRole("name"), value.id
                elif prop and self._identifies(prop, text):
                    subject = subject if name or subject else column
                    roles[str(column)] = ColumnRole("identifier", None if column == subject else subject, prop)
                    linked[str(subject)] = "OTHER"
                header.append(label)
                cells.append(text)
        types = [each for name in query.types for each in self._vocabulary.type_ids(self._retriever.graph, name)]
        return _Row(header, cells, TargetColumns(NE=linked, roles=roles), decided, subject, types)

    def _linked(self, rows: Sequence[_Row], filtered: Sequence[bool]) -> list[_Outcome]:
        """Each row is a table of its own, so that no answer depends on the rest of the batch."""
        if not rows:
            return []
        filters = [
            {str(row.subject): row.types} if own and row.types else {} for row, own in zip(rows, filtered, strict=True)
        ]
        samples = [
            sample_columns("The query", row.header, [row.cells], row.targets, types)
            for row, types in zip(rows, filters, strict=True)
        ]
        batch = [
            (Table(str(place), tuple(columns), 1), Rows(0, [row.cells], row.decided))
            for place, (row, columns) in enumerate(zip(rows, read_tables(samples, self._retriever), strict=True))
        ]
        return [
            _Outcome.of(next((link for link in links.cells if link.column == row.subject), None), links)
            for row, links in zip(rows, self._linker.link(self._retriever, batch), strict=True)
        ]

    def _has_type(self, entity: Entity, types: Sequence[str]) -> bool:
        # A link keeps only an entity's classes, and a type may also be an occupation.
        known = self._retriever.graph.entities([entity.key]).get(entity.key, entity)
        return not self._retriever.broader_types(known.types).isdisjoint(map(key_of, types))

    def _may_stand(self, outcome: _Outcome, types: Sequence[str]) -> bool:
        """Whether the best candidate is linked, and not known to be of another type."""
        best = outcome.candidates[0].entity if outcome.linked else None
        return best is not None and (not best.types or self._has_type(best, types))

    def _preferring(self, types: Sequence[str], unfiltered: _Outcome, filtered: _Outcome) -> _Outcome:
        """A graph leaves many entities without a type, so these stay in the running. One of another type is offered
        only if none of the wanted type will do, and is never a match."""
        if self._may_stand(unfiltered, types):
            best = unfiltered.candidates[0]
            return (
                filtered
                if filtered.linked and best.entity.types and filtered.candidates[0].score > best.score
                else unfiltered
            )
        if filtered.linked:
            return filtered
        return _Outcome([each._replace(match=False) for each in unfiltered.candidates], False)

    def _surer(self, types: Sequence[str], filtered: _Outcome, unfiltered: _Outcome) -> _Outcome:
        """To know an entity's type cannot make it less likely, though the networks, with fewer rivals, may say so."""
        kept = [each for each in unfiltered.candidates if self._has_type(each.entity, types)]
        if not (filtered.linked and kept and kept[0].entity.key == filtered.candidates[0].entity.key):
            return filtered
        return _Outcome(kept, True) if kept[0].score > filtered.candidates[0].score else filtered

    def _of_all_types(self, outcome: _Outcome, names: Sequence[str]) -> _Outcome:
        wanted = [self._vocabulary.type_ids(self._retriever.graph, name) for name in names]
        kept = [each for each in outcome.candidates if all(self._has_type(each.entity, types) for types in wanted)]
        return outcome._replace(candidates=kept)

    def __call__(self, queries: Sequence[Query]) -> list[list[Candidate]]:
        """Each query's candidates, best first."""
        # One round of searches for all the names, which each row's reading would otherwise ask for by itself.
        self._retriever.lookup.shortlists([Request(name) for query in queries if (name := (query.query or "").strip())])
        rows = list(map(self._row, queries))
        is_strict = [query.type_strict != "should" for query in queries]
        outcomes = self._linked(rows, is_strict)
        unsettled = [
            at
            for at, (row, outcome) in enumerate(zip(rows, outcomes, strict=True))
            if row.types and not (self._may_stand(outcome, row.types) and outcome.candidates[0].match)
        ]
        others = self._linked([rows[at] for at in unsettled], [not is_strict[at] for at in unsettled])
        for at, other in zip(unsettled, others, strict=True):
            choose = self._surer if is_strict[at] else self._preferring
            outcomes[at] = choose(rows[at].types, outcomes[at], other)
        return [
            (self._of_all_types(outcome, query.types) if query.type_strict == "all" else outcome).candidates
            for query, outcome in zip(queries, outcomes, strict=True)
        ]
