"""Starts a Redis or Valkey server of the agent's own, which keeps nothing on disk."""

from __future__ import annotations

from mitigauge_agent.host.tools import Tool
from mitigauge_agent.workloads.servers.daemon import LOOPBACK, Startup

# In the scratch folder. Relative, so that it fits the 107 bytes of a socket's path.
SOCKET = "redis.sock"


def redis_tool(role: str) -> Tool:
    debian = "redis-server" if role == "server" else "redis-tools"
    packages = {"apt": debian, "pacman": "valkey", **dict.fromkeys(("dnf", "zypper", "apk", "brew", "pkg"), "redis")}
    return Tool(f"redis-{role}", packages, other_names=(f"valkey-{role}",))


def redis_startup(port: int | None, *options: str | int, socket: str = SOCKET) -> Startup:
    """Says how to start the server. It always listens on `socket` and, given a port, on loopback too."""
    program = redis_tool("server").require()
    listening = ["--unixsocket", socket, "--bind", LOOPBACK, "--port", str(port or 0)]
    command = [str(program), *listening, "--save", "", "--appendonly", "no", *map(str, options)]
    return Startup(program.name, command, ready="(?i)ready to accept connections")
