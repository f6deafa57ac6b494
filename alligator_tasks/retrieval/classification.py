"""Classifies columns: by parsing a sample, by looking it up in the graph, and with column-classifier."""

import functools
import logging
import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from alligator_tasks.errors import InputError, SettingsError
from alligator_tasks.linking import columns
from alligator_tasks.linking.columns import NAMES
from alligator_tasks.linking.entities import HUMAN
from alligator_tasks.linking.shortlist import Shortlist
from alligator_tasks.linking.table import Column
from alligator_tasks.retrieval.lookup import Lookup, Request, expected
from alligator_tasks.settings import Ids, TargetColumns

log = logging.getLogger(__name__)
_NER_LABELS = {"PERSON": "PERS", "LOCATION": "LOC", "ORGANIZATION": "ORG", "OTHER": "OTHERS"}
_LABELS = {
    "NE": _NER_LABELS | {label: label for label in _NER_LABELS.values()},
    "LIT": {"NUMBER": "NUMBER", "DATETIME": "DATETIME", "DATE": "DATETIME", "STRING": "STRING"},
}
_LEAST_PROFILED = 6
_CELL = re.compile(r"(\d+)-(.+)", re.DOTALL)


class Sample(NamedTuple):
    """A column as far as it is known, with some of its values. Label NAMES marks an open question."""

    column: Column
    values: list[str]
    repeats: bool = False


def find_column(table: str, header: Sequence[str], reference: str | int) -> int:
    """A column by index, or else by header."""
    text = str(reference)
    if text.isdecimal() and int(text) < len(header):
        return int(text)
    found = [index for index, name in enumerate(header) if name.strip() == text.strip()]
    if len(found) > 1:
        raise InputError(f'{table} has {len(found)} columns "{text}"; give the index of one: {found}')
    if not found:
        raise InputError(f'{table} has no column "{text}"; its columns are {", ".join(header)}')
    return found[0]


def given_cells(name: str, header: Sequence[str], correct_qids: Mapping[str, Ids]) -> dict[tuple[int, int], list[str]]:
    """The ids under each "row-column" key. None are left for "NIL" or "none"."""
    cells = {}
    for key, ids in correct_qids.items():
        if not (cell := _CELL.fullmatch(key)):
            raise SettingsError(f'correct_qids: "{key}" is not "row-column", as in "0-2"')
        listed = [ids] if isinstance(ids, str) else ids
        cells[int(cell[1]), find_column(name, header, cell[2])] = [
            each.strip() for each in listed if each.strip().lower() not in ("", "nil", "none")
        ]
    return cells


def check_labels(targets: TargetColumns) -> None:
    for kind, given in (("NE", targets.NE), ("LIT", targets.LIT)):
        if wrong := [label for label in given.values() if label.upper() not in _LABELS[kind]]:
            raise SettingsError(f'target_columns: "{wrong[0]}" is not one of {", ".join(_LABELS[kind])} for {kind}')


def _given(table: str, header: Sequence[str], targets: TargetColumns) -> dict[int, Column]:
    check_labels(targets)
    listed: list[Any] = [
        *((name, "NE", _LABELS["NE"][label.upper()]) for name, label in targets.NE.items()),
        *((name, "LIT", _LABELS["LIT"][label.upper()]) for name, label in targets.LIT.items()),
        *((name, "IGNORED", "") for name in targets.IGNORED),
    ]
    given: dict[int, Column] = {}
    for reference, kind, label in listed:
        index = find_column(table, header, reference)
        if given.setdefault(index, Column(header[index], kind, label)).kind != kind:
            raise InputError(
                f'target_columns gives "{header[index]}" of {table} as both {given[index].kind} and {kind}'
            )
    return given


def sample_columns(
    table: str,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    targets: TargetColumns | None,
    column_types: dict[str, Ids],
) -> list[Sample]:
    """What can be told without the graph."""
    types = {
        find_column(table, header, reference): (ids,) if isinstance(ids, str) else tuple(ids)
        for reference, ids in column_types.items()
    }
    given = _given(table, header, targets) if targets else {}
    samples = []
    for index, name in enumerate(header):
        cells = [row[index] for row in rows]
        values = columns.sample_values(cells)
        form = columns.form_of(values)
        if index in given:
            column = given[index]
        elif index in types and not targets:
            column = Column(name, "NE", "OTHERS")
        elif not values or (targets and targets.rest == "IGNORED"):
            column = Column(name, "IGNORED")
        else:
            column = Column(name, "LIT", "STRING" if targets and form == NAMES else form)
        if index in types and column.kind != "NE":
            raise InputError(f'column_types names "{name}" of {table}, which target_columns does not give as NE')
        names = form == NAMES and column.label in (NAMES, "STRING")
        column = msgspec.structs.replace(column, looked_up=names or column.kind == "NE", types=types.get(index, ()))
        samples.append(Sample(column, values, columns.has_repeats(cells)))
    return samples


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


def _ner_labels(samples: Sequence[Sample]) -> list[str | None]:
    """column-classifier's verdict on each column: an NE label, or None."""
    if not samples or not (model := ner_model()):
        return [None] * len(samples)
    import pandas as pd

    frames = [pd.DataFrame({"values": [value[:100] for value in sample.values]}) for sample in samples]
    with model.nlp.select_pipes(enable="ner"):
        verdicts = model.classify_multiple_tables(frames)
    return [_NER_LABELS.get(each["values"]["classification"]) for table in verdicts for each in table.values()]


def _settle(sample: Sample, shortlists: Sequence[Shortlist], ner_label: str | None) -> Column:
    if not columns.is_entity_column(
        sample.values, sample.repeats, columns.known_share(shortlists), ner_label is not None
    ):
        return msgspec.structs.replace(sample.column, label="STRING")
    best = [each.hits[0].entity for each in shortlists if each.hits and each.hits[0].fit == 0]
    people = sum(HUMAN in entity.types for entity in best) * 2 > len(best)
    label = "PERS" if people else "OTHERS" if best and ner_label == "PERS" else ner_label or "OTHERS"
    return msgspec.structs.replace(sample.column, kind="NE", label=label)


def classify(samples: Sequence[Sample], lookup: Lookup) -> list[Column]:
    """Settles the columns of any number of tables, with one round of searches and one pass of the NER model."""
    open_questions = [i for i, sample in enumerate(samples) if sample.column.label == NAMES]
    asked = {
        i: [Request(value, expected(sample.column)) for value in sample.values]
        for i, sample in enumerate(samples)
        if sample.column.label == NAMES or (sample.column.kind == "NE" and len(sample.values) >= _LEAST_PROFILED)
    }
    answers = iter(lookup.shortlists([request for requests in asked.values() for request in requests]))
    shortlists = {i: [next(answers) for _ in requests] for i, requests in asked.items()}
    settled = [sample.column for sample in samples]
    for i, label in zip(open_questions, _ner_labels([samples[i] for i in open_questions]), strict=True):
        settled[i] = _settle(samples[i], shortlists[i], label)
    for i, found in shortlists.items():
        if settled[i].kind == "NE" and len(found) >= _LEAST_PROFILED:
            hints = {"likely_types": columns.likely_types(found), "implied": columns.implied_words(found)}
            settled[i] = msgspec.structs.replace(settled[i], **hints)
    return settled
