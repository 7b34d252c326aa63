"""The viewer, in a notebook or in the browser."""

import contextlib
import html
import importlib
import sys
import time
import webbrowser
from typing import Self

from . import _native

# A notebook goes on showing a view after its cell has let go of it.
_open_views: set["View"] = set()


class View:
    """A viewer that is served on this machine at `url`, until it is closed or Python ends."""

    def __init__(self, native: _native.Viewer) -> None:
        self._native = native
        self.url: str = native.url
        _open_views.add(self)

    def close(self) -> None:
        """Stop serving it."""
        self._native.close()
        _open_views.discard(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<View at {self.url}>"


def show(replay: _native.Replay, title: str, block: bool | None, browser: bool, port: int) -> View:
    """Start a viewer, and bring it before the user."""
    inline = _is_in_notebook()
    view = View(_native.Viewer(replay, title, port, inline))
    if inline:
        frame = (
            f'<iframe src="{view.url}" title="{html.escape(title)}" allow="fullscreen" '
            'style="width: 100%; height: 640px; border: 0"></iframe>'
        )
        importlib.import_module("IPython.display").display(
            {"text/html": frame, "text/plain": view.url}, raw=True
        )
    elif browser:
        webbrowser.open(view.url)
    if block or (block is None and not inline and not _is_at_prompt()):
        print(f"Showing {title} at {view.url}. Press Ctrl+C to stop.", file=sys.stderr)
        with view, contextlib.suppress(KeyboardInterrupt):
            while True:
                time.sleep(3600)
    return view


def _is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _is_at_prompt() -> bool:
    return hasattr(sys, "ps1") or bool(sys.flags.interactive)
