"""Whether a decision holds in a graph: whether its id still means what the person who gave it meant."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from alligator_tasks.errors import InputError
from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.linking.corrections import Correction, as_condition, plain
from alligator_tasks.linking.entities import STATEMENT, Entity, is_new_id, key_of, wikibase_id
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.plumbing.memo import Memo
from alligator_tasks.store.corrections import Corrections, Kept, Meaning
from alligator_tasks.store.packing import digest

_REMEMBERED = 50_000
_MOST_NAMESAKES = 50
_MOST_FACTS = 100
LANDMARKS = 8
_LEAST_FACTS = 2  # One fact may agree, or differ, by chance.
Landmarks = tuple[tuple[str, str], ...]


class Objection(NamedTuple):
    why: str
    final: bool = False  # Whether no confirmation can help.
    is_news: bool = True  # Whether the run should say so.


def name_of(entity: Entity) -> str:
    return entity.label or entity.name


def landmarks(entities: Iterable[Entity]) -> Landmarks:
    return tuple(islice({each.id: name_of(each) for each in entities if name_of(each)}.items(), LANDMARKS))


def _described(entity: Entity) -> set[int]:
    return {zlib.crc32(fold(entity.description).encode(errors="replace"))} if entity.description else set()


def _is_wikibase(entity: Entity, remote: bool = False) -> bool:
    """A list may number its own things Q1, Q2 and so on, but then its types are words."""
    return bool(wikibase_id(entity.key)) and (remote or any(map(wikibase_id, entity.types)))


def as_shown(graph: str, entity: Entity | None, others: Iterable[Entity]) -> Meaning:
    """From what a table's links hold, for a graph that is not at hand."""
    if entity and name_of(entity):
        return Meaning(graph, name_of(entity), entity.types, tuple(_described(entity)), wikibase=_is_wikibase(entity))
    return Meaning(graph, landmarks=landmarks(others))


def without_text(meaning: Meaning) -> Meaning:
    """It still tells its entity from others."""
    name_digest = digest(fold(meaning.name)) if meaning.name else meaning.name_digest
    return replace(meaning, name="", name_digest=name_digest, landmarks=(), mention="")


def _says_none(correction: Correction, entity: Entity | None) -> bool:
    """A new id also says that the graph lacks the thing, until the graph has that id."""
    return not correction.id or (is_new_id(correction.id) and not entity)


class IdCheck:
    """Asks one graph. Where that is the very graph of a decision, it only looks whether the id is still there."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self.identity = graph, graph.identity
        self._entities = Memo(self._load_entities, _REMEMBERED)
        self._facts = Memo(self._load_facts, _REMEMBERED)
        self._hits = Memo(self._load_hits, _REMEMBERED)
        self._objections: dict[str, Objection | None] = {}

    def _load_entities(self, ids: list[str]) -> list[Entity | None]:
        found = self._graph.entities(list(map(key_of, ids)))
        # A property is no answer. In a list, an id with a P is one only if it heads a column.
        values, is_list = self._graph.values, self._graph.profile.is_list
        properties = set(values.properties()) if values and is_list else {key for key in found if key < 0}
        return [None if (key := key_of(each)) in properties else found.get(key) for each in ids]

    def entities(self, ids: Iterable[str]) -> dict[str, Entity]:
        """Those that the graph has."""
        return {each: entity for each, entity in self._entities(filter(None, ids)).items() if entity}

    def _load_facts(self, ids: list[str]) -> list[set[int]]:
        entities = self.entities(ids)
        keys = [entity.key for entity in entities.values()]
        statements = self._graph.statements(keys)

        def facts(entity: Entity) -> set[int]:
            records = np.frombuffer(
                b"".join(each[entity.key][0] for each in statements if entity.key in each), STATEMENT
            )
            untyped = records[~np.isin(records["key"], entity.types)]
            return {zlib.crc32(each.tobytes()) for each in untyped} | _described(entity)

        return [facts(entities[each]) if each in entities else set() for each in ids]

    def _load_hits(self, texts: list[str]) -> list[list[Entity]]:
        return self._graph.search([Search(text, _MOST_NAMESAKES) for text in texts])

    def _named(self, name: str) -> set[str]:
        """The ids of the entities with exactly that label or alias."""
        return {hit.id for hit in self._hits([name])[name] if fold(name) in (fold(hit.name), fold(hit.label))}

    def _best_namesake(self, entity: Entity, name: str, facts: Iterable[int]) -> int:
        """The most of these facts that another entity of that name has, or -1."""
        others = self._facts(self._named(name) - {entity.id}).values()
        return max((len(each.intersection(facts)) for each in others), default=-1)

    def require(self, ids: Mapping[str, str]) -> None:
        """Each id comes with the words that say who gave it, and for what."""
        found = self.entities(ids)
        if lacking := [each for each in ids if each and each not in found and not is_new_id(each)]:
            more = f" (nor are {len(lacking) - 1} more)" if len(lacking) > 1 else ""
            raise InputError(
                f'{ids[lacking[0]]} "{lacking[0]}", which is not the id of an entity in this graph{more}; '
                'give one of its ids, or "none"'
            )

    def meanings(self, corrections: Sequence[Correction]) -> list[Meaning]:
        """Of decisions that are made for this graph."""
        entities = self.entities(each.id for each in corrections)
        facts = self._facts(entities)
        hits = self._hits(each.value for each in corrections if _says_none(each, entities.get(each.id)))

        def meaning(correction: Correction) -> Meaning:
            if _says_none(correction, entities.get(correction.id)):
                return self._of_none(correction.value, hits[correction.value])
            if not (entity := entities.get(correction.id)):
                return Meaning(self.identity, wikibase=self._graph.profile.wikibase_ids)
            own, name = tuple(sorted(facts[correction.id])[:_MOST_FACTS]), name_of(entity)
            wikibase = _is_wikibase(entity, self._graph.remote)
            shared = self._best_namesake(entity, name, own) if name and not wikibase else -1
            return Meaning(self.identity, name, entity.types, own, shared, wikibase)

        return list(map(meaning, corrections))

    def _near(self, text: str) -> list[Entity]:
        return self._hits([text])[text] or self._graph.search([Search(text, LANDMARKS, fuzzy=True)])[0]

    def _of_none(self, text: str, hits: list[Entity]) -> Meaning:
        """Its landmarks are the candidates that were turned down."""
        marks = landmarks(hits or self._near(text))
        return Meaning(self.identity, landmarks=marks, absent=not self._named(text), mention=text)

    def has(self, marks: Landmarks) -> bool:
        """Whether this is the graph that they come from, by whatever route and in whatever build."""
        found = self.entities(each for each, _ in marks)
        agreeing = [self._is_called(found[each], name) for each, name in marks if each in found]
        return 2 * sum(agreeing) > len(agreeing)

    def _is_called(self, entity: Entity, name: str) -> bool:
        return fold(name_of(entity)) == fold(name) or entity.id in self._named(name)

    def _is_meant(self, entity: Entity, then: Meaning) -> bool:
        name, wikibase = then.name or name_of(entity), _is_wikibase(entity, self._graph.remote)
        named = self._is_called(entity, name) if then.name else digest(fold(name)) == then.name_digest
        if named and (wikibase or then.wikibase):
            return True
        facts = self._facts([entity.id])[entity.id]
        kept = len(facts.intersection(then.facts))
        if not named:  # Renamed, or in another language. In a list, it is as likely to be the next row.
            most = kept >= _LEAST_FACTS and 2 * kept > min(len(facts), len(then.facts))
            return wikibase and then.wikibase and most and kept > self._best_namesake(entity, name, then.facts)
        if then.types and entity.types and set(then.types).isdisjoint(entity.types):
            return False
        if kept == len(then.facts):
            return True
        if not kept and min(len(facts), len(then.facts)) >= _LEAST_FACTS:
            return False
        return kept > max(then.shared, self._best_namesake(entity, name, then.facts))

    def _may_be(self, entity: Entity, correction: Correction, then: Meaning) -> bool:
        """For an id whose entity was not at hand. If the graph lacked it, it may since have gone to something else."""
        if then.landmarks:
            return self.has(then.landmarks)
        return (then.wikibase and _is_wikibase(entity, self._graph.remote)) or self._is_called(entity, correction.value)

    def _against_none(self, text: str, then: Meaning) -> Objection | None:
        if then.absent and (named := self._named(text)):
            if all(map(is_new_id, named)):  # The very end to which the decision was made.
                return Objection("the list has been given its new id", final=True, is_news=False)
            return Objection("this graph has an entity of that name")
        if self.has(then.landmarks) if then.landmarks else not self._near(text):
            return None
        return Objection("it was decided for another graph")

    def _objection(self, correction: Correction, then: Meaning | None, entity: Entity | None) -> Objection | None:
        if not (entity or _says_none(correction, entity)):
            return Objection("this graph has no such entity", final=True)
        if not then or then.graph == self.identity:
            return None
        if not entity:
            return self._against_none(then.mention or correction.value, then)
        if is_new_id(entity.id):  # The list has been given it since.
            return None
        if self._is_meant(entity, then) if then.name or then.name_digest else self._may_be(entity, correction, then):
            return None
        here = f'"{name_of(entity)}"' + (f" ({entity.description})" if entity.description else "")
        was = f'"{then.name}"' if then.name else "another entity" if then.name_digest else "unknown"
        return Objection(f"that id was {was}, and here is {here}")

    def objections(self, decisions: Sequence[Kept]) -> list[Objection | None]:
        """None for each decision that holds here. The graph is asked about each only once, and about many at a time."""
        keys = [digest(each.correction, each.meaning) for each in decisions]
        if new := {key: each for key, each in zip(keys, decisions, strict=True) if key not in self._objections}:
            entities = self.entities(each.correction.id for each in new.values())
            for key, each in new.items():
                self._objections[key] = self._objection(each.correction, each.meaning, entities.get(each.correction.id))
        return [self._objections[key] for key in keys]


def _key(line: Correction) -> str:
    """Without file, table or headers: a line stays the same line when those change."""
    return digest(plain(line.value), line.id, sorted(map(as_condition, line.where.values())))


class LineMeanings:
    """They come from equal corrections of any stored table, and from notes that outlast those tables."""

    def __init__(self, store: Corrections, id_check: IdCheck, lines: Iterable[Correction]) -> None:
        self._store, self._id_check = store, id_check
        by_key = {_key(line): line for line in lines if line.id}
        self._notes = store.notes(by_key)
        self._unsaved: dict[str, list[Meaning]] = {}
        self._known = defaultdict(list, {key: list(meanings) for key, meanings in self._notes.items()})
        for each in store.everywhere() if by_key else ():
            if each.meaning and (key := _key(each.correction)) in by_key and each.meaning not in self._known[key]:
                self._known[key].append(each.meaning)
        unread = [line for key, line in by_key.items() if not self._known[key]]
        for line, meaning in zip(unread, id_check.meanings(unread), strict=True):
            self._known[_key(line)].append(meaning)
        # All at once, since each is asked about later.
        id_check.objections([Kept(line, meaning) for key, line in by_key.items() for meaning in self._known[key]])
        self.note(Kept(by_key[key], each) for key in by_key.keys() - self._notes.keys() for each in self._known[key])

    def holds(self, line: Correction) -> bool:
        """A "none" cannot be mistaken for anything, so a file says it for every graph that it is given with."""
        return not line.id or None in self._id_check.objections([Kept(line, each) for each in self._known[_key(line)]])

    def of(self, lines: Sequence[Correction]) -> list[Meaning]:
        """One that does not hold here has no graph, so that it is stored beside any decision of its cells."""
        holding = list(map(self.holds, lines))
        here = iter(self._id_check.meanings([line for line, holds in zip(lines, holding, strict=True) if holds]))
        return [
            next(here) if holds else replace(self._known[_key(line)][-1], graph="")
            for line, holds in zip(lines, holding, strict=True)
        ]

    def note(self, lines: Iterable[Kept]) -> None:
        for each in lines:
            if each.correction.id and each.meaning:
                notes = self._notes.setdefault(key := _key(each.correction), [])
                if (note := without_text(each.meaning)) not in notes:
                    notes.append(note)
                    self._unsaved[key] = notes

    def save(self) -> None:
        self._store.keep_notes(self._unsaved)
        self._unsaved = {}
