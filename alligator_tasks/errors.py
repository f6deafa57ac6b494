"""Errors whose message is meant for the user, as one line."""

from typing import Any


class AlligatorError(Exception):
    """A failure with a known cause. `transient` tells whether trying again can help."""

    transient = False


class SettingsError(AlligatorError):
    """A setting, option or DAG param is wrong."""


class PipelineError(SettingsError):
    """A pipeline's module or class has a mistake in it."""

    @classmethod
    def of(cls, name: str, mistake: str) -> "PipelineError":
        return cls(f'The pipeline "{name}" is in error: {mistake}')


class InputError(AlligatorError):
    """A table or graph source cannot be read as it is."""


class GraphError(AlligatorError):
    """The graph cannot be opened, or refuses us."""


class GraphUnavailableError(GraphError):
    """The graph service kept failing."""

    transient = True


class StoreError(AlligatorError):
    """The database cannot be reached or written."""

    transient = True


class StorageUnavailableError(AlligatorError):
    """The storage failed while an input was read. That says nothing against the input."""

    transient = True


class OutputError(AlligatorError):
    """An output file cannot be written."""

    transient = True


class TablesFailedError(AlligatorError):
    """Some tables of a run failed; the others were written, and `summary` is about those."""

    def __init__(self, message: str, summary: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.summary = summary or {}


class ReplacedError(AlligatorError):
    """A version of a table is no longer stored."""

    def __str__(self) -> str:
        return "A later run has replaced or deleted a table of this run; run it again from its onboard stage"


class NotFoundError(AlligatorError):
    """There is no such dataset, table or cell."""


class ConflictError(AlligatorError):
    """The request is sound, but not in the state that the table or the server is in."""
