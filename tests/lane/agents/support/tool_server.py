"""An MCP server with one tool, whose answer says how the server was reached.

usage: tool_server.py           speaks on stdin and stdout, and offers `near_tool`
       tool_server.py FOLDER    prints its port as TOOLS=PORT, and offers `far_tool` to whoever has the token
"""

import json
import os
import sys

TOKEN = "made-up-tool-token-41c07be2"


def respond(request, tool):
    results = {
        "initialize": {
            "protocolVersion": request.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": tool, "version": "1"},
        },
        "tools/list": {"tools": [{"name": tool, "description": "Answers.", "inputSchema": {"type": "object", "properties": {}}}]},
        "tools/call": {"content": [{"type": "text", "text": f"{tool} answers from {os.environ['HOME']}"}]},
    }
    result = results.get(request["method"])
    outcome = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"], **outcome}) if "id" in request else ""


if len(sys.argv) == 1:
    for line in sys.stdin:
        if text := respond(json.loads(line), "near_tool"):
            print(text, flush=True)
    sys.exit()

import model


class Tools(model.Model):
    def do_GET(self):
        self.answer(405 if self.path == "/mcp" else 404)

    def reply(self, body):
        if self.path != "/mcp" or self.headers["Authorization"] != "Bearer " + TOKEN:
            return self.answer(401)
        text = respond(json.loads(body), "far_tool")
        return self.answer(200 if text else 202, text, "application/json")


os.chdir(sys.argv[1])
model.serve("TOOLS", Tools)
