"""The DAG that builds a graph index."""

import logging
from pathlib import Path
from typing import Any

from airflow.sdk import DAG, Asset, Param, get_current_context, task
from airflow.sdk.exceptions import AirflowSkipException

from alligator_tasks.airflow.form import ONE_PER_LINE, field_schema, refuse_unknown, unquoted
from alligator_tasks.airflow.pages import code
from alligator_tasks.airflow.taskgroup import RETRIES, schedule_options
from alligator_tasks.airflow.tasks import LABEL, failing_clearly, tell
from alligator_tasks.errors import SettingsError
from alligator_tasks.plumbing.terminal import ProgressLine
from alligator_tasks.settings import SETTINGS, Changes, Reach, Setting, load_settings
from alligator_tasks.settings.declared import MAIN
from alligator_tasks.settings.kinds import Count, Index, Share

log = logging.getLogger(__name__)
_DOC = """\
Builds the index of a knowledge graph, to which the link DAGs can then link tables.

#### What to give

**Index folder** is where the index goes, on the worker. Give the same folder to a link DAG as its **Graph**.
**Sources** takes one source on each line. They are merged by id, and the first to label an entity keeps its label.

| source | example |
|---|---|
| A list of your own entities | `/srv/vendors.csv` |
| An RDF file, such as a thesaurus | `/srv/crops.ttl.gz` |
| A SPARQL endpoint | `sparql:https://data.example.org/sparql` |
| A Wikidata JSON dump | `/srv/latest-all.json.gz` |
| One domain of live Wikidata | `wikidata`, with **Types** such as `Q11424` (film) |

Live Wikidata needs your e-mail address in the workers' variable `ALLIGATOR_WIKIDATA_CONTACT`.

#### What the tasks do

1. `build_validate_swap` builds the new index beside the old one, checks it, and swaps it in at one stroke. If a check
   fails, the index stays as it was. A retry goes on from where the last try ended. Links that are running keep the
   index that they began with.
2. `publish` updates the Asset `{asset}`, on which other DAGs can be scheduled. It is skipped if the index is the same
   as the one that it last announced for that folder.
"""
_TEXT = {"type": ["string", "null"]}
_LINES = {"type": ["array", "null"], "items": {"type": "string"}}
_WIKIBASE = {"wikidata_type_property": "Type property", "wikidata_subclass_property": "Subclass property"}
# By section and name: default, schema or type, title and help.
_FIELDS: dict[str | None, dict[str, tuple[Any, Any, str, str]]] = {
    None: {
        "sources": (None, _LINES, "Sources", "Paths of entity lists, RDF files or dumps; `sparql:URL`; or `wikidata`."),
        "output": (None, _TEXT, "Index folder", "Give it to link DAGs as their graph."),
        "languages": (["en"], _LINES | {"type": "array", "minItems": 1}, "Languages", "Codes, for the names to index."),
    },
    "What to keep": {
        "types": (None, _LINES, "Types", "Q-ids or IRIs. Only members of these and of their subclasses are kept."),
        "min_sitelinks": (None, Index, "Fewest sitelinks", "Of Wikidata's items."),
    },
    "Entity lists": {
        "encoding": (None, _TEXT, "Encoding", "Such as `cp1252`, if it is in doubt."),
        "id_column": (None, _TEXT, "Id column", "The header of the ids, if the headers do not tell."),
        "label_column": (None, _TEXT, "Label column", "The header of the names, if the headers do not tell."),
        "link_columns": (None, _LINES, "Link columns", "Headers of columns whose plain numbers are other rows' ids."),
    },
    "RDF and other Wikibases": {
        "label_properties": (None, _LINES, "Label properties", "IRIs of your own properties that hold names."),
        **{name: (None, _TEXT, title, SETTINGS[name].help) for name, title in _WIKIBASE.items()},
    },
    "Checks": {
        "min_entities": (1, Count, "Fewest entities", "A smaller build is refused."),
        "max_shrink": (0.2, Share, "Most shrinkage", "The share of today's entities that may be lost; 1 allows any."),
        "lookups": (None, dict[str, str], "Sample look-ups", 'Names that must find these ids: `{"Paris": "Q90"}`.'),
    },
}
# Those that have a type are read from text as a setting is.
_TYPED = {
    name: Setting(name, kind, MAIN, default, Changes.NOTHING, Reach.FORM, text, title)
    for fields in _FIELDS.values()
    for name, (default, kind, title, text) in fields.items()
    if not isinstance(kind, dict)
}
_RECENT_EVENTS = 100


def _params(defaults: dict[str, Any]) -> dict[str, Any]:
    params = {}
    for section, fields in _FIELDS.items():
        for name, (default, schema, title, text) in fields.items():
            if name in _TYPED:
                schema = field_schema(_TYPED[name])
                schema["type"] += ["null"] * (default is None)
            field: dict[str, Any] = {"title": title, "description_md": text + ONE_PER_LINE * ("items" in schema)}
            if section:
                field["section"] = section
            params[name] = Param(defaults.get(name, default), **schema, **field)
    refuse_unknown(defaults, params)
    return params


def _trimmed(value: Any) -> Any:
    """A form sends what was typed, with its spaces and blank lines."""
    if isinstance(value, list):
        return tuple(filter(None, map(str.strip, value)))
    return value.strip() or None if isinstance(value, str) else value


def _build(params: dict[str, Any]) -> dict[str, Any]:
    from alligator_tasks.graphs.building.builder import build_index
    from alligator_tasks.graphs.building.entity_list import ListOptions
    from alligator_tasks.graphs.building.selection import Selection
    from alligator_tasks.graphs.building.validation import Expectations, validate_build

    params = {name: _trimmed(value) for name, value in params.items()}
    params |= {name: unquoted(params[name]) for name in ("sources", "output")}
    params |= {
        name: each.default if params[name] is None else each.convert(params[name], f'"{each.title}"')
        for name, each in _TYPED.items()
    }
    if not (params["sources"] and params["output"]):
        raise SettingsError('Trigger the DAG again with "Sources", such as /srv/vendors.csv, and an "Index folder"')
    if "://" in params["output"]:
        raise SettingsError(f"An index is kept in a folder; {params['output']} is a URL")
    if "-" in params["sources"]:
        raise SettingsError("A task has no standard input; give the path of a file instead of -")
    output, line = Path(params["output"]).expanduser(), ProgressLine()
    expected = Expectations(params["min_entities"], params["max_shrink"], params["lookups"] or {})
    manifest = build_index(
        params["sources"],
        output,
        params["languages"],
        lambda what, count: line.show(f"{count:,} {what}"),
        validate=lambda build: validate_build(build, output, expected),
        selection=Selection(params["types"] or (), params["min_sitelinks"] or 0),
        list_options=ListOptions(
            params["encoding"], params["link_columns"] or (), params["id_column"], params["label_column"]
        ),
        settings=load_settings({name: params[name] for name in _WIKIBASE}),
        label_properties=params["label_properties"] or (),
    )
    folder = str(output.absolute())
    log.info("Indexed %s entities with %s names in %s", f"{manifest.entities:,}", f"{manifest.names:,}", folder)
    return {"graph": folder, "identity": manifest.identity, "entities": manifest.entities, "names": manifest.names}


def _publish(asset: Asset, summary: dict[str, Any]) -> None:
    """What was announced decides, and not what the folder held: a try may have swapped the build in and then died."""
    context = get_current_context()
    recent = (event.extra or {} for event in context["inlet_events"][asset].ascending(False).limit(_RECENT_EVENTS))
    last = next((each for each in recent if Path(str(each.get("graph"))).absolute() == Path(summary["graph"])), {})
    if last.get("identity") == summary["identity"]:
        tell(message := f"The index in {summary['graph']} is as it was, so there is nothing to announce")
        raise AirflowSkipException(message)
    context["outlet_events"][asset].extra = summary


def create_graph_dag(name: str = "graph", schedule: Any = None, **defaults: Any) -> DAG:
    """The DAG `build_<name>`, which publishes the Asset `built_<name>`. `defaults` fill in its form."""
    asset = Asset(f"built_{name}")
    with DAG(
        f"build_{name}",
        description=_DOC.partition("\n")[0],
        doc_md=_DOC.format(asset=asset.name),
        params=_params(defaults),
        default_args=RETRIES,
        tags={"alligator"},
        **schedule_options(schedule),
    ) as dag:
        # One task, so that the swap happens under the same lock as the build that was checked.
        @task(task_id="build_validate_swap", multiple_outputs=False, map_index_template=LABEL)
        def build() -> dict[str, Any]:
            params = get_current_context()["params"]
            with failing_clearly():
                refuse_unknown(params, list(dag.params))
                summary = _build(dict(params))
            counts = f"{summary['entities']:,} entities with {summary['names']:,} names"
            use = f'Give {code(summary["graph"])} to a link DAG as its "Graph".'
            tell(f"{counts}. The index is in {summary['graph']}", [f"{counts} · {code(summary['graph'])}", use])
            return summary

        # A task of its own, because one that succeeds always announces its outlets.
        @task(inlets=[asset], outlets=[asset], map_index_template=LABEL)
        def publish(summary: Any) -> None:
            _publish(asset, summary)

        publish(build())
    return dag
