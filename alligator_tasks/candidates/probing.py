"""Reads tables against a graph."""

import functools
import logging
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from alligator_tasks.candidates.hints import NER_LABELS
from alligator_tasks.candidates.retriever import Retriever
from alligator_tasks.candidates.searches import Request
from alligator_tasks.candidates.terms import property_of, type_ids
from alligator_tasks.linking.arrays import ints
from alligator_tasks.linking.compare.shortlist import Expected, Shortlist
from alligator_tasks.linking.entities import Entity, value_key
from alligator_tasks.linking.reading.names import implied_words
from alligator_tasks.linking.reading.reader import read_columns
from alligator_tasks.linking.reading.sample import Holder, Sample
from alligator_tasks.linking.table import Column
from alligator_tasks.linking.text.forms import NAMES, spread
from alligator_tasks.linking.text.places import names_of, places_named

log = logging.getLogger(__name__)
_LONGEST_VALUE = 100
_TABLES_AT_ONCE = 100
_LEAST_PROFILED = 6
_SEARCHED = 6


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
        self.stops_at_exact_names = retriever.graph.prefers_exact_names

    def shortlists(self, texts: Sequence[str], codes: str = "", thorough: bool = True) -> list[Shortlist]:
        return self._retriever.lookup.shortlists([Request(text, thorough=thorough, codes=codes) for text in texts])

    def with_longer_names(self, texts: Sequence[str], for_all: bool) -> list[Shortlist]:
        """A few are searched for. What their longer names have in common is then tried on the others."""
        lookup, few = self._retriever.lookup, texts if for_all else spread(texts, _SEARCHED)
        expected = Expected(words=implied_words(lookup.shortlists([Request(text, wide=True) for text in few])))
        return lookup.shortlists([Request(text, expected, wide=text in few) for text in texts])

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


def _is_sure_to_be_asked(sample: Sample) -> bool:
    linked = sample.column.kind == "NE" and len(sample.values) >= _LEAST_PROFILED
    return sample.form == NAMES and (sample.kind_is_open or linked)


def read_tables(tables: Sequence[Sequence[Sample]], retriever: Retriever) -> list[list[Column]]:
    """Each table's reading. Many small tables share one round of searches."""
    probe, readings = GraphProbe(retriever), []
    for start in range(0, len(tables), _TABLES_AT_ONCE):
        part = tables[start : start + _TABLES_AT_ONCE]
        samples = [sample for table in part for sample in table]
        for sample in (each for each in samples if each.column.types):
            sample.settle(types=tuple(each for name in sample.column.types for each in type_ids(retriever.graph, name)))
        for sample in (each for each in samples if each.column.property):
            sample.settle(property=property_of(retriever.graph, sample.column.property, "target_columns")[0])
        asked = filter(_is_sure_to_be_asked, samples)
        retriever.lookup.shortlists(
            [Request(value, codes=each.column.codes) for each in asked for value in each.values]
        )
        readings += [read_columns(table, probe) for table in part]
    return readings
