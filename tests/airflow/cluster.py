"""The deployment of docs/deployment.md, on loopback: PostgreSQL, Redis, MongoDB, S3 and two Celery workers."""

import glob
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import httpx

from alligator_tasks.airflow.services import Service, end
from alligator_tasks.airflow.standalone import HOST, SERVICES, airflow_environment, free_port, password_in
from tests.airflow.client import PATIENCE, Airflow, wait_for
from tests.airflow.environment import clean_environment
from tests.faults.mongod import Mongod, require

WORKERS = ("one", "two")


def _listens(port):
    with suppress(OSError), socket.create_connection((HOST, port), 5):
        return True


@contextmanager
def _server(command, port, log, **options):
    with log.open("w") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, **options)
    try:
        wait_for(lambda: process.poll() is not None or _listens(port), command[0])
        assert process.poll() is None, log.read_text()
        yield
    finally:
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE)


@contextmanager
def _postgres(port, log):
    programs = Path(require("initdb", *glob.glob("/usr/lib/postgresql/*/bin"))).resolve().parent  # noqa: PTH207
    # It refuses to run as root, and another user cannot enter pytest's folders.
    with tempfile.TemporaryDirectory() as data:
        options = {"cwd": data, "user": "nobody" if os.geteuid() == 0 else None}
        if options["user"]:
            shutil.chown(data, options["user"])
        initdb = [programs / "initdb", "--auth=trust", "--username=airflow", "--encoding=UTF8", "--no-sync", data]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **options)
        with _server([programs / "postgres", "-D", data, "-h", HOST, "-p", port, "-k", "", "-F"], port, log, **options):
            ready = [programs / "pg_isready", "-q", "-h", HOST, "-p", str(port)]
            wait_for(lambda: subprocess.run(ready).returncode == 0, "PostgreSQL")
            yield


def _logged_in(url, password):
    with suppress(httpx.HTTPError):
        airflow = Airflow(url, password)
        return airflow.send("GET", "dags/link_tables").is_success and airflow


@contextmanager
def celery_cluster(folder):
    postgres, redis, s3, api = (free_port() for _ in range(4))
    shared = {
        "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"postgresql+psycopg://airflow@{HOST}:{postgres}/postgres",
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
        own = {name: value for name, value in airflow_environment(home, api).items() if "AIRFLOW" in name}
        return clean_environment(**own | shared, ALLIGATOR_HOME=home / "alligator", TMPDIR=home)

    def start(machine, *arguments):
        variables = environment(machine)
        with chdir(folder / machine):
            services.append(Service(list(arguments), variables, folder / machine / f"{arguments[0]}.log"))
        return services[-1]

    services = []
    with ExitStack() as stack:
        stack.enter_context(_postgres(postgres, folder / "postgres.log"))
        command = [require("redis-server"), "--bind", HOST, "--port", redis, "--save", "", "--dir", folder]
        stack.enter_context(_server(command, redis, folder / "redis.log"))
        command = [sys.executable, "-m", "moto.server", "--host", HOST, "--port", s3]
        stack.enter_context(_server(command, s3, folder / "s3.log", env=environment("s3")))
        mongod = stack.enter_context(Mongod(folder / "mongod"))
        stack.callback(end, services, 0)
        migration = start("control", "db", "migrate")
        assert migration.process.wait() == 0, migration.log.read_text()
        password = password_in(folder / "control")
        for arguments in SERVICES:
            start("control", *arguments)
        worker = ["celery", "worker", "--skip-serve-logs", "--concurrency", "1", "--celery-hostname"]
        workers = {name: start(name, *worker, name) for name in WORKERS}
        airflow = wait_for(lambda: _logged_in(f"http://{HOST}:{api}", password), "Airflow", pause=1)
        yield SimpleNamespace(airflow=airflow, workers=workers, mongo_uri=mongod.uri, s3_url=f"http://{HOST}:{s3}")
