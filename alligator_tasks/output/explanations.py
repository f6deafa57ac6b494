"""Why a cell is no match, and all its candidates: the `explain` setting, and the `candidates` of `link()`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from alligator_tasks.linking.decide.columns import RIVAL
from alligator_tasks.linking.grid import column_texts
from alligator_tasks.linking.links import Choice, Link, Links
from alligator_tasks.linking.table import Rows, Table

CANDIDATES_FORMAT = "candidates.csv"  # Also its file's suffix.
CANDIDATE_COLUMNS = {
    "row": int,
    "column": str,
    "mention": str,
    "rank": int,
    "id": str,
    "name": str,
    "description": str,
    "types": str,
    "score": float,
    "match": bool,
    "evidence": str,
    "veto": str,
}
Mentions = Mapping[int, Sequence[str]]  # For each linked column, what the rows of a slice say in it.


def _called(choice: Choice, links: Links) -> str:
    entity = links.entities[choice.entity]
    return f"{entity.label or entity.name} ({entity.id})"


def _reason(link: Link, links: Links) -> str:
    if link.decided:
        return "It has been decided that it has no entity"
    if not link.choices:
        return "The graph has no name like it"
    best, *others = link.choices
    if best.veto:
        return best.veto if link.linked else f"The nearest is {_called(best, links)}. {best.veto}"
    if others and others[0].score >= RIVAL * best.score > 0:
        return f"{_called(others[0], links)} fits nearly as well as {_called(best, links)}"
    about = "it" if link.linked else f"the nearest, {_called(best, links)}"
    return f"Too little speaks for {about}" if best.evidence else f"Nothing in the row confirms {about}"


def reason(members: Sequence[Link], links: Links) -> str:
    """Of a cell. A list has one for each member, which is empty for a match."""
    return "|".join("" if each.match else _reason(each, links).replace("|", "/") for each in members)


def _evidence(table: Table, choice: Choice, links: Links) -> str | None:
    """Such as "Year: publication date; Director: director"."""
    agreements = (
        f"{table.header[each.column] or each.column}: {links.labels[each.property] or links.ids[each.property]}"
        + " (inverse)" * each.inverse
        for each in choice.evidence
    )
    return "; ".join(dict.fromkeys(agreements)) or None


def mentions_in(table: Table, rows: Rows) -> dict[int, list[str]]:
    return {column: column_texts(table, column, rows.cells) for column in table.entity_columns}


def candidate_rows(table: Table, first: int, mentions: Mentions, links: Links) -> Iterator[tuple[Any, ...]]:
    """Of a slice that begins with the row `first`, in the order of CANDIDATE_COLUMNS."""
    for link in (each for each in links.cells if each.column in mentions):
        cell = link.row, table.header[link.column], link.text or mentions[link.column][link.row - first]
        for rank, choice in enumerate(link.choices, 1):
            entity = links.entities[choice.entity]
            types = "|".join(links.labels[key] or links.ids[key] for key in entity.types)
            card = entity.id, entity.label or entity.name, entity.description or None, types or None
            outcome = choice.score, link.match and rank == 1, _evidence(table, choice, links), choice.veto or None
            yield *cell, rank, *card, *outcome
