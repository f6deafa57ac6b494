"""moto's S3 server on loopback, with a way to come between it and its client."""

import threading
from contextlib import contextmanager

import pytest

from alligator_tasks.tables.locations import to_path


class S3Server:
    def __init__(self):
        moto = pytest.importorskip("moto.server")
        self._app = moto.DomainDispatcherApplication(moto.create_backend_app)
        self.intercept = None  # Gets each request, and may return a status and an error code to answer with.

    def __call__(self, environ, start_response):
        from werkzeug import Request, Response

        if self.intercept and (fault := self.intercept(request := Request(environ))):
            request.get_data()
            body = f"<Error><Code>{fault[1]}</Code><Message>{fault[1]}</Message></Error>"
            return Response(body, fault[0], mimetype="application/xml")(environ, start_response)
        return self._app(environ, start_response)


@contextmanager
def s3_server(monkeypatch):
    """Its `bucket` is s3://tables, and is empty."""
    pytest.importorskip("s3fs")
    app = S3Server()
    from werkzeug.serving import make_server

    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    for name, value in {
        "ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
        "ACCESS_KEY_ID": "test",
        "SECRET_ACCESS_KEY": "test",
        "EC2_METADATA_DISABLED": "true",
        "DEFAULT_REGION": "us-east-1",
        "MAX_ATTEMPTS": "1",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    app.bucket = to_path("s3://tables/", {})
    app.bucket.fs.mkdir("tables")
    try:
        yield app
    finally:
        app.intercept = None
        app.bucket.fs.rm("tables", recursive=True)
        app.bucket.fs.clear_instance_cache()
        server.shutdown()
