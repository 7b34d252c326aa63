import sys
import types
import urllib.request

from conftest import DUEL

import retake


def policy_of(view):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(view.url) as page:
        assert b"<canvas" in page.read()
        return page.headers["content-security-policy"]


def test_a_view_opens_in_the_browser(monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    with retake.open(DUEL).view(block=False) as view:
        assert opened == [view.url]
        assert "frame-ancestors 'none'" in policy_of(view)


def test_a_view_is_inline_in_a_notebook(monkeypatch):
    shown = []
    ipython = types.SimpleNamespace(get_ipython=lambda: types.SimpleNamespace(kernel=True))
    display = types.SimpleNamespace(display=lambda data, raw: shown.append(data["text/html"]))
    monkeypatch.setitem(sys.modules, "IPython", ipython)
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    with retake.open(DUEL).view() as view:
        assert shown[0].startswith(f'<iframe src="{view.url}"')
        assert "frame-ancestors" not in policy_of(view)
