"""Serve the pages on this computer only, for as long as the command runs."""

import logging
import tempfile
from collections.abc import Callable
from pathlib import Path

from evenhand.core.errors import InputError
from evenhand.core.optional import require

HOST = "127.0.0.1"


def serve(port: int, on_ready: Callable[[str], None]) -> None:
    """Port 0 takes a free one. The dropped files are deleted when this returns."""
    _, waitress = (require(name, extra="app", purpose="The local page") for name in ("flask", "waitress"))
    from evenhand.app.guards import MAX_UPLOAD_BYTES
    from evenhand.app.pages import create_app, stop_runs

    if not 0 <= port < 2**16:
        raise InputError(f"The port is {port}. Give a number from 0 to 65535.")
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory(prefix="evenhand-", ignore_cleanup_errors=True) as root:
        app = create_app(Path(root))
        try:
            # Above the pages' own limit, so that they get to explain it.
            server = waitress.create_server(
                app, host=HOST, port=port, max_request_body_size=4 * MAX_UPLOAD_BYTES
            )
        except OSError as error:
            raise InputError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another port."
            ) from None
        on_ready(f"http://{HOST}:{server.effective_port}/")
        try:
            server.run()
        finally:
            stop_runs(app)
