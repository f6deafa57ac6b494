"""Which properties a table speaks of. A graph for which every statement is dear is then asked for no others."""

from collections.abc import Sequence

from alligator_tasks.linking.candidates import build_candidates
from alligator_tasks.linking.entities import key_of
from alligator_tasks.linking.forms import spread
from alligator_tasks.linking.records import is_stated
from alligator_tasks.linking.table import Column, Rows, Table
from alligator_tasks.retrieval.retriever import Retriever

_SAMPLE_ROWS = 100
LEAST_ROWS = 3 * _SAMPLE_ROWS  # In a shorter table the sample would cost about as much as it saves.


def spoken_properties(columns: Sequence[Column], rows: Sequence[list[str]], retriever: Retriever) -> tuple[int, ...]:
    """Those that agree with a cell in a sample of the rows, and those of the graph's profile."""
    sample, profile = spread(rows, _SAMPLE_ROWS), retriever.graph.profile
    findings = retriever.findings([(Table("", tuple(columns), len(sample)), Rows(0, sample))])
    agreeing = build_candidates(findings, ()).evidence.prop
    identifying = (key_of(each.property) for each in columns if each.property)
    always = (profile.instance_of, *profile.subclass_of, *profile.regions, *profile.countries)
    return tuple(sorted({*agreeing[is_stated(agreeing)].tolist(), *identifying, *always}))
