"""`link`: the same run as `alligator link`, from Python, with DataFrames in and out."""

from alligator_tasks.api.call import link
from alligator_tasks.api.result import Linked

__all__ = ["Linked", "link"]
