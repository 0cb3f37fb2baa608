"""Starts the llama.cpp server and the small model that `.ci/language-model` installs."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx2

_START_SECONDS = 300


def installed():
    """The paths of the server and the model, or None."""
    paths = [os.environ.get(name) for name in ("EVENHAND_LLAMA_SERVER", "EVENHAND_TEST_MODEL")]
    return paths if all(paths) else None


@contextmanager
def llama_server(context=4096):
    """Yield the endpoint of a server with one thread."""
    program, model = installed()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    # The last options are those with which a build without AVX is quickest.
    options = f"--host 127.0.0.1 --port {port} -t 1 -np 1 -c {context} -ctk f32 -ctv f32 -fa off"
    threads = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    server = subprocess.Popen(
        [program, "-m", model, *options.split()],
        env=os.environ | threads,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not _is_ready(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{program} did not start")
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def _is_ready(port):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).status_code == 200
    return False
