"""Makes a batch's candidates of the graph's answers: pairs each cell with its hits, and computes their features."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from alligator_tasks.linking.arrays import (
    Array,
    Ragged,
    distinct_texts,
    expand,
    factorize,
    index_in,
    ints,
    max_by,
    mix,
    rank_by,
    sum_by,
    take,
)
from alligator_tasks.linking.compare import evidence as agreements
from alligator_tasks.linking.compare.candidates import Candidates, cell_offers
from alligator_tasks.linking.compare.evidence import WORDS, Evidence, Pairs, from_other_columns, stated_evidence
from alligator_tasks.linking.compare.findings import CellHits, Findings
from alligator_tasks.linking.compare.parsed import ParsedCells
from alligator_tasks.linking.compare.records import Implied, Records, Retrieved, placed
from alligator_tasks.linking.compare.shortlist import Fit, Hit
from alligator_tasks.linking.entities import text_keys
from alligator_tasks.linking.features.names import NAME_FEATURES, Names
from alligator_tasks.linking.features.rivals import RIVALS_READ, among_rivals
from alligator_tasks.linking.features.rows import ROW_FEATURES, RowView
from alligator_tasks.linking.features.texts import TEXT_FEATURES, TextView
from alligator_tasks.linking.grid import Cells
from alligator_tasks.linking.text.coarse_types import with_places
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.mentions import Derivation
from alligator_tasks.linking.text.tokens import content_words, stems, words
from alligator_tasks.linking.weights.habits import habits, pairing_keys
from alligator_tasks.linking.weights.nearness import levels_reached
from alligator_tasks.linking.weights.traits import Family, gather, record_traits

_SPEAKS = 0.4  # The least strength of evidence that keeps a far hit.
_SINGLES_OUT = 0.9
_FEW, _CROWD = 2, 10
_FAMOUS = 0.3
_LONGER_FIT = 0.7
_GOOD_FIT = 0.7
# The later stages compute with these, whatever the models ask for.
_ALWAYS = (*RIVALS_READ, "name_close", "name_by_chance", "record_statements", "record_described")


class _Listing(NamedTuple):
    """Every pair, before the far hits that their row does not speak for are dropped."""

    cell: Array
    hit: Array
    regular: Array
    by_record: Array


def _listing(found: CellHits, keys: Array) -> _Listing:
    """`keys` are the hits' entities."""
    sizes, own = ints(len(each.hits) for each in found.shortlists), found.cell_shortlist
    starts, named = np.cumsum(sizes) - sizes, sizes.sum()
    cell, hit = expand(take(starts, own), take(sizes, own))
    regular = hit - starts[own[cell]] < ints(each.regular for each in found.shortlists)[own[cell]]
    cell = np.append(cell, ints(each.cell for each in found.row_hits))
    hit, regular = np.append(hit, np.arange(named, len(keys))), np.append(regular, np.ones(len(found.row_hits), bool))
    group, first = factorize(mix(cell, keys[hit]))
    order = np.argsort(cell[first], kind="stable")
    regular, first = max_by(group, regular, len(first))[order] > 0, first[order]
    return _Listing(cell[first], hit[first], regular, hit[first] >= named)


def _records(hits: Sequence[Hit], retrieved: Retrieved) -> tuple[Records, Array]:
    """With each hit's place among them. A remote graph tells more of an entity with a hit than by its id, and
    the name that was found may tell where it lies."""
    places: dict[tuple[object, ...], int] = {}
    told = ((e.key, e.description, e.types, placed(e.name)) for e in (hit.entity for hit in hits))
    record = ints(places.setdefault(each, len(places)) for each in told)
    return Records([hits[at].entity for at in factorize(record)[1].tolist()], retrieved), record


def _identified(found: CellHits, pairs: Pairs, records: Records) -> Evidence:
    row_hits = [each for each in found.row_hits if each.identifier >= 0]
    wanted = mix(ints(each.cell for each in row_hits), ints(each.hit.entity.key for each in row_hits))
    pair, strength = index_in(wanted, mix(pairs.cell, records.keys[pairs.record])), [each.strength for each in row_hits]
    cell = ints(each.identifier for each in row_hits)
    return Evidence.of_values(pair, cell, Implied.IDENTIFIED, WORDS, np.array(strength))


def _spoken_for(evidence: Evidence, fit: Array, famous: Array) -> Array:
    """For each pair. Being in the row's country may single out a namesake, but not a name that fits less well."""
    broad = np.append(famous, False)[evidence.partner]
    speaks = (evidence.strength >= _SPEAKS) & ~np.isin(evidence.prop, (Implied.SAME_ENTITY, Implied.COUNTRY))
    return max_by(evidence.pair, speaks & (~broad | (fit[evidence.pair] > _GOOD_FIT)), len(fit)) > 0


def _outshone(pairs: Pairs, evidence: Evidence, exact: Array) -> Array:
    """The rest of a crowd of namesakes, once the row singles out a few. A list's records are full, so these others
    all contradict it; and those that were fetched are only some of them."""
    size, own = len(pairs.cells), evidence.where((evidence.strength >= _SINGLES_OUT) & exact[evidence.pair]).strongest()
    group, first = factorize(mix(pairs.cell[own.pair], own.cell, own.prop))
    telling = (sum_by(group, None, len(first)) <= _FEW)[group] & (own.prop != Implied.SAME_ENTITY)
    singled = max_by(own.pair, telling, len(exact)) > 0
    settled = (sum_by(pairs.cell, exact, size) >= _CROWD) & (max_by(pairs.cell, singled, size) > 0)
    support = evidence.by_cell(evidence.strength, len(exact))
    return settled[pairs.cell] & exact & ~singled & (rank_by(pairs.cell, (support + 1) * ~singled * exact) >= _FEW)


def _word_evidence(pairs: Pairs, hit: Array, names: Names, parsed: ParsedCells) -> Evidence:
    described = names.description_words.joined(names.extra_words).distinct().select(hit)
    found = [
        agreements.compatriots(pairs, names.records, names.fit[hit] == Fit.EXACT),
        agreements.shared_words(pairs, Implied.DESCRIBED, described, content_words(parsed.words)),
        agreements.shared_words(pairs, Implied.KIND, names.kind_stems.select(hit), with_places(stems(parsed.words))),
    ]
    return from_other_columns(Evidence.together(found), pairs)


def _traits(names: Names, texts: TextView) -> Ragged:
    is_within = (names.derivation == Derivation.WITHIN).tolist()
    mentions = zip(names.searched, names.shortlists, is_within, strict=True)
    written = words([segment if is_part else fold(each.mention.text) for segment, each, is_part in mentions])
    found = names.differences
    # In a near name, a word that is not equal is mostly a typo.
    is_left = index_in(mix(written.owner, written.values), mix(found.owner, found.key)[found.is_left]) >= 0
    is_left |= (names.fit != Fit.CLOSE)[written.owner]
    dropped = written.where(~written.within(names.name_words, names.itself) & is_left)
    derivation = np.maximum(names.derivation, Derivation.TRANSLITERATED)
    own = {
        Family.DESCRIPTION: names.description_words,
        Family.WORDING: names.extra_words.joined(Ragged(dropped.counts, ~dropped.values)),
        Family.HABIT: habits(found, len(derivation)),
        Family.FIT: Ragged(np.ones(len(derivation), np.int64), mix(names.fit, derivation)),
        Family.PAIRING: pairing_keys(found, len(derivation)),
    }
    if names.records.found.crowding is not None:
        has_exact = np.array([each.ambiguity > 0 for each in names.shortlists], bool)
        own[Family.NEARNESS] = levels_reached(names.chance, has_exact)
    own[Family.AROUND], own[Family.NAMED] = texts.traits()
    return record_traits(names.records).select(names.record).joined(gather(own))


def _kept_pairs(
    cells: Cells, parsed: ParsedCells, found: CellHits, records: Records, record: Array
) -> tuple[_Listing, Evidence]:
    """The far end of a long shortlist stays only where the row speaks for it. So does any inexact name for what stands
    beside a mention: "Japan" after a university is no "Japan Atomic Energy Agency"."""
    hits = found.hits
    listing = _listing(found, records.keys[record])
    pairs = Pairs(cells, listing.cell, record[listing.hit])
    is_longer = ints([hit.fit for hit in hits]) == Fit.LONGER
    fit = np.maximum([hit.similarity for hit in hits], _LONGER_FIT * is_longer)[listing.hit] ** 2
    evidence = Evidence.together([stated_evidence(pairs, records, parsed, fit), _identified(found, pairs, records)])
    famous = np.array([hit.entity.popularity > _FAMOUS for hit in hits], bool)[listing.hit]
    is_beside = cells.column_is_side[cells.column[listing.cell]]
    kept = (listing.regular & ~(is_beside & (fit < 1))) | _spoken_for(evidence, fit, famous)
    if records.profile.is_list:
        kept &= ~_outshone(pairs, evidence, fit == 1)
    return _Listing(*(each[kept] for each in listing)), evidence.of_pairs(kept)


def build_candidates(findings: Findings, wanted: Collection[str] | None = None) -> Candidates:
    """With the `wanted` features, or with all."""
    grid, parsed, found, retrieved = findings
    cells, hits, wanted = grid.cells, found.hits, wanted and {*wanted, *_ALWAYS}
    records, record = _records(hits, retrieved)
    listing, evidence = _kept_pairs(cells, parsed, found, records, record)
    pair_hit, first = factorize(listing.hit)
    hits = [hits[at] for at in listing.hit[first].tolist()]
    shortlists = [found.shortlists[at] for at in found.cell_shortlist[listing.cell[first]].tolist()]
    own, kept = factorize(record := record[listing.hit[first]])
    names = Names(hits, shortlists, records.select(record[kept]), own)
    pairs = Pairs(cells, listing.cell, names.record[pair_hit])
    evidence = Evidence.together([evidence, _word_evidence(pairs, pair_hit, names, parsed)])
    rows = RowView(grid, parsed, names, listing.cell, pair_hit, listing.by_record, evidence)
    texts, (place, folded) = TextView(grid, names, listing.cell, pair_hit), distinct_texts(parsed.folded)
    candidates = Candidates(
        cells=cells,
        cell_text=text_keys(folded)[place],
        cell_offers=cell_offers(cells, parsed),
        member_texts=grid.member_texts,
        entities=[msgspec.structs.replace(hit.entity, longer_names=()) for hit in hits],
        classes=names.records.classes.select(names.record),
        traits=_traits(names, texts),
        hit_features=NAME_FEATURES.compute(names, wanted),
        pair_cell=listing.cell,
        pair_hit=pair_hit,
        pair_features=ROW_FEATURES.compute(rows, wanted) | TEXT_FEATURES.compute(texts, wanted),
        evidence=evidence,
        differences=rows.differences,
        headers=[each.name for each in grid.columns],
        lack_rivals=names.records.found.hides_rivals,
    )
    return among_rivals(candidates, wanted)
