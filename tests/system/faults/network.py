"""A load balancer on loopback that mistreats the requests it is told to, and notes all that the service took."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

DROP, REPEAT, CUT = "drop a request", "repeat a request", "cut a reply after the commit"
# The last word of each route that is worth mistreating.
ROUTES = ("trials", "end", "results", "poll", "heartbeat")
_PASSED_ON = ("Authorization", "Content-Type", "Idempotency-Key")


@dataclass(frozen=True)
class Exchange:
    caller: str
    path: str
    request: dict
    # None where the outcome is unknown, as when the API process died.
    status: int | None
    reply: dict | None

    @property
    def route(self):
        return self.path.rpartition("/")[2]

    @property
    def is_acknowledged(self):
        return self.status is not None and self.status < 300


class Network(ExitStack):
    def __init__(self, urls):
        super().__init__()
        self.exchanges, self.armed, self.passed_on = [], [], _PASSED_ON
        self._urls, self._turns, self._lock = urls, itertools.count(), threading.Lock()
        self._upstream = self.enter_context(httpx.Client(trust_env=False, timeout=60))
        network = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(length := int(self.headers["Content-Length"]))
                if len(body) == length and (reply := network._serve(self.path, self.headers, body)):
                    self.send_response(reply.status_code)
                    self.send_header("Retry-After", reply.headers.get("Retry-After", ""))
                    self.send_header("Content-Length", str(len(reply.content)))
                    self.end_headers()
                    self.wfile.write(reply.content)

            def log_message(self, *_):
                pass

        server = self.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.handle_error = lambda *_: None  # an agent that was killed no longer listens
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        self.callback(server.shutdown)
        self.url = f"http://127.0.0.1:{server.server_port}"

    def acknowledged(self, route):
        return [each for each in self.exchanges if each.route == route and each.is_acknowledged]

    def _serve(self, path, headers, body):
        """None to hang up."""
        route, headers = path.rpartition("/")[2], {name: headers[name] for name in self.passed_on if name in headers}
        if self._strikes(DROP, route):
            return None
        if self._strikes(REPEAT, route):
            with ThreadPoolExecutor() as both:  # at once, and so to both API processes
                return [*both.map(lambda _: self._forward(path, headers, body), range(2))][-1]
        reply = self._forward(path, headers, body)
        # A poll is worth cutting only if it has leased a job.
        committed = reply and reply.is_success and (route != "poll" or reply.json()["job"])
        return None if committed and self._strikes(CUT, route) else reply

    def _strikes(self, fault, route):
        with self._lock:
            if is_armed := (fault, route) in self.armed:
                self.armed.remove((fault, route))
            return is_armed

    def _forward(self, path, headers, body):
        first, reply = next(self._turns) % 2, None
        for url in (self._urls[first], self._urls[1 - first]):
            try:
                reply = self._upstream.post(url + path, content=body, headers=headers)
            except httpx.ConnectError:
                continue
            except httpx.TransportError:
                pass
            said = reply.json() if reply and reply.is_success and reply.content else None
            request = {} if path.endswith("/poll") else json.loads(body)
            self.exchanges.append(Exchange(headers["Authorization"], path, request, reply and reply.status_code, said))
            break
        return reply
