"""A graph's types and properties: those that a user names, and what lies above an entity along some of them."""

import re
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from alligator_tasks.errors import SettingsError
from alligator_tasks.graphs.protocol import Graph, Search
from alligator_tasks.linking.arrays import ints
from alligator_tasks.linking.entities import NO_STATEMENTS, STATEMENT, Entity, key_of, wikibase_id
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.plumbing.memo import Memo
from alligator_tasks.settings.wording import called

_NAMESAKES = 50
_SHOWN = 12
_CLASS_DEPTH = 12


class Hierarchy:
    def __init__(self, graph: Graph, properties: Collection[int]) -> None:
        self._graph, self._properties = graph.about(properties), properties
        self.parents = Memo(self._load_parents, 100_000)

    def _load_parents(self, keys: list[int]) -> list[list[int]]:
        found = self._graph.objects(keys)
        records = (np.frombuffer(found.get(key, NO_STATEMENTS)[0], STATEMENT).tolist() for key in keys)
        return [[target for prop, _, target, _ in each if prop in self._properties] for each in records]

    def above(self, keys: Iterable[int], depth: int) -> dict[int, dict[int, int]]:
        """For each entity, those up to `depth` steps above it, with their distance."""
        above: dict[int, dict[int, int]] = {key: {} for key in keys}
        edges = {key: [key] for key in above}
        for distance in range(1, depth + 1):
            parents = self.parents(key for edge in edges.values() for key in edge)
            for key, edge in edges.items():
                known = above[key]
                new = {parent: distance for each in edge for parent in parents[each] if parent not in known}
                new.pop(key, None)
                known |= new
                edges[key] = list(new)
        return above


def classes_among(graph: Graph, entities: Sequence[Entity]) -> list[Entity]:
    """Those that are a subclass of something, or that are some entity's type."""
    objects = graph.objects([each.key for each in entities])

    def is_class(entity: Entity) -> bool:
        stated = np.frombuffer(objects.get(entity.key, NO_STATEMENTS)[0], STATEMENT)["property"]
        return bool(np.isin(stated, graph.profile.subclass_of).any()) or _has_members(graph, entity.key)

    return list(filter(is_class, entities))


def _has_members(graph: Graph, key: int) -> bool:
    if not graph.values:
        return False
    (holders,) = graph.values.holders(ints([key]), 1 << 40)
    return any(key in each.types for each in graph.entities(holders[:_NAMESAKES]).values())


def _is_called(term: Entity, name: str) -> bool:
    """By its label or its id. An IRI also goes by its end, with or without a prefix: birthDate, schema:birthDate."""
    ending = re.split("[/#:]", term.id)[-1] if ":" in term.id else None
    return fold(name) in (fold(term.label), fold(term.id)) or name.split(":", 1)[-1] == ending


def _unsearchable_types(graph: Graph, name: str) -> list[Entity]:
    """An index keeps some classes only for their members' sake."""
    above = Hierarchy(graph, graph.profile.subclass_of).above(graph.types(), _CLASS_DEPTH)
    found = graph.entities(sorted(set(above).union(*above.values())))
    return [each for each in found.values() if _is_called(each, name)]


def type_ids(graph: Graph, name: str, setting: str = "column_types") -> list[str]:
    """A label stands for every class that bears it."""
    name = name.strip()
    for spelt in dict.fromkeys([name, name.lower(), name.capitalize(), name.title()]):
        if graph.entities([key := key_of(spelt)]) or _has_members(graph, key):
            return [spelt]
    (hits,) = graph.search([Search(name, _NAMESAKES)]) if not wikibase_id(key_of(name)) else ([],)
    classes = classes_among(graph, [hit for hit in hits if fold(hit.name) == fold(name)])
    classes = classes or _unsearchable_types(graph, name)
    if not (labelled := [each for each in classes if fold(each.label) == fold(name)] or classes):
        raise SettingsError(
            f'{called(setting)}: the graph has no type "{name}"; give the id or the label of one that it has'
        )
    return list(dict.fromkeys(each.id for each in labelled))


def property_of(graph: Graph, name: str, setting: str = "add_columns") -> tuple[str, str]:
    """The id and label of a property that the setting names by either."""
    name, key = name.strip(), key_of(name.strip())
    used = graph.values.properties() if graph.values else [key] * (key < 0)
    known = graph.entities(used)
    if key in used and (graph.values or key in known):
        return name, (key in known and known[key].label) or name
    labelled = [each for each in known.values() if _is_called(each, name)]
    if len(labelled) == 1:
        return labelled[0].id, labelled[0].label
    if labelled:
        raise SettingsError(
            f'{called(setting)}: "{name}" may be {" or ".join(each.id for each in labelled)}; give one of these'
        )
    listed = [each.label for each in known.values()]
    example = "its IRI" if graph.profile.iris else "an id such as P569"
    advice = f"its entities have {', '.join(sorted(listed))}" if 0 < len(listed) <= _SHOWN else f"give {example}"
    raise SettingsError(f'{called(setting)}: "{name}" is not a property of the graph; {advice}')
