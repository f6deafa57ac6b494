"""Finds a table's mentions by outcome, score and text, in memory, so that a large table is filtered at once."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache, cached_property
from operator import attrgetter
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, expand, ints
from alligator_tasks.linking.brief_links import BriefChoice, BriefLinks
from alligator_tasks.linking.corrections import plain
from alligator_tasks.linking.entities import is_new_id
from alligator_tasks.linking.links import ALL, OUTCOMES, Links, Outcome, Spot, spot_of
from alligator_tasks.linking.table import Rows, Table
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.plumbing.memo import Memo
from alligator_tasks.review.queue import Value
from alligator_tasks.review.reopening import reopened

SCORE_BINS = 100
_MENTION = np.dtype(
    [
        ("row", "i8"),
        ("column", "i4"),
        ("outcome", "i1"),
        ("decided", "?"),
        ("score", "f8"),
        ("entity", "i4"),
        ("group", "i4"),
    ]
)
NO_ENTITY = -1
_decode_row = msgspec.msgpack.Decoder(list[str]).decode


def reopened_briefly(links: BriefLinks, undecided: Links, spots: Collection[Spot]) -> BriefLinks:
    """With these decided spots as they were before, and at the end."""
    own = [each for each in links.decided().cells if spot_of(each) in spots]
    before = msgspec.msgpack.decode(msgspec.msgpack.encode(reopened(Links(own), undecided, spots)), type=BriefLinks)
    for choices in (each.choices for each in before.cells):
        choices.best = BriefChoice(choices.best.entity + len(links.entities), choices.best.score)
    others = [each for each in links.cells if not (each.decided and spot_of(each.without_choices()) in spots)]
    return BriefLinks(others + before.cells, links.entities + before.entities)


class Filter(NamedTuple):
    outcome: Outcome | Literal["decided"] | None = None
    text: str = ""
    column: int | None = None
    min_score: float | None = None


class ScoreSpread(NamedTuple):
    """Of the mentions that fit a filter."""

    undecided: int
    linked: int  # Of those,
    doubt: float  # and how many of their links are likely to be wrong.
    bins: list[int]  # The same links, but of any score.


class DecidedEntity(NamedTuple):
    id: str  # Empty for "none".
    name: str = ""

    @property
    def is_new(self) -> bool:
        """A new id has a name only once the graph has been given it."""
        return is_new_id(self.id) and not self.name


class Standings(NamedTuple):
    """Of a table's mentions, with its decisions."""

    mentions: Array
    present: Array  # False for the later members of a list that is decided as one name.
    entities: list[DecidedEntity]
    new_ids: list[str]  # What a mention's `group` is a place in.

    def counts(self) -> dict[Outcome, int]:
        counts = np.bincount(self.mentions["outcome"][self.present], minlength=len(OUTCOMES))
        return dict(zip(OUTCOMES, counts.tolist(), strict=True))


def _searchable(text: str) -> str:
    """Without case and accents. Folding drops punctuation too, so it is only added to the text as written."""
    return text.lower() if text.isascii() else f"{text.lower()}\n{fold(text)}"


def is_open_link(mentions: Array) -> Array:
    """Whether each has a link that nobody has decided on."""
    return (mentions["entity"] != NO_ENTITY) & ~mentions["decided"]


def score_bins(scores: Array) -> list[int]:
    """How many have each whole percentage. The last bin has 100% too."""
    bins = np.minimum(np.round(scores * SCORE_BINS, 6).astype(int), SCORE_BINS - 1)
    return list(np.bincount(bins, minlength=SCORE_BINS).tolist())


class MentionIndex:
    """Of the mentions as the linker left them, before any decision."""

    def __init__(self, table: Table, slices: Iterable[tuple[Rows, BriefLinks, Mapping[Spot, str]]]) -> None:
        """Each slice comes with the corrections that were taken out of its links."""
        self.applied: dict[Spot, str] = {}  # The decisions that the table was linked with.
        self._rows: list[bytes] = []
        self._members: dict[int, str] = {}  # By the mention's place.
        self._places: dict[tuple[str, str], int] = {}  # By the id and the name of an entity.
        self._groups: dict[str, int] = {}  # By new id,
        self.new_names: dict[str, str] = {}  # as this is.
        self._values: Memo[int, dict[str, list[Spot]]] = Memo(
            lambda columns: list(map(self._values_in, columns)), len(table.columns)
        )
        self._width, parts, size = len(table.columns), [np.zeros(0, _MENTION)], 0
        for rows, links, applied in slices:
            self.applied |= applied
            self._rows += map(msgspec.msgpack.encode, rows.cells)
            parts.append(self._mentions_in(links, set(table.entity_columns), size))
            size += len(parts[-1])
        self._mentions: Array = np.concatenate(parts)
        self._cells = self._mentions["row"] * self._width + self._mentions["column"]

    def _mentions_in(self, links: BriefLinks, columns: set[int], first: int) -> Array:
        own = sorted(
            [link for link in links.cells if link.column in columns], key=attrgetter("row", "column", "member")
        )
        self._members |= {place: plain(link.text) for place, link in enumerate(own, first) if link.text}
        mentions, best = np.zeros(len(own), _MENTION), [link.choices.best for link in own if link.linked]
        mentions["row"], mentions["column"] = [link.row for link in own], [link.column for link in own]
        mentions["outcome"] = [link.linked + link.match for link in own]
        mentions["decided"], mentions["entity"] = [link.decided for link in own], NO_ENTITY
        linked = np.flatnonzero(mentions["outcome"])
        mentions["entity"][linked] = self._entity_places(links, [each.entity for each in best])
        mentions["score"][linked] = [each.score for each in best]
        self.new_names |= {link.new.id: link.new.name for link in own if link.new}
        mentions["group"] = [self._groups.setdefault(e.new.id, len(self._groups)) if e.new else NO_ENTITY for e in own]
        return mentions

    def _entity_places(self, links: BriefLinks, in_slice: list[int]) -> Array:
        used, numbers = np.unique(np.array(in_slice, int), return_inverse=True)
        entities, places = map(links.entities.__getitem__, used.tolist()), self._places
        return ints([places.setdefault((each.id, each.label or each.name), len(places)) for each in entities])[numbers]

    @cached_property
    def _texts(self) -> list[str]:
        return [_searchable(" ".join(row)) for row in map(_decode_row, self._rows)]

    def _values_in(self, column: int) -> dict[str, list[Spot]]:
        """By the text that a correction calls them. A list can also be decided as one name."""
        found, plain_of = defaultdict(list), cache(plain)
        places = np.flatnonzero(self._mentions["column"] == column)
        rows = self._mentions["row"][places].tolist()
        for row in dict.fromkeys(rows):
            found[plain_of(self.row(row)[column])].append((row, column, ALL))
        for row, member in dict.fromkeys(zip(rows, map(self._members.get, places.tolist()), strict=True)):
            if member:
                bisect.insort(found[member], (row, column, member))
        return dict(found)

    def spots_of(self, value: Value) -> list[Spot]:
        """In the order of their rows."""
        return self._values([value.column])[value.column].get(value.text, [])

    def row(self, number: int) -> list[str]:
        return _decode_row(self._rows[number])

    def spot(self, place: int) -> Spot:
        row, column = divmod(self._cells.item(place), self._width)
        return row, column, self._members.get(place, ALL)

    def _places_of(self, spots: Sequence[Spot]) -> tuple[Array, Array]:
        """Each mention that a spot is about, after the number of that spot. ALL is about all the members of a list."""
        cells = ints(row * self._width + column for row, column, _ in spots)
        starts, ends = (np.searchsorted(self._cells, cells, side) for side in ("left", "right"))
        spot, place = expand(starts, ends - starts)
        pairs = zip(spot.tolist(), place.tolist(), strict=True)
        meant = np.array([spots[each][2] in (ALL, self._members.get(at)) for each, at in pairs], bool)
        return spot[meant], place[meant]

    def standings(self, decisions: Mapping[Spot, str], answer: Callable[[str], DecidedEntity]) -> Standings:
        mentions, places, spots = self._mentions.copy(), dict(self._places), list(decisions)
        answers, groups = {each: answer(each) for each in sorted(set(decisions.values())) if each}, dict(self._groups)
        new = {each: groups.setdefault(each, len(groups)) for each, own in answers.items() if own.is_new}
        chosen = {each: places.setdefault(own, len(places)) for each, own in answers.items() if each not in new}
        spot, place = self._places_of(spots)
        entity = ints(chosen.get(each, NO_ENTITY) for each in decisions.values())[spot]
        linked, group = entity != NO_ENTITY, ints(new.get(each, NO_ENTITY) for each in decisions.values())[spot]
        mentions["group"][place] = np.where(linked | (group != NO_ENTITY), group, mentions["group"][place])
        for name, values in {"outcome": 2 * linked, "decided": True, "score": linked, "entity": entity}.items():
            mentions[name][place] = values
        is_whole, is_later = np.array([each[2] == ALL for each in spots], bool)[spot], np.diff(spot, prepend=-1) == 0
        present = np.ones(len(mentions), bool)
        present[place[is_whole & is_later]] = False
        return Standings(mentions, present, list(map(DecidedEntity._make, places)), list(groups))

    def _rows_with(self, text: str, standings: Standings) -> Array:
        """In any cell, or in the name or id that a cell is linked to."""
        wanted = plain(text).lower()
        found = np.array([wanted in each for each in self._texts], bool)
        named = [wanted == each.id.lower() or wanted in _searchable(each.name) for each in standings.entities]
        found[standings.mentions["row"][np.array([*named, False])[standings.mentions["entity"]]]] = True
        if wanted in standings.new_ids:
            found[standings.mentions["row"][standings.mentions["group"] == standings.new_ids.index(wanted)]] = True
        return found

    def find(self, wanted: Filter, standings: Standings) -> tuple[Array, Array]:
        """The rows that fit, and the places of the mentions in them that do."""
        mentions, fits = standings.mentions, standings.present.copy()
        if wanted.outcome:
            by_person = wanted.outcome == "decided"
            fits &= mentions["decided"] if by_person else mentions["outcome"] == OUTCOMES.index(wanted.outcome)
        if wanted.column is not None:
            fits &= mentions["column"] == wanted.column
        if wanted.min_score is not None:
            fits &= is_open_link(mentions) & (mentions["score"] >= wanted.min_score)
        rows = self._rows_with(wanted.text, standings) if wanted.text.strip() else np.ones(len(self._rows), bool)
        places = np.flatnonzero(fits & rows[mentions["row"]])
        by_text_alone = wanted._replace(text="") == Filter()
        return np.flatnonzero(rows) if by_text_alone else np.unique(mentions["row"][places]), places

    def spread(self, wanted: Filter, standings: Standings) -> ScoreSpread:
        filters = wanted, wanted._replace(min_score=None)
        fitting, any_score = (standings.mentions[self.find(each, standings)[1]] for each in filters)
        scores, bins = fitting["score"][is_open_link(fitting)], score_bins(any_score["score"][is_open_link(any_score)])
        return ScoreSpread(int((~fitting["decided"]).sum()), len(scores), round(float((1 - scores).sum()), 1), bins)
