"""What Blazegraph and QLever do, and oxigraph does not: how they refuse, time out, plan and compare."""

import json
import re
import unicodedata

import pyoxigraph
from aiohttp import web

from tests.support.sparql_server import oxigraph

LITERAL = re.compile(r'"(?:[^"\\]|\\.)*"')
_HUB = re.compile(r'\?item \?claim "\d{1,4}"')
_LANGUAGE_TEST = re.compile(r'LANG\((?!\?\w+\) = ""\))')
_QLEVER_BROKE_OFF = b"\n !!!!>># An error has occurred while exporting the query result.\nOperation timed out."

# Each is given the whole answer.
TIME_OUTS = {
    "Blazegraph": lambda whole: web.Response(status=500, text="java.util.concurrent.TimeoutException"),
    "Blazegraph, midway": lambda whole: web.Response(
        body=whole[: len(whole) // 2] + b"\njava.util.concurrent.TimeoutException"
    ),
    "QLever": lambda whole: web.json_response({"exception": "Operation timed out.", "status": "ERROR"}, status=429),
    "QLever, midway": lambda whole: web.Response(body=whole[: len(whole) // 2] + _QLEVER_BROKE_OFF),
    "gateway": lambda whole: web.Response(status=504, text="upstream request timeout"),
}


def not_yet_open():
    return web.Response(status=403, text="Unauthorized User-Agent")


def throttled(seconds=0):
    text = f"Too Many Requests - Please retry in {seconds} seconds."
    return web.Response(status=429, text=text, headers={"Retry-After": str(seconds)})


def banned(until="2999-01-01T00:00:00.123Z"):
    return web.Response(status=403, text=f"You have been banned until {until}, please respect throttling")


def _filters(query):
    for start in re.finditer(r"FILTER\(", query):
        depth, end = 1, start.end()
        while depth:
            depth, end = depth + {"(": 1, ")": -1}.get(query[end], 0), end + 1
        yield query[start.start() : end]


def slow_plan(query):
    """Why it would time out on a graph of Wikidata's size, if it would."""
    bare = LITERAL.sub('""', query)
    if any("&&" in each and len(set(re.findall(r"\?\w+", each))) > 1 for each in _filters(bare)):
        return "a filter that waits for two variables"
    if _LANGUAGE_TEST.search(bare):
        return "a language test other than a plain equation"
    return "a small number under any property" if _HUB.search(query) else None


def _visible(literal):
    return "".join(each for each in json.loads(literal) if unicodedata.category(each) != "Cf")


def blazegraph(triples):
    """Literals that differ only by invisible characters are one term, in the spelling that was stored first."""
    first = {}
    stored = LITERAL.sub(lambda found: first.setdefault(_visible(found[0]), found[0]), triples)
    (store := pyoxigraph.Store()).load(stored, pyoxigraph.RdfFormat.N_TRIPLES)
    return lambda query: oxigraph(store)(LITERAL.sub(lambda found: first.get(_visible(found[0]), found[0]), query))
