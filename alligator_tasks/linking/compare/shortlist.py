"""Which search hits are worth scoring for a mention. The rule is the same for every graph source."""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

import msgspec
from rapidfuzz.distance import Indel

from alligator_tasks.linking.entities import Entity
from alligator_tasks.linking.text.coarse_types import CoarseType
from alligator_tasks.linking.text.folding import FUNCTION_WORDS, compact, fold, head, initialled, sound
from alligator_tasks.linking.text.mentions import Derivation, Mention, Spelling
from alligator_tasks.linking.text.terms import acronym, differ_unfolded
from alligator_tasks.linking.text.vocabulary import legal_forms

_LOOSE_CANDIDATES = 5
LEAST_SIMILARITY = 0.6  # Below this, two names are unlike.
_CLOSE_SIMILARITY = 0.8
_QUALIFIED = 0.97
_BESIDE_EXACT = 0.85  # Beside an exact name, only a longer or nearly equal one stands a chance.
_FAR_GUESSES = 2
_FAR_BEHIND = 0.15  # In similarity.
_similarity = Indel.normalized_similarity


class Fit(IntEnum):
    """How a name relates to the text that was searched for, best first."""

    EXACT = 0  # The same letters, numbers and signs.
    CLOSE = 1  # A typo or two away, the same words in another order, the name with an initial, or its acronym.
    LONGER = 2  # Has all the words, and more.
    LOOSE = 3


EXACT, CLOSE, LONGER, LOOSE = map(int, Fit)  # Plain integers are quicker in the loop over hits.
_TRIMMED = int(Derivation.TRIMMED)


class Hit(msgspec.Struct, gc=False):
    """An entity that was found for a mention."""

    entity: Entity
    name: str  # Folded.
    spelling: Spelling
    searched: str  # The spelling, folded.
    fit: int
    similarity: float
    favoured: bool = False  # Whether it is among a fuzzy search's first, by the rare words and pieces it shares.


class Expected(NamedTuple):
    """What the column, or a cell that states the kind, suggests that the entity is."""

    types: tuple[int, ...] = ()  # The likeliest first.
    words: str = ""  # Folded: what its name may have beyond the cell, such as "county".

    def type_fit(self, hit: Hit) -> float:
        for place, key in enumerate(self.types, 1):
            if key in hit.entity.types:
                return 1 / place
        return 0.0

    def words_fit(self, hit: Hit) -> bool:
        # Whole words: "electricity" is no city.
        return bool(self.words) and (words := f" {self.words} ") in f" {hit.name} " and words not in f" {hit.searched} "


class Shortlist(NamedTuple):
    mention: Mention
    hits: list[Hit]  # Best first.
    regular: int = 0  # Hits beyond this many stay only in rows that speak for them.
    ambiguity: float = 0.0  # The share of exact namesakes among all hits.
    known_words: float = 0.0  # The share of the mention's words that some hit has.
    decided: bool = False
    expected: Expected = Expected()
    crowded: bool = False  # Whether the name has more bearers than were fetched.

    @property
    def whole_names(self) -> list[Hit]:
        """The hits that bear exactly the whole name, or that it has been decided to mean."""
        return [e for e in self.hits if self.decided or (e.fit == EXACT and e.spelling.derivation <= _TRIMMED)]

    @property
    def namesakes(self) -> list[Entity]:
        return [hit.entity for hit in self.whole_names]


def _fit(searched: str, words: set[str], name: str, similarity: float) -> tuple[int, float]:
    """With the similarity raised to what that kind of fit is worth."""
    name_words = set(name.split())
    if words == name_words:
        return CLOSE, max(similarity, 0.85)
    if words <= name_words:
        return LONGER, similarity
    if words ^ name_words <= FUNCTION_WORDS:
        return CLOSE, max(similarity, 0.9)
    if similarity >= _CLOSE_SIMILARITY or (searched[1:2] == " " and initialled(name) == initialled(searched)):
        return CLOSE, max(similarity, 0.7)
    if len(words) == 1 and searched == acronym(name):
        return CLOSE, 0.7
    return LOOSE, max(similarity, 0.3 + similarity * 0.6) if name_words <= words else similarity


def _is_same_name(spelling: Spelling, searched: str, name: str, kind: str) -> bool:
    """Although it is longer: by the kind that the row states, or by another legal form than the cell's."""
    if spelling.coarse_type == CoarseType.ORGANISATION and name.startswith(searched):
        return len(form := name[len(searched) :].strip()) > 2 and form in legal_forms()
    return bool(kind) and set(name.split()) - FUNCTION_WORDS == {*searched.split(), *kind.split()} - FUNCTION_WORDS


def compare(spelling: Spelling, entities: Iterable[Entity], kind: str = "") -> list[Hit]:
    """`kind` is what the row says that the entity is, folded."""
    searched = fold(spelling.text)
    by_sound = spelling.derivation == Derivation.TRANSLITERATED
    letters, words = sound(compact(searched)) if by_sound else compact(searched), set(searched.split())
    hits, may_be_longer = [], kind or spelling.coarse_type == CoarseType.ORGANISATION
    for entity in entities:
        name = fold(entity.name)
        similarity = _similarity(letters, sound(compact(name)) if by_sound else name.replace(" ", ""))
        if letters and (similarity == 1 or (may_be_longer and _is_same_name(spelling, searched, name, kind))):
            fit, similarity = (
                (CLOSE, _CLOSE_SIMILARITY) if differ_unfolded(spelling.text, entity.name) else (EXACT, 1.0)
            )
            hits.append(Hit(entity, name, spelling, searched, fit, similarity))
            continue
        fit, similarity = _fit(searched, words, name, similarity) if letters else (LOOSE, 0.0)
        short = head(entity.name)
        # A name may fit better without its qualifier, as "Mak, Bulgaria" does.
        if short and (own := _QUALIFIED * _similarity(letters, compact(fold(short)))) > similarity:
            fit, similarity = CLOSE if fit == LOOSE and own >= _CLOSE_SIMILARITY else fit, own
        hits.append(Hit(entity, name, spelling, searched, fit, similarity))
    return hits


def is_contained(hit: Hit) -> bool:
    """Whether the name's letters are those of some words in a row of the spelling."""
    if f" {hit.name} " in f" {hit.searched} ":
        return True
    if (letters := compact(hit.name)) not in (all_letters := compact(hit.searched)):
        return False
    starts = set(accumulate(map(len, hit.searched.split()), initial=0))
    return any(at + len(letters) in starts for at in starts if all_letters.startswith(letters, at))


def closest(mention: Mention, entities: Sequence[Entity]) -> Hit:
    """The hit of an entity that was not found by name. `entities` are that one, under each of its names."""
    spellings = [each for each in mention.spellings if each.derivation != Derivation.LATER_PART] or [Spelling("")]
    return max((hit for each in spellings for hit in compare(each, entities)), key=lambda hit: hit.similarity)


def is_of(entity: Entity, types: set[int], above: Mapping[int, Iterable[int]]) -> bool:
    return any(key in types or not types.isdisjoint(above[key]) for key in entity.types)


def known_words(text: str, hits: Iterable[Hit]) -> float:
    words = set(fold(text).split())
    return len(words.intersection(" ".join([hit.name for hit in hits]).split())) / max(len(words), 1)


def _has_all_words(hit: Hit) -> bool:
    """Of the whole mention, and no others. That says more than another name that is exactly a part of it."""
    return hit.spelling.derivation <= _TRIMMED and set(hit.searched.split()) == set(hit.name.split())


def _without_far_guesses(hits: Sequence[Hit]) -> list[Hit]:
    """A name that has only some letters of the mention is a guess at a typo, hopeless beside a much nearer one.
    The best of them stay, to show how crowded the name's neighbourhood is."""
    least = max((hit.similarity for hit in hits), default=0) - _FAR_BEHIND
    near, far = list[Hit](), list[Hit]()
    for hit in hits:
        is_far = hit.fit == LOOSE and hit.similarity < least and set(hit.searched.split()).isdisjoint(hit.name.split())
        (far if is_far else near).append(hit)
    return near + sorted(far, key=lambda hit: -hit.similarity)[:_FAR_GUESSES]


def _best_of_each(hits: Sequence[Hit], expected: Expected) -> list[Hit]:
    """Each entity that stands a chance, under the name that fits best, the likeliest first."""
    likely, words = frozenset(expected.types), expected.words

    def order(hit: Hit) -> tuple[object, ...]:
        entity, fit, derivation = hit.entity, hit.fit, hit.spelling.derivation
        surprising = fit < LOOSE and likely.isdisjoint(entity.types) and not (words and expected.words_fit(hit))
        part, closeness = derivation > _TRIMMED and derivation, hit.similarity + entity.popularity
        return (
            fit > EXACT,
            fit == LOOSE,
            surprising,
            part,
            -closeness,
            entity.key,
            derivation,
            entity.name != entity.label,
        )

    exact = {hit.searched for hit in hits if hit.fit == EXACT}
    favoured = {hit.entity.key for hit in hits if hit.favoured}
    kept = [
        hit
        for hit in _without_far_guesses(hits)
        if hit.fit in (EXACT, LONGER)
        or hit.similarity >= (_BESIDE_EXACT if hit.searched in exact else LEAST_SIMILARITY)
        or hit.entity.key in favoured
    ]
    whole = {hit.entity.key for hit in kept if hit.fit == CLOSE and _has_all_words(hit)}
    best: dict[int, Hit] = {}
    for hit in sorted(kept, key=order):
        if hit.entity.key not in whole or hit.spelling.derivation <= _TRIMMED:
            best.setdefault(hit.entity.key, hit).favoured = hit.entity.key in favoured
    return list(best.values())


def shortlist(mention: Mention, hits: Sequence[Hit], expected: Expected, limit: int, crowded: bool) -> Shortlist:
    kept = _best_of_each(hits, expected)
    fits = [hit.fit for hit in kept]
    namesakes, fitting = fits.count(EXACT), len(fits) - fits.count(LOOSE)
    if namesakes:
        foreseen = sum(bool(expected.type_fit(hit) or expected.words_fit(hit)) for hit in kept[namesakes:][:3])
        regular, size = min(namesakes, limit) + max(foreseen, 1), namesakes + limit // 3 + 1
    else:
        # Namesakes of a misspelt name are as many as those of the right one.
        crowd = sum(hit.name == kept[0].name for hit in kept)
        regular, size = min(fitting + 2, limit // 2 + 1), min(fitting + _LOOSE_CANDIDATES, crowd + limit // 2)
    regular = min(regular, size)
    first = [hit for place, hit in enumerate(kept) if place < regular or hit.favoured]
    others = [hit for hit in kept[regular:size] if not hit.favoured]
    ambiguity = namesakes / max(len({hit.entity.key for hit in hits}), 1)
    known = known_words(mention.text, hits)
    return Shortlist(mention, first + others, len(first), ambiguity, known, False, expected, crowded)


def as_named(entity: Entity) -> Hit:
    """The hit of an entity that a cell gives by its id."""
    return Hit(entity, name := fold(entity.name), Spelling(entity.name), name, EXACT, 1.0)


def decided(mention: Mention, hit: Hit | None) -> Shortlist:
    """The shortlist of a cell whose answer is given. However its name differs, that entity is what the cell says."""
    hits = [msgspec.structs.replace(hit, similarity=1.0)] if hit else []
    return Shortlist(mention, hits, 1, ambiguity=1.0, known_words=1.0, decided=True)
