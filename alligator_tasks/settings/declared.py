"""Every setting: its type, its group, its default, what it changes, who offers it, and its help."""
# ruff: noqa: RUF009 - calling a group gives a dataclass field.

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from alligator_tasks.settings import kinds
from alligator_tasks.settings.kinds import Count, Ids, Index, Seconds, Share
from alligator_tasks.settings.setting import Changes, Group, Reach

LINKS, GRAPH_LINKS, SOURCES, FILES, NOTHING = Changes
SECRET, VARIABLE, OPTION, FORM, API = Reach
WIKIDATA_URL = "https://www.wikidata.org/w/api.php"

MAIN = Group("What to link", "graphs.md")
LIST = Group("Your own list as the graph", "lists.md")
HINTS = Group("Hints", "tables.md#hints")
MATCHING = Group("Matching", "accuracy.md")
READING = Group("Reading files", "tables.md")
WRITING = Group("Writing files", "results.md")
IDS = Group("Ids that last", "ids.md")
STORED = Group("Stored tables and corrections", "corrections.md")
LIVE = Group("Live Wikidata", "graphs.md#live-wikidata")
WORK = Group("How the work is done", "speed.md")
SITE = Group("This installation", "deployment.md")
AIRFLOW = Group("Airflow", "deployment.md")
SERVER = Group("The REST API", "api.md")


@dataclass(frozen=True, kw_only=True, repr=False)
class Declared:
    """In the order in which they are shown, the common ones first."""

    input: str | list[str] | None = MAIN(
        None,
        SOURCES,
        FORM,
        "Files, folders, storage URLs, [SQL tables](sql.md) or `stored:DATASET/TABLE`. Unset: the pipeline's folder.",
    )
    output: str | None = MAIN(
        None,
        FILES,
        FORM,
        "A folder, a storage URL, a [SQL table](sql.md) or `none`. Unset: a folder under `<home>/output`.",
    )
    graph: str | None = MAIN(
        None, SOURCES, FORM, "A file of your own entities, an index folder, a LamAPI server's URL, or `wikidata`."
    )
    key_column: str | None = MAIN(
        None,
        LINKS,
        FORM,
        "The column that identifies a row. With it, [only new and changed rows](sql.md#a-key-column) are linked.",
    )
    force: bool = MAIN(False, NOTHING, FORM, "Link again, even what has not changed, and ask a remote graph afresh.")
    overwrite: bool = MAIN(
        False, FILES, FORM, "Replace files that are not a table's [own unedited results](results.md#what-is-replaced)."
    )

    id_column: str | None = LIST(None, SOURCES, FORM, "The header of the list's ids. Unset: detected.")
    label_column: str | None = LIST(
        None,
        SOURCES,
        FORM,
        "The header of the list's names, or several: `First+Last`. Unset: detected.",
    )

    target_columns: kinds.TargetColumns | None = HINTS(
        None, LINKS, API, 'The columns to link, as in `{"NE": {"Title": "OTHER"}}`, or their `roles`. Unset: detected.'
    )
    column_types: dict[str, Ids] = HINTS(
        {}, LINKS, API, 'Link a column only to entities of these types, by id or label: `{"Title": "film"}`.'
    )
    reread: bool = HINTS(
        False,
        SOURCES,
        FORM,
        "Choose the columns to link afresh, in place of [the kept reading](pipelines.md#the-kept-reading).",
    )
    target_rows: list[Index] | None = HINTS(None, LINKS, API, "Link only these data rows, counted from 0: `[0, 5]`.")
    correct_qids: dict[str, Ids] = HINTS(
        {}, LINKS, API, 'Known answers, by row and column: `{"0-Title": "Q44578"}`.', title="Known answers"
    )

    match_threshold: Share = MATCHING(0.85, LINKS, API, "A link with at least this score is marked as a match.")
    match_margin_delta: Share | None = MATCHING(
        None, LINKS, API, "If set, a link that leads the next candidate by this much is a match, even at a lower score."
    )
    raw_min_confidence: Share = MATCHING(
        0.4, LINKS, API, "Below this score a cell has no link, unless namesakes together reach it.", title="Least score"
    )
    synonyms: str | None = MATCHING(
        None, SOURCES, FORM, "A table whose rows each hold [words that mean the same](tables.md#synonyms)."
    )
    max_candidates_in_result: int = MATCHING(5, LINKS, OPTION, "Candidates kept for review in a cell; 0 keeps all.")
    candidate_retrieval_limit: Annotated[int, Meta(ge=1, le=1000)] = MATCHING(
        20, LINKS, OPTION, "Hits asked for in a search, and namesakes kept without evidence from their row."
    )
    enrichment: bool = MATCHING(True, LINKS, OPTION, "Fetch the candidates' statements, to compare with their row.")
    settle_by_precedent: bool = MATCHING(
        True, LINKS, OPTION, "In a large table, [settle plain rows](linking.md#large-tables) as its sample came out."
    )
    ranker_model_path: str | None = MATCHING(None, SOURCES, OPTION, "An `.h5` file of your own, as the ranker.")
    reranker_model_path: str | None = MATCHING(None, SOURCES, OPTION, "An `.h5` file of your own, as the reranker.")

    new_ids: bool = IDS(
        False,
        LINKS,
        API,
        "Group what the graph lacks, and give each group [a new id](ids.md#new-ids). It needs no graph.",
    )
    keep_matches: bool = IDS(
        False, LINKS, API, "An unchanged row [keeps its match](ids.md#keeping-matches) while the graph has that entity."
    )

    encoding: str | None = READING(None, SOURCES, API, "Of text files, such as `cp1252`. Unset: detected.")
    delimiter: kinds.Delimiter | None = READING(
        None, SOURCES, API, "Of text files: a character, or a word such as `tab`. Unset: detected."
    )
    header_row: kinds.HeaderRow | None = READING(
        None, SOURCES, API, "The row with the headers, counted from 1, or 0 for none. Unset: detected."
    )
    sheet: str | None = READING(None, SOURCES, API, "The one sheet of a workbook to link. Unset: all visible ones.")
    keep_long_rows: bool = READING(False, SOURCES, API, "Accept rows with extra cells, even if they look shifted.")
    read_as: dict[str, kinds.ReadAs] = READING(
        {},
        SOURCES,
        API,
        'How to read one sheet or file, whatever holds for the others: `{"Films": {"header_row": 2}}`.',
    )
    max_table_bytes: Count = READING(2_000_000_000, NOTHING, OPTION, "A table that is larger, unpacked, is refused.")

    output_format: Literal["csv", "parquet", "xlsx"] = WRITING("csv", FILES, FORM, "The format of the linked tables.")
    add_columns: dict[str, Ids] = WRITING(
        {}, FILES, FORM, 'Properties of the matches to append, by id or label: `{"Director": ["date of birth"]}`.'
    )
    explain: bool = WRITING(
        False, FILES, FORM, "Say [why each cell is no match](results.md#reasons), and write all the candidates."
    )
    rdf: Literal["nt", "ttl"] | None = WRITING(None, FILES, FORM, "Also write each table as a graph.", title="RDF")
    rdf_base: str | None = WRITING(None, FILES, OPTION, "The start of the IRIs in RDF, if the graph is not Wikidata.")

    dataset_name: str | None = STORED(None, SOURCES, FORM, "Groups tables. Unset, a run uses its pipeline's name.")
    table_name: str | None = STORED(
        None, SOURCES, FORM, "For a single table, a name other than its file's. `link()` stores a table only with it."
    )
    corrections: str | None = STORED(None, SOURCES, FORM, "A CSV file of decisions, headed `column`, `value` and `id`.")
    adopt_corrections: str | list[str] | None = STORED(
        None,
        SOURCES,
        API,
        "The stored table whose [corrections this one takes](corrections.md#they-follow-their-table).",
    )
    confirm_corrections: bool = STORED(
        False, SOURCES, API, "Apply stored corrections that may be about another graph, if this one has their ids."
    )

    wikidata_contact: str | None = LIVE(None, NOTHING, OPTION, "Your e-mail address or URL, which Wikidata requires.")
    wikidata_url: str = LIVE(WIKIDATA_URL, GRAPH_LINKS, OPTION, "The API of Wikidata, or of another Wikibase.")
    wikidata_sparql_url: str | None = LIVE(
        None,
        GRAPH_LINKS,
        OPTION,
        "Its query services, with commas, in the order in which to try them; or `none`. "
        "Unset: Wikidata's new and old one while `wikidata_url` is Wikidata's, else none.",
    )
    wikidata_scholarly_url: str | None = LIVE(
        None, GRAPH_LINKS, OPTION, "Likewise, the query services that hold its scholarly articles."
    )
    wikidata_languages: kinds.Languages = LIVE(
        "en", GRAPH_LINKS, OPTION, "Codes, as in `de,en`. The first is searched."
    )
    wikidata_search_all: bool = LIVE(
        False, GRAPH_LINKS, OPTION, "Search for every missing name, even where a sample shows that this finds nothing."
    )
    wikidata_namespace: Index = LIVE(0, GRAPH_LINKS, OPTION, "The number of the namespace that holds the items.")
    wikidata_type_property: kinds.PropertyId | None = LIVE(
        None, GRAPH_LINKS, OPTION, 'Another Wikibase\'s "instance of". Unset: P31, and P106 for occupations.'
    )
    wikidata_subclass_property: kinds.PropertyId | None = LIVE(
        None, GRAPH_LINKS, OPTION, 'Another Wikibase\'s "subclass of". Unset: P279.'
    )
    wikidata_requests_per_minute: Count = LIVE(200, NOTHING, OPTION, "The site's limit, shared by all on one database.")
    wikidata_patience: Seconds = LIVE(900.0, NOTHING, OPTION, "Seconds for which the site may put a request off.")

    shards: Annotated[int, Meta(ge=1, le=1024)] = WORK(4, NOTHING, FORM, "The parts into which look-ups are split.")
    worker_batch_size: Count = WORK(
        512, NOTHING, OPTION, "The most rows in a batch. Unset, live Wikidata and long tables have their own sizes."
    )
    http_session_limit: Count = WORK(32, NOTHING, OPTION, "The most requests in flight to LamAPI.")
    http_session_ssl_verify: bool = WORK(True, NOTHING, OPTION, "Check the certificate of the graph's server.")
    http_timeout: Annotated[float, Meta(gt=0)] = WORK(60.0, NOTHING, OPTION, "Seconds that one request may take.")
    http_backoff: Seconds = WORK(0.5, NOTHING, OPTION, "Seconds before a request's first retry; the wait then doubles.")
    cache_ttl: Seconds = WORK(604800.0, NOTHING, OPTION, "Seconds for which a remote graph's answers are kept: a week.")
    cache_max_bytes: Count = WORK(500_000_000, NOTHING, OPTION, "The most bytes that those answers may take up.")

    home: str = SITE(
        "~/.alligator", SOURCES, OPTION, "The folder for all local state, with [the database](storage.md)."
    )
    data: str | None = SITE(None, SOURCES, VARIABLE, "Holds each pipeline's input folder. Unset: `<home>/data`.")
    pipelines: str | None = SITE(
        None, SOURCES, VARIABLE, "Folders or packages of [your pipelines](pipelines.md), with commas between."
    )
    mongo_uri: str | None = SITE(None, SOURCES, SECRET, "A MongoDB server. Unset: a SQLite file under `home`.")
    db_name: str = SITE("alligator_tasks", SOURCES, OPTION, "The name of the database.")
    lamapi_token: str | None = SITE(None, NOTHING, SECRET, "The token for the LamAPI server that `graph` names.")

    lamapi_conn_id: str = AIRFLOW("alligator_lamapi", SOURCES, VARIABLE, "The Connection with LamAPI's URL and token.")
    mongo_conn_id: str = AIRFLOW("alligator_mongo", SOURCES, VARIABLE, "The Connection to MongoDB.")
    storage_conn_id: str | None = AIRFLOW(None, SOURCES, VARIABLE, "The Connection to object storage.")
    sql_conn_ids: str | None = AIRFLOW(
        None, NOTHING, VARIABLE, "The Connections that [a trigger may use](sql.md#in-airflow), with commas between."
    )
    review_url: str | None = AIRFLOW(None, NOTHING, VARIABLE, "The address of `alligator serve`, for runs to link to.")
    max_parallel_shards: Count = AIRFLOW(4, NOTHING, VARIABLE, "The most shards of a run that work side by side.")
    pool: str | None = AIRFLOW(None, NOTHING, VARIABLE, "An Airflow pool for the shards.")

    api_token: str | None = SERVER(None, NOTHING, SECRET, "The token that clients must present.")
    reconcile_key: str | None = SERVER(
        None, NOTHING, SECRET, "The key in the URL of [the service for OpenRefine](openrefine.md). Unset: a new one."
    )
    max_upload_bytes: Count = SERVER(200_000_000, NOTHING, VARIABLE, "A larger upload is refused.")
    airflow_url: str | None = SERVER(None, NOTHING, VARIABLE, "An Airflow that links tables in place of the server.")
    airflow_username: str = SERVER("admin", NOTHING, VARIABLE, "The server's user name at that Airflow.")
    airflow_password: str | None = SERVER(None, NOTHING, SECRET, "That user's password.")
