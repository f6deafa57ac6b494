"""The Markdown that Airflow shows: a DAG's documentation, and the note on a run's page."""

import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from alligator_tasks.pipeline import DataPipeline
from alligator_tasks.plumbing.terminal import printable
from alligator_tasks.settings import Settings

_LONGEST_TEXT = 400  # A note has room for two of these.
_GUIDE = """
#### Running it

Press **Trigger**. A field that you leave empty keeps the value in this table.

| field | if left empty |
|---|---|
| Input | {input} |
| Graph | {graph} |
| Output | {output} |

**Input** takes files, folders and SQL tables such as `conn://CONN_ID?table=orders`, one on each line. **Graph** is
what they are linked to: a file of your own entities, a folder that `build_graph` has built, the URL of a LamAPI server,
or `wikidata`. Paths are those of the workers.{examples}

#### What the tasks do

| task group | does |
|---|---|
| `onboard` | Reads the tables, and works out which columns to link. Unchanged tables are not linked again. |
| `fetch-shard` | Looks up candidates in the graph, in several tasks side by side. |
| `rank`, `global-freq`, `rerank` | Score the candidates by their row and their column, and decide. |
| `output` | Writes the results. Its log says how each column was read. |
| `publish` | Updates the Asset `linked_{name}`. It is skipped when there is nothing new to announce. |

#### The results

A run's page shows the counts and the place of the results, or the reason for a failure, in its list of tasks and in its
note. Reload the page to see the note of a run that has just ended.

Each linked column gets columns such as `Title_id`, `Title_name`, `Title_score` and `Title_match`. An id whose
`_match` is `false` is only a suggestion.
"""
EXAMPLES = "With Input and Graph both empty, a run links the bundled examples."


def _one_line(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 1]}…")


def plain(text: str) -> str:
    """Whatever it holds stays text."""
    return re.sub(r"[\\`*_\[\]<>&~$]", r"\\\g<0>", _one_line(text))


def code(text: str) -> str:
    text = _one_line(text)
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}"


def _cell(value: str | list[str] | None, otherwise: str) -> str:
    values = [value] if isinstance(value, str) else value or []
    return ", ".join(map(code, values)).replace("|", r"\|") or otherwise


def introduction(pipeline_class: type[DataPipeline]) -> str:
    return inspect.cleandoc(pipeline_class.__doc__ or f"Links the tables of {pipeline_class.pipeline_name}.")


def dag_page(pipeline_class: type[DataPipeline], settings: Settings, with_examples: bool) -> str:
    shown, folder = settings.public(), pipeline_class.files_dir or pipeline_class.pipeline_name
    data = shown["data"] or f"{settings.home}/data"
    guide = _GUIDE.format(
        name=pipeline_class.pipeline_name,
        input=_cell(shown["input"] or f"{data}/{folder}", ""),
        graph=_cell(shown["graph"], f"None, unless there is a Connection `{settings.lamapi_conn_id}`"),
        output=_cell(shown["output"] or f"{settings.home}/output/{folder}", ""),
        examples=f"\n\n{EXAMPLES}" if with_examples else "",
    )
    return f"{introduction(pipeline_class)}\n{guide}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _review_link(url: str, dataset: str, tables: Sequence[str]) -> str:
    """To a single table's queue, or else to the list of tables."""
    place = f"#/{quote(dataset, safe='')}/{quote(tables[0], safe='')}/review" if len(tables) == 1 else ""
    return f"[Review]({quote(url.rstrip('/'), safe='%/:@[]')}/{place})"


def _cells(summary: Mapping[str, Any]) -> str:
    counts = "{matched:,} {counted} matched, {suggested:,} suggested, {not_found:,} not found".format_map(summary)
    counts += f"; {_counted(summary['new_ids'], 'new id')}" * bool(summary["new_ids"])
    if summary["cells_changed"] is not None:
        counts += f"; {summary['cells_changed']:,} changed since the last result"
    return counts + f"; {summary['matches_kept']:,} kept that the linker would change" * bool(summary["matches_kept"])


def result_label(summary: Mapping[str, Any]) -> str:
    place = summary["file"] or summary["output"]
    why = "" if summary["matched"] else "".join(f". {each}" for each in summary["advice"][:1])
    return _cells(summary) + why + (f". Results in {place}" if place else "")


def result_lines(summary: Mapping[str, Any], dataset: str, tables: Sequence[str], url: str | None) -> Iterator[str]:
    """`tables` are their names in the store, and `url` is the review page's. A run's page shows the first line."""
    if not tables:
        yield "There was no table to link."
        return
    place = summary["file"] or summary["output"]
    yield " · ".join(filter(None, [_cells(summary), url and _review_link(url, dataset, tables), place and code(place)]))
    yield from map(plain, summary["advice"])
    size = f"{_counted(len(tables), 'table')} with {_counted(summary['rows'], 'row')}"
    yield f"{size}, in the dataset {code(dataset)}. Rows linked in this run: {summary['rows_linked']:,}."
