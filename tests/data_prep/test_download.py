import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from gapcoref.data_prep.corpora import download
from gapcoref.data_prep.utilities.errors import DownloadError

CONTENT = b"a corpus\n" * 100
FILE = download.RemoteFile(
    "owner/repo/abc", "data/a b.txt", len(CONTENT), hashlib.sha256(CONTENT).hexdigest()
)


@pytest.fixture(autouse=True)
def toy_corpus(monkeypatch, tmp_path):
    monkeypatch.setenv("GAPCOREF_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "manifest", lambda: {"toy": [FILE]})
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))


@pytest.fixture
def server(monkeypatch):
    """Gives the (status, body) pairs in `script` one by one, and then the right answer."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            status, body = server.script.pop(0) if server.script else (200, CONTENT)
            self.send_response(status)
            self.send_header("Content-Length", str(max(len(body), len(CONTENT))))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.script, server.asked = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("GAPCOREF_DATA_MIRROR", f"http://me:secret@127.0.0.1:{server.server_port}/")
        yield server
        server.shutdown()


def test_a_file_is_fetched_once_and_again_only_if_damaged(server):
    path = download.fetch("toy") / FILE.path
    download.fetch("toy")
    assert server.asked == ["/owner/repo/abc/data/a%20b.txt"]
    path.write_bytes(CONTENT.upper())
    download.fetch("toy")
    assert (path.read_bytes(), len(server.asked)) == (CONTENT, 2)


def test_passing_failures_are_retried(server):
    server.script = [(503, b""), (200, CONTENT[:10]), (200, CONTENT.upper())]
    assert (download.fetch("toy") / FILE.path).read_bytes() == CONTENT
    assert len(server.asked) == 4


@pytest.mark.parametrize(
    ("answer", "message", "tries"),
    [
        ((404, b""), "404", 4),
        ((503, b""), "503", 4),
        ((200, CONTENT * 2), "does not match", 4),
        ((200, b"a"), "Connection broken", 4),
    ],
    ids=["absent", "busy", "wrong", "cut short"],
)
def test_a_failure_names_its_cause_and_leaves_no_file(server, tmp_path, answer, message, tries):
    server.script = [answer] * 4
    with pytest.raises(DownloadError, match=message) as caught:
        download.fetch("toy")
    assert len(server.asked) == tries
    assert "secret" not in str(caught.value)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_folder_as_mirror(saved, monkeypatch, tmp_path):
    monkeypatch.setenv("GAPCOREF_DATA_MIRROR", str(tmp_path))
    with pytest.raises(DownloadError, match="No such file"):
        download.fetch("toy")
    saved(CONTENT.upper(), f"{FILE.origin}/{FILE.path}")
    with pytest.raises(DownloadError, match="does not match"):
        download.fetch("toy")
    saved(CONTENT, f"{FILE.origin}/{FILE.path}")
    monkeypatch.setenv("GAPCOREF_DATA_MIRROR", tmp_path.as_uri())
    assert (download.fetch("toy") / FILE.path).read_bytes() == CONTENT


def test_a_fetched_file_is_as_readable_as_any_and_its_next_use_imports_no_downloader(server, saved, capfd):
    path = download.fetch("toy") / FILE.path
    assert path.stat().st_mode == saved("").stat().st_mode
    assert "secret" not in capfd.readouterr().err
    script = f"""
import sys
from gapcoref.data_prep.corpora import download
download.manifest = lambda: dict(toy=[download.{FILE!r}])
download.fetch("toy")
assert not set(sys.modules) & set(["pooch", "requests"])
"""
    subprocess.run([sys.executable, "-c", script], check=True)
