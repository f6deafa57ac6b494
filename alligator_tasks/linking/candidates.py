"""A batch's candidates with their features: what the fetch stage computes and the later stages read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from alligator_tasks.linking import traits
from alligator_tasks.linking.arrays import Array, Ragged, expand, factorize, index_in, ints, max_by, mix, take
from alligator_tasks.linking.entities import (
    COUNTRY_PROPERTIES,
    INSTANCE_OF,
    LOCATED_IN,
    STATEMENT,
    Entity,
    Kind,
    text_key,
)
from alligator_tasks.linking.evidence import (
    MENTIONED,
    SAME_COUNTRY,
    Evidence,
    links,
    literal_matches,
    mentions,
    readings,
    shared_countries,
)
from alligator_tasks.linking.folding import fold
from alligator_tasks.linking.grid import Cells, Grid
from alligator_tasks.linking.name_features import Features, name_features
from alligator_tasks.linking.row_features import HitWords, evidence_features, rival_places, stems, word_features
from alligator_tasks.linking.shortlist import Hit, Shortlist
from alligator_tasks.linking.tokens import content_words, words
from alligator_tasks.linking.traits import Family
from alligator_tasks.linking.values import Values, read_values

_MOST_STATEMENT_TRAITS = 40
_LONGEST_CONTEXT = 300
_PLACES = {
    "row_other_region": [LOCATED_IN],
    "row_other_country": COUNTRY_PROPERTIES[:1],
    "row_other_nation": COUNTRY_PROPERTIES[1:],
}


@dataclass
class Retrieved:
    """What the graph says about a batch."""

    shortlists: list[Shortlist]
    cell_shortlist: Array  # -1 for a cell that was not looked up.
    objects: Mapping[int, bytes]
    literals: Mapping[int, bytes]
    superclasses: Mapping[int, Sequence[int]]
    type_labels: Mapping[int, str]
    regions: Mapping[int, Sequence[int]]  # Those around a region that some candidate lies in.
    place_types: Mapping[int, Sequence[int]]  # Of those regions, and of candidates' countries.


class Candidates(msgspec.Struct):
    """A hit is an entity found for a mention. A pair is a hit in one of the cells with that mention."""

    cells: Cells
    cell_mention: np.ndarray  # A key of the folded text.
    entities: list[Entity]  # For each hit.
    classes: Ragged  # For each hit: what it is an instance of.
    traits: Ragged
    hit_features: dict[str, np.ndarray]
    pair_cell: np.ndarray  # Ascending.
    pair_hit: np.ndarray
    pair_features: dict[str, np.ndarray]
    evidence: Evidence

    def feature(self, name: str) -> Array:
        """One value for each pair."""
        return self.hit_features[name][self.pair_hit] if name in self.hit_features else self.pair_features[name]


def _statements(packed: Mapping[int, bytes], keys: Sequence[int]) -> Ragged:
    blobs = [packed.get(key, b"") for key in keys]
    return Ragged(ints(map(len, blobs)) // STATEMENT.itemsize, np.frombuffer(b"".join(blobs), STATEMENT))


def _with_regions(objects: Ragged, regions: Mapping[int, Sequence[int]]) -> Ragged:
    """What lies in a county also lies in its state."""
    inside = np.flatnonzero(objects.values["property"] == LOCATED_IN)
    around = Ragged.of([regions.get(key, ()) for key in objects.values["key"][inside].tolist()])
    added = objects.values[inside[around.owner]]
    added["key"] = around.values
    return objects.joined(Ragged.group(objects.owner[inside[around.owner]], added, len(objects.counts)))


def _targets(objects: Ragged, *properties: int) -> Ragged:
    return Ragged(objects.counts, objects.values["key"]).where(np.isin(objects.values["property"], properties))


def _context(text: str, values: Values) -> str:
    """Numbers and dates are reduced to their year, so that their spelling changes nothing."""
    if values.is_date or values.numbers or values.point:
        return " ".join(str(date // 10000) for date in values.dates)
    return text[:_LONGEST_CONTEXT]


def _hit_words(hits: Sequence[Hit], type_labels: Mapping[int, str]) -> HitWords:
    descriptions = [fold(hit.entity.description) for hit in hits]
    names, searched = words([hit.name for hit in hits]), words([hit.searched for hit in hits])
    itself = np.arange(len(hits))
    description = content_words(descriptions)
    kinds = [
        " ".join([text, hit.name, *[type_labels.get(key, "") for key in hit.entity.types]])
        for hit, text in zip(hits, descriptions, strict=True)
    ]
    return HitWords(
        descriptions,
        description.where(~description.within(names, itself)),
        names.where(~names.within(searched, itself)),
        stems(kinds),
    )


def _traits(
    hits: Sequence[Hit], entity: Array, objects: Ragged, literals: Ragged, around: HitWords, found: Retrieved
) -> Ragged:
    types = Ragged.of([hit.entity.types for hit in hits])
    code, first = factorize(types.values)
    above = Ragged.of([(key, *found.superclasses.get(key, ())) for key in types.values[first].tolist()])
    place, classes = above.take(code)
    records = objects.values
    position = expand(np.zeros_like(objects.counts), objects.counts)[1]
    statements = Ragged(objects.counts, mix(records["property"], records["key"]))
    statements = statements.where((position < _MOST_STATEMENT_TRAITS) & (records["property"] != INSTANCE_OF))
    properties = Ragged(objects.counts, records["property"]).joined(
        Ragged(literals.counts, literals.values["property"])
    )
    # What makes an indirect agreement possible counts as a property, so that its absence can count against.
    possible = Ragged.flagged(_targets(objects, *COUNTRY_PROPERTIES).counts[entity] > 0, SAME_COUNTRY)
    possible = possible.joined(Ragged.flagged(around.description.counts > 0, MENTIONED))
    one = np.ones(len(hits), np.int64)
    manner = Ragged(one, ints(hit.fit + 4 * min(hit.part, 2) for hit in hits))
    families = {
        Family.TYPE: types,
        Family.CLASS: Ragged.group(types.owner[place], classes, len(hits)).distinct(),
        Family.STATEMENT: statements.distinct().select(entity),
        Family.PROPERTY: properties.distinct().select(entity).joined(possible),
        Family.DESCRIPTION: around.description,
        Family.NAME: manner.joined(around.extra),
        Family.PLACE: _targets(objects, LOCATED_IN, *COUNTRY_PROPERTIES).distinct().select(entity),
        Family.ENTITY: Ragged(one, ints(hit.entity.key for hit in hits)),
    }
    return traits.gather(len(hits), families)


def _classes(hits: Sequence[Hit], entity: Array, objects: Ragged) -> Ragged:
    """From the statements if there are any, because a hit's types include occupations."""
    stated = _targets(objects, INSTANCE_OF)
    stated, listed = stated.select(entity), Ragged.of([hit.entity.types for hit in hits])
    listed = listed.where(objects.counts[entity][listed.owner] == 0)
    return stated.joined(listed).distinct()


def _narrow(features: Features) -> Features:
    return {name: values.astype(np.float32) for name, values in features.items()}


def build_candidates(grid: Grid, found: Retrieved) -> Candidates:
    cells, shortlists = grid.cells, found.shortlists
    sizes = ints(len(each.hits) for each in shortlists)
    starts = np.cumsum(sizes) - sizes
    hits = [hit for each in shortlists for hit in each.hits]
    mention = np.repeat(np.arange(len(sizes)), sizes)
    keys = ints(hit.entity.key for hit in hits)
    entity, first = factorize(keys)
    keys = keys[first]
    objects, literals = _statements(found.objects, keys.tolist()), _statements(found.literals, keys.tolist())
    statement_counts, objects = objects.counts + literals.counts, _with_regions(objects, found.regions)
    folds = {text: fold(text) for text in set(grid.texts)}
    folded = [folds[text] for text in grid.texts]
    headers = [column.name for column in grid.columns]
    values = [read_values(text, headers[i]) for text, i in zip(grid.texts, cells.column.tolist(), strict=True)]
    said = readings(values, folded)

    pair_cell, pair_hit = expand(take(starts, found.cell_shortlist), take(sizes, found.cell_shortlist))
    fit = np.array([max(hit.similarity, 0.7 if hit.fit == 2 else 0) for hit in hits]) ** 2
    evidence = links(cells, pair_cell, entity[pair_hit], keys, objects, fit[pair_hit])
    evidence += literal_matches(cells, pair_cell, entity[pair_hit], literals, said)

    # The far end of a long shortlist stays only where the row speaks for it.
    regular = np.arange(len(hits)) - starts[mention] < ints(each.regular for each in shortlists)[mention]
    speaks = (evidence.strength >= 0.4) & evidence.stated & (evidence.cell != pair_cell[evidence.pair])
    # Being in the row's country may single out a namesake, but not a name that fits less well.
    famous = np.array([hit.entity.popularity > 0.3 for hit in hits] + [False])[np.append(pair_hit, -1)]
    speaks &= ~famous[evidence.partner] | (fit[pair_hit[evidence.pair]] > 0.7)
    kept = regular[pair_hit] | (max_by(evidence.pair, speaks, len(pair_hit)) > 0)
    evidence = evidence.where(kept[evidence.pair] & (kept[evidence.partner] | (evidence.partner < 0)))
    renumbered = np.append(np.cumsum(kept) - 1, -1)
    evidence.pair, evidence.partner = renumbered[evidence.pair], renumbered[evidence.partner]
    pair_cell, pair_hit = pair_cell[kept], pair_hit[kept]

    hit_features = name_features(shortlists, hits, mention)
    used = np.flatnonzero(np.bincount(pair_hit, minlength=len(hits)))
    hit_features = {name: feature[used] for name, feature in hit_features.items()}
    hits, entity, pair_hit = [hits[i] for i in used.tolist()], entity[used], index_in(pair_hit, used)

    stated = np.zeros((len(keys), len(Kind)), bool)
    stated[literals.owner, literals.values["kind"]] = True
    around = _hit_words(hits, found.type_labels)
    hit_features |= {
        "record_statements": np.minimum(np.log1p(statement_counts)[entity], 4) / 4,
        "record_typed": np.array([bool(hit.entity.types) for hit in hits], bool),
        "record_described": np.array([bool(text) for text in around.descriptions], bool),
    }
    context = [_context(text, value) for text, value in zip(folded, values, strict=True)]
    countries = _targets(objects, *COUNTRY_PROPERTIES)
    stated[:, Kind.ENTITY] = countries.counts > 0
    exact = hit_features["name_exact"][pair_hit]
    compatriots, located = shared_countries(cells, pair_cell, countries.select(entity[pair_hit]), exact)
    beyond = around.description.joined(around.extra).distinct().select(pair_hit)
    evidence += compatriots + mentions(cells, pair_cell, beyond, content_words(context))
    fame = np.append(hit_features["fame"][pair_hit], 0)
    pair_features = evidence_features(cells, pair_cell, evidence, said, stated[entity[pair_hit]], located, fame)
    types = Ragged.of([hit.entity.types for hit in hits]).select(pair_hit)
    for name, properties in _PLACES.items():
        places = _targets(objects, *properties)
        kinds = Ragged.of([found.place_types.get(key, ()) for key in places.values.tolist()])
        kinds = Ragged.group(places.owner[kinds.owner], kinds.values, len(keys)).distinct().select(entity[pair_hit])
        pair_features[name] = rival_places(cells, pair_cell, evidence, kinds, types.where(exact[types.owner]))
    pair_features |= word_features(cells, pair_cell, pair_hit, around, context, [fold(h) for h in headers])
    return Candidates(
        cells=cells,
        cell_mention=take(ints(text_key(fold(each.text)) for each in shortlists), found.cell_shortlist),
        entities=[hit.entity for hit in hits],
        classes=_classes(hits, entity, objects),
        traits=_traits(hits, entity, objects, literals, around, found),
        hit_features=_narrow(hit_features),
        pair_cell=pair_cell,
        pair_hit=pair_hit,
        pair_features=_narrow(pair_features),
        evidence=evidence,
    )
