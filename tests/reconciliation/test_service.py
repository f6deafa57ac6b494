"""Reconciliation Service API 0.2, over each kind of graph."""

import json
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from alligator_tasks import link
from alligator_tasks.errors import SettingsError
from alligator_tasks.graphs.building.builder import build_index
from alligator_tasks.output.formats.rdf import spaces_of
from alligator_tasks.settings import Settings
from tests.reconciliation.client import KEY, SCHEMAS, validator
from tests.support.files import read_rows, write_rows
from tests.support.rdf_graphs import EX, THESAURUS, turtle
from tests.support.vendors import VENDORS
from tests.support.wikidata_server import CONTACT, WikidataServer
from tests.support.world import WORLD
from tests.web.client import FILMS, TOKEN, Table

TITANIC, TITANIC_1953, FILM, CAMERON = "Q44578", "Q1197729", "Q11424", "Q42574"
FILM_QUERIES = [
    {"query": title, "properties": [{"pid": "P577", "v": year}, {"pid": "P57", "v": director}]}
    for title, year, director in read_rows(FILMS)[1:]
]
ONE_SERVER = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=12)


def ids(found):
    return [each["id"] for each in found]


@pytest.fixture
def vendors(connect, tmp_path):
    return connect(graph=write_rows(tmp_path / "vendors.csv", VENDORS))


@pytest.mark.skipif(not SCHEMAS.is_dir(), reason="RECONCILIATION_SCHEMAS names no folder")
def test_the_schemas_are_in_force(client):
    assert not validator("manifest").is_valid(client.manifest() | {"defaultTypes": [{"id": FILM}]})


def test_the_manifest_names_routes_that_answer(connect):
    manifest = (client := connect(wikidata_url="http://127.0.0.1:1/w/api.php")).manifest()
    assert manifest["versions"] == ["0.2"] and manifest["identifierSpace"] == "http://127.0.0.1:1/entity/"
    assert spaces_of(Settings(), wikibase_ids=True)[0] == "http://www.wikidata.org/entity/"
    assert {"id": FILM, "name": "film"} in manifest["defaultTypes"]
    for each in (*manifest["suggest"].values(), manifest["extend"]["propose_properties"]):
        assert client.api.get(each["service_url"] + each["service_path"]).status_code == 200
    preview = client.api.get(manifest["preview"]["url"].replace("{{id}}", TITANIC))
    assert "<th>director</th><td>James Cameron</td>" in preview.text
    assert "frame-ancestors" not in preview.headers["Content-Security-Policy"]
    assert client.api.get(f"{client.url}/").json() == manifest


def test_a_lists_ids_are_never_said_to_be_wikidatas(vendors):
    manifest = vendors.manifest()
    assert manifest["name"] == "Alligator (vendors.csv)" and "wikidata" not in json.dumps(manifest)


@pytest.mark.parametrize("year", ["1953", 1953, 1953.0, ["1900", 1953], "1953-04-16T00:00Z"])
def test_a_value_of_any_shape_tells_namesakes_apart(client, year):
    assert ids(client.ask("Titanic", {"P577": year}))[:2] == [TITANIC_1953, TITANIC]


def test_a_candidate_says_what_it_is_and_what_agrees(client):
    best, second, *_ = client.ask("Titanic", {"P57": {"id": CAMERON, "name": "J. C."}, "publication date": 1997})
    assert (best["id"], best["name"], best["match"], second["match"]) == (TITANIC, "Titanic", True, False)
    assert best["type"] == [{"id": FILM, "name": "film"}] and 100 >= best["score"] > second["score"] >= 0
    assert set(ids(best["features"])) == {"P57", "P577"}
    assert len(client.ask("Titanic", limit=1)) == 1 < len(client.ask("Titanic", limit=0))
    assert client.ask("Zzyzx Qwop") == client.ask("") == []


def test_the_films_get_the_ids_that_their_table_gets(client, example_index):
    table = link(FILMS, example_index).table
    best = [found[0] for found in client.batch(FILM_QUERIES) if found]
    assert [each["id"] for each in best if each["score"] >= 40] == table["Title_id"].dropna().tolist()


@ONE_SERVER
@given(st.lists(st.sampled_from([*FILM_QUERIES, {"query": "Georgia", "type": "Q6256"}]), min_size=2, max_size=8))
def test_no_answer_depends_on_the_rest_of_its_batch(client, queries):
    assert client.batch(queries)[0] == client.batch(queries[:1])[0]


def test_to_insist_on_a_type_makes_no_entity_of_that_type_less_sure(client):
    for name, director in (("Titanic", "James Cameron"), ("Dune", "David Lynch")):
        free, strict = (client.ask(name, {"P57": director}, **types) for types in ({}, {"type": FILM}))
        assert strict[0]["id"] == free[0]["id"] and (strict[0]["match"] or strict[0]["score"] >= free[0]["score"])
    assert client.ask("Titanic", {"P57": "James Cameron"}, type=FILM)[0]["match"]


def test_types_filter_with_their_subclasses(connect, tmp_path):
    rows = [["id", "label", "type", "subclass_of"], ["animal", "animal", "", ""], ["dog", "dog", "", "animal"]]
    rows += [["d1", "Rexford", "dog|actor", ""], ["s1", "Rexford", "ship", ""], ["s2", "Marigold", "ship", ""]]
    client = connect(graph=write_rows(tmp_path / "things.csv", [*rows, ["u1", "Pendleton", "", ""]]))
    assert client.matched("Rexford") == [] and ids(client.ask("Rexford", type="animal")) == ["d1"]
    assert sorted(ids(client.ask("Rexford", type=["animal", "ship"]))) == ["d1", "s1"]
    assert ids(client.ask("Rexford", type=["animal", "actor"], type_strict="all")) == ["d1"]
    assert client.ask("Rexford", type=["animal", "ship"], type_strict="all") == client.ask("Marigold", type="dog") == []
    # As OpenRefine asks.
    should = {"type": "dog", "type_strict": "should"}
    assert ids(client.ask("Rexford", **should)) == ["d1"]
    assert client.matched("Pendleton", **should) == ["u1"] and client.matched("Marigold") == ["s2"]
    assert [(each["id"], each["match"]) for each in client.ask("Marigold", **should)] == [("s2", False)]


def test_an_id_or_an_identifier_finds_its_entity(client, vendors, connect, tmp_path):
    assert client.matched(TITANIC_1953) == [TITANIC_1953] and vendors.matched("V-004") == ["V-004"]
    assert vendors.matched("Pellworth Foods", {"Tax ID": "FR569"}) == ["V-005"]
    assert vendors.matched(None, {"Tax ID": "DE452"}) == ["V-004"]
    world, firm = connect(graph=WORLD.index(tmp_path)), WORLD.firms[0]
    assert ids(world.ask(None, {"P249": firm["P249"]})) == [firm.id]


def test_an_index_of_rdf_answers_with_its_iris(connect, tmp_path):
    build_index([turtle(tmp_path / "crops.ttl", THESAURUS)], tmp_path / "index")
    client, orange = connect(graph=tmp_path / "index"), f"{EX}orange-fruit"
    assert ids(client.ask("orange", type=client.suggest("type", "fru")[0]["id"])) == [orange]
    assert client.matched(orange) == [orange]
    broader = client.suggest("property", "broader")[0]["id"]
    assert client.extend([orange], broader)["rows"][orange][broader] == [{"id": f"{EX}fruit", "name": "fruit"}]
    assert "<h1>apple</h1>" in client.api.get(client.manifest()["view"]["url"].replace("{{id}}", f"{EX}äpfel")).text


def test_an_edited_list_is_seen_at_once(vendors, tmp_path):
    assert vendors.suggest("property", "sec") == vendors.matched("Zyxt Quarry") == []
    write_rows(tmp_path / "vendors.csv", [[*VENDORS[0], "Sector"], ["V-007", "Zyxt Quarry", "Oslo", "", "", "stone"]])
    assert (ids(vendors.suggest("property", "sec")), ids(vendors.ask("Zyxt Quarry"))) == (["Sector"], ["V-007"])


def test_suggestions_complete_what_is_typed(client):
    assert client.suggest("entity", "James Cam")[0]["id"] == CAMERON
    titanics = client.suggest("entity", "titan")
    assert {TITANIC, TITANIC_1953} <= set(ids(titanics)) and client.suggest("entity", "titan", cursor=1) == titanics[1:]
    assert client.suggest("entity", TITANIC)[0]["notable"] == [{"id": FILM, "name": "film"}]
    assert [client.suggest("type", each)[0]["id"] for each in ("fil", FILM)] == [FILM] * 2
    assert ids(client.suggest("property", "country")) == [
        "P17",
        *sorted(["P27", "P495"], key=ids(client.propose()).index),
    ]
    assert {"P57", "P577"} <= set(proposed := ids(client.propose(type=FILM))) and "P1082" not in proposed
    assert len(client.propose(type=FILM, limit=1)) == 1


def test_extension_gives_each_value_in_its_own_shape(connect, client, tmp_path):
    reply = client.extend([TITANIC, "Q0"], "P57", "population")
    assert reply["meta"] == [{"id": "P57", "name": "director"}, {"id": "population", "name": "population"}]
    assert reply["rows"][TITANIC] == {"P57": [{"id": CAMERON, "name": "James Cameron"}], "population": []}
    assert reply["rows"]["Q0"] == {"P57": [], "population": []}
    form = {"id": "P57", "settings": {"limit": "", "content": "id"}}
    assert client.extend([TITANIC], form)["rows"][TITANIC]["P57"] == [{"str": CAMERON}]
    world, person, ancient = connect(graph=WORLD.index(tmp_path)), WORLD.people[0], WORLD.ancients[0]
    assert [row["P569"] for row in world.extend([person.id, ancient.id], "P569")["rows"].values()] == [
        [{"date": f"{person['P569'][1:]}T00:00:00Z"}],
        [{"str": "-0300"}],
    ]
    listed = connect(graph=write_rows(tmp_path / "list.csv", [["id", "label", "zip"], ["a", "Acme", "01234|00501"]]))
    assert listed.extend(["a"], {"id": "zip", "settings": {"limit": "1"}})["rows"]["a"]["zip"] == [{"str": "01234"}]


def test_text_of_the_graph_is_never_markup(connect, tmp_path):
    rows = [["id", "label", "description", "type", "<i>x</i>"], ["a&b+c#d", "Acme <b>", "<script>", "<u>", "<img>"]]
    client = connect(graph=write_rows(tmp_path / "list.csv", rows))
    body = client.api.get(f"{client.url}/entity?id=a&b+c%23d").raise_for_status().text.partition("<body>")[2]
    assert "Acme &lt;b&gt;" in body and not [tag for tag in ("<b>", "<script>", "<u>", "<i>", "<img>") if tag in body]
    assert client.ask("Acme <b>")[0]["type"] == [] and "‹i›x‹/i›" in [each["name"] for each in client.propose()]
    missing = client.api.get(f"{client.url}/entity?id=<b>")
    assert missing.status_code == 404 and "<b>" not in missing.text


def test_remote_graphs_answer_and_learn_their_terms_from_their_answers(connect, lamapi, example_index):
    with closing(WikidataServer(example_index)) as site:
        live = {"wikidata_url": site.url, "wikidata_contact": CONTACT, "wikidata_requests_per_minute": site.limit}
        for client in (connect(graph=lamapi.url), connect(graph="wikidata", **live)):
            assert client.manifest()["defaultTypes"] == []
            assert ids(client.ask("Titanic", {"P577": 1953}, type=FILM))[0] == TITANIC_1953
            assert ids(client.suggest("property", "direc")) == ["P57"] and "P57" in ids(client.propose(type=FILM))
            assert client.suggest("type", "fil")[0]["id"] == FILM and TITANIC in ids(
                client.suggest("entity", "Titanic")
            )
            assert client.extend([TITANIC], "P57")["rows"][TITANIC]["P57"][0]["id"] == CAMERON
    assert site.breaches == []


def test_the_key_opens_no_stored_table_and_the_token_no_service(connect, store):
    client = connect()
    client.api.headers["Authorization"] = f"Bearer {TOKEN}"
    table = Table(client.api).link()
    assert {client.api.get(path).status_code for path in ("/reconcile", "/reconcile/wrong", f"/reconcile/{TOKEN}")} == {
        401
    }
    client.api.headers["Authorization"] = f"Bearer {KEY}"
    for path in ("/datasets", table.url, f"{table.url}/download"):
        assert client.api.get(path).status_code == 401
        for start in (client.url, f"{client.url}/%2E%2E/%2E%2E", f"{client.url}%2F..%2F.."):
            answer = client.api.get(start + path)
            assert answer.status_code in (401, 404) and "Tokyo" not in answer.text
    client.batch(FILM_QUERIES)
    assert len(list(store.db.tables.find())) == 1


@pytest.mark.parametrize(("key", "why"), [(TOKEN, "would open every table"), ("a/b", "only letters")])
def test_a_key_that_cannot_be_is_refused(start, key, why):
    with pytest.raises(SettingsError, match=why):
        start(reconcile_key=key, api_token=TOKEN)


def test_without_a_key_each_start_makes_its_own(start):
    one, other = (start().app.state.reconcile_key for _ in range(2))
    assert one != other and len(one) >= 32


def test_another_origin_may_ask_the_service_and_nothing_else(client):
    headers = {"Origin": "http://127.0.0.1:3333", "Access-Control-Request-Method": "POST"}
    assert client.api.options(client.url, headers=headers).status_code == 200
    assert client.api.get("/reconcile/wrong", headers=headers).headers["Access-Control-Allow-Origin"] == "*"
    assert "Access-Control-Allow-Origin" not in client.api.get("/openapi.json", headers=headers).headers
    asked = client.api.get(client.url, params={"queries": json.dumps({"a": {"query": TITANIC}})})
    assert ids(asked.json()["a"]["result"]) == [TITANIC]


@pytest.mark.parametrize(
    ("fields", "status", "why"),
    [
        ({}, 400, "Send a form"),
        ({"queries": []}, 400, "queries cannot be read"),
        ({"queries": {"a": {}}}, 400, "needs `query` or `properties`"),
        ({"queries": {"a": {"query": "x", "type": "spaceship"}}}, 400, 'the graph has no type "spaceship"'),
        ({"queries": {str(n): {"query": "x"} for n in range(101)}}, 413, "100 queries at most"),
        ({"queries": {"a": {"query": "x" * 2_000_000}}}, 413, "over the limit"),
        ({"extend": {"ids": [TITANIC], "properties": [{"id": "colour"}]}}, 400, '"colour" is not a property'),
        ({"extend": {"ids": [], "properties": [{"id": "P57", "settings": {"limit": "x"}}]}}, 400, "settings of P57"),
    ],
)
def test_a_wrong_request_gets_its_cause(client, fields, status, why):
    answer = client.post(**fields)
    assert answer.status_code == status and why in answer.json()["detail"]


TEXTS = st.sampled_from(["Titanic", "Pellworth Foods", "V-001", "DE452", "Q1", "", " ", "48.1", "a, b"]) | st.text()
VALUES = TEXTS | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans()
VALUES |= st.fixed_dictionaries({"id": TEXTS}, optional={"name": TEXTS})
PIDS = st.sampled_from(["Tax ID", "Parent", "City", "lat", "lon", "first name", "last name", "type", ""])
STATEMENTS = st.lists(st.fixed_dictionaries({"pid": PIDS, "v": VALUES | st.lists(VALUES, max_size=3)}), max_size=4)


@settings(ONE_SERVER, max_examples=30)
@given(st.lists(st.fixed_dictionaries({"query": TEXTS, "properties": STATEMENTS}), max_size=4))
def test_any_query_gets_ordered_candidates_of_which_only_the_first_may_match(vendors, queries):
    for found in vendors.batch(queries):
        scores = [each["score"] for each in found]
        assert scores == sorted(scores, reverse=True) and not any(each["match"] for each in found[1:])
