"""Some tables to link, and the ways to run them: as Airflow's tasks or as the command, here or in a child."""

import contextlib
import functools
import json
import multiprocessing
import os
import shutil
import sys
import uuid
from dataclasses import dataclass, replace
from multiprocessing import forkserver
from pathlib import Path

import pytest

from alligator_tasks import cli
from alligator_tasks.discovery import get_pipeline_classes
from alligator_tasks.running.run import open_run
from alligator_tasks.running.stages import STAGES
from tests.support.files import EXAMPLES, many_films

SHARDS = 3
# Stage name and shard, in order.
TASKS = [(stage.name, shard) for stage in STAGES for shard in (range(SHARDS) if stage.per_shard else [None])]
# The task of each stage that is made to fail.
VICTIMS = [task for task in TASKS if task[1] in (None, 1)]
COLUMNS = {"NE": {"0": "OTHER", "2": "OTHER"}, "rest": "LIT"}
PATIENCE = 300

# Children are forked from a server that has our imports, but none of this process's threads or connections.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, "alligator_tasks.steps.onboard", "alligator_tasks.steps.write_output"])


def slow(*cases):
    return [pytest.param(case, marks=pytest.mark.slow) for case in cases]


def write_tables(folder):
    """One table of several batches, and two small ones that share a batch."""
    many_films(folder / "films.csv", 12)
    for name in ("cities.csv", "countries.csv"):
        shutil.copy(EXAMPLES / "tables" / name, folder)
    return folder


def contents(folder):
    """Hidden files too."""
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


CHANGES = ".changes.csv"


def _without_changes(annotations):
    found = json.loads(annotations) | {"changes": None, "seal": None}
    found["files"] = [each for each in found["files"] if not each.endswith(CHANGES)]
    found["receipt"]["sha256"] = {name: found["receipt"]["sha256"][name] for name in found["files"]}
    return json.dumps(found).encode()


@dataclass(frozen=True)
class Job:
    input: Path
    graph: object
    output: Path
    db_name: str = ""
    run_id: str = "run"

    def afresh(self):
        """With an empty database and output folder."""
        name = f"test_{uuid.uuid4().hex}"
        return replace(self, db_name=name, output=self.output.with_name(name))

    @property
    def options(self):
        places = {"output": str(self.output), "graph": str(self.graph), "db_name": self.db_name}
        return places | {"target_columns": json.dumps(COLUMNS), "worker_batch_size": "64", "shards": str(SHARDS)}

    def open(self):
        (tables,) = get_pipeline_classes(["tables"])
        return open_run(self.run_id, tables(input=self.input, **self.options))

    def task(self, name, shard=None):
        """As under Airflow: it knows nothing of earlier tasks but what the database holds."""
        (stage,) = (each for each in STAGES if each.name == name)
        with self.open() as run:
            return stage(run) if shard is None else stage(run, shard)

    def tasks(self, tasks=TASKS):
        return [self.task(*each) for each in tasks]

    def command(self, *extra):
        flags = [part for name, value in self.options.items() for part in (f"--{name.replace('_', '-')}", value)]
        return cli.main(["link", str(self.input), *flags, *extra])

    def written(self):
        """Apart from what depends on the run before: the changes."""
        files = {name: each for name, each in contents(self.output).items() if not name.endswith(CHANGES)}
        return files | {
            name: _without_changes(each) for name, each in files.items() if name.endswith("annotations.json")
        }

    def undisturbed(self):
        other = self.afresh()
        assert other.command() == 0
        return other.written()


def _child(environment, log, fault, work):
    os.environ.clear()
    os.environ.update(environment)
    sys.stdout = sys.stderr = log.open("a", buffering=1)
    fault()
    result = work()
    sys.exit(result if isinstance(result, int) else 0)


def in_child(log, fault, work, *arguments):
    """Starts a process that calls `fault`, to set it up, and then `work`."""
    child = _CONTEXT.Process(target=_child, args=(dict(os.environ), log, fault, functools.partial(work, *arguments)))
    child.daemon = True
    # The first start makes the server, which anywhere else would import column-classifier's `tests` for ours.
    with contextlib.chdir(Path(__file__).parents[2]):
        forkserver.ensure_running()
    child.start()
    return child


def exit_code(child):
    child.join(PATIENCE)
    assert child.exitcode is not None, "the child hangs"
    return child.exitcode
