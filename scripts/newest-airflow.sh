#!/usr/bin/env bash
# Runs pytest, with these arguments, on the newest Airflow that setup.cfg allows. It gets an environment of its own,
# in which every other package stays as it is locked, unless that Airflow needs a newer one.
set -euo pipefail
cd "$(dirname "$0")/.."

venv=.venv-newest
python=$venv/bin/python

scripts/uv.sh venv --quiet --clear --no-project --python .venv/bin/python "$venv"
# uv keeps the versions that it finds in its output file wherever it can.
cp requirements.lock "$venv/requirements.txt"
scripts/uv.sh pip compile setup.cfg --quiet --python "$python" --extra dev \
  --upgrade-package apache-airflow --output-file "$venv/requirements.txt"
scripts/uv.sh pip install --quiet --python "$python" --requirement "$venv/requirements.txt" --editable .
grep '^apache-airflow==' "$venv/requirements.txt"

# Compiling all 2 GB takes longer than the tests, so Python is left to compile what it imports, once.
unset PYTHONDONTWRITEBYTECODE
exec "$python" -m pytest "$@"
