"""Which search hits are worth scoring for a mention. The rule is the same for every graph source."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import msgspec
from rapidfuzz.distance import Indel

from alligator_tasks.linking.entities import Entity, key_of
from alligator_tasks.linking.folding import FUNCTION_WORDS, compact, fold, head, initialled
from alligator_tasks.linking.mentions import Mention

# Wikimedia disambiguation pages, lists, categories, templates and name pages.
_PAGE_TYPES = frozenset(map(key_of, ("Q4167410", "Q22808320", "Q13406463", "Q4167836", "Q11266439")))
_PAGE_DESCRIPTIONS = tuple(
    f"{site} {page}"
    for site in ("Wikimedia", "Wikipedia")
    for page in ("disambiguation", "human name disambiguation", "list", "category", "template")
)
_LOOSE_CANDIDATES = 5
_LEAST_SIMILARITY = 0.6
_similarity = Indel.normalized_similarity


class Fit(IntEnum):
    """How a name relates to the text that was searched for, best first."""

    EXACT = 0  # The same letters.
    CLOSE = 1  # A typo or two away, the same words in another order, or the name with an initial.
    LONGER = 2  # Has all the words, and more.
    LOOSE = 3


class Hit(msgspec.Struct, gc=False):
    entity: Entity
    name: str  # Folded.
    searched: str  # Folded: the mention, or one of its parts.
    part: int  # 0 for the whole mention, 1 for its first part, and so on.
    fit: int
    similarity: float
    qualified: bool = False  # Whether the name fits better without its qualifier, as "Mak, Bulgaria" does.


class Expected(NamedTuple):
    """What a sample of the column suggests that its entities are."""

    types: tuple[int, ...] = ()  # The likeliest first.
    words: str = ""

    def type_fit(self, hit: Hit) -> float:
        return next((1 / place for place, key in enumerate(self.types, 1) if key in hit.entity.types), 0.0)

    def words_fit(self, hit: Hit) -> bool:
        return bool(self.words) and self.words in hit.name and self.words not in hit.searched


class Shortlist(NamedTuple):
    text: str
    hits: list[Hit]  # Best first.
    regular: int  # Hits beyond this many stay only in rows that speak for them.
    parts: int = 0
    ambiguity: float = 0.0  # The share of exact namesakes among all hits.
    known_words: float = 0.0  # The share of the mention's words that some hit has.
    decided: bool = False
    bracketed: int = 0
    expected: Expected = Expected()


def _head_similarity(letters: str, short: str) -> float:
    return 0.97 * _similarity(letters, compact(fold(short)))


def compare(text: str, part: int, entities: Iterable[Entity]) -> list[Hit]:
    """The hits of one search, without those that can never be an answer."""
    plain = fold(text)
    letters, words = compact(plain), set(plain.split())
    # "Potter, Beatrix" and "Godfather, The".
    before, comma, after = text.rpartition(",")
    turned = fold(f"{after} {before}") if comma else ""
    hits = []
    for entity in entities:
        if (
            entity.key < 0
            or not _PAGE_TYPES.isdisjoint(entity.types)
            or entity.description.startswith(_PAGE_DESCRIPTIONS)
        ):
            continue
        name, searched = fold(entity.name), plain
        similarity = _similarity(letters, name.replace(" ", ""))
        if turned and (other := _similarity(compact(turned), compact(name))) > max(similarity, 0.8):
            searched, similarity = turned, other
        name_words = set(name.split())
        if similarity == 1:
            fit = 0
        elif words == name_words:
            fit, similarity = 1, max(similarity, 0.85)
        elif words <= name_words:
            fit = 2
        elif words - FUNCTION_WORDS == name_words - FUNCTION_WORDS:
            fit, similarity = 1, max(similarity, 0.9)
        elif similarity >= 0.8 or (searched[1:2] == " " and initialled(name) == initialled(searched)):
            fit, similarity = 1, max(similarity, 0.7)
        else:
            fit = 3
            if name_words <= words:
                similarity = max(similarity, 0.3 + similarity * 0.6)
        qualified = bool(
            fit and (short := head(entity.name)) and (own := _head_similarity(letters, short)) > similarity
        )
        if qualified:
            fit, similarity = 1 if fit == 3 and own >= 0.8 else fit, own
        hits.append(Hit(entity, name, searched, part, fit, similarity, qualified))
    return hits


def known_words(text: str, hits: Iterable[Hit]) -> float:
    words = set(fold(text).split())
    return len(words.intersection(" ".join([hit.name for hit in hits]).split())) / max(len(words), 1)


def shortlist(mention: Mention, hits: list[Hit], expected: Expected, limit: int) -> Shortlist:
    exact = {hit.part for hit in hits if hit.fit == 0}
    likely = frozenset(expected.types)

    def order(hit: Hit) -> tuple[object, ...]:
        entity = hit.entity
        surprising = likely.isdisjoint(entity.types) and not expected.words_fit(hit)
        closeness = hit.similarity + entity.popularity
        return (
            hit.fit > 0,
            hit.fit > 2,
            hit.fit < 3 and surprising,
            hit.part,
            -closeness,
            entity.key,
            entity.name != entity.label,
        )

    # Beside an exact name, only a longer or nearly equal one stands a chance.
    least = [0.85 if part in exact else _LEAST_SIMILARITY for part in range(len(mention.parts) + 1)]
    best: dict[int, Hit] = {}
    for hit in sorted((hit for hit in hits if hit.fit in (0, 2) or hit.similarity >= least[hit.part]), key=order):
        best.setdefault(hit.entity.key, hit)
    kept = list(best.values())
    namesakes, fitting = sum(hit.fit == 0 for hit in kept), sum(hit.fit < 3 for hit in kept)
    if namesakes:
        foreseen = sum(not likely.isdisjoint(h.entity.types) or expected.words_fit(h) for h in kept[namesakes:][:3])
        regular, size = min(namesakes, limit) + max(foreseen, 1), namesakes + limit // 3 + 1
    else:
        # Namesakes of a misspelt name are as many as those of the right one.
        crowd = sum(hit.name == kept[0].name for hit in kept)
        regular, size = min(fitting + 2, limit // 2 + 1), min(fitting + _LOOSE_CANDIDATES, crowd + limit // 2)
    return Shortlist(
        mention.text,
        kept[:size],
        regular,
        parts=len(mention.parts),
        ambiguity=namesakes / max(len({hit.entity.key for hit in hits}), 1),
        known_words=known_words(mention.text, hits),
        bracketed=mention.bracketed,
        expected=expected,
    )


def decided(text: str, entity: Entity | None) -> Shortlist:
    """The shortlist of a cell whose answer is given."""
    name = fold(entity.name) if entity else ""
    return Shortlist(text, [Hit(entity, name, name, 0, 0, 1.0)] if entity else [], 1, 0, 1.0, 1.0, True)
