"""What a glance shows of a batch: each cell's few candidates, how their names fit, and what agrees with them."""

import re
from collections.abc import Collection, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import msgspec
import numpy as np
from rapidfuzz.distance import OSA, Indel

from alligator_tasks.linking import evidence as agreements
from alligator_tasks.linking.arrays import Array, factorize, ints, mix, pick, rank_by, sum_by
from alligator_tasks.linking.candidates import Candidates, cell_offers, from_other_columns, stated_evidence
from alligator_tasks.linking.comparisons import pairwise
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.evidence import WORDS, Evidence, Pairs
from alligator_tasks.linking.folding import compact, fold
from alligator_tasks.linking.grid import Grid
from alligator_tasks.linking.natures import with_places
from alligator_tasks.linking.records import Implied, Records, Retrieved, Tokens
from alligator_tasks.linking.relatives import lacks_mark, signs_differ, words_clash
from alligator_tasks.linking.said import Said
from alligator_tasks.linking.shortlist import LEAST_SIMILARITY
from alligator_tasks.linking.tokens import all_words, content_words, stems, wholes
from alligator_tasks.linking.traits import Family, gather
from alligator_tasks.linking.words import rarity_of

Card = tuple[Entity, list[str]]  # Under its label, and all its names.
_MOST_NAMES = 30  # Of an entity, that are compared.
_NUMBERS = re.compile(r"\d+")


class Likeness(IntEnum):
    SAME = 0
    TYPO = 1  # One letter, and no digit.
    NEAR = 2
    UNLIKE = 3


class Form(IntEnum):
    """Of a cell's text."""

    PLAIN = 0
    SEVERAL_SPELLINGS = 1  # A search would try typos of each, and a glance does not.
    NO_NAME = 2  # A blank, an id or an address, of which a glance can say nothing.


class Leads(NamedTuple):
    """The entities that were found, by cell."""

    cell: Array
    key: Array
    sought: list[str]  # Folded: the spelling of the cell that found it,
    manner: Array  # and that spelling's Manner.
    identifier: Array  # The cell with the identifier that found it, or -1.

    def where(self, kept: Array) -> "Leads":
        at = np.flatnonzero(kept)
        return Leads(self.cell[at], self.key[at], pick(self.sought, at), self.manner[at], self.identifier[at])


class Glance(NamedTuple):
    candidates: Candidates  # Without features.
    likeness: Array  # For each pair,
    manner: Array
    identified: Array
    is_label: Array
    crowded: Array  # and for each cell: whether its name has more bearers,
    form: Array  # its Form,
    letters: Array  # its size,
    words: Array
    rarity: Array  # and the sum of its words' rarities.


def _closest_names(leads: Leads, written: Sequence[str], cards: Sequence[Card]) -> tuple[list[str], Array, Array]:
    """For each lead: the entity's name that is most like what was sought, its similarity, and its Likeness."""
    names = [entity.label for entity, _ in cards]
    similarity, likeness = np.ones(len(names)), np.zeros(len(names), np.int64)
    unequal = [at for at, (one, other) in enumerate(zip(written, names, strict=True)) if one != other]
    tried = [(at, name) for at in unequal for name in cards[at][1][:_MOST_NAMES] or [""]]
    lead, letters = ints(at for at, _ in tried), [compact(fold(name)) for _, name in tried]
    sought = pick([compact(each) for each in leads.sought], lead) if tried else []
    alike = pairwise(Indel.normalized_similarity, sought, letters)
    best = np.flatnonzero(rank_by(lead, alike) == 0)
    lead, sought, letters = lead[best], pick(sought, best), pick(letters, best)
    edits = pairwise(OSA.distance, sought, letters)
    typo = edits == 1
    typo[typo] = [_NUMBERS.findall(sought[at]) == _NUMBERS.findall(letters[at]) for at in np.flatnonzero(typo).tolist()]
    grades = [Likeness.SAME, Likeness.TYPO, Likeness.NEAR]
    similarity[lead] = alike[best]
    likeness[lead] = np.select([edits == 0, typo, alike[best] >= LEAST_SIMILARITY], grades, Likeness.UNLIKE)
    for at, (_, name) in zip(lead.tolist(), pick(tried, best), strict=True):
        names[at] = name
    signed = ints(map(signs_differ, pick(written, lead), pick(names, lead))) > 0
    likeness[lead[signed]] = np.maximum(likeness[lead[signed]], Likeness.NEAR)
    return names, similarity, likeness


def _relatives(leads: Leads, names: Sequence[str], said: Said, likeness: Array) -> Array:
    """The leads whose name differs by a word that may tell two things apart, though it be only the "B" of a team."""

    def may_be_relative(name: str, mention: str, sought: str, is_typo: bool) -> bool:
        has_another_word = is_typo and sought.count(" ") > name.count(" ")
        return has_another_word or lacks_mark(name, mention, sought) or words_clash(name, mention)

    is_typo = likeness == Likeness.TYPO
    at = np.flatnonzero(is_typo | ((likeness == Likeness.SAME) & (leads.manner > 0)))
    texts = map(fold, pick(names, at)), pick(said.folded, leads.cell[at]), pick(leads.sought, at)
    return at[ints(map(may_be_relative, *texts, is_typo[at].tolist())) > 0]


def _hits(keys: Array, names: Sequence[str], cards: Sequence[Card]) -> tuple[Array, list[Entity], Array]:
    """Each lead's hit, the hits, and whether each lead's name is its label."""
    is_label = np.array([name == entity.label for name, (entity, _) in zip(names, cards, strict=True)], bool)
    hit, first = factorize(mix(keys, np.where(is_label, -1, np.arange(len(keys)))))
    entities = [entity for entity, _ in pick(cards, first)]
    for at in np.flatnonzero(~is_label).tolist():
        entities[hit[at]] = msgspec.structs.replace(cards[at][0], name=names[at])
    return hit, entities, is_label


def _implied_evidence(
    pairs: Pairs, records: Records, said: Said, exact: Array, wanted: Collection[int]
) -> list[Evidence]:
    """These take long, so they are worked out only for a table that agrees in their way."""
    found = []
    if Implied.COMPATRIOT in wanted:
        found.append(agreements.compatriots(pairs, records, exact))
    if Implied.DESCRIBED in wanted:
        described = records.description_words.select(pairs.record)
        found.append(agreements.shared_words(pairs, Implied.DESCRIBED, described, content_words(said.words)))
    if Implied.KIND in wanted:
        kinds = with_places(records.kind_stems).select(pairs.record)
        found.append(agreements.shared_words(pairs, Implied.KIND, kinds, with_places(stems(said.words))))
    return [from_other_columns(each, pairs) for each in found]


def _identified(leads: Leads) -> Evidence:
    pair = np.flatnonzero((leads.identifier >= 0) & (leads.identifier != leads.cell))
    holders = sum_by(leads.identifier[pair], None, 0)[leads.identifier[pair]]
    return Evidence.of_values(pair, leads.identifier[pair], Implied.IDENTIFIED, WORDS, 1 / holders)


def _mentions(said: Said, asked: Array, retrieved: Retrieved) -> tuple[Array, Array, Array, Array]:
    """For each cell, if it is among those: a key of its text, its letters, its words, and their rarity."""
    texts, (keys, letters) = pick(said.folded, asked), np.zeros((2, len(said.folded)), np.int64)
    keys[asked], letters[asked] = wholes(texts), ints(map(len, texts))
    words = all_words(texts)
    cell, rarity = asked[words.owner], rarity_of(Tokens.WORDS, words.values, retrieved.rarity)
    return keys, letters, sum_by(cell, None, len(keys)), sum_by(cell, rarity, len(keys))


def glance_at(
    grid: Grid,
    said: Said,
    leads: Leads,
    cards: Mapping[int, Card],
    retrieved: Retrieved,
    implied: Collection[int],
    crowded: Array,
    form: Array,
) -> Glance:
    cells, own = grid.cells, [cards[key] for key in leads.key.tolist()]
    names, similarity, likeness = _closest_names(leads, pick(grid.texts, leads.cell), own)
    likeness[_relatives(leads, names, said, likeness)] = Likeness.NEAR
    is_code = leads.identifier == leads.cell  # In a column of identifiers alone, the code is as good as a name.
    similarity[is_code], likeness[is_code] = 1, Likeness.SAME
    hit, entities, is_label = _hits(leads.key, names, own)
    records, pairs = Records(entities, retrieved), Pairs(cells, leads.cell, hit)
    evidence = [stated_evidence(pairs, records, said, similarity**2), _identified(leads)]
    evidence += _implied_evidence(pairs, records, said, likeness == Likeness.SAME, implied)
    keys, *sizes = _mentions(said, np.flatnonzero(cells.looked_up), retrieved)
    candidates = Candidates(
        cells=cells,
        cell_text=keys,
        cell_offers=cell_offers(cells, said),
        member_texts=grid.member_texts,
        entities=entities,
        classes=records.classes,
        traits=gather({Family.TYPE: records.types, Family.PROPERTY: records.valued_properties}),
        hit_features={},
        pair_cell=leads.cell,
        pair_hit=hit,
        pair_features={},
        evidence=Evidence.together(evidence),
    )
    return Glance(candidates, likeness, leads.manner, leads.identifier >= 0, is_label, crowded, form, *sizes)
