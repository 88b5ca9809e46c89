"""Opens the service's port. It is opened before anything starts, and stays open while a crashed API restarts."""

import errno
import ipaddress
import os
import socket
import time

from mitigauge.base.errors import UserError


def listen(host: str, port: int, patience_seconds: float) -> socket.socket:
    """Listens on the host's address, by IPv4 if it has one. If the port is in use, it waits `patience_seconds`."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise UserError(f"Cannot listen on {host!r}: it is not an address or a known name.") from None
    family, _, _, _, address = next((each for each in found if each[0] == socket.AF_INET), found[0])
    deadline = time.monotonic() + patience_seconds
    while True:
        try:
            listener = socket.create_server(address, family=family)
            break
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise UserError(f"Cannot listen on port {port} of {host}: {os.strerror(error.errno or 0)}.") from None
            if time.monotonic() >= deadline:
                raise UserError(f"Port {port} of {host} is already in use. Choose another with --port.") from None
            time.sleep(0.05)
    # Connections inherit this. Uvicorn does not set it on a socket that it is handed, and replies would wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def local_url(listener: socket.socket) -> str:
    """Returns the URL at which a client on this host finds the service."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback
