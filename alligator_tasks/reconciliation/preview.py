"""An entity as a small page, which a client shows in a frame or opens in a tab."""

import base64
import hashlib
from html import escape

from alligator_tasks.errors import NotFoundError
from alligator_tasks.graphs.facts import facts
from alligator_tasks.graphs.protocol import Graph
from alligator_tasks.linking.entities import key_of
from alligator_tasks.reconciliation.vocabulary import properties_by_use, terms_of

WIDTH, HEIGHT = 420, 180
_MOST_PROPERTIES, _MOST_VALUES = 30, 5
_STYLE = (
    "body{font:13px/1.4 system-ui,sans-serif;margin:8px;color:#222;background:#fff}h1{font-size:15px;margin:0}"
    "p{margin:2px 0 6px}small,th{color:#666;font-weight:400}th{text-align:left;vertical-align:top;padding-right:8px}"
)
# OpenRefine does not encode the # of an id such as an IRI, and a browser keeps what follows from the server.
# So each page asks again with the whole id, and a preview's URL has an END, whose loss shows that it will.
_SCRIPT = 'if(location.href.includes("#"))location.replace(location.href.replaceAll("#","%23"))'
END = "&end"


def _source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


POLICY = f"default-src 'none'; style-src {_source(_STYLE)}; script-src {_source(_SCRIPT)}; base-uri 'none'"


def page(title: str, body: str = "") -> str:
    """`body` is HTML."""
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{_STYLE}</style><script>{_SCRIPT}</script>'
    return f"<!doctype html><html><head>{head}</head><body><h1>{escape(title)}</h1>{body}</body></html>"


def entity_page(graph: Graph, entity_id: str) -> str:
    if not (entity := graph.entities([key := key_of(entity_id)]).get(key)):
        raise NotFoundError(f'The graph has no entity "{entity_id}"')
    props = properties_by_use(graph, [key])[:_MOST_PROPERTIES]
    found, lines = facts(graph, [key], props), []
    for prop, label in terms_of(graph, props):
        values = found.get((key, key_of(prop)), [])
        text = ", ".join(values[:_MOST_VALUES]) + ", …" * (len(values) > _MOST_VALUES)
        lines.append(f"<tr><th>{escape(label)}</th><td>{escape(text)}</td></tr>")
    about = f"<p><small>{escape(entity.id)}</small> {escape(entity.description)}</p>"
    return page(entity.label or entity.id, f"{about}<table>{''.join(lines)}</table>")
