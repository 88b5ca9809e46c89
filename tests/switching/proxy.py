"""A proxy on loopback between one agent and the service, which can answer in the service's place."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from mitigauge_core.connection.credentials import CREDENTIALS_FILE


@contextmanager
def behind_proxy(machine, service_url, fault):
    """`fault(route, body)` gives the status to answer with, or None to pass the request on."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status, content = fault(self.path, json.loads(body)), b""
            if status == 404:  # as the service says it, or the agent would take it for a proxy's
                content = b'{"detail": "No such job."}'
            if status is None:
                headers = {name: self.headers[name] for name in ("Authorization", "Content-Type")}
                reply = upstream.post(self.path, content=body, headers=headers)
                status, content = reply.status_code, reply.content
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with (
        httpx.Client(base_url=service_url, trust_env=False, timeout=60) as upstream,
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
    ):
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        machine.stop_agent()
        credentials = machine.data_dir / CREDENTIALS_FILE
        credentials.write_text(credentials.read_text().replace(service_url, f"http://127.0.0.1:{server.server_port}"))
        machine.start_agent()
        try:
            yield
        finally:
            machine.stop_agent()
            server.shutdown()
