"""The live figures in an ordinary Firefox, which Playwright cannot drive but Marionette can."""

import json
import re
import shutil
import socket
import subprocess
import time

import numpy as np
import pandas as pd
import pytest

from fuzzyrepro import TakagiSugeno, datasets
from fuzzyrepro.tuning.published import TABLE_1

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "ui.prefersReducedMotion": 1}
LIVE = {
    "triangles": "takagi-sugeno",
    "ants": "cacs",
    "spread": "population-models",
    "weight": "landsat",
}
UP, DOWN, END = "\ue013", "\ue015", "\ue010"  # WebDriver's keys
pytestmark = pytest.mark.skipif(not FIREFOX, reason="no Firefox on the PATH")


class Firefox:
    """Each of Marionette's messages is a length, a colon and that much JSON."""

    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.send("NewSession", timeouts={"implicit": 30_000})
        self.send("SetWindowRect", width=1280, height=1000)

    def receive(self):
        length = b""
        while (byte := self.stream.read(1)).isdigit():
            length += byte
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%b" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error["message"]
        return result.get("value") if isinstance(result, dict) else result

    def run(self, function, *arguments):
        return self.send(
            "ExecuteScript", script=f"return ({function})(...arguments)", args=arguments
        )

    def find(self, selector):
        """The matches in the live figure, as soon as there is one."""
        return self.send("FindElements", using="css selector", value=f".live {selector}")

    def click(self, element):
        self.send("ElementClick", id=next(iter(element.values())))

    def press(self, element, key):
        self.run("(element) => element.focus()", element)
        keys = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        self.send("PerformActions", actions=[{"type": "key", "id": "keys", "actions": keys}])

    def drag(self, element, x, y):
        self.run("(element) => element.scrollIntoView({block: 'center'})", element)
        steps = [
            {"type": "pointerMove", "origin": element, "x": 0, "y": 0},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerMove", "origin": "pointer", "x": x, "y": y},
            {"type": "pointerUp", "button": 0},
        ]
        self.send("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def picture(self):
        """The traces of each plot, once all are drawn."""
        self.run("() => document.querySelector('.live').scrollIntoView()")
        self.find(".main-svg")
        return self.run("""async () => {
            await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
            const plots = [...document.querySelectorAll(".live-plot > [role=img]")];
            return JSON.stringify(plots.map((plot) => plot.data));
        }""")

    def open(self, book, kind):
        self.send("Navigate", url=(book / f"html/notebooks/{LIVE[kind]}.html").as_uri())
        self.run("() => window.MathJax?.startup?.promise.then(() => null)")
        self.picture()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    profile = tmp_path_factory.mktemp("firefox")
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command) as process:
        try:
            port = profile / "MarionetteActivePort"
            while not (port.exists() and port.read_text()):
                assert process.poll() is None
                time.sleep(0.1)
            with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()


@pytest.mark.parametrize("kind", LIVE)
def test_every_control_changes_the_picture_and_agrees_with_it_after_back(firefox, quick_book, kind):
    def state():
        read = "(controls) => controls.map((control) => [control.value, control.checked])"
        return firefox.picture(), firefox.run(read, firefox.find(":is(input, select)"))

    firefox.open(quick_book, kind)
    fresh = state()
    for control in reversed(firefox.find(":is(input, select, button)")):
        before = firefox.picture()
        tag, text = firefox.run("(control) => [control.type, control.textContent]", control)
        if key := {"range": UP, "select-one": DOWN}.get(tag):
            firefox.press(control, key)
        elif text != "Play":
            firefox.click(control)
        assert text == "Play" or firefox.picture() != before, (tag, text)
    changed = state()
    firefox.send("Navigate", url=(quick_book / "html/book/glossary.html").as_uri())
    firefox.send("Back")
    assert state() in (fresh, changed)


def test_dragging_a_triangle_gives_pythons_error(firefox, quick_book):
    firefox.open(quick_book, "triangles")
    curve, sets = (
        firefox.run("(area) => area.getBoundingClientRect().toJSON()", area)
        for area in firefox.find(".live-area")
    )
    for name, x, y in [("a", -30, 0), ("b", -20, 0), ("w", 0, 40)]:
        firefox.drag(*firefox.find(f"[data-name={name}]"), x, y)
    rules = np.array(TABLE_1)
    rules[0] += -30 / sets["width"], 2 * 20 / sets["width"], -40 * 1.1 / curve["height"]
    shown = firefox.run("(status) => status.textContent", *firefox.find(".live-readout"))
    error = TakagiSugeno(*rules.T).error(*datasets.benchmark_function())
    assert float(re.match(r"E = ([\d.]*\d)", shown)[1]) == pytest.approx(error, rel=1e-3)


def test_play_ends_with_every_ant_in_its_place(firefox, quick_book):
    firefox.open(quick_book, "ants")
    (slider,) = firefox.find("[type=range]")
    for key in END, DOWN, DOWN:
        firefox.press(slider, key)
    firefox.click(firefox.find("button")[0])
    data = pd.read_csv(quick_book / "results/live-ants.csv")
    last = data.query("iteration == iteration.max() and variable == variable.iloc[0]")
    assert firefox.find(f"[aria-valuetext='{data['iteration'].max():,}']")
    np.testing.assert_allclose(json.loads(firefox.picture())[0][-1]["x"], last["value"], atol=1e-3)
    assert len(firefox.find("> .live-plot .point")) == len(last)
