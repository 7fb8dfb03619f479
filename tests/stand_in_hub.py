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

import yaml

TOKEN = "hf_only_for_the_stand_in"


def commit_of(files):
    return hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()


def header_errors(card, kind):
    """The Hub's rules for the entries that our cards have, as its refusals give them. Its `\\w` is ASCII."""
    header = yaml.safe_load(card.split("\n---")[0][4:]) if card.startswith("---\n") else {}
    name = r"(?:[\w-]+/)?[\w.-]+"
    patterns = {
        "license": "apache-2.0|mit|cc0-1.0|cc-by-4.0|cc-by-nc-4.0|other|unknown",  # a few of its list
        "license_name": "[a-z0-9.-]+",
        "license_link": r"https://.+|LICENSE(\.md)?",
        "language": "[a-z]{2,3}|code|multilingual",
        "datasets": name,
        "base_model": name,
    }
    if kind == "space":
        patterns["sdk"] = "gradio|docker|static"
    found = [(key, header[key], pattern) for key, pattern in patterns.items() if key in header]
    for result in (result for model in header.get("model-index", []) for result in model["results"]):
        found.append(("model-index dataset.type", result["dataset"].get("type"), name))
        found.append(("model-index dataset.name", result["dataset"].get("name"), "(?s).+"))
    return [
        f'"{key}" with value "{value}" fails to match the required pattern: /^{pattern}$/'
        for key, values, pattern in found
        for value in (values if isinstance(values, list) else [values])
        if not (isinstance(value, str) and re.fullmatch(pattern, value, re.ASCII))
    ]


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
        hub.requests.append(path)
        if hub.outage == "hang up":
            return self.connection.close()
        if hub.outage:
            return self.reply({"error": "Come back later"}, hub.outage, Retry_After=60)
        if path.startswith("/blobs/"):
            if hub.refuse_blobs:
                return self.reply({"error": "Storage is full"}, 400)
            hub.blobs[path[7:]] = body
            return self.reply({})
        if path == "/api/validate-yaml":
            return self.validate(json.loads(body))
        if self.command in ("POST", "DELETE") and not known and "/paths-info/" not in path:
            return self.reply({"error": "Invalid token"}, 401)
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        if path == "/api/repos/delete":
            del hub.repositories[self.named(json.loads(body))]
            return self.reply({})
        found = re.fullmatch(
            r"(?:/api)?(?:/(model|dataset|space)s)?/([\w-]+/[\w-]+)(?:\.git)?(?:/([\w-]+)/?(.*))?", path
        )
        repository = found and hub.repositories.get((found[1] or "model", found[2]))
        if not repository or (repository["private"] and not known):
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        action = (found[3] or "revision").replace("-", "_")
        if action in hub.refusals:
            status, reason = hub.refusals[action]
            return self.reply({"error": reason}, status)
        if action in ("revision", "tree", "resolve", "paths_info"):
            revision = (found[4] or "").partition("/")[0]
            repository = repository | {"files": repository.get("revisions", {}).get(revision, repository["files"])}
        return getattr(self, action, self.missing)(repository, found[4] or "", body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = handle_any

    def validate(self, asked):
        errors = header_errors(asked["content"], asked["repoType"])
        if self.headers.get("Accept") == "text/plain":
            return self.reply("".join(f"- Error: {error}\n" for error in errors).encode(), 400 if errors else 200)
        return self.reply({"errors": [{"message": error} for error in errors]}, 400 if errors else 200)

    def named(self, asked):
        return asked.get("type") or "model", f"{asked['organization']}/{asked['name']}"

    def create(self, asked):
        kind, name = self.named(asked)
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
        about = {"id": repository["id"], "private": repository["private"], "sha": commit_of(files)}
        stored = repository.get("stored", sum(map(len, files.values())))
        return self.reply(about | {"usedStorage": stored, "siblings": [{"rfilename": n} for n in files]})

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
        if self.path.startswith("/spaces/") and sum(o["size"] for o in objects) > self.server.space_limit:
            return self.reply({"error": "Repository storage limit reached (Max: 1 GB)"}, 403)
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


def tag(repository, name):
    """Keep the files as they are now, under this name and under their commit."""
    files = dict(repository["files"])
    repository.setdefault("revisions", {}).update({name: files, commit_of(files): files})


@contextmanager
def running_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub:
        hub.url, hub.repositories, hub.blobs, hub.refuse_blobs = f"http://127.0.0.1:{hub.server_port}", {}, {}, False
        hub.refusals, hub.space_limit = {}, 10**9  # a refusal is an action's name, with a status and a reason
        hub.requests, hub.outage = [], None  # a status for every request, or "hang up"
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
