"""Real browsers for the tests and the screenshots, each with one tab that opens local files."""

import json
import os
import shutil
import subprocess
import tempfile
from base64 import b64decode
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from threading import Thread


class Browser:
    """A tab. `errors` and `requests` gather what its pages raise and load."""

    programs = ()  # the first is also the name of Debian's package
    library = ""

    def __init__(self):
        self.errors, self.requests = [], set()

    @classmethod
    def find(cls):
        programs = [os.environ.get(cls.__name__.upper()), *cls.programs]
        return next(filter(None, map(shutil.which, filter(None, programs))), None)

    def call(self, function, *arguments):
        """The result of a JavaScript function, by way of JSON."""
        script = f"(async () => JSON.stringify(await ({function})(...{json.dumps(arguments)}) ?? null))()"
        return json.loads(self._evaluate(script))

    def click(self, selector, text=""):
        """With the mouse, on the first element that is shown and has the text."""
        find = """(selector, text) => {
            const all = [...document.querySelectorAll(selector)];
            const found = all.find(each => each.checkVisibility() && each.textContent.includes(text));
            found.scrollIntoView({block: "nearest"});
            const {x, y, width, height} = found.getClientRects()[0];
            return [x + width / 2, y + height / 2].map(Math.round);
        }"""
        self._click_at(*self.call(find, selector, text))


class Chromium(Browser):
    programs = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    library = "playwright"

    @classmethod
    @contextmanager
    def start(cls, scale=1):
        from playwright.sync_api import sync_playwright

        with sync_playwright() as playwright:
            yield cls(playwright.chromium.launch(executable_path=cls.find()).new_page(device_scale_factor=scale))

    def __init__(self, page):
        super().__init__()
        page.on("pageerror", self.errors.append)
        page.on("console", lambda message: self.errors.append(message.text) if message.type == "error" else None)
        page.on("request", lambda request: self.requests.add(request.url))
        self.page = page
        self.open, self.reload, self.screenshot = page.goto, page.reload, page.screenshot
        self._evaluate, self._click_at = page.evaluate, page.mouse.click

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def press(self, *keys):
        for key in keys:
            (self.page.keyboard.type if len(key) == 1 else self.page.keyboard.press)(key)


class Firefox(Browser):
    """Speaks WebDriver BiDi, which needs no driver. Playwright's own support uses commands that Firefox ESR lacks."""

    programs = ("firefox-esr", "firefox")
    library = "websockets"

    @classmethod
    @contextmanager
    def start(cls):
        from websockets.sync.client import connect

        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
            lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _PREFERENCES.items())
            Path(profile, "user.js").write_text("".join(lines))
            command = [cls.find(), "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
            # Without this variable, services.settings.server is ignored.
            environment = os.environ | {"HOME": profile, "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
            process = subprocess.Popen(
                command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
            )
            with process:
                try:
                    address = next((line.split()[-1] for line in process.stderr if "BiDi listening" in line), None)
                    assert address, f"{command[0]} ended without opening its port"
                    Thread(target=process.stderr.read, daemon=True).start()  # a full pipe would stop Firefox
                    with connect(f"{address}/session", proxy=None, max_size=None, ping_interval=None) as socket:
                        yield cls(socket)
                finally:
                    process.kill()

    def __init__(self, socket):
        super().__init__()
        self.socket, self.ids = socket, count()
        self._send("session.new", capabilities={})
        self.tab = self._send("browsingContext.create", type="tab")["context"]
        self._send("session.subscribe", events=["log.entryAdded", "network.beforeRequestSent"], contexts=[self.tab])

    def open(self, url):
        self._send("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def reload(self):
        self._send("browsingContext.reload", context=self.tab, wait="complete")

    def screenshot(self):
        return b64decode(self._send("browsingContext.captureScreenshot", context=self.tab)["data"])

    def resize(self, width, height):
        self._send("browsingContext.setViewport", context=self.tab, viewport={"width": width, "height": height})

    def press(self, *keys):
        self._act("key", [{"type": way, "value": _KEYS.get(key, key)} for key in keys for way in ("keyDown", "keyUp")])

    def _click_at(self, x, y):
        presses = [{"type": way, "button": 0} for way in ("pointerDown", "pointerUp")]
        self._act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])

    def _act(self, device, actions):
        self._send(
            "input.performActions", context=self.tab, actions=[{"type": device, "id": device, "actions": actions}]
        )

    def _evaluate(self, script):
        answer = self._send("script.evaluate", expression=script, target={"context": self.tab}, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        return answer["result"]["value"]

    def _send(self, method, **params):
        number = next(self.ids)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(timeout=300))).get("id") != number:
            if message.get("method") == "network.beforeRequestSent":
                self.requests.add(message["params"]["request"]["url"])
            elif message.get("method") == "log.entryAdded" and message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


_KEYS = {"Tab": "\ue004", "Enter": "\ue006", "Escape": "\ue00c", "ArrowUp": "\ue013", "ArrowDown": "\ue015"}

# No background connections. Under remote control, Firefox itself turns off updates, telemetry and Safe Browsing.
_PREFERENCES = {
    "browser.region.network.url": "",
    "browser.startup.page": 0,  # a blank one
    "browser.topsites.contile.enabled": False,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "dom.ipc.processPrelaunch.enabled": False,  # spare processes only cost time
}


def open_browser(kind):
    """For a fixture to yield from."""
    import pytest

    name = kind.__name__
    pytest.importorskip(kind.library, reason=f"tests in {name} need `pip install {kind.library}`")
    if not kind.find():
        pytest.skip(f"these tests need {name}, on PATH or in ${name.upper()} (Debian: {kind.programs[0]})")
    with kind.start() as browser:
        yield browser
