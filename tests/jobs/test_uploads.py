import subprocess
import sys
import tempfile

from alligator_tasks.jobs.uploads import scratch_folder

KILLED_WHILE_READING = """
import io, os
from alligator_tasks.settings import Settings
from alligator_tasks.jobs.uploads import sources_in
with sources_in(io.BytesIO(b"Name\\nsecret\\n"), "staff.csv", Settings()):
    os.kill(os.getpid(), 9)
"""


def test_the_next_start_removes_a_killed_servers_copies_and_nothing_else(start, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    subprocess.run([sys.executable, "-c", KILLED_WHILE_READING], check=False)
    (tmp_path / "alligator-projects").mkdir(0o700)
    (tmp_path / "alligator-projects" / "mine.csv").touch()

    with scratch_folder() as in_use:
        (in_use / "live.csv").touch()
        assert len(list(tmp_path.rglob("*.csv"))) == 3
        start()
        assert sorted(path.name for path in tmp_path.rglob("*.csv")) == ["live.csv", "mine.csv"]
