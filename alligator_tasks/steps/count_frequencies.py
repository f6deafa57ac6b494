"""Stage 4: sums each table's votes for types and predicates, by column and by column pair."""

from alligator_tasks.run import Run
from alligator_tasks.stages import Summary
from alligator_tasks.steps.working_data import unlinked_groups, votes_of


def count_frequencies(run: Run) -> Summary:
    groups = [group for group, _ in unlinked_groups(run)]

    def work(group: list[list[str]]) -> int:
        votes = votes_of(run, group)
        run.advance("global-freq", len(groups))
        return len(votes.mentions.peak)

    return {"mentions": sum(run.each(work, groups))}
