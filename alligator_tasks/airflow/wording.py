"""Messages in the words of Airflow's UI: a form has titled fields, where the command line has options."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from alligator_tasks.settings import PREFIX, SETTINGS, Reach

_OPTION = re.compile(r"(?<![\w/-])--([a-z][a-z-]*[a-z])\b(?![/.]\w)")
# Only where a message gives advice or begins a complaint, since a column or a folder may have a setting's name.
_AFTER_SET = r"(?<=\bset )(?<!cannot set )"
_NAME = re.compile(
    rf"(?:^|{_AFTER_SET}|(?<=[;:] )|(?<=\bgive )|(?<=\braise )|(?<=\bchange ))[a-z]+(?:_[a-z]+)+(?![\w/=]|\.\w)"
    rf"|(?:^|{_AFTER_SET})[a-z]+(?= cannot be | needs | must |$|[;,] | to )"
)


def _as_field(name: str, otherwise: str) -> str:
    if not (setting := SETTINGS.get(name)):
        return otherwise
    return f'"{setting.label}"' if setting.reach >= Reach.FORM else PREFIX + name.upper()


def _without_options(text: str) -> str:
    return _OPTION.sub(lambda found: _as_field(found[1].replace("-", "_"), found[0]), text)


def in_form_words(message: str) -> str:
    """A setting that the form lacks is called by its variable."""
    return _without_options(_NAME.sub(lambda found: _as_field(found[0], found[0]), message))


@contextmanager
def logging_in_form_words() -> Iterator[None]:
    make = logging.getLogRecordFactory()

    def make_record(*arguments: Any, **options: Any) -> logging.LogRecord:
        record = make(*arguments, **options)
        if (record.name or "").startswith("alligator_tasks."):
            record.msg, record.args = _without_options(record.getMessage()), ()
        return record

    logging.setLogRecordFactory(make_record)
    try:
        yield
    finally:
        logging.setLogRecordFactory(make)
