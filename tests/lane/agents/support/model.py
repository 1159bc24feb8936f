"""A scripted model on loopback, in the dialects of Anthropic, OpenAI and Google.

usage: model.py FOLDER

Prints its port as MODEL=PORT, and serves until stdin closes. Offered a shell, it runs the line in
FOLDER/command once, and then says that it is done. Before that line it makes each call in FOLDER/calls,
a JSON object from the end of a tool's name to its input. Each request is added to FOLDER/seen.
"""

import http.server
import json
import os
import sys
import threading

DONE = "The scripted work is done."


def next_call(names, request):
    """The first call that is offered and has not been made, as its tool, its id and its input."""
    if os.path.exists("calls"):
        with open("calls", encoding="utf-8") as file:
            for number, (end, given) in enumerate(json.load(file).items()):
                name = next((name for name in names if name.endswith(end)), None)
                if name and f"call_scripted{number}" not in json.dumps(request):
                    return name, f"call_scripted{number}", json.dumps(given)
    return None


def anthropic(request, command):
    names = [tool["name"] for tool in request.get("tools", [])]
    shell = next((name for name in names if name.lower() == "bash"), None)
    if call := next_call(names, request):
        block = {"type": "tool_use", "id": call[1], "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": call[2]}
    elif shell and command:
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
    groups = {tool["name"]: group["name"] for group in request.get("tools", []) for tool in group.get("tools", [])}
    if call := next_call(groups, request):
        item |= {"type": "function_call", "call_id": call[1], "namespace": groups[call[0]], "name": call[0], "arguments": call[2]}
    elif shell and command:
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
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1}
    if command and "run_shell_command" in json.dumps(request.get("tools", [])):
        part = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}], "usageMetadata": usage}]


class Model(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def answer(self, status, text="", kind="text/event-stream"):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        self.answer(404)

    do_HEAD = do_GET

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode(errors="replace")
        with open("seen", "a", encoding="utf-8") as seen:
            seen.write(f"{self.requestline}\n{self.headers}{body}\n")
        self.reply(body)

    def reply(self, body):
        with open("command", encoding="utf-8") as file:
            command = file.read()
        dialects = {"/v1/messages": anthropic, "/responses": openai, ":streamGenerateContent": google}
        dialect = next((one for end, one in dialects.items() if self.path.split("?")[0].endswith(end)), None)
        if dialect is None:
            return self.answer(404)
        events = dialect(json.loads(body), None if command in body else command)
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
        return self.answer(200, "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events)))


def serve(variable, handler):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    server.handle_error = lambda *_: None  # An agent that ends drops its connections.
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"{variable}={server.server_address[1]}", flush=True)
    os.close(1)
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    serve("MODEL", Model)
