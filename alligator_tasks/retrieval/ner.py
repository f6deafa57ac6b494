"""column-classifier's verdict on a column of names that the graph does not know."""

import functools
import logging
import warnings
from collections.abc import Sequence
from typing import Any

from alligator_tasks.retrieval.hints import NER_LABELS

log = logging.getLogger(__name__)
_LONGEST_VALUE = 100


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
