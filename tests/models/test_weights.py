"""A download from a hub on loopback, through the real client."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from thoughtdag import Listener
from thoughtdag.engine.models.weights import progress_bar

WEIGHTS = b"GGUF" * 1000
SCRIPT = """
from thoughtdag import Listener
from thoughtdag.engine.models.weights import fetch
class Watching(Listener):
    def progress(self, task, done, total):
        print(task, done, total)
fetch("owner/small", "Q4_0", Watching())
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        listing = b'{"id": "owner/small", "siblings": [{"rfilename": "small.Q4_0.gguf"}]}'
        body = listing if self.path.startswith("/api/") else WEIGHTS
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


def test_a_download_shows_its_progress_and_lands_in_the_cache():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        own = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": "hub", "THOUGHTDAG_CACHE": "cache"}
        others = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))}
        ran = subprocess.run([sys.executable, "-c", SCRIPT], env=others | own, capture_output=True, text=True)
        hub.shutdown()
    assert "Downloading 4000 4000" in ran.stdout, ran.stderr
    assert Path("cache/models/owner--small.Q4_0.gguf").read_bytes() == WEIGHTS


def test_a_xet_download_has_one_bar_that_only_grows():
    reporting = pytest.importorskip("huggingface_hub.utils._xet_progress_reporting")
    if not hasattr(reporting, "XetDownloadProgressReporter"):
        pytest.skip("this version of the hub makes only one bar")
    seen = []

    class Watching(Listener):
        def progress(self, task, done, total):
            seen.append(done)

    options = {"reconstruction_desc": "", "total": 1000, "log_level": 20, "tqdm_class": progress_bar(Watching())}
    with reporting.XetDownloadProgressReporter(**options) as reporter:
        for written, received in ((0, 300), (200, 600), (500, 800), (1000, 800)):
            counts = {"total_bytes_completed": written, "total_transfer_bytes_completed": received}
            rates = {"total_bytes_completion_rate": 1.0, "total_transfer_bytes_completion_rate": 1.0}
            reporter.update_progress(SimpleNamespace(total_bytes=1000, **counts, **rates))
    assert seen == [200, 500, 1000]
