from tests.web.conftest import api, start  # noqa: F401
