"""What a column's matches have in the graph, for a person to choose added columns from."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from alligator_tasks.graphs.facts import facts
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.entities import STATEMENT, key_of
from alligator_tasks.linking.links import OUTCOMES
from alligator_tasks.linking.text.forms import spread
from alligator_tasks.review.mention_index import DecidedEntity
from alligator_tasks.review.table_review import TableReview

_SAMPLED, _SHOWN, _MOST = 40, 5, 60


class Offered(NamedTuple):
    id: str
    name: str
    share: float  # Of the sampled matches, those that have it.
    values: list[str]  # For each of the examples.


def _matches(review: TableReview, column: int) -> list[DecidedEntity]:
    standings = review.snapshot().standings
    own = standings.mentions[standings.mentions["column"] == column]
    matched = own["entity"][own["outcome"] == OUTCOMES.index("matched")].tolist()
    return [standings.entities[each] for each in spread(list(dict.fromkeys(matched)), _SAMPLED)]


def offered(review: TableReview, column: int, graph: Graph) -> tuple[list[str], list[Offered]]:
    """The names of some of the matches, and the properties, the commonest first."""
    review.version.check_cell(0, column)
    keys = [key_of(each.id) for each in _matches(review, column)]
    parts = graph.statements(keys)
    packed = (b"".join(part[key][0] for part in parts if key in part) for key in keys)
    counts = Counter(prop for each in packed for prop in np.unique(np.frombuffer(each, STATEMENT)["property"]).tolist())
    commonest, examples = dict(counts.most_common(_MOST)), graph.entities(keys[:_SHOWN])
    terms, values = graph.terms(list(commonest)), facts(graph, examples, commonest)
    found = [
        Offered(
            term.id, term.label or term.id, count / len(keys), [", ".join(values.get((e, key), ())) for e in examples]
        )
        for key, count in commonest.items()
        if (term := terms.get(key))
    ]
    return [each.label for each in examples.values()], found
