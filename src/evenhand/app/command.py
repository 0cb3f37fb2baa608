import signal
import sys
import webbrowser
from threading import Thread

from evenhand.terminal.display import say


def app(*, port: int = 0, no_browser: bool = False) -> None:
    """Open a local page that needs no code. It listens on this computer only, and sends nothing anywhere.

    Parameters
    ----------
    port
        The port on 127.0.0.1; 0 takes a free one.
    no_browser
        Print the address without opening it.
    """
    from evenhand.app.server import serve

    def announce(address: str) -> None:
        say(f"evenhand is at {address}", "bold")
        say("Press Ctrl+C to stop it. That deletes its copies of your files, so download the results first.")
        if not no_browser:
            Thread(target=webbrowser.open, args=[address], daemon=True).start()

    # Closing the terminal must delete the dropped files too.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: sys.exit(0))
    serve(port, announce)
