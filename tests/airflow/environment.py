import os
import subprocess
from pathlib import Path

from tests.faults.job import contents
from tests.support.files import ALLIGATOR, ROOT

PIPELINES = Path(__file__).with_name("pipelines")


def clean_environment(**variables):
    """This process's, without its settings for Airflow, Alligator or a cloud."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("AIRFLOW", "ALLIGATOR_", "AWS_"))}
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    return kept | {"PYTHONPATH": path} | {name: str(value) for name, value in variables.items()}


def linked_locally(source, graph, output, *options):
    """What the command writes, from the database of the test, which no Airflow shares."""
    command = [ALLIGATOR, "link", source, "--graph", graph, "--output", output, *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return contents(output)
