"""Headless Chromium, driven by the DevTools protocol over a pair of pipes."""

import json
import os
import select
import shutil
import subprocess

import pytest

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-sandbox",  # The sandbox cannot start in a container or as root.
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--use-angle=swiftshader",  # WebGL without a graphics card.
    "--enable-unsafe-swiftshader",
]
PATIENCE = 90  # Seconds without an answer.

UNTIL_DRAWN = """new Promise((done) => {
  addEventListener("unhandledrejection", done);
  addEventListener("error", done);
  setInterval(() => document.body?.dataset.drawn && done(), 20);
}).then(() => null)"""


class Browser:
    def __init__(self, profile):
        program = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.fail("Chromium is missing")
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", program, *FLAGS, f"--user-data-dir={profile}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread, self.events, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.frame = target["targetId"]
        for domain in ("Runtime", "Log", "Network", "Page"):
            self.call(f"{domain}.enable")

    def send(self, method, **params):
        self.process.stdin.write(
            json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode() + b"\0"
        )
        self.process.stdin.flush()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "Chromium does not answer"
            piece = os.read(self.process.stdout.fileno(), 1 << 20)
            assert piece, "Chromium has ended"
            self.unread += piece
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **params):
        self.send(method, **params)
        while "id" not in (message := self.receive()):
            self.events.append(message)
        assert "result" in message, message
        return message["result"]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def resize(self, width):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)

    def open(self, file, width=1200):
        """Returns when every figure is drawn. The page is handed over, as a confined Chromium cannot read files."""
        self.call("Page.navigate", url="about:blank")
        self.resize(width)
        self.events.clear()
        self.call("Page.setDocumentContent", frameId=self.frame, html=file.read_text())
        self.evaluate(UNTIL_DRAWN)

    def complaints(self):
        """Errors, Plotly's warnings, dialogues and requests since the page was opened."""
        self.evaluate("0")
        found = []
        for event in self.events:
            method, params = event["method"], event["params"]
            if (
                method in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Page.javascriptDialogOpening")
                or (method == "Log.entryAdded" and params["entry"]["level"] == "error")
                or (method == "Network.requestWillBeSent" and not params["request"]["url"].startswith("data:"))
            ):
                found.append(event)
        return found

    def close(self):
        self.session = {}
        self.send("Browser.close")
        self.process.communicate(timeout=PATIENCE)


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    running = Browser(tmp_path_factory.mktemp("chromium"))
    yield running
    running.close()
