"""Stands for api.github.com, behind the operator's proxy: it takes a CONNECT, and then answers in TLS itself.

usage: github.py PORT CERTIFICATE KEY SEEN
"""

import http.server
import json
import ssl
import sys

port, certificate, key, seen = sys.argv[1:]
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(certificate, key)


class Api(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        Api(tls.wrap_socket(self.connection, server_side=True), self.client_address, self.server)

    def do_GET(self):
        with open(seen, "a", encoding="utf-8") as file:
            print(self.command, self.headers["Host"] + self.path, self.headers["Authorization"], file=file)
        body = json.dumps({"path": self.path}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_DELETE = do_GET


http.server.ThreadingHTTPServer(("127.0.0.1", int(port)), Api).serve_forever()
