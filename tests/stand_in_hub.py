"""As much of the Hub as the real client needs, on loopback, and a Python process that is pointed at it."""

import base64
import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "hf_only_for_the_stand_in"


def commit_of(files):
    return hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, value, status=200, **headers):
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for name, text in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(text))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def handle_any(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        known = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if path.startswith("/blobs/"):
            if hub.refuse_blobs:
                return self.reply({"error": "Storage is full"}, 400)
            hub.blobs[path[7:]] = body
            return self.reply({})
        if path == "/api/validate-yaml":
            return self.reply({})
        if self.command == "POST" and not known and "/paths-info/" not in path:
            return self.reply({"error": "Invalid token"}, 401)
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        found = re.fullmatch(
            r"(?:/api)?(?:/(model|dataset|space)s)?/([\w-]+/[\w-]+)(?:\.git)?(?:/([\w-]+)/?(.*))?", path
        )
        repository = found and hub.repositories.get((found[1] or "model", found[2]))
        if not repository or (repository["private"] and not known):
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        action = (found[3] or "revision").replace("-", "_")
        return getattr(self, action, self.missing)(repository, found[4] or "", body)

    do_GET = do_HEAD = do_POST = do_PUT = handle_any

    def create(self, asked):
        kind, name = asked.get("type") or "model", f"{asked['organization']}/{asked['name']}"
        private = bool(asked.get("private")) or asked.get("visibility") == "private"
        exists = (kind, name) in self.server.repositories
        self.server.repositories.setdefault((kind, name), {"id": name, "private": private, "files": {}})
        return self.reply(
            {"url": f"{self.server.url}/{'' if kind == 'model' else kind + 's/'}{name}"}, 409 if exists else 200
        )

    def missing(self, repository, *_):
        return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit_of(repository["files"]))

    def revision(self, repository, *_):
        files = repository["files"]
        return self.reply(
            repository | {"files": None, "sha": commit_of(files), "siblings": [{"rfilename": n} for n in files]}
        )

    def entries(self, files):
        entries = {}
        for name, data in files.items():
            entries[name] = {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
            while name := os.path.dirname(name):
                entries[name] = {"type": "directory", "path": name, "oid": "0" * 40}
        return entries

    def tree(self, repository, rest, _):
        folder, entries = rest.partition("/")[2], self.entries(repository["files"])
        if folder and folder not in entries:
            return self.missing(repository)
        deep = "recursive=true" in self.path.lower()
        below = [
            e
            for n, e in entries.items()
            if (n.startswith(f"{folder}/".lstrip("/")) if deep else os.path.dirname(n) == folder)
        ]
        return self.reply(below)

    def paths_info(self, repository, _, body):
        asked = unquote(body.decode())
        return self.reply(
            [e for n, e in self.entries(repository["files"]).items() if re.search(f'[="]{re.escape(n)}($|[&"])', asked)]
        )

    def resolve(self, repository, rest, _):
        data = repository["files"].get(rest.partition("/")[2])
        if data is None:
            return self.missing(repository)
        return self.reply(
            data, ETag=f'"{hashlib.sha1(data).hexdigest()}"', X_Repo_Commit=commit_of(repository["files"])
        )

    def preupload(self, _, __, body):
        large = (".safetensors", ".sqlite", ".parquet")
        modes = {
            file["path"]: "lfs" if file["path"].endswith(large) else "regular" for file in json.loads(body)["files"]
        }
        return self.reply({"files": [{"path": p, "uploadMode": m, "shouldIgnore": False} for p, m in modes.items()]})

    def info(self, _, __, body):
        """The LFS batch call."""
        objects = json.loads(body)["objects"]
        return self.reply(
            {"objects": [o | {"actions": {"upload": {"href": f"{self.server.url}/blobs/{o['oid']}"}}} for o in objects]}
        )

    def commit(self, repository, _, body):
        files = repository["files"]
        for key, value in ((line["key"], line["value"]) for line in map(json.loads, body.splitlines())):
            if key == "deletedFile":
                del files[value["path"]]
            elif key != "header":
                files[value["path"]] = (
                    base64.b64decode(value["content"]) if key == "file" else self.server.blobs[value["oid"]]
                )
        return self.reply(
            {
                "commitUrl": f"{self.server.url}/{repository['id']}/commit/{commit_of(files)}",
                "commitOid": commit_of(files),
            }
        )


@contextmanager
def running_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.url, hub.repositories, hub.blobs, hub.refuse_blobs = f"http://127.0.0.1:{hub.server_port}", {}, {}, False
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        yield hub
        hub.shutdown()


_WORKER = """
import contextlib, io, json, sys, traceback
names = {}
for line in sys.stdin:
    code, values = json.loads(line)
    names.update(values, answer=None)
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(out):
        try:
            exec(code, names)
            reply = json.dumps([names["answer"], out.getvalue(), None])
        except Exception:
            reply = json.dumps([None, out.getvalue(), traceback.format_exc()])
    print(reply, flush=True)
"""


@contextmanager
def hub_user(hub, home):
    """Yield a function that runs code in one lasting process, and returns its `answer` and what it printed.

    The client reads its endpoint when it is imported, so this cannot be the tests' own process.
    """
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(home), "HF_TOKEN": TOKEN, "HF_HUB_DISABLE_XET": "1"}
    environment |= {"HF_UPDATE_DOWNLOAD_COUNTS": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", _WORKER], cwd=home, env=environment, **pipes) as process:

        def run(code, **values):
            print(json.dumps([code, values], default=str), file=process.stdin, flush=True)
            answer, printed, failure = json.loads(process.stdout.readline())
            assert failure is None, failure
            return answer, printed

        yield run
