"""Reads tables against a graph."""

import functools
import logging
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from alligator_tasks.candidates.hints import NER_LABELS
from alligator_tasks.candidates.retriever import Retriever
from alligator_tasks.candidates.search_plan import plan_searches
from alligator_tasks.candidates.searches import Request
from alligator_tasks.candidates.terms import property_of, type_ids
from alligator_tasks.linking.arrays import ints
from alligator_tasks.linking.compare.shortlist import Shortlist
from alligator_tasks.linking.entities import Entity, value_key
from alligator_tasks.linking.reading.names import WELL_KNOWN, known_share
from alligator_tasks.linking.reading.reader import read_columns
from alligator_tasks.linking.reading.sample import Holder, Sample
from alligator_tasks.linking.table import Column
from alligator_tasks.linking.text.forms import NAMES, spread
from alligator_tasks.linking.text.places import names_of, places_named

log = logging.getLogger(__name__)
_LONGEST_VALUE = 100
_TABLES_AT_ONCE = 100
_LEAST_PROFILED = 6
_SEARCHED = 4


@functools.cache
def ner_model() -> Any:
    # Importing column-classifier silences every warning in the process, unless the filters are put back.
    with warnings.catch_warnings():
        from column_classifier import ColumnClassifier

        try:
            return ColumnClassifier(model_type="fast")
        except OSError:
            log.warning(
                "Classifying columns without spaCy's model; add it with: python -m spacy download en_core_web_sm"
            )
            return None


@functools.lru_cache(maxsize=16)
def ner_label(values: Sequence[str]) -> str | None:
    """PERS, LOC, ORG or OTHERS; None if the values do not look like names."""
    if not values or not (model := ner_model()):
        return None
    import pandas as pd

    with model.nlp.select_pipes(enable="ner"):
        (verdict,) = model.classify_multiple_tables(
            [pd.DataFrame({"values": [each[:_LONGEST_VALUE] for each in values]})]
        )
    return next((NER_LABELS.get(each["values"]["classification"]) for each in verdict.values()), None)


class GraphProbe:
    def __init__(self, retriever: Retriever) -> None:
        self._retriever, self.profile = retriever, retriever.graph.profile
        self._in_bulk = retriever.graph.prefers_exact_names

    def shortlists(self, texts: Sequence[str], codes: str = "", thorough: bool = True) -> list[Shortlist]:
        asked = [Request(text, thorough=thorough, codes=codes, in_bulk=self._in_bulk) for text in texts]
        return self._retriever.lookup.shortlists(asked)

    def with_near_names(self, texts: Sequence[str], codes: str = "") -> list[Shortlist]:
        """Where searches are slow, they are made only if exact names do not tell, and only while they find some."""
        found, lookup = self.shortlists(texts, codes), self._retriever.lookup
        if not self._in_bulk or known_share(found) >= WELL_KNOWN:
            return found
        few = spread([text for text, own in zip(texts, found, strict=True) if not own.namesakes], _SEARCHED)
        pays = known_share(lookup.shortlists([Request(text, codes=codes) for text in few])) > 0
        return lookup.shortlists([Request(text, codes=codes, in_bulk=not (pays or text in few)) for text in texts])

    def names_within(self, texts: Sequence[str]) -> list[Shortlist]:
        return self._retriever.lookup.shortlists([Request(text, thorough=False, is_text=True) for text in texts])

    def holders(self, texts: Sequence[str]) -> list[list[Holder]]:
        return self._retriever.identifiers.holders(texts)

    def held(self, texts: Sequence[str], codes: str) -> list[bool]:
        def is_held(text: str) -> bool:
            spellings = [text, *(name for place in places_named(text, codes) for name in names_of(place))]
            return bool(values and values.counts(ints(map(value_key, spellings))).any())

        values = self._retriever.graph.values
        return list(map(is_held, texts))

    def identified(self, column: Column, texts: Sequence[str]) -> list[list[Entity]]:
        return self._retriever.identifiers.identified(column, texts)

    def terms(self, keys: Iterable[int]) -> dict[int, tuple[str, str]]:
        return self._retriever.names(keys)

    def looks_like_entities(self, values: Sequence[str]) -> str | None:
        return ner_label(tuple(values))


def _is_sure_to_be_asked(sample: Sample, in_bulk: bool) -> bool:
    linked = sample.column.kind == "NE" and (in_bulk or len(sample.values) >= _LEAST_PROFILED)
    return sample.form == NAMES and (sample.kind_is_open or linked)


def read_tables(tables: Sequence[Sequence[Sample]], retriever: Retriever) -> list[list[Column]]:
    """Each table's reading. Many small tables share one round of searches."""
    probe, in_bulk = GraphProbe(retriever), retriever.graph.prefers_exact_names
    for start in range(0, len(tables), _TABLES_AT_ONCE):
        part = tables[start : start + _TABLES_AT_ONCE]
        samples = [sample for table in part for sample in table]
        for sample in (each for each in samples if each.column.types):
            sample.settle(types=tuple(each for name in sample.column.types for each in type_ids(retriever.graph, name)))
        for sample in (each for each in samples if each.column.property):
            sample.settle(property=property_of(retriever.graph, sample.column.property, "target_columns")[0])
        asked = (each for each in samples if _is_sure_to_be_asked(each, in_bulk))
        retriever.lookup.shortlists(
            [Request(value, codes=each.column.codes, in_bulk=in_bulk) for each in asked for value in each.values]
        )
        for table in part:
            read_columns(table, probe)
        if in_bulk:
            plan_searches(part, retriever)
    return [[sample.column for sample in table] for table in tables]
