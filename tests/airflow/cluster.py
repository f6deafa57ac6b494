"""The deployment of docs/deployment.md, on loopback: PostgreSQL, Redis, MongoDB, S3 and two Celery workers."""

import secrets
import sys
from contextlib import ExitStack, chdir, contextmanager, suppress
from types import SimpleNamespace

import httpx

from alligator_tasks.airflow.standalone import HOST, Service, airflow_environment, end, free_port, password_in
from tests.airflow.client import Airflow, wait_for
from tests.airflow.environment import clean_environment
from tests.faults.mongod import Mongod, require
from tests.support.servers import postgres, server

WORKERS = ("one", "two")


def _logged_in(url, password):
    with suppress(httpx.HTTPError):
        airflow = Airflow(url, password)
        return airflow.send("GET", "dags/link_tables").is_success and airflow


@contextmanager
def celery_cluster(folder):
    database, redis, s3, api = (free_port() for _ in range(4))
    shared = {
        "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"postgresql+psycopg://airflow@{HOST}:{database}/postgres",
        "AIRFLOW__CELERY__BROKER_URL": f"redis://{HOST}:{redis}/0",
        "AIRFLOW__API_AUTH__JWT_SECRET": secrets.token_hex(32),
        "AIRFLOW__CORE__FERNET_KEY": secrets.token_urlsafe(32) + "=",
        "AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT": 45,
        "ALLIGATOR_STORAGE_CONN_ID": "tables_bucket",
        "ALLIGATOR_MAX_PARALLEL_SHARDS": len(WORKERS),
        "AWS_EC2_METADATA_DISABLED": "true",
    }

    def environment(machine):
        """Each has its own working folder, AIRFLOW_HOME, ALLIGATOR_HOME and temporary folder."""
        home = folder / machine
        home.mkdir(exist_ok=True)
        own = {name: value for name, value in airflow_environment(home, api, api).items() if "AIRFLOW" in name}
        return clean_environment(**own | shared, ALLIGATOR_HOME=home / "alligator", TMPDIR=home)

    def start(machine, *arguments):
        variables = environment(machine)
        with chdir(folder / machine):
            services.append(Service(list(arguments), variables, folder / machine / f"{arguments[0]}.log"))
        return services[-1]

    services = []
    with ExitStack() as stack:
        stack.enter_context(postgres(database, folder / "postgres.log"))
        command = [require("redis-server"), "--bind", HOST, "--port", redis, "--save", "", "--dir", folder]
        stack.enter_context(server(command, redis, folder / "redis.log"))
        command = [sys.executable, "-m", "moto.server", "--host", HOST, "--port", s3]
        stack.enter_context(server(command, s3, folder / "s3.log", env=environment("s3")))
        mongod = stack.enter_context(Mongod(folder / "mongod"))
        stack.callback(end, services, 0)
        migration = start("control", "db", "migrate")
        assert migration.process.wait() == 0, migration.log.read_text()
        password = password_in(folder / "control")
        for arguments in (["api-server"], ["scheduler", "--skip-serve-logs"], ["dag-processor"]):
            start("control", *arguments)
        worker = ["celery", "worker", "--skip-serve-logs", "--concurrency", "1", "--celery-hostname"]
        workers = {name: start(name, *worker, name) for name in WORKERS}
        airflow = wait_for(lambda: _logged_in(f"http://{HOST}:{api}", password), "Airflow", pause=1)
        yield SimpleNamespace(airflow=airflow, workers=workers, mongo_uri=mongod.uri, s3_url=f"http://{HOST}:{s3}")
