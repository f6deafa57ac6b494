import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.linking.table import Column, Table

ROWS = np.arange(100_000)
COLUMNS = (Column("City", "NE", looked_up=True),)


@given(st.integers(1, len(ROWS)))
def test_decided_rows_vote_beside_the_sample_up_to_its_size(step):
    decided, usual = ROWS[::step], Table("v", COLUMNS, len(ROWS)).sampled(ROWS)
    sampled = Table("v", COLUMNS, len(ROWS), decided_rows=len(decided)).sampled(ROWS, set(decided.tolist()))
    assert (np.delete(sampled, decided) == np.delete(usual, decided)).all()
    assert sampled[decided].all() if len(decided) < usual.sum() * 0.9 else sampled.sum() < 3 * usual.sum()
