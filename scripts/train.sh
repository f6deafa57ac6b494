#!/usr/bin/env bash
# Trains the shipped models: train.sh DATA OUTPUT [options of `alligator train`]
# DATA holds wikidata-slice.json.gz, tables/train and field. Candidate lists come from a local index of the slice and
# from a LamAPI server over it: LAMAPI_STANDIN is its script, by default DATA/../tools/lamapi_standin.py.
set -euo pipefail
data=${1:?Give the data folder: make train DATA=folder}
output=$2
shift 2
bin=$(dirname "$0")/../.venv/bin
standin=${LAMAPI_STANDIN:-$data/../tools/lamapi_standin.py}
scratch=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$scratch"' EXIT

"$bin/alligator" index "$data/wikidata-slice.json.gz" --output "$scratch/index"
graphs=(--graph "$scratch/index")
if [[ -f $standin ]]; then
  port=$("$bin/python" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  export ALLIGATOR_LAMAPI_TOKEN=training
  "$bin/python" "$standin" --port "$port" --token "$ALLIGATOR_LAMAPI_TOKEN" >/dev/null &
  server=$!
  until (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do
    kill -0 "$server"
    sleep 1
  done
  graphs+=(--graph "http://127.0.0.1:$port")
else
  echo "There is no $standin; training on the local index alone." >&2
fi
"$bin/alligator" train "$data/tables/train" "$data/field" "${graphs[@]}" --output "$output" "$@"
[[ ! -f $output/README.md ]] || "$bin/python" scripts/model_card.py "$output/README.md"
