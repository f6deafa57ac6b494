"""The server, and its datasets."""

from fastapi import Request

from alligator_tasks import __version__
from alligator_tasks.errors import InputError
from alligator_tasks.graphs.registry import graph_name
from alligator_tasks.jobs.service import Service
from alligator_tasks.store.catalog import Dataset
from alligator_tasks.web import schemas, views
from alligator_tasks.web.routes.common import TheService, new_router
from alligator_tasks.web.schemas import Cursor, Limit, PathName
from alligator_tasks.web.views import View

router = new_router("datasets")


def _view(dataset: Dataset, service: Service) -> View:
    rows = service.catalog.row_counts(dataset.name)
    own = {"_id": views.name_cursor(dataset.name), "dataset_name": dataset.name, "created_at": dataset.created_at}
    return dataset.extra | own | {"total_tables": len(rows), "total_rows": sum(rows.values())}


@router.get("/", response_model=schemas.About)
def about(service: TheService, request: Request) -> View:
    """What this server is, and its limits."""
    return {
        "app_name": "alligator-tasks",
        "version": __version__,
        "fastapi_server_port": request.scope["server"][1],
        "linker": "airflow" if service.settings.airflow_url else "local",
        "max_upload_bytes": service.settings.max_upload_bytes,
        "graph": graph_name(service.settings),
        "upload_refusal": service.upload_refusal,
    }


@router.post("/datasets", status_code=201, response_model=schemas.CreatedDataset)
def create_dataset(service: TheService, dataset: schemas.NewDataset) -> View:
    """Further keys are kept. An upload creates its dataset by itself."""
    if not (created := service.catalog.add_dataset(dataset.dataset_name, dataset.model_extra or {})):
        raise InputError(f'There is a dataset "{dataset.dataset_name}" already')
    return {"message": "Dataset created", "dataset": _view(created, service)}


@router.get("/datasets", response_model=schemas.Datasets)
def list_datasets(service: TheService, limit: Limit = 10, cursor: Cursor = None) -> View:
    """In the order of their names, with those that the command line and Airflow have linked."""
    data = [_view(each, service) for each in service.catalog.datasets(views.name_after(cursor), limit)]
    return {"data": data, "pagination": views.pagination([each["_id"] for each in data])}


@router.get("/datasets/{dataset}/tables", response_model=schemas.Tables)
def list_tables(service: TheService, dataset: PathName, limit: Limit = 10, cursor: Cursor = None) -> View:
    """In the order of their names."""
    after = views.name_after(cursor)
    service.catalog.require(dataset)
    names = sorted(name for name in service.catalog.row_counts(dataset) if name > after)[:limit]
    data = [views.table(state, service.catalog, service.counts(state)) for state in service.states(dataset, names)]
    return {"dataset": dataset, "data": data, "pagination": views.pagination(list(map(views.name_cursor, names)))}


@router.delete("/datasets/{dataset}", status_code=204)
def delete_dataset(service: TheService, dataset: PathName) -> None:
    """With its tables, and their rows, links and corrections."""
    service.catalog.require(dataset)
    service.delete(dataset)
