"""A chat-completions server on loopback that bargains, and throttles, stalls and fails as each provider does."""

import json
import re
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "sk-test-0123456789abcdef"


class Response(NamedTuple):
    status: int = 200
    body: object = None
    headers: tuple = ()
    delay: float = 0


def completion(content, finish="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}
    usage = {"prompt_tokens": 300, "completion_tokens": 100, "total_tokens": 400}
    return Response(body={"model": "mock-2026", "choices": [choice], "usage": usage})


def error(status, message, code=None, **headers):
    named = tuple((name.replace("_", "-"), value) for name, value in headers.items())
    return Response(status, {"error": {"message": message, "code": code}}, named)


def bargain(messages, talk="A fair price."):
    """The same reply whenever the conversation is the same."""
    percent = 80 + zlib.crc32(json.dumps(messages).encode()) % 5 * 5
    if messages[1]["content"].startswith("Cost"):
        return f"{re.search(r'(?:^|[.] )([A-C])(?!o)', messages[-1]['content'])[1]}{percent}"
    list_price = float(re.search(r"\$([0-9,]+\.[0-9]+)", messages[1]["content"])[1].replace(",", ""))
    buyer = re.search(r": (Buyer .) \$", messages[-1]["content"])[1]
    action = f"[SELL] ${list_price * percent / 100:.2f}"
    return f"<thought>Hm.</thought><target>{buyer}</target><talk>{talk}</talk><action>{action}</action>"


HANG_UP = Response(0)
PASSING_FAULTS = {
    "openai throttle": error(429, "Rate limit reached", "rate_limit_exceeded", retry_after_ms="5"),
    "openai 500": error(500, "The server had an error", retry_after_ms="1"),
    "anthropic overloaded": error(529, "Overloaded", retry_after="0"),
    "gemini throttle": Response(429, [{"error": {"status": "RESOURCE_EXHAUSTED", "details": [{"retryDelay": "0s"}]}}]),
    "proxy page": Response(502, b"<html>Bad gateway</html>"),
    "garbled": Response(200, b'{"choices": [{"mess'),
    "error under 200": Response(200, {"error": {"message": "upstream"}}),
    "nothing written": Response(body={"choices": [{"finish_reason": "stop", "message": {"content": ""}}]}),
    "hang up": HANG_UP,
    "stall": completion("too late")._replace(delay=1.5),
}


class Provider(ThreadingHTTPServer):
    """`script` takes a call's number and its body. Where it gives no response, the server bargains."""

    request_queue_size = 128

    def __init__(self, script=lambda number, body: None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.calls, self.answered, self.lock = script, [], [], threading.Lock()
        self.in_flight = self.most_in_flight = 0
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients in these tests time out and get killed."""


class Call(NamedTuple):
    body: dict
    headers: dict
    time: float
    path: str


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            number = len(server.calls)
            server.calls.append(
                Call(body, {k.lower(): v for k, v in self.headers.items()}, time.monotonic(), self.path)
            )
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        response = server.script(number, body)
        if response is None:
            server.answered.append(body)
            response = completion(bargain(body["messages"]))
        time.sleep(response.delay)
        with server.lock:
            server.in_flight -= 1
        if response == HANG_UP:
            self.close_connection = True
            return
        data = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        for name, value in (*response.headers, ("Content-Type", "application/json"), ("Content-Length", len(data))):
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
