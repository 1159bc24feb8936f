"""A scripted model on loopback, in the dialects of Anthropic, OpenAI and Google.

usage: model.py FOLDER

Prints its port as MODEL=PORT, and serves until stdin closes. Offered a shell, it runs the line in
FOLDER/command once, and then says that it is done. Each request is added to FOLDER/seen.
"""

import http.server
import json
import os
import sys
import threading

DONE = "The scripted work is done."


def anthropic(request, command):
    shell = next((tool["name"] for tool in request.get("tools", []) if tool["name"].lower() == "bash"), None)
    if shell and command:
        block = {"type": "tool_use", "id": "toolu_" + os.urandom(8).hex(), "name": shell, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command, "description": "work"})}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": DONE}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "msg_" + os.urandom(8).hex(), "type": "message", "role": "assistant", "content": []}
    reason = "end_turn" if block["type"] == "text" else "tool_use"
    return [
        {"type": "message_start", "message": {**message, "model": request["model"], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(request, command):
    names = [tool.get("name") for tool in request.get("tools", [])]
    shells = {"exec_command": {"cmd": command, "yield_time_ms": 30000}, "bash": {"command": command, "description": "work"}}
    shell = next((name for name in shells if name in names), None)
    item = {"id": "item_" + os.urandom(8).hex(), "status": "completed"}
    deltas = []
    if shell and command:
        item |= {"type": "function_call", "call_id": "call_" + item["id"], "name": shell, "arguments": json.dumps(shells[shell])}
    else:
        item |= {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": DONE, "annotations": []}]}
        deltas = [{"type": "response.output_text.delta", "item_id": item["id"], "delta": DONE}]
    response = {"id": "resp_1", "created_at": 1, "model": request["model"]}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        *deltas,
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def google(request, command):
    part = {"text": DONE}
    if command and "run_shell_command" in json.dumps(request.get("tools", [])):
        part = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


class Model(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def answer(self, status, text=""):
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        self.answer(404)

    do_HEAD = do_GET

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        with open("seen", "a", encoding="utf-8") as seen:
            seen.write(f"{self.requestline}\n{self.headers}{body}\n")
        with open("command", encoding="utf-8") as file:
            command = file.read()
        dialects = {"/v1/messages": anthropic, "/v1/responses": openai, ":streamGenerateContent": google}
        dialect = next((one for end, one in dialects.items() if self.path.split("?")[0].endswith(end)), None)
        if dialect is None:
            return self.answer(404)
        events = dialect(json.loads(body), None if command in body else command)
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
        return self.answer(200, "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events)))


os.chdir(sys.argv[1])
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(f"MODEL={server.server_address[1]}", flush=True)
os.close(1)
sys.stdin.read()
os._exit(0)
