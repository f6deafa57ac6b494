"""The shapes of requests and answers. Upstream Alligator's keep its field names, in whatever case it has them."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote

from fastapi import Path, Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from alligator_tasks.linking.table import Role

_DEEPEST = 32


def _addressable(name: str) -> str:
    if name in (".", "..") or not name.strip() or any(letter < " " for letter in name):
        raise ValueError('a name cannot be blank, "." or "..", or hold a control character')
    return name


def _example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(_addressable)]
# The middleware leaves "/" and "%" in a path encoded.
PathName = Annotated[str, Path(description="Percent-encoded."), AfterValidator(unquote)]
NewPathName = Annotated[PathName, Path(max_length=200), AfterValidator(_addressable)]
Index = Annotated[int, Field(ge=0)]
Limit = Annotated[int, Query(ge=1, le=10_000)]
Cursor = Annotated[str | None, Query(description="The `next_cursor` of the page before.")]
Hints = Annotated[dict[str, Any], Field(description="Settings for this table, such as `column_types`.")]
Outcome = Literal["matched", "suggested", "not_found"]
FilterOutcome = Literal["matched", "suggested", "not_found", "decided"]
Score = Annotated[float, Field(ge=0, le=1)]
GraphChoice = Annotated[str | None, Field(description="`list:NAME`, `none`, or null for the server's own graph.")]
Synonyms = list[Annotated[list[Annotated[str, Field(pattern=r"\w", max_length=200)]], Field(min_length=2)]]
Version = Annotated[str | None, Field(description="If given, the request is refused once other results are on show.")]


class Fault(BaseModel):
    detail: str | list[dict[str, Any]]


class Pagination(BaseModel):
    next_cursor: str | None = Field(description="Null on an empty page, which is the last.")


class About(BaseModel):
    app_name: str
    version: str
    debug: bool = False
    database_url: None = Field(None, description="Never shown.")
    mongo_server_port: None = Field(None, description="Never shown.")
    fastapi_server_port: int | None
    linker: Literal["local", "airflow"]
    max_upload_bytes: int
    graph: str | None = Field(description="The name of the server's own graph, if it has one.")
    upload_refusal: str | None = Field(description="Why this server takes no uploads, if it does not.")


class NewDataset(BaseModel):
    model_config = ConfigDict(extra="allow")
    dataset_name: Name

    @model_validator(mode="after")
    def _shallow(self) -> Self:
        """What cannot be written back would break every later list of datasets."""
        values = list((self.model_extra or {}).values())
        for _ in range(_DEEPEST):
            nested = [
                each.values() if isinstance(each, dict) else each for each in values if type(each) in (dict, list)
            ]
            values = [value for each in nested for value in each]
        if values:
            raise ValueError(f"extra keys may be nested {_DEEPEST} deep at most")
        return self


class Dataset(BaseModel):
    model_config = ConfigDict(extra="allow")
    key: str = Field(alias="_id")
    dataset_name: str
    created_at: datetime
    total_tables: int
    total_rows: int


class CreatedDataset(BaseModel):
    message: str
    dataset: Dataset


class Datasets(BaseModel):
    data: list[Dataset]
    pagination: Pagination


class ColumnRole(BaseModel):
    model_config = ConfigDict(extra="forbid")
    role: Role
    of: str | int | None = Field(None, description="The column that a part, identifier, kind or longitude belongs to.")
    property: str = Field("", description="The id of the property that holds an identifier.")
    codes: str = Field("", description="ids, countries, or the country whose regions' codes it holds.")


class ColumnClasses(BaseModel):
    """Columns by index or header. Those left out are ignored or, with `rest` LIT, serve as context."""

    model_config = ConfigDict(extra="forbid")
    NE: dict[str, str] = Field({}, description="PERSON, LOCATION, ORGANIZATION or OTHER")
    LIT: dict[str, str] = Field({}, description="NUMBER, DATETIME or STRING")
    IGNORED: list[str | int] = []
    rest: Literal["IGNORED", "LIT"] = "IGNORED"
    roles: dict[str, ColumnRole] = {}

    def given(self) -> dict[str, Any] | None:
        """None if it names no column, which is how upstream's clients ask for classification."""
        if self.NE or self.LIT or self.IGNORED:
            return self.model_dump()
        return self.model_dump() | {"rest": "LIT"} | self.model_dump(exclude_unset=True) if self.roles else None


class JsonTable(BaseModel):
    model_config = _example(
        table_name="films",
        header=["Title", "Year"],
        data=[{"Title": "Dune", "Year": 1984}],
        classified_columns={"NE": {"0": "OTHER"}, "LIT": {"1": "DATETIME"}},
    )
    table_name: Name
    header: list[str] = Field(min_length=1)
    total_rows: int | None = Field(None, description="Not used: the rows are counted.")
    data: list[dict[str, Any]] = Field(description="Each row's cells by header. A missing or null cell is blank.")
    classified_columns: ColumnClasses | None = None
    settings: Hints = {}
    graph: GraphChoice = None


class Accepted(BaseModel):
    message: str
    datasetName: str
    tableName: str
    tableNames: list[str] = Field(description="Several, if a workbook has several sheets.")


class FileOptions(BaseModel):
    """Null stands for what is detected."""

    model_config = ConfigDict(extra="forbid")
    header_row: int | None = Field(None, description="Counted from 1, or 0 for none.")
    encoding: str | None = None
    delimiter: str | None = None


class Reading(BaseModel):
    file_name: str | None = Field(description="Null unless the server has the file, and so can read it again.")
    given: FileOptions
    found: FileOptions = Field(description="Null where the file is a plain UTF-8 CSV file.")
    column_types: dict[int, list[str]] = Field(description="By the index of the column.")
    graph: GraphChoice
    graph_name: str | None = Field(description="Of what it is linked to, if the server knows that.")
    new_ids: bool
    keep_matches: bool
    synonyms: list[list[str]]
    add_columns: dict[int, list[str]] = Field(description="By the index of the column: the ids of properties.")


class AddedColumns(BaseModel):
    model_config = ConfigDict(extra="forbid")
    add_columns: dict[Index, list[str]] = Field(description="By the index of a column: properties, by id or label.")


class OfferedProperty(BaseModel):
    id: str
    name: str
    share: float = Field(description="Of a sample of the matches, those that have it.")
    values: list[str] = Field(description="For each of the examples.")


class OfferedProperties(BaseModel):
    examples: list[str] = Field(description="The names of some of the column's matches.")
    data: list[OfferedProperty]


class Relink(BaseModel):
    model_config = ConfigDict(extra="forbid") | _example()
    classified_columns: ColumnClasses | None = Field(None, description="Without it, the classes stay as they are.")
    change_graph: bool = Field(False, description="Needed if the table was linked to another graph than the server's.")
    adopt_corrections: Name | None = Field(None, description="A table of the dataset whose corrections this one takes.")
    confirm_corrections: bool = Field(False, description="Applies those that may be about another graph.")
    column_types: dict[str, str | list[str]] | None = Field(None, description="Takes the place of the table's hint.")
    file: FileOptions | None = Field(None, description="Reads an uploaded file again, and its columns afresh.")
    graph: GraphChoice = Field(None, description="If it is given: `list:NAME`, `none`, or null for the server's own.")
    new_ids: bool | None = None
    keep_matches: bool | None = None
    synonyms: Synonyms = Field([], description="If given, these take the place of the table's.")
    version: Version = None


class Progress(BaseModel):
    stage: Literal["queued", "onboard", "fetch-shard", "rank", "rerank", "output"]
    fraction: float = Field(description="Of the whole run, from 0 to 1.")


class Term(BaseModel):
    id: str
    name: str


class ColumnType(Term):
    idColumn: int
    score: float


class ColumnRelation(Term):
    idSourceColumn: int
    idTargetColumn: int
    score: float


class Withheld(BaseModel):
    why: str
    remedy: dict[str, str | bool] = Field(description="The body of the relink that applies them. Empty if none can.")


class Applied(BaseModel):
    applied: int | None = Field(description="How many fitted a cell when the table was last linked.")
    withheld: list[Withheld]


class Changes(BaseModel):
    changed: int = Field(description="Cells with another id or outcome.")
    kept: int = Field(description="Matches that are kept, although the linker would now decide otherwise.")


class ColumnReading(BaseModel):
    role: Role
    of: int | None = Field(description="The column that it belongs to.")
    reading: str = Field(description="In plain words.")


class Table(BaseModel):
    key: str = Field(alias="_id")
    dataset_name: str
    table_name: str
    header: list[str]
    total_rows: int
    created_at: datetime
    classified_columns: dict[str, Any]
    columns: list[ColumnReading] = Field(description="In the header's order. Empty until the table has been read.")
    status: Literal["processing", "done", "failed"]
    progress: Progress | None
    error: str | None
    version: str | None = Field(description="Of the results on show, which stay while the table is linked again.")
    cells: dict[Outcome, int] | None = Field(description="With every decision. A member of a list counts as one.")
    revision: str | None = Field(description="Changes whenever the table's corrections do.")
    entity_pages: str | None = Field(
        description="Put an id behind it for the entity's page, unless it is a URL itself."
    )
    corrections: Applied | None
    new_ids: int | None = Field(description="How many it got when it was last linked. Null unless they were asked for.")
    changes: Changes | None = Field(description="Since the results before, if there were any.")
    cta: list[ColumnType]
    cpa: list[ColumnRelation]


class Tables(BaseModel):
    dataset: str
    data: list[Table]
    pagination: Pagination


class Evidence(Term):
    """A property by which the candidate agrees with another cell of the row."""

    idColumn: int
    inverse: bool = Field(description="Whether the statement is the other cell's, about the candidate.")
    strength: float


class Entity(Term):
    description: str
    types: list[Term]


class Candidate(Entity):
    score: float
    match: bool
    evidence: list[Evidence]
    veto: str | None = Field(description="Why it cannot be a match, whatever its score.")


class Mention(BaseModel):
    idColumn: int
    text: str = Field(description="A cell's, or a member's. A name in parts is joined.")
    status: Outcome
    decided: bool = Field(description="Whether a correction, a hint or an id in the cell settled it.")
    candidates: list[Candidate]
    new: Term | None = Field(description="Its new id, if it has one.")


class LinkedCell(Mention):
    """A list has the candidates of its first member that is linked, and is matched only if all its members are."""

    members: list[Mention] = Field(description="Of a list, in order. Empty for any other cell.")


class FittingMention(BaseModel):
    idColumn: int
    member: str | None


class Row(BaseModel):
    idRow: str
    data: list[str]
    linked_entities: list[LinkedCell]


class FilteredRow(Row):
    fitting: list[FittingMention] = Field([], description="With a filter: the cells and members that fit it.")


class FittingRows(BaseModel):
    rows: int
    before: int = Field(description="How many of them come before this page.")
    previous_cursor: int | None = Field(description="Of the page before; null if that is the first.")


class RowData(BaseModel):
    datasetName: str
    tableName: str
    header: list[str]
    status: Literal["processing", "done", "failed"]
    rows: list[FilteredRow]
    fitting: FittingRows | None = Field(None, description="With a filter: the rows that fit it.")
    cta: list[ColumnType]
    cpa: list[ColumnRelation]


class Rows(BaseModel):
    data: RowData
    pagination: Pagination
