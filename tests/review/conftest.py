from tests.web.conftest import api, start, table  # noqa: F401
