"""A service on a free port of this machine, and plain requests to it."""

import http.client
import json
import threading
import time
from contextlib import contextmanager

import pytest

from derec_pipeline.inference.classifier import Classifier
from derec_pipeline.web.server import serve

MARKUP = "<img src=x onerror='document.title=1'><script>document.title=1</script> ${7*7} {{7*7}} **it**."
# A checker reads it in two passages.
LONG_DRAFT = "# The bridge\n\n```\nopen --bridge\n```\n\n" + " ".join(
    f"The bridge opened to traffic in {year}, and the ferry moved to the old library." for year in range(1920, 1942)
)
KEY = "open sésame"


class Served:
    def __init__(self, running):
        self.url = running.local_url.rstrip("/")
        self.port = int(self.url.rpartition(":")[2])
        self.service = running.service

    def send(self, path, body=None, method=None, **headers):
        """The connection, whose reply has not been waited for."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        body = json.dumps(body) if isinstance(body, dict | list) else body
        method = method or ("GET" if body is None else "POST")
        connection.request(method, path, body, {"Content-Type": "application/json"} | headers)
        return connection

    def request(self, *arguments, **headers):
        return reply_to(self.send(*arguments, **headers))

    def post(self, path, body, **headers):
        status, text = self.request(path, body, **headers)
        return status, json.loads(text)


def reply_to(connection):
    try:
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


@contextmanager
def served(pipeline, key="", remarks=()):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEREC_API_KEY", key)
        running = serve(pipeline, {"Model": "tiny", "Corpus": "three documents"}, "127.0.0.1", 0, remarks)
    try:
        yield Served(running)
    finally:
        running.close()


@contextmanager
def held_classifier():
    """Each pass waits for a permit, and is listed by the number of its inputs."""
    passes, permits, logits = [], threading.Semaphore(0), Classifier.logits

    def held(self, inputs, *should_stop):
        if inputs:
            passes.append(len(inputs))
            assert permits.acquire(timeout=60)
        return logits(self, inputs, *should_stop)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Classifier, "logits", held)
        try:
            yield passes, permits
        finally:
            permits.release(1_000)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
