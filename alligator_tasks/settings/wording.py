"""The settings by name, and what a message calls them. That is an option, a field's label, or a variable."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from enum import Enum, auto

from alligator_tasks.settings.declared import Declared
from alligator_tasks.settings.setting import Reach, Setting

PREFIX = "ALLIGATOR_"  # Of a setting's variable.
# A field that no group has declared lacks these arguments, and so stops the import.
SETTINGS = {each.name: Setting(each.name, each.type, **each.metadata) for each in fields(Declared)}


class Interface(Enum):
    PROGRAM = auto()  # The command, and Python.
    AIRFLOW = auto()
    SERVER = auto()


# The controls of the page. A client gives any other setting under its name.
_ON_THE_PAGE = ("encoding", "delimiter", "header_row", "table_name", "id_column", "label_column", "new_ids", "synonyms")
INDEX_LABELS = {
    "label_property": "Label properties",
    "min_entities": "Fewest entities",
    "max_shrink": "Most shrinkage",
    "lookups": "Sample look-ups",
}
_interface = Interface.PROGRAM  # Not a context variable, since a run's threads share it.


def interface() -> Interface:
    return _interface


@contextmanager
def speaking_to(new: Interface) -> Iterator[None]:
    """For the whole process."""
    global _interface
    before, _interface = _interface, new
    try:
        yield
    finally:
        _interface = before


def called(name: str, to: Interface | None = None) -> str:
    """`name` is a setting's, or that of an option of `alligator index`."""
    setting, to = SETTINGS.get(name), to or _interface
    if to is Interface.PROGRAM:
        return name
    if setting and setting.reach < (Reach.FORM if to is Interface.AIRFLOW else Reach.API) and name not in _ON_THE_PAGE:
        return PREFIX + name.upper()
    label = setting.label if setting else INDEX_LABELS.get(name) or name.replace("_", " ").capitalize()
    return f'"{label}"' if to is Interface.AIRFLOW or name in _ON_THE_PAGE else name


def option(name: str, to: Interface | None = None) -> str:
    """As `called`, for advice that those who use the command need most."""
    return f"--{name.replace('_', '-')}" if (to or _interface) is Interface.PROGRAM else called(name, to)


def worded(program: str, airflow: str, server: str) -> str:
    """For advice that differs in more than a setting's name."""
    return {Interface.PROGRAM: program, Interface.AIRFLOW: airflow, Interface.SERVER: server}[_interface]
