"""The columns that linking adds to a table."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, count

from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.links import Choice, Link, Links
from alligator_tasks.linking.table import Rows, Table

SUFFIXES = ("id", "name", "desc", "score", "match", "types", "predicates")
HEADERS_FORMAT = "headers.csv"  # Also its file's suffix.
NEW_ENTITIES_FORMAT, CHANGES_FORMAT = "new-entities.csv", "changes.csv"
HEADER_COLUMNS = ("position", "header", *(f"header_{each}" for each in SUFFIXES))
MISSING = "|"  # All that an added cell has for a list of which no member was found.
_NOT_LINKED = ("", "", "", "", "false", "", "")
_FLAGS = ("false", "true")
_NOBODY = Entity("", 0, "", "")
_AGREES = 0.5
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_HIDDEN_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "]*(?:=|[+\-@][^\s;]{0,200}[(|!]))""")
_CALLS = re.compile(r"[(!]")  # A formula needs one of these to call a function, or another program.
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(?:\.[0-9]+)?")


def as_text(text: str) -> str:
    """A spreadsheet takes a cell that begins with an apostrophe for text, never for a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def as_id(text: str) -> str:
    """An id is there to be joined on, so `@calder` and `+4420` stay as they are. One that could be run does not."""
    return as_text(text) if text.startswith("=") or _CALLS.search(text) else text


def as_inert_text(text: str) -> str:
    """As `as_text`, also for a spreadsheet that trims cells, or that splits a line at semicolons and not at commas."""
    return _HIDDEN_FORMULA.sub("'", as_text(text))


def is_missing(text: str) -> bool:
    """Of an added cell."""
    return not text.strip(MISSING)


def base_name(table: Table, index: int) -> str:
    return table.header[index].strip() or f"column{index}"


def added_columns(table: Table) -> dict[int, list[str]]:
    """The new headers for each entity column. Where one is taken, the whole group gets a number."""
    taken = {name.casefold() for name in table.header}
    added = {}
    for index in table.entity_columns:
        base = base_name(table, index)
        for number in count(1):
            names = [f"{base}{f'_{number}' if number > 1 else ''}_{suffix}" for suffix in SUFFIXES]
            if taken.isdisjoint(map(str.casefold, names)):
                break
        taken.update(map(str.casefold, names))
        added[index] = names
    return added


def linked_header(table: Table) -> list[str]:
    return table.header + [name for names in added_columns(table).values() for name in names]


def places_of(table: Table, suffix: str) -> range:
    """Where the added columns with that suffix are, in a linked row."""
    width = len(table.columns)
    return range(width + SUFFIXES.index(suffix), width + len(SUFFIXES) * len(table.entity_columns), len(SUFFIXES))


def earlier_results(header: Sequence[str]) -> set[int]:
    """The columns that an earlier run added to a table that is now an input."""
    groups = {
        start: name.removesuffix("id")
        for start, name in enumerate(header)
        if name.endswith("_id")
        and list(header[start : start + len(SUFFIXES)]) == [name.removesuffix("id") + each for each in SUFFIXES]
    }
    reasons = {at for at, name in enumerate(header) if name in [f"{each}reason" for each in groups.values()]}
    return reasons | {start + offset for start in groups for offset in range(len(SUFFIXES))}


def _stand_in(link: Link) -> Entity:
    """For a member of a list that is not linked."""
    return Entity(link.new.id, 0, link.new.name, "") if link.new else _NOBODY


class _Groups:
    """The added cells of a slice's links, as in SUFFIXES."""

    def __init__(self, links: Links, guard_formulas: bool) -> None:
        text, ids = (as_text, as_id) if guard_formulas else (str, str)

        def terms(keys: tuple[int, ...]) -> str:
            return ids("|".join(dict.fromkeys([links.ids[key] for key in keys])))

        # A cached method would make a cycle, which keeps the links in memory until the next garbage collection.
        self._links, self._text, self._ids, self._terms = links, text, ids, cache(terms)

    def _of_one(self, link: Link) -> tuple[str, ...]:
        if not link.linked:
            return (self._ids(link.new.id), self._text(link.new.name), *_NOT_LINKED[2:]) if link.new else _NOT_LINKED
        best, text = link.choices[0], self._text
        entity = self._links.entities[best.entity]
        card = self._ids(entity.id), text(entity.label or entity.name), text(entity.description)
        return *card, f"{best.score:.4f}", _FLAGS[link.match], self._terms(entity.types), self._terms(_predicates(best))

    def of(self, members: Sequence[Link]) -> tuple[str, ...]:
        """The first three have a value for each member of a list, found or not."""
        if len(members) == 1:
            return self._of_one(members[0])
        best = [link.choices[0] for link in members if link.linked]
        entities = [self._links.best(link) if link.linked else _stand_in(link) for link in members]
        cards = [(each.id, each.label or each.name, each.description) for each in entities]
        ids, *texts = ("|".join(v.replace("|", "/") for v in own) for own in zip(*cards, strict=True))
        card = self._ids(ids), *map(self._text, texts)
        score = f"{min(each.score for each in best):.4f}" if best else ""
        terms = (chain(*(each.types for each in entities)), chain(*map(_predicates, best)))
        return *card, score, _FLAGS[all(link.match for link in members)], *map(self._terms, map(tuple, terms))


def _predicates(choice: Choice) -> tuple[int, ...]:
    return tuple([each.property for each in choice.evidence if each.strength >= _AGREES and not each.inverse])


def linked_rows(table: Table, rows: Rows, links: Links, guard_formulas: bool = True) -> Iterator[list[str]]:
    group, columns, found = _Groups(links, guard_formulas).of, table.entity_columns, links.by_cell()
    for number, cells in enumerate(rows.cells, rows.first):
        row = cells.copy()
        for column in columns:
            row += group(members) if (members := found.get((number, column))) else _NOT_LINKED
        yield row
