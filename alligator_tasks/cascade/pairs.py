"""Compares each cell with the entities of its block: how their names fit, and what agrees with them."""

from collections.abc import Collection, Mapping, Sequence
from enum import IntEnum
from operator import ne
from typing import NamedTuple

import msgspec
import numpy as np
from rapidfuzz.distance import OSA, Indel

from alligator_tasks.linking.arrays import Array, factorize, ints, mix, pick, rank_by, sum_by
from alligator_tasks.linking.compare import evidence as agreements
from alligator_tasks.linking.compare.candidates import Candidates, cell_offers
from alligator_tasks.linking.compare.differences import Differences, Kind, compared_text, differences
from alligator_tasks.linking.compare.evidence import WORDS, Evidence, Pairs, from_other_columns, stated_evidence
from alligator_tasks.linking.compare.names import align, rarity_of
from alligator_tasks.linking.compare.parsed import ParsedCells
from alligator_tasks.linking.compare.records import Implied, Rarity, Records, Retrieved, Tokens
from alligator_tasks.linking.compare.shortlist import LEAST_SIMILARITY
from alligator_tasks.linking.compare.values import pairwise
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.grid import Grid
from alligator_tasks.linking.text.coarse_types import with_places
from alligator_tasks.linking.text.folding import compact, fold
from alligator_tasks.linking.text.tokens import all_words, content_words, stems, wholes
from alligator_tasks.linking.weights.traits import Family, gather

Card = tuple[Entity, list[str]]  # Under its label, and all its names.
_MOST_NAMES = 30  # Of an entity, that are compared.


class NameLevel(IntEnum):
    SAME = 0
    TYPO = 1  # One letter apart,
    SIMILAR = 2  # which may make another word.
    NEAR = 3
    UNLIKE = 4


class Form(IntEnum):
    """Of a cell's text."""

    PLAIN = 0
    SEVERAL_SPELLINGS = 1  # A search would try typos of each, and blocking does not.
    NO_NAME = 2  # A blank, an id or an address, which has no block.


class Blocks(NamedTuple):
    """Each cell's block: the entities that were found for it."""

    cell: Array
    key: Array
    sought: list[str]  # Folded: the spelling of the cell that found it,
    derivation: Array  # and that spelling's Derivation.
    identifier: Array  # The cell with the identifier that found it, or -1.

    def where(self, kept: Array) -> "Blocks":
        at = np.flatnonzero(kept)
        return Blocks(self.cell[at], self.key[at], pick(self.sought, at), self.derivation[at], self.identifier[at])


class Blocked(NamedTuple):
    candidates: Candidates  # Without features.
    name_level: Array  # For each pair,
    similarity: Array
    derivation: Array
    identified: Array
    is_label: Array
    crowded: Array  # and for each cell: whether its name has more bearers,
    form: Array  # its Form,
    is_exhausted: Array  # whether a search would find no more,
    letters: Array  # its size,
    words: Array
    rarity: Array  # and the sum of its words' rarities.


def _closest_names(blocks: Blocks, written: Sequence[str], cards: Sequence[Card]) -> tuple[list[str], Array, Array]:
    """For each member of a block: its name that is most like what was sought, the similarity, and the NameLevel."""
    names = [entity.label for entity, _ in cards]
    similarity, name_level = np.ones(len(names)), np.zeros(len(names), np.int64)
    unequal = [at for at, (one, other) in enumerate(zip(written, names, strict=True)) if one != other]
    tried = [(at, name) for at in unequal for name in cards[at][1][:_MOST_NAMES] or [""]]
    member, letters = ints(at for at, _ in tried), [compact(fold(name)) for _, name in tried]
    sought = pick([compact(each) for each in blocks.sought], member) if tried else []
    alike = pairwise(Indel.normalized_similarity, sought, letters)
    best = np.flatnonzero(rank_by(member, alike) == 0)
    member, sought, letters = member[best], pick(sought, best), pick(letters, best)
    edits = pairwise(OSA.distance, sought, letters)
    typo = edits == 1
    levels = [NameLevel.SAME, NameLevel.TYPO, NameLevel.NEAR]
    similarity[member] = alike[best]
    name_level[member] = np.select([edits == 0, typo, alike[best] >= LEAST_SIMILARITY], levels, NameLevel.UNLIKE)
    for at, (_, name) in zip(member.tolist(), pick(tried, best), strict=True):
        names[at] = name
    return names, similarity, name_level


def _differences(
    blocks: Blocks, written: Sequence[str], names: Sequence[str], asked: Array, rarity: Rarity | None
) -> Differences:
    """For each member of a block that is asked about. What a spelling has set aside counts only if it is a mark."""
    sought, names = pick(blocks.sought, asked), pick(names, asked)
    derivation = blocks.derivation[asked].tolist()
    spellings = [
        own if each else cell for own, cell, each in zip(sought, pick(written, asked), derivation, strict=True)
    ]
    cells = list(map(compared_text, pick(written, asked), spellings, derivation))
    found = differences(align(cells, names, rarity), spellings)
    found.owner = asked[found.owner]
    return found.where(~found.is_trimmed | (found.kind == Kind.MARK))


def _hits(keys: Array, names: Sequence[str], cards: Sequence[Card]) -> tuple[Array, list[Entity], Array]:
    """Each member's hit, the hits, and whether each member's name is its label."""
    is_label = np.array([name == entity.label for name, (entity, _) in zip(names, cards, strict=True)], bool)
    hit, first = factorize(mix(keys, np.where(is_label, -1, np.arange(len(keys)))))
    entities = [entity for entity, _ in pick(cards, first)]
    for at in np.flatnonzero(~is_label).tolist():
        entities[hit[at]] = msgspec.structs.replace(cards[at][0], name=names[at])
    return hit, entities, is_label


def _implied_evidence(
    pairs: Pairs, records: Records, parsed: ParsedCells, exact: Array, wanted: Collection[int]
) -> list[Evidence]:
    """These take long, so they are worked out only for a table that agrees in their way."""
    found = []
    if Implied.COMPATRIOT in wanted:
        found.append(agreements.compatriots(pairs, records, exact))
    if Implied.DESCRIBED in wanted:
        described = records.description_words.select(pairs.record)
        found.append(agreements.shared_words(pairs, Implied.DESCRIBED, described, content_words(parsed.words)))
    if Implied.KIND in wanted:
        kinds = with_places(records.kind_stems).select(pairs.record)
        found.append(agreements.shared_words(pairs, Implied.KIND, kinds, with_places(stems(parsed.words))))
    return [from_other_columns(each, pairs) for each in found]


def _identified(blocks: Blocks) -> Evidence:
    pair = np.flatnonzero((blocks.identifier >= 0) & (blocks.identifier != blocks.cell))
    holders = sum_by(blocks.identifier[pair], None, 0)[blocks.identifier[pair]]
    return Evidence.of_values(pair, blocks.identifier[pair], Implied.IDENTIFIED, WORDS, 1 / holders)


def _mentions(parsed: ParsedCells, asked: Array, retrieved: Retrieved) -> tuple[Array, Array, Array, Array]:
    """For each cell, if it is among those: a key of its text, its letters, its words, and their rarity."""
    texts, (keys, letters) = pick(parsed.folded, asked), np.zeros((2, len(parsed.folded)), np.int64)
    keys[asked], letters[asked] = wholes(texts), ints(map(len, texts))
    words = all_words(texts)
    cell, rarity = asked[words.owner], rarity_of(Tokens.WORDS, words.values, retrieved.rarity)
    return keys, letters, sum_by(cell, None, len(keys)), sum_by(cell, rarity, len(keys))


def compare_blocks(
    grid: Grid,
    parsed: ParsedCells,
    blocks: Blocks,
    cards: Mapping[int, Card],
    retrieved: Retrieved,
    implied: Collection[int],
    crowded: Array,
    form: Array,
) -> Blocked:
    cells, own = grid.cells, [cards[key] for key in blocks.key.tolist()]
    names, similarity, name_level = _closest_names(blocks, written := pick(grid.texts, blocks.cell), own)
    is_inexact = np.array(list(map(ne, written, names)), bool)
    found = _differences(
        blocks, written, names, np.flatnonzero(is_inexact & (name_level <= NameLevel.TYPO)), retrieved.rarity
    )
    name_level[found.owner[found.kind == Kind.SIMILAR]] = NameLevel.SIMILAR
    name_level[found.owner[found.is_left]] = NameLevel.NEAR
    is_code = blocks.identifier == blocks.cell  # In a column of identifiers alone, the code is as good as a name.
    similarity[is_code], name_level[is_code] = 1, NameLevel.SAME
    hit, entities, is_label = _hits(blocks.key, names, own)
    records, pairs = Records(entities, retrieved), Pairs(cells, blocks.cell, hit)
    evidence = [stated_evidence(pairs, records, parsed, similarity**2), _identified(blocks)]
    evidence += _implied_evidence(pairs, records, parsed, name_level == NameLevel.SAME, implied)
    # A name that a list has as it is written is not searched for any further, and its row has led to the others.
    is_listed = sum_by(blocks.cell, name_level == NameLevel.SAME, len(cells)) > 0
    is_exhausted = is_listed & (form == Form.PLAIN) & records.profile.is_list
    keys, *sizes = _mentions(parsed, np.flatnonzero(cells.looked_up), retrieved)
    candidates = Candidates(
        cells=cells,
        cell_text=keys,
        cell_offers=cell_offers(cells, parsed),
        member_texts=grid.member_texts,
        entities=entities,
        classes=records.classes,
        traits=gather({Family.TYPE: records.types, Family.PROPERTY: records.valued_properties}),
        hit_features={},
        pair_cell=blocks.cell,
        pair_hit=hit,
        pair_features={},
        evidence=Evidence.together(evidence),
        differences=found,
        headers=[],
    )
    of_pairs = name_level, similarity, blocks.derivation, blocks.identifier >= 0, is_label
    return Blocked(candidates, *of_pairs, crowded, form, is_exhausted, *sizes)
