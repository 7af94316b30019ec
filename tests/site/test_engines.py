"""The maths and the controls in Firefox and WebKit. The audit checks them in Chromium."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from tests.site.audit import MATHS_FAULTS
from tests.site.book import BOOK, PAGES

WITH_CONTROLS = """return [...document.querySelectorAll(".explorer")].map((figure) => {
  for (let box = figure; box; box = box.parentElement) if (box.matches("details")) box.open = true;
  return [figure, [...figure.querySelectorAll("input[type=range], input:checked")]];
})"""
AT_END = """const [control] = arguments;
const last = [...control.closest(".explorer-control").querySelectorAll("input")].at(-1);
return control.type === "range" ? control.value === control.max : control === last"""
SHOWN = """return [...arguments[0].querySelectorAll("img")]
  .filter((image) => image.getBoundingClientRect().width).map((image) => image.alt)"""


def program(*names):
    """CI installs every browser, so there a missing one is a failure."""
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    (pytest.fail if os.environ.get("ALL_BROWSERS") else pytest.skip)(
        f"{names[0]} is not installed."
    )


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("--headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


@contextmanager
def webkit():
    """WebKitGTK cannot run without a display, so it gets a virtual one."""
    driver, command = program("WebKitWebDriver"), [program("Xvfb"), "-displayfd", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            env = os.environ | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
            with webdriver.WebKitGTK(service=webdriver.WebKitGTKService(driver, env=env)) as opened:
                yield opened
        finally:
            screen.terminate()


@pytest.fixture(scope="module", params=[firefox, webkit], ids=["Firefox", "WebKit"])
def engine(request):
    with request.param() as driver:
        driver.set_window_size(1280, 900)
        yield driver


def test_maths_and_controls(engine, site):
    faults, moved = [], 0
    for path in PAGES:
        if "<math" not in (html := (BOOK / path).read_text("utf-8")) and "explorer" not in html:
            continue
        engine.get(site + path)
        found = engine.execute_async_script(f"({MATHS_FAULTS})().then(arguments[0])")
        for figure, controls in engine.execute_script(WITH_CONTROLS):
            for control in controls:
                before = engine.execute_script(SHOWN, figure)
                control.send_keys(
                    Keys.LEFT if engine.execute_script(AT_END, control) else Keys.RIGHT
                )
                after, moved = engine.execute_script(SHOWN, figure), moved + 1
                if len(after) != 1 or after == before:
                    found.append(f"unresponsive figure: {before}")
        faults += [f"{path}: {fault}" for fault in found]
    assert moved and not faults, "\n".join(faults)


@pytest.mark.parametrize(
    ("fault", "mathml"),
    [
        ("hanging radical", "<msqrt><mi>π</mi></msqrt>"),
        ("no room round =", "<mrow><mtext>MSE</mtext><mo>=</mo></mrow>"),
        ("no room round −", "<mi>y</mi><mi>−</mi><mn>1</mn>"),
    ],
)
def test_planted_fault_in_maths_is_caught(page, site, fault, mathml):
    page.goto(site)
    page.locator("main").evaluate("(main, m) => (main.innerHTML = `<math>${m}</math>`)", mathml)
    assert [found.split(":")[0] for found in page.evaluate(MATHS_FAULTS)] == [fault]
