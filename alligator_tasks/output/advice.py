"""What would help a table of which little was matched."""

from collections.abc import Iterator

from alligator_tasks.linking.table import Table
from alligator_tasks.settings.wording import Interface, option
from alligator_tasks.store.tables import Outcome

_LITTLE = 0.5  # The share of the cells that are matched.
_LEAST_CELLS = 10
_MANY = 0.25  # Of the cells that are no match.
_WORTH_A_REVIEW = 50  # Cells.
_MOST_SYNONYMS = 3


def _synonyms(outcome: Outcome, to: Interface | None) -> Iterator[str]:
    suspected = [each for each in outcome.words if not each.is_learnt][:_MOST_SYNONYMS]
    if suspected:
        pairs = ", and ".join(f'"{each.of_cell}" means "{each.of_name}"' for each in suspected)
        yield f"If {pairs}, say so in a file for {option('synonyms', to)}"


def _columns(table: Table, outcome: Outcome, to: Interface | None) -> Iterator[str]:
    if outcome.ambiguous >= _MANY:
        yield (
            f"{outcome.ambiguous:.0%} of the other cells fit several entities; "
            "a column that tells those apart would help, such as a place, a date or a code"
        )
    if outcome.unknown >= _MANY:
        others = [f'"{each.name}"' for each in table.columns if each.kind == "LIT" and each.looked_up and each.name]
        column = f", or whether {option('target_columns', to)} should name {' or '.join(others[:2])}" * bool(others)
        yield f"The graph has no name like {outcome.unknown:.0%} of the other cells; check which graph is meant{column}"


def advice(table: Table, outcome: Outcome, to: Interface | None = None) -> list[str]:
    cells = outcome.matched + outcome.suggested + outcome.not_found
    if cells < _LEAST_CELLS or outcome.matched + sum(each.cells for each in outcome.new_ids) >= _LITTLE * cells:
        return []
    has_doubts = (cells - outcome.matched) * (1 - outcome.unknown) >= 2 * _WORTH_A_REVIEW
    review = f"Decide {_WORTH_A_REVIEW} cells in `alligator serve` and link again; the others follow those decisions"
    return [*_synonyms(outcome, to), *_columns(table, outcome, to), *[review] * (has_doubts and not table.decided_rows)]
