"""A web server on loopback. It answers from a table of addresses, and never maps one onto the disk."""

import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple

from ..errors import MeshbakeError

LOOPBACK = "127.0.0.1"
OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)  # any port, for a tunnel
POLL_SECONDS = 0.05  # how long a shutdown may take
# Not from `mimetypes`: on Windows that reads the registry, which may call a script plain text.
MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript",
    ".json": "application/json",
    ".wasm": "application/wasm",
}
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Route(NamedTuple):
    suffix: str  # which gives the media type
    content: Callable[[], bytes]


Routes = dict[str, Route]  # by address


def file_routes(address: str, folder: Path, globs: Iterable[str]) -> Routes:
    """Serves the files of a folder that match now, under an address that ends in a slash."""
    files = (file for glob in globs for file in folder.glob(glob))
    return {address + file.relative_to(folder).as_posix(): Route(file.suffix, file.read_bytes) for file in files}


class Server(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there, it would let two servers share a port
    request_queue_size = 64
    routes: Routes

    def handle_error(self, *_: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a tab that was closed
            super().handle_error(*_)


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        # Another site can point its own name at this machine, and then read what is served under that name.
        if not OWN_HOST.fullmatch(self.headers.get("Host", "")):
            self.send_error(HTTPStatus.FORBIDDEN)
            return
        address, _, _ = self.path.partition("?")
        try:
            route = self.server.routes[address]
            content = route.content()
        except (KeyError, OSError):
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        self.send_response(HTTPStatus.OK)
        for name, value in HEADERS.items():
            self.send_header(name, value)
        self.send_header("Content-Type", MEDIA_TYPES.get(route.suffix, "application/octet-stream"))
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serving(routes: Routes, port: int = 0) -> Iterator[str]:
    """Serves on a thread, and yields the address. Port 0 is any free one."""
    try:
        server = Server((LOOPBACK, port), Handler)
    except (OSError, OverflowError) as error:
        cause = error.strerror if isinstance(error, OSError) else "ports run from 0 to 65535"
        raise MeshbakeError(f"--port {port}: cannot be used: {cause}. Choose another, or leave it out.") from None
    server.routes = routes
    threading.Thread(target=server.serve_forever, args=[POLL_SECONDS], daemon=True).start()
    with server:
        try:
            _, bound_port = server.socket.getsockname()
            yield f"http://{LOOPBACK}:{bound_port}/"
        finally:
            server.shutdown()
