"""Which columns name the graph's entities, and what kind of entity they are likely to be."""

from collections import Counter
from collections.abc import Sequence

from alligator_tasks.linking import vocabulary
from alligator_tasks.linking.folding import fold
from alligator_tasks.linking.forms import CODES, NAMES, PROSE, is_sentence, spread
from alligator_tasks.linking.mentions import Manner, read_mention
from alligator_tasks.linking.natures import kind_of
from alligator_tasks.linking.reading.sample import Probe, Sample
from alligator_tasks.linking.shortlist import Fit, Shortlist
from alligator_tasks.linking.table import GRAPH_IDS

_WORTH = {Fit.EXACT: 1.0, Fit.CLOSE: 0.7, Fit.LONGER: 0.4, Fit.LOOSE: 0.0}
_WELL_KNOWN, _HARDLY_KNOWN = 0.4, 0.1
_TRIED = 6  # Values of a column that does not look like names.
_LEAST_PROFILED = 6
_MOST_TYPES = 4


def known_share(shortlists: Sequence[Shortlist]) -> float:
    """The share of the sampled names that the graph has, exactly or nearly."""
    fits = [min((hit.fit for hit in each.hits), default=Fit.LOOSE) for each in shortlists]
    return sum(_WORTH[Fit(fit)] for fit in fits) / max(len(fits), 1)


def named_share(shortlists: Sequence[Shortlist]) -> float:
    """The share that it has exactly, and whole."""
    return sum(bool(each.namesakes) for each in shortlists) / max(len(shortlists), 1)


def _closeness(shortlists: Sequence[Shortlist]) -> float:
    def best(found: Shortlist) -> float:
        return max((hit.similarity for hit in found.hits if hit.spelling.manner < Manner.LATER_PART), default=0.0)

    return sum(map(best, shortlists)) / max(len(shortlists), 1)


def likely_types(shortlists: Sequence[Shortlist]) -> tuple[int, ...]:
    """The types that fit most of a column's names, if one also counts longer names such as "Cook County"."""
    cover = Counter(
        key
        for each in shortlists
        for key in {key for hit in each.hits if hit.fit < Fit.LOOSE for key in hit.entity.types}
    )
    least = max(3, len(shortlists) / 5, max(cover.values(), default=0) / 2)
    return tuple(
        sorted((key for key in cover if cover[key] >= least), key=lambda key: (-cover[key], key))[:_MOST_TYPES]
    )


def implied_words(shortlists: Sequence[Shortlist]) -> str:
    """What most often stands beside the column's names in longer ones."""
    cover = Counter(
        words
        for each in shortlists
        for words in {
            " ".join(hit.name.replace(hit.searched, "", 1).split())
            for hit in each.hits
            if hit.fit == Fit.LONGER and hit.searched in hit.name
        }
    )
    best = min(cover, key=lambda words: (-cover[words], words), default="")
    return best if cover[best] >= max(3, len(shortlists) / 6) else ""


def _are_bare_codes(values: Sequence[str]) -> bool:
    lengths = Counter(len(text) for text in values if text.isupper() and " " not in text)
    return len(values) > 2 and max(lengths.values(), default=0) >= 0.8 * len(values)


def _only_describes(sample: Sample) -> bool:
    """As "French, 1821 - 1880" does: life dates, around a few words that recur."""
    dated = [
        m.spellings[1].text
        for each in sample.values
        if len((m := read_mention(each)).spellings) > 1 and m.qualifiers and m.qualifiers[0][-4:].isdecimal()
    ]
    return len(dated) * 2 > len(sample.values) >= _LEAST_PROFILED and len(set(dated)) <= 0.6 * len(dated)


def _shared_type(found: Sequence[Shortlist]) -> float:
    cover = Counter(key for each in found for key in {key for entity in each.namesakes for key in entity.types})
    return max(cover.values(), default=0) / max(len(found), 1)


def _names_anything(sample: Sample, probe: Probe) -> bool:
    """Against a graph of everything. A column of names that it lacks is still one of entities, to be not found."""
    codes, values = sample.column.codes, sample.values
    if sample.form == PROSE:
        return named_share(probe.shortlists(spread(values, _TRIED), thorough=False)) >= _WELL_KNOWN
    if sample.form != NAMES or _only_describes(sample):
        return False
    if not vocabulary.KIND_WORDS.isdisjoint(sample.words) and (
        sample.column.role == "kind" or all(map(str.islower, values))
    ):
        return False
    found = probe.shortlists(values, codes)
    if codes:
        return known_share(found) >= _HARDLY_KNOWN or codes != GRAPH_IDS
    if _are_bare_codes(values):  # Nearly any three letters are something's alias, but not of things of one type.
        return _shared_type(found) >= 0.6
    proper = sum(not text[0].islower() and not is_sentence(text, 4) for text in values) > len(values) / 2
    known = known_share(found)
    return known >= _WELL_KNOWN or (proper and (known >= _HARDLY_KNOWN or bool(probe.looks_like_entities(values))))


def _choose_for_list(samples: Sequence[Sample], probe: Probe) -> list[Sample]:
    """A list is of few kinds, so a column is linked if it fits best, or if the list has its names as they are.
    One whose values the list has as facts about its entities, such as their countries, is evidence."""
    tried = [
        each
        for each in samples
        if each.column.kind != "IGNORED"
        and each.column.role in ("value", "name", "list", "kind")
        and each.form in (NAMES, PROSE, CODES)
    ]
    merits, chosen = [], []
    for sample in tried:
        found = probe.shortlists(sample.values, sample.column.codes, sample.form != CODES)
        named, held = named_share(found), sum(probe.held(sample.values, sample.column.codes)) / len(sample.values)
        is_fact = held > named
        sample.settle(looked_up=named >= _HARDLY_KNOWN and not is_fact)
        headed = not vocabulary.NAME_WORDS.isdisjoint(sample.words)
        merits.append((named + _closeness(found) + 0.1 * headed - 0.1 * sample.repeats - 2 * held * is_fact, sample))
        chosen += [sample] * (named >= 0.5 and not is_fact)
    has_subject = any(each.column.kind == "NE" for each in samples)
    best = max(
        (each for each in merits if each[1].kind_is_open and each[1].is_text), key=lambda each: each[0], default=None
    )
    return chosen + ([best[1]] if best and (not has_subject or best[0] >= 1) else [])


def _last_resort(samples: Sequence[Sample], probe: Probe) -> list[Sample]:
    """Linking no column is the worst answer, so the one that the graph knows best is tried."""
    tried = [each for each in samples if each.kind_is_open and each.form in (NAMES, PROSE)]
    known = [known_share(probe.shortlists(spread(each.values, _TRIED), each.column.codes)) for each in tried]
    return [tried[known.index(max(known))]] if tried and max(known) >= _HARDLY_KNOWN else []


def choose_entity_columns(samples: Sequence[Sample], probe: Probe) -> None:
    if probe.profile.is_list:
        chosen = _choose_for_list(samples, probe)
    else:
        for sample in samples:
            sample.settle(
                looked_up=sample.form == NAMES
                and sample.column.kind != "IGNORED"
                and sample.column.role in ("value", "list", "kind")
            )
        chosen = [each for each in samples if each.kind_is_open and _names_anything(each, probe)]
        if not chosen and all(each.column.kind != "NE" for each in samples):
            chosen = _last_resort(samples, probe)
    for sample in chosen:
        if sample.kind_is_open:
            sample.settle(kind="NE")


def _ner_label(found: Sequence[Shortlist], sample: Sample, probe: Probe) -> str:
    best = [each.namesakes[0] for each in found if each.namesakes]
    if not best and not probe.profile.is_list:
        return probe.looks_like_entities(sample.values) or "OTHERS"
    terms = probe.terms(key for entity in best for key in entity.types)
    kinds = [set(fold(" ".join(kind_of(terms[key][1]) for key in entity.types)).split()) for entity in best]
    counts = {
        "PERS": sum(not set(probe.profile.people).isdisjoint(entity.types) for entity in best),
        "LOC": sum(bool(words & vocabulary.PLACE_WORDS) for words in kinds),
        "ORG": sum(bool(words & vocabulary.ORGANISATION_WORDS) for words in kinds),
    }
    return next((label for label, count in counts.items() if count * 2 > len(best)), "OTHERS")


def describe_entities(sample: Sample, probe: Probe) -> None:
    """Of a column that is linked: its label, unless the user gave one, and what its entities are likely to be."""
    column = sample.column
    role = column.role if column.role in ("list", "identifier", "kind") else "name"
    sample.settle(looked_up=True, role=role)
    unlabelled = column.label in ("STRING", "NUMBER", "DATETIME")
    if role == "identifier" and column.of is None:
        sample.settle(label="OTHERS" if unlabelled else column.label)
    elif unlabelled or len(sample.values) >= _LEAST_PROFILED:
        found = probe.shortlists(sample.values, column.codes)
        sample.settle(label=_ner_label(found, sample, probe) if unlabelled else column.label)
        if len(found) >= _LEAST_PROFILED:
            sample.settle(likely_types=likely_types(found), implied=implied_words(found))
