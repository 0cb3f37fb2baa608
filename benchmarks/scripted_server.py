"""A stand-in for a model's server, on this machine, whose replies a function decides."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish="stop", **usage):
    text = content if isinstance(content, str) else json.dumps(content)
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": finish}], "usage": usage}, {}


@contextmanager
def scripted_server(respond):
    """`respond(request)` returns the status, the body and the headers, or None to hang up.

    A request holds its fields, and also its `number` and its last message as `data`.
    """
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            data = json.loads(request["messages"][-1]["content"])
            seen.append(
                request := {
                    **request,
                    "data": data,
                    "number": len(seen) + 1,
                    "headers": self.headers,
                    "path": self.path,
                    "at": time.monotonic(),
                }
            )
            if reply := respond(request):
                self.send_response(reply[0])
                for name, value in reply[2].items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(reply[1]).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()
