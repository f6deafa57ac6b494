"""Stage 4: sums each table's votes for types and predicates, by column and by column pair."""

from alligator_tasks.running.run import Run
from alligator_tasks.running.stages import Summary
from alligator_tasks.running.workers import on_cores
from alligator_tasks.running.working_data import unlinked_groups, votes_of


def _count_group(run: Run, group: list[list[str]]) -> int:
    return len(votes_of(run, group).mentions.peak)


def count_frequencies(run: Run) -> Summary:
    groups = [group for group, _ in unlinked_groups(run)]
    counts = on_cores(run, _count_group, groups, lambda: run.progress.advance("global-freq", len(groups)))
    return {"mentions": sum(counts)}
