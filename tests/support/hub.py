"""A stand-in for the Hugging Face Hub on loopback: enough to create a model, upload to it, and download it again."""

import base64
import hashlib
import json
import threading
from urllib.parse import unquote, urlsplit

from providers import Handler, Provider

TOKEN = "hf_" + "x1" * 17
COMMIT = "c" * 40


class Hub(Provider):
    def __init__(self):
        self.private, self.files, self.blobs, self.received = {}, {}, {}, []
        super().__init__()
        self.RequestHandlerClass, self.url, self.lock = HubHandler, self.url.removesuffix("/v1"), threading.Lock()


class HubHandler(Handler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hub.received.append(body)
        signed_in = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if self.command == "PUT":
            hub.blobs[path.rpartition("/")[2]] = body
            return self.answer({})
        if self.command == "POST":
            return self.write(path, body) if signed_in else self.answer({"error": "Invalid credentials"}, 401)
        if path == "/api/whoami-v2":
            return self.answer({"name": "shop"})
        owner, name, *rest = f"{path.removeprefix('/api/models').strip('/')}/".split("/")
        repo = f"{owner}/{name}"
        if repo not in hub.private or (hub.private[repo] and not signed_in):
            return self.answer({"error": "Repository not found"}, 404, {"X-Error-Code": "RepoNotFound"})
        return self.read(repo, rest[0], "/".join(rest[2:-1]))

    do_POST = do_PUT = do_HEAD = do_GET

    def read(self, repo, kind, name):
        files = self.server.files.get(repo, {})
        if kind == "resolve" and name in files:
            return self.answer(
                files[name], 200, {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(files[name]).hexdigest()}
            )
        if kind == "tree" and not name:
            listed = [
                {"path": path, "size": len(data), "oid": hashlib.sha1(data).hexdigest()} for path, data in files.items()
            ]
            return self.answer([{"type": "file", **entry} for entry in listed])
        if kind in ("resolve", "tree"):
            return self.answer({"error": "Not found"}, 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": COMMIT})
        siblings = [{"rfilename": path} for path in files]
        return self.answer({"id": repo, "sha": COMMIT, "private": self.server.private[repo], "siblings": siblings})

    def write(self, path, body):
        hub = self.server
        if "/commit/" in path:
            repo = path.removeprefix("/api/models/").partition("/commit/")[0]
            for line in map(json.loads, body.splitlines()[1:]):
                file = line["value"]
                data = hub.blobs[file["oid"]] if line["key"] == "lfsFile" else base64.b64decode(file["content"])
                hub.files.setdefault(repo, {})[file["path"]] = data
            return self.answer({"commitUrl": f"{hub.url}/{repo}/commit/{COMMIT}", "commitOid": COMMIT})
        asked = json.loads(body)
        if path == "/api/repos/create":
            repo = f"{asked['organization']}/{asked['name']}"
            status = 409 if repo in hub.private else 200
            hub.private.setdefault(repo, asked.get("visibility") == "private" or bool(asked.get("private")))
            return self.answer({"url": f"{hub.url}/{repo}"}, status)
        if "/preupload/" in path:
            modes = {file["path"]: "lfs" if file["path"].endswith("tensors") else "regular" for file in asked["files"]}
            return self.answer(
                {"files": [{"path": p, "uploadMode": m, "shouldIgnore": False} for p, m in modes.items()]}
            )
        if path.endswith("/objects/batch"):
            upload = [blob | {"actions": {"upload": {"href": f"{hub.url}/{blob['oid']}"}}} for blob in asked["objects"]]
            return self.answer({"objects": upload})
        if "no-such-licence" in asked["content"]:  # the check of the card's header
            return self.answer({"errors": [{"message": "unknown license"}]}, 400)
        return self.answer({})

    def answer(self, content, status=200, headers=None):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)
