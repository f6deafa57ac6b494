"""Stage 2: looks up the mentions of one shard, and stores their candidates with their features."""

from alligator_tasks.running.run import Host, Run
from alligator_tasks.running.stages import Summary
from alligator_tasks.running.workers import on_cores
from alligator_tasks.running.working_data import fetch


def _fetch_batch(run: Run, batch: list[str]) -> int:
    if not run.store.tables.is_unfetched(batch):
        return 0
    candidates = fetch(run, batch)
    run.store.tables.mark_fetched(batch)
    return len(candidates.pair_cell)


def fetch_shard(run: Run, shard: int) -> Summary:
    batches = run.plan.batches
    # After onboard is cleared and rerun, there may be fewer shards than mapped tasks.
    start, end = run.plan.shards[shard] if shard < len(run.plan.shards) else (0, 0)
    total = end - start if run.host is Host.TASK else len(batches)
    counts = on_cores(run, _fetch_batch, batches[start:end], lambda: run.progress.advance("fetch-shard", total), True)
    return {"batches": end - start, "candidates": sum(counts)}
