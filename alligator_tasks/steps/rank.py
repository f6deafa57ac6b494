"""Stage 3: scores every candidate by its name and its row."""

from alligator_tasks.running.run import Run
from alligator_tasks.running.stages import Summary
from alligator_tasks.running.workers import on_cores
from alligator_tasks.running.working_data import candidates_of, rank_batch, unlinked_groups
from alligator_tasks.store.work import key


def _rank_batch(run: Run, batch: list[str]) -> int:
    return len(rank_batch(run, batch, candidates_of(run, batch)).scores)


def rank(run: Run) -> Summary:
    batches = [batch for _, unlinked in unlinked_groups(run) for batch in unlinked]
    # Votes are stored last, so a retry can pass over the batches that have them.
    done = run.store.work.present([key("votes", batch) for batch in batches])
    batches = [batch for batch in batches if key("votes", batch) not in done]
    counts = on_cores(run, _rank_batch, batches, lambda: run.progress.advance("rank", len(batches)))
    return {"batches": len(batches), "candidates": sum(counts)}
