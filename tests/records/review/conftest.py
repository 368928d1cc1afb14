import json
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import polars as pl
import pytest

import relprior as rp

EXAMPLES = Path(__file__).parents[3] / "examples"


class Client:
    """Calls a review page's server as the page does."""

    def __init__(self, url, labels):
        self.url, self.labels, self._parts = url, labels, urlsplit(url)

    def request(self, path, body=None, **headers):
        """Return the response, with its `content`. A path without a first slash gets the token."""
        connection = HTTPConnection(self._parts.netloc, timeout=60)
        path = path if path.startswith("/") else self._parts.path + path
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        response.content = response.read()
        connection.close()
        return response

    def get(self, what, **query):
        return self._json(self.request(f"api/{what}?{urlencode(query)}"))

    def post(self, what, **body):
        return self._json(self.request(f"api/{what}", json.dumps(body)))

    def table(self, name):
        response = self.request(f"download/{name}.csv")
        assert response.status == 200, response.content
        return pl.read_csv(response.content, infer_schema=False)

    def members(self, record):
        return {each["record"] for each in self.get("entity", record=record)["members"]}

    def rows(self):
        return self.labels.read_text().splitlines()[1:]

    def _json(self, response):
        if response.status == 400:
            raise rp.InputError(response.content.decode())
        assert response.status == 200, response.content
        return json.loads(response.content)


@pytest.fixture(scope="session")
def example():
    return lambda name: pl.read_csv(EXAMPLES / f"{name}.csv", infer_schema=False)


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Start a page with its labels in labels.csv. It learns only when a download asks it to."""
    monkeypatch.setattr("relprior.records.review.live.learner.PAUSE", 600)
    with ExitStack() as pages:

        def serve(tables, matcher=None, **options):
            labels = tmp_path / "labels.csv"
            page = pages.enter_context(rp.review(tables, labels, matcher, **options))
            return Client(page.url, labels)

        yield serve
