import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import pytest

from tests.airflow.environment import clean_environment
from tests.support.files import ROOT


def _call(environment, function, arguments):
    os.environ.clear()
    os.environ.update(environment)
    return function(*arguments)


@pytest.fixture(scope="session")
def elsewhere(tmp_path_factory):
    """Calls a function in another process: importing Airflow here would take over logging for all later tests."""
    home = tmp_path_factory.mktemp("airflow")
    base = {"AIRFLOW_HOME": home, "AIRFLOW__CORE__DAGS_FOLDER": ROOT / "dags", "ALLIGATOR_HOME": home}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:

        def call(function, *arguments, **variables):
            return pool.submit(_call, clean_environment(**base | variables), function, arguments).result()

        yield call
