"""Stage 2: looks up the mentions of one shard, and stores their candidates with their features."""

from alligator_tasks.running.run import Host, Run
from alligator_tasks.running.stages import Summary
from alligator_tasks.steps.working_data import fetch


def fetch_shard(run: Run, shard: int) -> Summary:
    batches = run.plan.batches
    # After onboard is cleared and rerun, there may be fewer shards than mapped tasks.
    start, end = run.plan.shards[shard] if shard < len(run.plan.shards) else (0, 0)
    candidates = 0
    for batch in batches[start:end]:
        if run.store.tables.is_unfetched(batch):
            candidates += len(fetch(run, batch).pair_cell)
            run.store.tables.mark_fetched(batch)
        run.progress.advance("fetch-shard", end - start if run.host is Host.TASK else len(batches))
    return {"batches": end - start, "candidates": candidates}
