"""Stands for the sign-in and model services of OpenAI and Anthropic, under their own names.

usage: subscriptions.py FOLDER

Prints its port as PROXY=PORT. It is a proxy that connects to nothing: it answers each tunnel itself, with a
certificate from FOLDER/ca.pem. A refresh token works once. An access token lasts for the seconds in
FOLDER/lifetime, and the model takes only the newest. Each one that is issued is added to FOLDER/issued.
"""

import base64
import json
import os
import ssl
import subprocess
import sys
import threading
import time
import urllib.parse

import model

HOSTS = "auth.openai.com chatgpt.com api.anthropic.com platform.claude.com claude.ai pages.example.org"
newest = {}
turn = threading.Lock()


def web_token(claims, signature):
    parts = [json.dumps(part).encode() for part in ({"alg": "none"}, claims)]
    return ".".join([*(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts), signature])


def issue():
    with open("lifetime", encoding="utf-8") as file:
        lifetime = int(file.read())
    account = {"https://api.openai.com/auth": {"chatgpt_account_id": "made-up-account", "chatgpt_plan_type": "plus"}}
    newest.update(
        access_token=web_token({"exp": int(time.time()) + lifetime}, "made-up-access-" + os.urandom(8).hex()),
        refresh_token="made-up-refresh-" + os.urandom(8).hex(),
        id_token=web_token(account, "made-up"),
        expires_in=lifetime,
        scope="user:inference user:profile",
    )
    with open("issued", "a", encoding="utf-8") as file:
        print(newest["access_token"], file=file)
    return newest


class Services(model.Model):
    def do_CONNECT(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.close_connection = True
        Services(tls.wrap_socket(self.connection, server_side=True), self.client_address, self.server)

    def give(self, value, status=200):
        self.answer(status, json.dumps(value), "application/json")

    def do_GET(self):
        if self.path.endswith("/oauth/profile"):
            return self.give({"account": {"uuid": "1"}, "organization": {"uuid": "2", "organization_type": "claude_pro"}})
        if self.path.endswith("/policy_limits"):
            return self.give({"restrictions": {}})
        if self.path == "/page":
            return self.answer(200, "The page says marmalade.", "text/plain")
        return self.answer(404)

    def reply(self, body):
        if self.path.endswith("/deviceauth/usercode"):
            return self.give({"device_auth_id": "1", "user_code": "ABCD", "interval": "0"})
        if self.path.endswith("/deviceauth/token"):
            return self.give({"authorization_code": "1", "code_challenge": "2", "code_verifier": "3"})
        if self.path.endswith("/oauth/token"):
            asked = json.loads(body) if body.startswith("{") else dict(urllib.parse.parse_qsl(body))
            with turn:
                if asked["grant_type"] == "refresh_token":
                    time.sleep(0.3)  # Long enough for two renewals to meet.
                if asked["grant_type"] == "authorization_code" or asked.get("refresh_token") == newest["refresh_token"]:
                    return self.give(issue())
            return self.give({"error": "invalid_grant"}, 400)
        if self.headers["Authorization"] != "Bearer " + newest.get("access_token", "?"):
            return self.give({"error": "no such token"}, 401)
        return super().reply(body)


os.chdir(sys.argv[1])
new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
names = ",".join("DNS:" + host for host in HOSTS.split())
for line in (
    f"{new} -subj /CN=made-up-ca -keyout ca.key -out ca.pem",
    f"{new} -subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key "
    f"-addext basicConstraints=CA:FALSE -addext subjectAltName={names}",
):
    subprocess.run(line.split(), check=True, capture_output=True)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("server.pem", "server.key")
model.serve("PROXY", Services)
