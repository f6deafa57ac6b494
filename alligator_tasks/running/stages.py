"""The one list of stages, which both the Airflow task group and the local runner walk."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from alligator_tasks.running.run import Run

Summary = dict[str, Any]  # Small, and JSON: it travels as an XCom.


@dataclass(frozen=True)
class Stage:
    name: str
    function: str  # In the module of the same name under `steps`, imported only when the task runs.
    per_shard: bool = False  # One task for each of the "shards" in the first stage's summary.

    def __call__(self, run: "Run", *shard: int) -> Summary:
        from alligator_tasks.running.run import perform

        run.progress.begin(self.name)
        step = getattr(import_module(f"alligator_tasks.steps.{self.function}"), self.function)
        summary: Summary = perform(run, " ".join([self.name, *map(str, shard)]), lambda: step(run, *shard))
        return summary


STAGES = (
    Stage("onboard", "onboard"),
    Stage("fetch-shard", "fetch_shard", per_shard=True),
    Stage("rank", "rank"),
    Stage("global-freq", "count_frequencies"),
    Stage("rerank", "rerank"),
    Stage("output", "write_output"),
)
