"""The servers that the broker's tests talk to, all on loopback.

usage: servers.py FOLDER

Makes a CA and a certificate in FOLDER, prints the ports as NAME=PORT, and serves until stdin closes. Every
request that arrives is added to FOLDER/seen, so that a test can tell what got through.
"""

import base64
import gzip
import hashlib
import http.server
import json
import os
import selectors
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
import time
import urllib.parse

NAMES = "DNS:*.lane.test,DNS:localhost,DNS:host.lane.internal,IP:127.0.0.1"


def note(text):
    with open("seen", "a", encoding="utf-8") as seen:
        seen.write(text + "\n")


def wait_for_file(name):
    while not os.path.exists(name):
        time.sleep(0.01)


class Web(http.server.SimpleHTTPRequestHandler):
    """Answers a path that ends in /NAME with the method on_NAME, and any other from FOLDER/www."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, *arguments):
        super().__init__(*arguments, directory="www")

    def log_message(self, *_):
        pass

    def do_GET(self):
        note(f"{self.requestline}\npeer {self.client_address[1]}\n{self.headers}")
        name = urllib.parse.urlsplit(self.path).path.rsplit("/", 1)[-1]
        getattr(self, "on_" + name, super().do_GET)()

    do_POST = do_PUT = do_HEAD = do_GET

    def pieces(self):
        if "Transfer-Encoding" not in self.headers:
            yield self.rfile.read(int(self.headers.get("Content-Length", 0)))
            return
        while size := int(self.rfile.readline(), 16):
            yield self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()

    def start(self, status=200, reason=None, **fields):
        self.send_response(status, reason)
        for name, value in fields.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def reply(self, body, status=200, reason=None, **fields):
        self.start(status, reason, Content_Length=len(body), **fields)
        if self.command != "HEAD":
            self.wfile.write(body)

    def chunk(self, piece):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def on_hello(self):
        self.reply(b"hello\n")

    def on_digest(self):
        self.reply(hashlib.sha256(b"".join(self.pieces())).hexdigest().encode())

    def on_redirect(self):
        self.reply(b"", 302, Location=urllib.parse.urlsplit(self.path).query)

    def on_echo(self):
        key = self.headers["x-api-key"]
        forms = [key, urllib.parse.quote(key, safe=""), json.dumps(key), base64.b64encode(f"k={key}".encode()).decode()]
        self.reply("\n".join(forms).encode(), 401, "Bad " + key, X_Echo=key)

    def on_drip(self):
        self.start(Transfer_Encoding="chunked")
        for byte in f"<{self.headers['x-api-key']}>".encode():
            self.chunk(bytes([byte]))
            time.sleep(0.002)
        self.chunk(b"")

    def on_packed(self):
        self.reply(gzip.compress(self.headers["x-api-key"].encode()), Content_Encoding="gzip")

    def on_events(self):
        self.start(Content_Type="text/event-stream", Transfer_Encoding="chunked")
        self.chunk(b"data: first\n\n")
        wait_for_file("next")
        self.chunk(b"data: second\n\n")
        self.chunk(b"")

    def on_duplex(self):
        self.start(Transfer_Encoding="chunked")
        for piece in self.pieces():
            self.chunk(piece.upper())
        self.chunk(b"")

    def on_silent(self):
        if self.path.endswith("?started"):
            self.start(Transfer_Encoding="chunked")
        self.rfile.read()
        note("left " + self.path)
        self.close_connection = True

    def on_late(self):
        wait_for_file("next")
        self.reply(b"late\n")

    def on_unmeasured(self):
        self.start(Connection="close")
        self.wfile.write(b"to the end\n")

    def on_cut(self):
        self.start(Transfer_Encoding="chunked", Connection="close")
        self.chunk(b"half")

    def on_twice(self):
        self.start(Transfer_Encoding="chunked", Content_Length=3, Connection="close")


class Proxy(Web):
    """An operator's proxy. It takes every name for 127.0.0.1."""

    def do_CONNECT(self):
        note(f"proxied {self.requestline} {self.headers['Proxy-Authorization']}")
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", int(self.path.rsplit(":", 1)[1]))) as server:
            self.start()
            other = {self.connection: server, server: self.connection}
            ready = selectors.DefaultSelector()
            for end in other:
                ready.register(end, selectors.EVENT_READ)
            while data := (end := ready.select()[0][0].fileobj).recv(1 << 16):
                other[end].sendall(data)

    def do_GET(self):
        note(f"proxied {self.requestline} {self.headers['Proxy-Authorization']}")
        self.reply(b"from the proxy\n")


class Echo(socketserver.BaseRequestHandler):
    """Speaks first, as SSH does; echoes; and says goodbye after the client has finished."""

    def handle(self):
        self.request.sendall(b"banner\n")
        while data := self.request.recv(1 << 16):
            self.request.sendall(data)
        self.request.sendall(b"bye\n")


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, handler, tls=None):
        super().__init__(("127.0.0.1", 0), handler)
        self.tls = tls
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, request, client_address):
        with self.tls.wrap_socket(request, server_side=True) if self.tls else request.dup() as connection:
            super().finish_request(connection, client_address)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)


def make_tls():
    def certify(name, *options):
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
            + ["-subj", "/CN=" + name, "-keyout", name + ".key", "-out", name + ".pem", *options],
            check=True,
            stderr=subprocess.DEVNULL,
        )

    certify("ca", "-addext", "keyUsage=keyCertSign")
    certify("server", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=" + NAMES, "-addext", "basicConstraints=CA:FALSE")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("server.pem", "server.key")
    tls.sni_callback = lambda _, name, __: note(f"hello {name}")
    return tls


def main():
    os.chdir(sys.argv[1])
    note("")
    tls = make_tls()
    servers = {
        "HTTP": Server(Web),
        "HTTPS": Server(Web, tls),
        "ECHO": Server(Echo),
        "PROXY": Server(Proxy),
        "TLS_PROXY": Server(Proxy, tls),
    }
    print(*(f"{name}={server.server_address[1]}" for name, server in servers.items()), flush=True)
    os.close(1)
    sys.stdin.read()
    os._exit(0)


main()
