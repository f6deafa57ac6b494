"""Entities, types and properties in the shapes that a client takes."""

from collections.abc import Mapping, Sequence
from typing import Any

from alligator_tasks.linking.entities import Entity
from alligator_tasks.reconciliation.matching import Candidate
from alligator_tasks.reconciliation.vocabulary import Term

Reply = dict[str, Any]
_WITHOUT_MARKUP = str.maketrans("<>", "‹›")


def named(term: Term) -> Reply:
    """A type or a property. OpenRefine puts their names into its page as HTML."""
    return {"id": term[0], "name": (term[1] or term[0]).translate(_WITHOUT_MARKUP)}


def types_of(terms: Sequence[Term]) -> list[Reply]:
    """OpenRefine does the same with a type's id, which cannot be changed. Such a type is not offered."""
    return [named(term) for term in terms if term[0] and "<" not in term[0]]


def _entity(entity: Entity) -> Reply:
    described = {"description": entity.description} if entity.description else {}
    return {"id": entity.id, "name": entity.label or entity.name or entity.id} | described


def suggestion(entity: Entity, terms: Mapping[int, Term]) -> Reply:
    return _entity(entity) | {"notable": types_of([terms[key] for key in entity.types])}


def candidate(found: Candidate, terms: Mapping[int, Term]) -> Reply:
    """Its features say how well each of its properties agrees with a value of the query, and what vetoes it."""
    agreements = {terms[each.property][0]: each.strength for each in sorted(found.evidence, key=lambda e: e.strength)}
    veto = [{"id": "veto", "name": found.veto, "value": True}] if found.veto else []
    return _entity(found.entity) | {
        "score": round(found.score * 100, 2),
        "match": found.match,
        "type": types_of([terms[key] for key in found.entity.types]),
        "features": [*({"id": prop, "value": strength} for prop, strength in agreements.items()), *veto],
    }
