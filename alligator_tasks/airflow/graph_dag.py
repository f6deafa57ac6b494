"""The DAG that builds a graph index."""

import logging
from pathlib import Path
from typing import Any

from airflow.sdk import DAG, Asset, Param, get_current_context, task

from alligator_tasks.airflow.form import ONE_PER_LINE, refuse_unknown
from alligator_tasks.airflow.taskgroup import RETRIES, schedule_options
from alligator_tasks.airflow.tasks import failing_clearly
from alligator_tasks.errors import SettingsError
from alligator_tasks.plumbing.terminal import ProgressLine

log = logging.getLogger(__name__)
_DOC = """\
Builds a graph index from Wikidata JSON dumps and CSV entity lists, merged by entity id.

The new build is checked (counts, sample look-ups) and then swapped in at one stroke. If a check fails, the
index stays as it was. Links that are running keep the build that they began with.
"""
_TEXT = {"type": ["string", "null"]}
_LINES = {"type": ["array", "null"], "items": {"type": "string"}}
_SHARE = {"type": "number", "minimum": 0, "maximum": 1}
_IDS = {"type": ["object", "null"], "additionalProperties": {"type": "string"}}
# By name: default, schema, title and help.
_FIELDS: dict[str, tuple[Any, dict[str, Any], str, str]] = {
    "sources": (None, _LINES, "Sources", "Paths of dumps and entity lists. Of two labels for an id, the first stays."),
    "output": (None, _TEXT, "Index folder", "Give it to link DAGs as their graph."),
    "languages": (["en"], _LINES | {"type": "array", "minItems": 1}, "Languages", "Codes, for the names to index."),
    "encoding": (None, _TEXT, "Encoding", "Of the entity lists, such as `cp1252`, if it is in doubt."),
    "link_columns": (None, _LINES, "Link columns", "Headers of columns whose plain numbers are the ids of other rows."),
    "min_entities": (1, {"type": "integer", "minimum": 1}, "Fewest entities", "A smaller build is refused."),
    "max_shrink": (0.2, _SHARE, "Most shrinkage", "The share of today's entities that may be lost; 1 allows any loss."),
    "lookups": (None, _IDS, "Sample look-ups", 'Names that must find these ids: `{"Paris": "Q90"}`.'),
}


def _params(defaults: dict[str, Any]) -> dict[str, Any]:
    refuse_unknown(defaults, _FIELDS)
    return {
        name: Param(
            defaults.get(name, default), title=title, description_md=text + ONE_PER_LINE * ("items" in schema), **schema
        )
        for name, (default, schema, title, text) in _FIELDS.items()
    }


def _build(params: dict[str, Any]) -> dict[str, Any]:
    from alligator_tasks.graphs.building.builder import build_index
    from alligator_tasks.graphs.building.entity_list import ListOptions
    from alligator_tasks.graphs.building.validation import Expectations, validate_build

    sources = [Path(each).expanduser() for each in params["sources"] or () if each]
    if not (sources and params["output"]):
        raise SettingsError("Give both sources and output: the files to index, and the index folder")
    if urls := [each for each in [*params["sources"], params["output"]] if "://" in each]:
        raise SettingsError(f"An index is built from files and kept in a folder; {urls[0]} is a URL")
    output, line = Path(params["output"]).expanduser(), ProgressLine()
    expected = Expectations(params["min_entities"], params["max_shrink"], params["lookups"] or {})
    manifest = build_index(
        sources,
        output,
        params["languages"],
        lambda what, count: line.show(f"{count:,} {what}"),
        list_options=ListOptions(params["encoding"] or None, tuple(filter(None, params["link_columns"] or ()))),
        validate=lambda build: validate_build(build, output, expected),
    )
    log.info("Indexed %s entities with %s names in %s", f"{manifest.entities:,}", f"{manifest.names:,}", output)
    return {"graph": str(output), "identity": manifest.identity, "entities": manifest.entities, "names": manifest.names}


def create_graph_dag(name: str = "graph", schedule: Any = None, **defaults: Any) -> DAG:
    """The DAG `build_<name>`, which publishes the Asset `built_<name>`. `defaults` fill in its form."""
    asset = Asset(f"built_{name}")
    with DAG(
        f"build_{name}",
        description=_DOC.partition("\n")[0],
        doc_md=_DOC,
        params=_params(defaults),
        default_args=RETRIES,
        tags={"alligator"},
        **schedule_options(schedule),
    ) as dag:
        # One task, so that the swap happens under the same lock as the build that was checked.
        @task(task_id="build_validate_swap", outlets=[asset], multiple_outputs=False)
        def build() -> dict[str, Any]:
            context = get_current_context()
            with failing_clearly():
                refuse_unknown(context["params"], list(dag.params))
                summary = _build(dict(context["params"]))
            context["outlet_events"][asset].extra = summary
            return summary

        build()
    return dag
