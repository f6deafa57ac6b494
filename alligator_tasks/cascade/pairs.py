"""Compares each cell with the entities of its block: how their names fit, and what agrees with them."""

import re
from collections.abc import Collection, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

import msgspec
import numpy as np
from rapidfuzz.distance import OSA, Indel

from alligator_tasks.linking.arrays import Array, factorize, ints, mix, pick, rank_by, sum_by
from alligator_tasks.linking.compare import evidence as agreements
from alligator_tasks.linking.compare.candidates import Candidates, cell_offers
from alligator_tasks.linking.compare.evidence import WORDS, Evidence, Pairs, from_other_columns, stated_evidence
from alligator_tasks.linking.compare.parsed import ParsedCells
from alligator_tasks.linking.compare.records import Implied, Records, Retrieved, Tokens
from alligator_tasks.linking.compare.shortlist import LEAST_SIMILARITY
from alligator_tasks.linking.compare.values import pairwise
from alligator_tasks.linking.compare.words import lacks_mark, rarity_of, signs_differ, words_clash
from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.grid import Grid
from alligator_tasks.linking.text.coarse_types import with_places
from alligator_tasks.linking.text.folding import compact, fold
from alligator_tasks.linking.text.tokens import all_words, content_words, stems, wholes
from alligator_tasks.linking.weights.traits import Family, gather

Card = tuple[Entity, list[str]]  # Under its label, and all its names.
_MOST_NAMES = 30  # Of an entity, that are compared.
_NUMBERS = re.compile(r"\d+")


class NameLevel(IntEnum):
    SAME = 0
    TYPO = 1  # One letter, and no digit.
    NEAR = 2
    UNLIKE = 3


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
    derivation: Array
    identified: Array
    is_label: Array
    crowded: Array  # and for each cell: whether its name has more bearers,
    form: Array  # its Form,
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
    typo[typo] = [_NUMBERS.findall(sought[at]) == _NUMBERS.findall(letters[at]) for at in np.flatnonzero(typo).tolist()]
    levels = [NameLevel.SAME, NameLevel.TYPO, NameLevel.NEAR]
    similarity[member] = alike[best]
    name_level[member] = np.select([edits == 0, typo, alike[best] >= LEAST_SIMILARITY], levels, NameLevel.UNLIKE)
    for at, (_, name) in zip(member.tolist(), pick(tried, best), strict=True):
        names[at] = name
    signed = ints(map(signs_differ, pick(written, member), pick(names, member))) > 0
    name_level[member[signed]] = np.maximum(name_level[member[signed]], NameLevel.NEAR)
    return names, similarity, name_level


def _relatives(blocks: Blocks, names: Sequence[str], parsed: ParsedCells, name_level: Array) -> Array:
    """The members whose name differs by a word that may tell two things apart, though it be only the "B" of a team."""

    def may_be_relative(name: str, mention: str, sought: str, is_typo: bool) -> bool:
        has_another_word = is_typo and sought.count(" ") > name.count(" ")
        return has_another_word or lacks_mark(name, mention, sought) or words_clash(name, mention)

    is_typo = name_level == NameLevel.TYPO
    at = np.flatnonzero(is_typo | ((name_level == NameLevel.SAME) & (blocks.derivation > 0)))
    texts = map(fold, pick(names, at)), pick(parsed.folded, blocks.cell[at]), pick(blocks.sought, at)
    return at[ints(map(may_be_relative, *texts, is_typo[at].tolist())) > 0]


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
    names, similarity, name_level = _closest_names(blocks, pick(grid.texts, blocks.cell), own)
    name_level[_relatives(blocks, names, parsed, name_level)] = NameLevel.NEAR
    is_code = blocks.identifier == blocks.cell  # In a column of identifiers alone, the code is as good as a name.
    similarity[is_code], name_level[is_code] = 1, NameLevel.SAME
    hit, entities, is_label = _hits(blocks.key, names, own)
    records, pairs = Records(entities, retrieved), Pairs(cells, blocks.cell, hit)
    evidence = [stated_evidence(pairs, records, parsed, similarity**2), _identified(blocks)]
    evidence += _implied_evidence(pairs, records, parsed, name_level == NameLevel.SAME, implied)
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
    )
    return Blocked(candidates, name_level, blocks.derivation, blocks.identifier >= 0, is_label, crowded, form, *sizes)
