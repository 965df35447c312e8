"""Serves the live page and its feed over HTTP."""

import ipaddress
import socket
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import urlsplit

from spikeloop.errors import InputError
from spikeloop.views.feed import Feed
from spikeloop.views.page import render_page


class Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(self, host: str, port: int, feed: Feed) -> None:
        self.feed, self.page = feed, render_page("spikeloop watch", "live").encode()
        self._names = {"localhost", host.lower()}
        try:
            self.address_family, *_, address = socket.getaddrinfo(host, port)[0]
            super().__init__(address, _Handler)  # type: ignore[arg-type]
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", "not a host name")
            advice = "choose another --host or --port"
            raise InputError(f"cannot serve on {host}:{port}: {cause}; {advice}") from None
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}/"

    def answers_to(self, host_header: str) -> bool:
        """Another site can point its own name at this machine, but it can't be an address."""
        try:
            name = urlsplit(f"//{host_header}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30  # A browser that has stopped reading is dropped, and connects again later.

    def handle(self) -> None:
        with suppress(OSError):  # The browser has left.
            super().handle()

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if not self.server.answers_to(self.headers.get("Host", "")):
            advice = "Use localhost, an IP address, or the name that was given to --host"
            self.send_error(HTTPStatus.FORBIDDEN, explain=advice)
        elif path == "/":
            self._begin("text/html; charset=utf-8")
            self.wfile.write(self.server.page)
        elif path == "/events":
            self._begin("text/event-stream")
            self.wfile.write(b"retry: 1000\n\n")
            for event in self.server.feed.read():
                self.wfile.write(event)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests aren't news."""

    def _begin(self, content_type: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
