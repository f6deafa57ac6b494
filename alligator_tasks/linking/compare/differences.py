"""The words by which a cell and a name differ, as long as nothing accounts for them."""

from collections.abc import Mapping, Sequence
from enum import IntEnum

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import Array, Ragged, index_in, ints, max_by, mix, pick
from alligator_tasks.linking.compare.names import Alignment, Side, Step
from alligator_tasks.linking.text.folding import fold, head
from alligator_tasks.linking.text.mentions import Derivation
from alligator_tasks.linking.text.terms import Role, terms
from alligator_tasks.linking.text.tokens import words
from alligator_tasks.linking.text.vocabulary import MARKS

_TELLING = 0.25  # A word that is less rare than this stands in too many names to tell two apart.
_SHORTEST_EXPLAINED = 3  # Letters.


class Kind(IntEnum):
    WORD = 0
    MARK = 1
    TYPO = 2
    SIMILAR = 3
    COMMON = 4  # A word of the name that is too common to tell, but that a word of the cell may stand for.


class Differences(msgspec.Struct):
    """Each array has an item for each word. Its owner is a pair of a cell and a name."""

    owner: np.ndarray
    of_name: np.ndarray  # Whether the word is the name's, or else the cell's.
    kind: np.ndarray
    rarity: np.ndarray
    is_beside: np.ndarray  # Whether it stands beside the name proper, as "Texas" does in "Paris, Texas",
    is_trimmed: np.ndarray  # and whether the spelling that found the name has given it up.
    is_optional: np.ndarray  # Whether it tells only if the other side has a word left too, as a qualifier does.
    is_name_part: np.ndarray  # Whether it would be optional in a person's name.
    key: np.ndarray
    word: np.ndarray  # A place in `texts`.
    texts: list[str]

    def where(self, kept: Array) -> "Differences":
        """By flags, or by places."""
        arrays = {name: each[kept] for name, each in msgspec.structs.asdict(self).items() if name != "texts"}
        return msgspec.structs.replace(self, **arrays)

    def of_owners(self, owners: Array, size: int) -> "Differences":
        """With each of those owners, among `size`, numbered by its place."""
        owner, at = Ragged.group(self.owner, np.arange(len(self.owner)), size).take(owners)
        return msgspec.structs.replace(self.where(at), owner=owner)

    def is_among(self, owner: Array, keys: Array) -> Array:
        """For each word, whether its owner has it among those, and hardly by chance: any address may have a "2" or
        a "North"."""
        is_long = np.array([len(each) >= _SHORTEST_EXPLAINED and each not in MARKS for each in self.texts], bool)
        return is_long[self.word] & (index_in(mix(self.owner, self.key), mix(owner, keys)) >= 0)

    def rarest(self, kept: Array, size: int) -> Array:
        """For each owner, among those of its words."""
        return max_by(self.owner[kept], self.rarity[kept], size)

    def has(self, kept: Array, size: int) -> Array:
        return np.bincount(self.owner[kept], minlength=size) > 0

    @property
    def is_left(self) -> Array:
        """Whether the other side has nothing like the word."""
        return self.kind <= Kind.MARK


def compared_text(cell: str, spelling: str, derivation: int) -> str:
    """A spelling that gives up some words is good for a search, but those words may be the difference. Only in a text
    are the other segments no part of the name."""
    return spelling if derivation < Derivation.TRIMMED or derivation == Derivation.WITHIN else cell


def _is_telling(side: Side) -> Array:
    return (side.step == Step.NONE) & (side.rarity > _TELLING) & (side.role == Role.WORD)


def _differing(side: Side, has_rival_word: Array) -> tuple[Array, Array]:
    """The places of the words that differ, and their kinds. `has_rival_word` is for each pair."""
    kinds = {
        Kind.TYPO: side.step == Step.TYPO,
        Kind.SIMILAR: side.step == Step.SIMILAR,
        Kind.MARK: (side.step == Step.NONE) & (side.role == Role.MARK),
        Kind.WORD: _is_telling(side),
        Kind.COMMON: (side.step == Step.NONE) & has_rival_word[side.owner],
    }
    kind = np.select(list(kinds.values()), list(kinds), -1)
    at = np.flatnonzero((kind >= 0) & (side.role != Role.FILLER))
    return at, kind[at]


def _may_be_name_parts(side: Side, name: Side) -> Array:
    """For each word. A person has more names than a label shows, but a middle initial never comes last."""
    is_full_name = name.summed(name.step < Step.NONE) > 1
    ends_alike = side.summed(side.is_last & (side.step < Step.NONE)) > 0
    return is_full_name[side.owner] & ((side.role == Role.WORD) | (side.is_letter & ends_alike[side.owner]))


def _is_outside(parts: Mapping[int, str], owner: Array, keys: Array) -> Array:
    """For each word: whether its owner has one of those parts of its text, and that lacks it."""
    found, owners = words([f"{terms(each)} {fold(each)}" for each in parts.values()]), ints(parts)
    return (index_in(owner, owners) >= 0) & (index_in(mix(owner, keys), mix(owners[found.owner], found.values)) < 0)


def _of_side(alignment: Alignment, texts: Sequence[str], of_name: bool) -> Differences:
    side, vocabulary = alignment.name if of_name else alignment.cell, alignment.vocabulary
    at, kind = _differing(side, of_name & (alignment.cell.summed(_is_telling(alignment.cell)) > 0))
    owner, word = side.owner[at], side.word[at]
    key = vocabulary.key[word]
    owners, wholes = np.unique(owner).tolist(), alignment.names if of_name else alignment.cells
    trimmed = {at: texts[at] for at in owners if texts[at] != wholes[at]}
    is_beside = _is_outside(trimmed | {at: own for at in owners if (own := head(texts[at]))}, owner, key)
    return Differences(
        owner=owner,
        of_name=np.full(len(at), of_name),
        kind=kind.astype(np.int8),
        rarity=side.rarity[at].astype(np.float32),
        is_beside=is_beside,
        is_trimmed=_is_outside(trimmed, owner, key),
        is_optional=of_name & is_beside & (kind != Kind.MARK),
        is_name_part=~is_beside & _may_be_name_parts(side, alignment.name)[at],
        key=key,
        word=word,
        texts=[],
    )


def differences(alignment: Alignment, spellings: Sequence[str]) -> Differences:
    """`spellings` are those that found the names. A name's own qualifier, as in "Mak, Bulgaria", is optional."""
    sides = _of_side(alignment, spellings, of_name=False), _of_side(alignment, alignment.names, of_name=True)
    of_cell, of_name = map(msgspec.structs.asdict, sides)
    arrays = {field: np.append(own, of_name[field]) for field, own in of_cell.items() if field != "texts"}
    used, arrays["word"] = np.unique(arrays["word"], return_inverse=True)
    return Differences(**arrays, texts=pick(alignment.vocabulary.texts, used))
