"""The exported Space."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from forked import free_port
from served import Served
from tiny import CLAIMS, approximately


def test_the_exported_space_runs_on_the_package_that_it_carries(derec, checker, embedder, folder):
    options = ["--corpus", folder, "--embedder", embedder]
    assert derec("push", checker, "me/page", "--space", "--dry-run", "space", *options)[0] == 0
    expected = json.loads(derec("verify", CLAIMS[0], "--model", checker, "--json", *options)[1])
    page = Path("space/derec_pipeline/web/assets/frame.html")
    page.write_text(page.read_text().replace("<title>DeReC", "<title>Carried"))
    assert "sdk: docker" in Path("space/README.md").read_text()
    assert all(name in Path("space/requirements.txt").read_text() for name in ("faiss-cpu", "fastapi", "uvicorn"))
    assert '"app.py", "0.0.0.0", "7860"' in Path("space/Dockerfile").read_text()
    port = free_port()
    with subprocess.Popen([sys.executable, "space/app.py", "127.0.0.1", str(port)]) as space:
        try:
            while space.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.2)
            api = Served(SimpleNamespace(local_url=f"http://127.0.0.1:{port}", service=None))
            assert api.post("/v1/verify", {"claims": CLAIMS[:1]})[1]["results"] == [approximately(expected)]
            assert api.post("/v1/verify", {"claims": ["It is."] * 201})[0] == 413
            assert "<title>Carried" in api.request("/")[1]
        finally:
            space.kill()
