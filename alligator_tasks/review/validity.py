"""Decisions on a linked table, whose graph need not be the one that the server has now."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from alligator_tasks.corrections.meaning import as_shown, landmarks
from alligator_tasks.linking.corrections import Correction
from alligator_tasks.linking.entities import Entity, is_new_id, key_of
from alligator_tasks.plumbing.memo import Memo
from alligator_tasks.review.entity_search import EntitySearch, Found
from alligator_tasks.store.corrections import Kept, Meaning
from alligator_tasks.store.packing import digest
from alligator_tasks.store.tables import StoredTable

_REMEMBERED = 10_000
_NEARBY = 100  # Entities, among which landmarks are chosen.


def _is_none(correction: Correction) -> bool:
    """Or a new id, which is for what the graph lacks too."""
    return not correction.id or is_new_id(correction.id)


class Validity:
    """What a table shows is about the graph that it was linked to. The server's may speak for that one only if it
    is a build of it, or another route to it."""

    def __init__(self, stored: StoredTable, search: EntitySearch, linked: Callable[[], list[Entity]]) -> None:
        self._graph, self._applied = stored.produced_by["graph"], set(stored.corrections)
        self._search, self._linked = search, cache(linked)
        self._is_kin = cache(self._ask_if_kin)
        self._found = Memo(self._load, _REMEMBERED)
        self._verdicts: dict[str, bool] = {}

    def _ask_if_kin(self, identity: str | None) -> bool:
        if identity in (None, self._graph):
            return identity is not None
        with self._search.id_check() as id_check:
            return not (marks := landmarks(self._linked())) or id_check.has(marks)

    def _is_its_own(self, each: Kept) -> bool:
        if each.meaning is None or digest(each.correction) in self._applied:
            return True
        return each.meaning.graph == self._graph and bool(each.meaning.name or _is_none(each.correction))

    def is_at_hand(self) -> bool:
        """Whether the server's graph may speak for the table's."""
        return self._is_kin(self._search.identity_if_any())

    def judge(self, kept: Sequence[Kept]) -> str | None:
        """The identity of the graph on which it depends which of them hold, if it depends on one."""
        return None if all(map(self._is_its_own, kept)) else self._search.identity_if_any()

    def holding(self, kept: Sequence[Kept]) -> list[Kept]:
        """Those that hold in the table's graph."""
        others = [each for each in kept if not self._is_its_own(each)]
        if not others or not self._is_kin(identity := self._search.identity_if_any()):
            return list(filter(self._is_its_own, kept))
        if new := {key: each for each in others if (key := digest(identity, each)) not in self._verdicts}:
            with self._search.id_check() as id_check:
                objections = id_check.objections(list(new.values()))
            self._verdicts |= {key: each is None for key, each in zip(new, objections, strict=True)}
        return [each for each in kept if self._is_its_own(each) or self._verdicts[digest(identity, each)]]

    def meanings(self, corrections: Sequence[Correction], candidates: Callable[[], list[Entity]]) -> list[Meaning]:
        """An id among the cells' candidates means that candidate. Any other came from the server's graph."""
        identity = self._search.identity_if_any()
        if identity == self._graph and not self._search.is_paced:  # There, each question costs seconds.
            return self._search.meanings(corrections)
        offered = {each.id: each for each in candidates()}
        knows_none = identity != self._graph and self._is_kin(identity)
        own = {*offered} if knows_none else {*offered, *(each.id for each in corrections if _is_none(each))}
        asked = iter(self._search.meanings([each for each in corrections if each.id not in own]))
        nearby = [*offered.values(), *self._linked()][:_NEARBY]
        return [
            as_shown(self._graph, offered.get(each.id), nearby) if each.id in own else next(asked)
            for each in corrections
        ]

    def _load(self, ids: list[str]) -> list[Found | None]:
        found = self._search.entities(ids) if self.is_at_hand() else {}
        return [found.get(each) for each in ids]

    def entities(self, ids: Iterable[str], kept: Sequence[Kept]) -> dict[str, Found]:
        """Without the graph, they have the names that they had when they were chosen."""
        found = self._found(filter(None, ids))
        names = {each.correction.id: each.meaning.name for each in kept if each.meaning}
        return {
            each: entity or Found(Entity(each, key_of(each), "", names.get(each, "")), {})
            for each, entity in found.items()
        }
