"""Which columns name the graph's entities, and what kind of entity they are likely to be."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from alligator_tasks.linking.compare.shortlist import Fit, Shortlist
from alligator_tasks.linking.profile import Profile
from alligator_tasks.linking.reading.sample import Probe, Sample
from alligator_tasks.linking.reading.texts import text_share
from alligator_tasks.linking.table import GRAPH_IDS
from alligator_tasks.linking.text import vocabulary
from alligator_tasks.linking.text.coarse_types import kind_of
from alligator_tasks.linking.text.folding import fold
from alligator_tasks.linking.text.forms import CODES, NAMES, PROSE, describing_kind, is_sentence, spread
from alligator_tasks.linking.text.mentions import Derivation, read_mention

_WORTH = {Fit.EXACT: 1.0, Fit.CLOSE: 0.7, Fit.LONGER: 0.4, Fit.LOOSE: 0.0}
WELL_KNOWN, HARDLY_KNOWN = 0.4, 0.1
_LISTED, _MOST = 0.5, 0.6
_TIE_BREAK, _SECOND_SUBJECT = 0.1, 1.0  # In the merit of a column against a list.
_TRIED = 6  # Values of a column that does not look like names.
LEAST_PROFILED = 6
_MOST_TYPES = 4
_LEAST_GIVEN_NAMES = 0.4  # The share of names that have one, in a column of people.


def known_share(shortlists: Sequence[Shortlist]) -> float:
    """The share of the sampled names that the graph has, exactly or nearly."""
    fits = [min((hit.fit for hit in each.hits), default=Fit.LOOSE) for each in shortlists]
    return sum(_WORTH[Fit(fit)] for fit in fits) / max(len(fits), 1)


def named_share(shortlists: Sequence[Shortlist]) -> float:
    """The share that it has exactly, and whole."""
    return sum(bool(each.namesakes) for each in shortlists) / max(len(shortlists), 1)


def _closeness(shortlists: Sequence[Shortlist]) -> float:
    def best(found: Shortlist) -> float:
        return max(
            (hit.similarity for hit in found.hits if hit.spelling.derivation < Derivation.LATER_PART), default=0.0
        )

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
    mentions = [each for each in map(read_mention, sample.values) if each.qualifiers and len(each.spellings) > 1]
    undated = [each.spellings[1].text for each in mentions if each.qualifiers[0][-4:].isdecimal()]
    return len(undated) * 2 > len(sample.values) >= LEAST_PROFILED and len(set(undated)) <= _MOST * len(undated)


def _shared_type(found: Sequence[Shortlist]) -> float:
    cover = Counter(key for each in found for key in {key for entity in each.namesakes for key in entity.types})
    return max(cover.values(), default=0) / max(len(found), 1)


def _names_anything(sample: Sample, probe: Probe) -> bool:
    """Against a graph of everything. A column of names that it lacks is still one of entities, to be not found."""
    codes, values = sample.column.codes, sample.values
    if text_share(sample, probe):
        return True
    if sample.form == PROSE:
        return named_share(probe.shortlists(spread(values, _TRIED), thorough=False)) >= WELL_KNOWN
    if sample.form != NAMES or _only_describes(sample):
        return False
    if not vocabulary.KIND_WORDS.isdisjoint(sample.words) and (
        sample.column.role == "kind" or all(map(str.islower, values))
    ):
        return False
    found = probe.with_near_names(values, codes)
    if codes:
        return known_share(found) >= HARDLY_KNOWN or codes != GRAPH_IDS
    if _are_bare_codes(values):  # Nearly any three letters are something's alias, but not of things of one type.
        return _shared_type(found) >= _MOST
    proper = sum(not text[0].islower() and not is_sentence(text, 4) for text in values) > len(values) / 2
    known = known_share(found)
    return known >= WELL_KNOWN or (proper and (known >= HARDLY_KNOWN or bool(probe.looks_like_entities(values))))


class _ListFit(NamedTuple):
    """How a column's values stand to an entity list."""

    sample: Sample
    named: float  # The share that are names in it,
    held: float  # and that are facts about its entities, such as their countries.
    closeness: float

    @classmethod
    def of(cls, sample: Sample, probe: Probe) -> "_ListFit":
        values, codes = sample.values, sample.column.codes
        found = probe.shortlists(values, codes, thorough=sample.form != CODES)
        closeness = max(_closeness(found), text_share(sample, probe))
        return cls(sample, named_share(found), sum(probe.held(values, codes)) / len(values), closeness)

    def has_names(self, least: float) -> bool:
        return self.named >= max(least, self.held)

    @property
    def merit(self) -> float:
        """As the table's subject. The header and repeats only break ties."""
        headed = not vocabulary.NAME_WORDS.isdisjoint(self.sample.words)
        facts = 2 * self.held * (self.held > self.named)
        return self.named + self.closeness - facts + _TIE_BREAK * (headed - self.sample.repeats)


def states_facts(sample: Sample, probe: Probe) -> bool:
    """About a list's entities, such as their towns, and not their names."""
    fit = _ListFit.of(sample, probe)
    return fit.held >= _LISTED and fit.held > fit.named


def _may_hold_names(sample: Sample) -> bool:
    return sample.column.kind != "IGNORED" and sample.column.role in ("value", "name", "list", "kind")


def _choose_for_list(samples: Sequence[Sample], probe: Probe) -> list[Sample]:
    """A list is of few kinds, so a column is linked if it fits best, or if the list has its names as they are."""
    fits = [
        _ListFit.of(each, probe) for each in samples if _may_hold_names(each) and each.form in (NAMES, PROSE, CODES)
    ]
    for fit in fits:
        fit.sample.settle(looked_up=fit.has_names(HARDLY_KNOWN))
    chosen = [fit.sample for fit in fits if fit.has_names(_LISTED)]
    best = max((e for e in fits if e.sample.kind_is_open and e.sample.is_text), key=lambda e: e.merit, default=None)
    has_subject = any(each.column.kind == "NE" for each in samples)
    return [*chosen, best.sample] if best and (not has_subject or best.merit >= _SECOND_SUBJECT) else chosen


def _last_resort(samples: Sequence[Sample], probe: Probe) -> list[Sample]:
    """Linking no column is the worst answer, so the one that the graph knows best is tried."""
    tried = [each for each in samples if each.kind_is_open and each.form in (NAMES, PROSE)]
    known = [known_share(probe.with_near_names(spread(each.values, _TRIED), each.column.codes)) for each in tried]
    return [tried[known.index(max(known))]] if tried and max(known) >= HARDLY_KNOWN else []


def _choose_without_a_graph(samples: Sequence[Sample]) -> list[Sample]:
    """The table's subject, as far as headers and forms show it. Of equally likely columns, the first."""

    def merit(sample: Sample) -> tuple[bool, ...]:
        is_fact = sample.column.of_places or describing_kind(sample.column.name) or sample.column.codes
        is_named, is_party = (
            not own.isdisjoint(sample.words) for own in (vocabulary.NAME_WORDS, vocabulary.PARTY_WORDS)
        )
        are_few = sample.repeats and len(sample.values) < LEAST_PROFILED  # As under "Title", if those are Mr and Dr.
        is_own_name = is_named and len(sample.words) == 1 and not are_few
        is_kind = not vocabulary.KIND_WORDS.isdisjoint(sample.words)
        return (
            not is_kind,
            is_own_name,
            is_party and not is_fact,
            is_named and not are_few,
            not is_fact,
            sample.form == NAMES,
        )

    texts = [each for each in samples if each.kind_is_open and each.is_text and _may_hold_names(each)]
    return [max(texts, key=merit)] if texts and all(each.column.kind != "NE" for each in samples) else []


def choose_entity_columns(samples: Sequence[Sample], probe: Probe) -> None:
    if probe.profile.is_empty:
        chosen = _choose_without_a_graph(samples)
    elif probe.profile.is_list:
        chosen = _choose_for_list(samples, probe)
    else:
        for sample in samples:
            sample.settle(looked_up=sample.form == NAMES and _may_hold_names(sample))
        chosen = [each for each in samples if each.kind_is_open and _names_anything(each, probe)]
        if not chosen and all(each.column.kind != "NE" for each in samples):
            chosen = _last_resort(samples, probe)
    for sample in chosen:
        if sample.kind_is_open:
            sample.settle(kind="NE")


def _have_given_names(values: Sequence[str]) -> bool:
    named = sum(not vocabulary.other_given_names().keys().isdisjoint(fold(each).split()) for each in values)
    return named >= _LEAST_GIVEN_NAMES * len(values) > 0


def _ner_label(found: Sequence[Shortlist], sample: Sample, probe: Probe) -> str:
    if probe.profile.is_list and _have_given_names(sample.values):  # A list seldom says that it is one of people.
        return "PERS"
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


def are_full_names(found: Sequence[Shortlist], profile: Profile) -> bool:
    """Of people, which leave no word out."""
    people = set(profile.people)
    persons = sum(
        any(people.intersection(each.types) for each in own.namesakes) for own in found if " " in own.mention.text
    )
    return persons >= _MOST * len(found)


def describe_entities(sample: Sample, probe: Probe) -> None:
    """Of a column that is linked: its label, unless the user gave one, and what its entities are likely to be."""
    column = sample.column
    role = column.role if column.role in ("list", "text", "identifier", "kind") else "name"
    role = "text" if role == "name" and sample.role_is_open and text_share(sample, probe) else role
    sample.settle(looked_up=True, role=role)
    unlabelled = column.label in ("STRING", "NUMBER", "DATETIME")
    if role == "text" or (role == "identifier" and column.of is None):
        sample.settle(label="OTHERS" if unlabelled else column.label)
    elif unlabelled or len(sample.values) >= LEAST_PROFILED:
        found = probe.shortlists(sample.values, column.codes)
        sample.settle(label=_ner_label(found, sample, probe) if unlabelled else column.label)
        if len(found) >= LEAST_PROFILED:
            sample.settle(likely_types=likely_types(found), implied=implied_words(found))
