"""Which search hits are worth scoring for a mention. The rule is the same for every graph source."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import msgspec
from rapidfuzz.distance import Indel

from alligator_tasks.linking.entities import Entity, key_of
from alligator_tasks.linking.folding import compact, fold, initialled

# Wikimedia disambiguation pages, lists, categories, templates and name pages.
_PAGE_TYPES = frozenset(map(key_of, ("Q4167410", "Q22808320", "Q13406463", "Q4167836", "Q11266439")))
_PAGE_DESCRIPTIONS = tuple(
    f"{site} {page}"
    for site in ("Wikimedia", "Wikipedia")
    for page in ("disambiguation", "human name disambiguation", "list", "category", "template")
)
_LOOSE_CANDIDATES = 6
_similarity = Indel.normalized_similarity


class Fit(IntEnum):
    """How a name relates to the text that was searched for, best first."""

    EXACT = 0  # The same letters, or the same words in another order.
    CLOSE = 1  # A typo or two away, or the name with an initial.
    LONGER = 2  # Has all the words, and more.
    LOOSE = 3


class Hit(msgspec.Struct, gc=False):
    entity: Entity
    name: str  # Folded.
    searched: str  # Folded: the mention, or one of its parts.
    part: int  # 0 for the whole mention, 1 for its first part, and so on.
    fit: int
    similarity: float


class Shortlist(NamedTuple):
    text: str
    hits: list[Hit]  # Best first.
    regular: int  # Hits beyond this many stay only in rows that speak for them.
    parts: int = 0
    ambiguity: float = 0.0  # The share of exact namesakes among all hits.
    known_words: float = 0.0  # The share of the mention's words that some hit has.
    decided: bool = False


def compare(text: str, part: int, entities: Iterable[Entity]) -> list[Hit]:
    """The hits of one search, without those that can never be an answer."""
    searched = fold(text)
    letters, words = compact(searched), set(searched.split())
    has_initial = searched[1:2] == " "
    hits = []
    for entity in entities:
        if (
            entity.key < 0
            or not _PAGE_TYPES.isdisjoint(entity.types)
            or entity.description.startswith(_PAGE_DESCRIPTIONS)
        ):
            continue
        name = fold(entity.name)
        similarity = _similarity(letters, name.replace(" ", ""))
        name_words = set(name.split())
        if similarity == 1 or words == name_words:
            fit, similarity = 0, 1.0
        elif words <= name_words:
            fit = 2
        elif similarity >= 0.8 or (has_initial and initialled(name) == initialled(searched)):
            fit = 1
        else:
            fit = 3
            if name_words <= words:
                similarity = (1 + similarity) / 2 - 0.1
        hits.append(Hit(entity, name, searched, part, fit, similarity))
    return hits


def known_words(text: str, hits: Iterable[Hit]) -> float:
    words = set(fold(text).split())
    return len(words.intersection(" ".join([hit.name for hit in hits]).split())) / max(len(words), 1)


def shortlist(text: str, parts: int, hits: list[Hit], likely_types: Iterable[int], limit: int) -> Shortlist:
    likely = frozenset(likely_types)
    exact = {hit.part for hit in hits if hit.fit == 0}
    # Beside an exact name, only a longer or nearly equal one stands a chance.
    plausible = [
        hit
        for hit in hits
        if hit.fit in (0, 2) or hit.similarity >= (0.85 if hit.part in exact else 0.5 if hit.fit == 3 else 0)
    ]
    plausible.sort(
        key=lambda hit: (
            hit.fit > 0,
            hit.fit > 2,
            likely.isdisjoint(hit.entity.types),
            hit.part,
            -hit.similarity - hit.entity.popularity,
            hit.entity.key,
            hit.entity.name != hit.entity.label,
        )
    )
    best: dict[int, Hit] = {}
    for hit in plausible:
        best.setdefault(hit.entity.key, hit)
    kept = list(best.values())
    namesakes = sum(hit.fit == 0 for hit in kept)
    fitting = sum(hit.fit < 3 for hit in kept)
    kept = kept[: min(max(fitting, _LOOSE_CANDIDATES), namesakes + limit)]
    return Shortlist(
        text,
        kept,
        regular=min(namesakes, limit) + (_LOOSE_CANDIDATES if namesakes else 2 * _LOOSE_CANDIDATES),
        parts=parts,
        ambiguity=namesakes / max(len({hit.entity.key for hit in hits}), 1),
        known_words=known_words(text, hits),
    )


def decided(text: str, entity: Entity | None) -> Shortlist:
    """The shortlist of a cell whose answer is given."""
    name = fold(entity.name) if entity else ""
    return Shortlist(text, [Hit(entity, name, name, 0, 0, 1.0)] if entity else [], 1, 0, 1.0, 1.0, True)
