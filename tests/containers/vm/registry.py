"""An image registry on loopback.

usage: registry.py FOLDER

It has sample:latest if there is a FOLDER/busybox for that to hold. It has NAME:latest for each FOLDER/NAME.tar, which
is its one layer, with the settings in FOLDER/NAME.json.

Writes its port to FOLDER/port, and prints the path of each request. Any other path is answered "canary".
"""

import glob
import gzip
import hashlib
import http.server
import io
import json
import os
import platform
import sys
import tarfile

MANIFEST = "application/vnd.docker.distribution.manifest.v2+json"
paths: dict[str, bytes] = {"/v2/": b"{}"}


def digest(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


def blob(name: str, kind: str, content: bytes) -> dict[str, object]:
    paths[f"/v2/{name}/blobs/{digest(content)}"] = content
    return {"mediaType": "application/vnd.docker." + kind, "size": len(content), "digest": digest(content)}


def busybox_layer() -> bytes:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        entry = tarfile.TarInfo("busybox")
        entry.size, entry.mode = os.path.getsize("busybox"), 0o755
        with open("busybox", "rb") as program:
            tar.addfile(entry, program)
    return archive.getvalue()


def publish(name: str, layer: bytes, settings: object) -> None:
    config = {
        "architecture": "arm64" if platform.machine() == "aarch64" else "amd64",
        "os": "linux",
        "config": settings,
        "rootfs": {"type": "layers", "diff_ids": [digest(layer)]},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": MANIFEST,
        "config": blob(name, "container.image.v1+json", json.dumps(config).encode()),
        "layers": [blob(name, "image.rootfs.diff.tar.gzip", gzip.compress(layer, 1))],
    }
    text = json.dumps(manifest).encode()
    for tag in "latest", digest(text):
        paths[f"/v2/{name}/manifests/{tag}"] = text
    with open(name + ".digest", "w") as file:
        print(digest(text), file=file)


class Registry(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        print(self.path, flush=True)
        content = paths.get(self.path, b"canary\n")
        self.send_response(200)
        self.send_header("Content-Type", MANIFEST if "/manifests/" in self.path else "application/octet-stream")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Docker-Content-Digest", digest(content))
        self.send_header("Docker-Distribution-Api-Version", "registry/2.0")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_HEAD = do_GET

    def handle(self) -> None:
        # A client tries TLS first. Its hello need hold no line break, so waiting for one could take for ever.
        if self.rfile.peek(1)[:1] != b"\x16":  # type: ignore[attr-defined]
            super().handle()

    def log_message(self, format: str, *arguments: object) -> None:
        pass


os.chdir(sys.argv[1])
if os.path.exists("busybox"):
    publish("sample", busybox_layer(), {"Entrypoint": ["/busybox"]})
for path in glob.glob("*.tar"):
    with open(path, "rb") as content, open(path[:-4] + ".json") as settings:
        publish(path[:-4], content.read(), json.load(settings))
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Registry)
with open("port", "w") as file:
    file.write(str(server.server_address[1]))
print("ready", flush=True)
server.serve_forever()
