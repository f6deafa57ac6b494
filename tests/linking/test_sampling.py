import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from alligator_tasks.linking.table import Column, Rows, Table

ROWS = np.arange(20_000)
COLUMNS = (Column("Name", "NE", looked_up=True), Column("Born", "LIT"))
USUAL = Table("v", COLUMNS, len(ROWS)).sampled(ROWS)


@given(st.integers(1, len(ROWS)))
def test_decided_rows_vote_beside_the_sample_up_to_its_size(step):
    decided = ROWS[::step]
    rows = Rows(0, [["Ann", ""]] * len(ROWS), {(row, 0): "" for row in decided.tolist()})
    voters = Table("v", COLUMNS, len(ROWS), decided_rows=len(decided)).voters(rows)
    assert (np.delete(voters, decided) == np.delete(USUAL, decided)).all()
    assert voters[decided].all() if len(decided) < USUAL.sum() * 0.9 else voters.sum() < 3 * USUAL.sum()


@given(st.integers(1, len(ROWS)))
def test_a_seldom_filled_column_has_voters_of_its_own(step):
    dated = ROWS[::step]
    rows = Rows(0, [["Ann", "" if row % step else "1950"] for row in range(len(ROWS))])
    voters = Table("v", COLUMNS, len(ROWS), filled=(len(ROWS), len(dated))).voters(rows)
    assert (np.delete(voters, dated) == np.delete(USUAL, dated)).all() and voters[USUAL].all()
    assert voters[dated].all() if len(dated) <= 100 else voters.sum() < 1.5 * USUAL.sum()
