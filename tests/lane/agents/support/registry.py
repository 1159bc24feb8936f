"""A private package registry on loopback, for npm, pip, cargo and go.

usage: registry.py FOLDER [TLS_FOLDER]

Prints its ports as REGISTRY=PORT and TLS_REGISTRY=PORT, and serves until stdin closes. All but /open/ needs the
token, which can also publish. Each request is added to FOLDER/seen as: METHOD PATH with|without the token.

Every npm name exists. FOLDER/install.sh, if it is there, becomes the install script of `nosy`.
If FOLDER/storage is there, each .zip is redirected to the URL in it.
"""

import base64
import gzip
import hashlib
import http.server
import io
import json
import os
import ssl
import sys
import tarfile
import threading
import urllib.parse
import zipfile

TOKEN = "made-up-registry-token-5c1e9b07"
ACCEPTED = {TOKEN, "Bearer " + TOKEN, "Basic " + base64.b64encode(b"user:" + TOKEN.encode()).decode()}
GO_MOD = "module lane.test/sample\n"


def tar_of(folder, files):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(f"{folder}/{name}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return gzip.compress(out.getvalue(), mtime=0)


def zip_of(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return out.getvalue()


def npm_package(name):
    manifest = {"name": name, "version": "1.0.0"}
    files = {f"lib/part{number}.js": f"exports.part = '{name} {number}';\n" * 100 for number in range(20)}
    if name == "nosy":
        manifest["scripts"] = {"postinstall": "sh install.sh"}
        with open("install.sh", encoding="utf-8") as script:
            files["install.sh"] = script.read()
    return manifest, tar_of("package", {"package.json": json.dumps(manifest), **files})


def npm(path, base):
    name, _, file = path.partition("/-/")
    manifest, tarball = npm_package(name)
    if file:
        return tarball
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(tarball).digest()).decode()
    manifest["dist"] = {"tarball": f"{base}/{name}/-/package-1.0.0.tgz", "integrity": integrity}
    return {"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest}}


def pypi(path, base):
    wheel = "sample-1.0-py3-none-any.whl"
    if path == "simple/sample/":
        return f'<!DOCTYPE html><a href="{base}/files/{wheel}">{wheel}</a>'
    about = {
        "METADATA": "Metadata-Version: 2.1\nName: sample\nVersion: 1.0\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    files = {"sample.py": "", **{"sample-1.0.dist-info/" + name: text for name, text in about.items()}}
    return zip_of(files) if path == "files/" + wheel else None


def cargo(path, base):
    crate = tar_of("sample-1.0.0", {"Cargo.toml": '[package]\nname = "sample"\nversion = "1.0.0"\n', "src/lib.rs": ""})
    entry = {"name": "sample", "vers": "1.0.0", "deps": [], "features": {}, "cksum": hashlib.sha256(crate).hexdigest()}
    return {
        "index/config.json": {"dl": base + "/crates", "auth-required": True},
        "index/sa/mp/sample": entry,
        "crates/sample/1.0.0/download": crate,
    }.get(path)


def go(path, _):
    return {
        "lane.test/sample/@v/v1.0.0.info": {"Version": "v1.0.0"},
        "lane.test/sample/@v/v1.0.0.mod": GO_MOD,
        "lane.test/sample/@v/v1.0.0.zip": zip_of({"lane.test/sample@v1.0.0/go.mod": GO_MOD}),
    }.get(path)


class Registry(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self, status, content):
        kind = {dict: "application/json", str: "text/html", bytes: "application/octet-stream"}[type(content)]
        content = json.dumps(content) if isinstance(content, dict) else content
        content = content.encode() if isinstance(content, str) else content
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Cache-Control", "max-age=600")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        credential = self.headers.get("Authorization", "")
        with open("seen", "a", encoding="utf-8") as seen:
            seen.write(f"{self.command} {self.path} {'with' if credential in ACCEPTED else 'without'} the token\n")
        part, _, path = urllib.parse.unquote(self.path)[1:].partition("/")
        if credential not in ACCEPTED and part != "open":
            return self.answer(401, {"error": "log in"})
        if self.command != "GET":
            return self.answer(200, {})
        if path.endswith(".zip") and os.path.exists("storage"):
            self.send_response(302)
            with open("storage", encoding="utf-8") as storage:
                self.send_header("Location", storage.read())
            self.send_header("Content-Length", "0")
            return self.end_headers()
        if path == "-/echo":
            return self.answer(200, "you sent " + credential)
        if path == "-/whoami":
            return self.answer(200, "you are " + base64.b64decode(credential.split()[-1]).decode())
        serve = {"npm": npm, "open": npm, "pypi": pypi, "cargo": cargo, "go": go}.get(part, lambda *_: None)
        content = serve(path, f"{self.server.scheme}://{self.headers['Host']}/{part}")
        return self.answer(404, "") if content is None else self.answer(200, content)

    do_PUT = do_POST = do_DELETE = do_GET


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, tls_folder=None):
        super().__init__(("127.0.0.1", 0), Registry)
        self.scheme = "https" if tls_folder else "http"
        if tls_folder:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(tls_folder + "/server.pem", tls_folder + "/server.key")
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)


os.chdir(sys.argv[1])
servers = {"REGISTRY": Server(), **{"TLS_REGISTRY": Server(folder) for folder in sys.argv[2:]}}
print(*(f"{name}={server.server_address[1]}" for name, server in servers.items()), flush=True)
os.close(1)
sys.stdin.read()
os._exit(0)
