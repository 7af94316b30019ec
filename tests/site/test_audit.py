"""The audit passes a sound page, and catches each fault planted in it."""

import pytest

from tests.site import audit

SOUND = """<!doctype html><html lang="en"><title>A page</title><link rel="icon" href="data:,">
<style>
  body { background: white; color: black }
  @media (prefers-color-scheme: dark) { body { background: black; color: white } a { color: cyan } }
</style>
<main><h1 id="top">A page</h1><p><a href="#top">Top</a> <code>$\\tau$</code></p>PLANTED</main>"""
PIXEL = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>"
STUCK = f"""<div class="explorer"><img alt="One" src="{PIXEL}"><img alt="Two" src="{PIXEL} " hidden>
<input type="range" aria-label="n" max="1" value="0"></div>"""
PLANTED = [
    ("console error", "<script>missing()</script>"),
    ("console error", '<script src="missing.js"></script>'),
    # The audit answers this request itself, so it never leaves the browser.
    ("outside request", '<script src="https://cdn.invalid/library.js"></script>'),
    ("broken link", '<p><a href="missing.html">Gone</a></p>'),
    ("broken link", '<p><a href="#missing">Gone</a></p>'),
    ("raw markup", r"<details><summary>Solution</summary>So $\tau$ is small.</details>"),
    ("maths", "<math><merror><mi>y</mi></merror></math>"),
    ("no alt text", f'<img alt="" src="{PIXEL}">'),
    ("overflow", '<p style="width: 400px">Wide</p>'),
    ("axe, light", '<p style="color: #eee">Faint on white</p>'),
    ("axe, dark", '<p style="color: #111">Faint on black</p>'),
    ("axe, phone", f'<pre style="overflow: auto">{"wide " * 20}</pre>'),
    ("unresponsive figure", STUCK),
]


@pytest.fixture(autouse=True)
def forget_earlier_sites():
    audit.anchors.cache_clear()


def test_sound_page_passes(page, publish):
    assert audit.faults(page, publish(SOUND)) == []


@pytest.mark.parametrize(("kind", "html"), PLANTED, ids=[kind for kind, _ in PLANTED])
def test_planted_fault_is_caught(page, publish, kind, html):
    found = audit.faults(page, publish(SOUND.replace("PLANTED", html)))
    assert {fault.split(":")[0] for fault in found} == {kind}
