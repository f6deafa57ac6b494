"""The steps of a reading, in order."""

from collections.abc import Sequence

from alligator_tasks.linking.reading.names import choose_entity_columns, describe_entities
from alligator_tasks.linking.reading.neighbours import find_identifiers, find_kinds, note_identified_kinds
from alligator_tasks.linking.reading.sample import Probe, Sample
from alligator_tasks.linking.reading.shapes import find_lists, find_parts, find_points, follow_given_shapes
from alligator_tasks.linking.table import Column


def read_columns(samples: Sequence[Sample], probe: Probe) -> list[Column]:
    """Each step settles the columns that it recognises, and leaves the others to the next."""
    follow_given_shapes(samples)
    find_points(samples)
    find_parts(samples, probe)
    find_lists(samples, probe)
    find_identifiers(samples, probe)
    note_identified_kinds(samples, probe)
    find_kinds(samples, probe)
    choose_entity_columns(samples, probe)
    for sample in samples:
        if sample.column.kind == "NE":
            describe_entities(sample, probe)
        elif sample.column.role == "kind" and samples[sample.column.of or 0].column.kind != "NE":
            sample.settle(role="value", of=None)
    return [sample.column for sample in samples]
