"""Everything that a page must not do, found in one visit."""

import re
from functools import cache
from html import unescape
from urllib.error import HTTPError
from urllib.parse import unquote, urldefrag, urljoin
from urllib.request import ProxyHandler, build_opener

from axe_playwright_python.sync_playwright import Axe

PHONE = {"width": 375, "height": 800}
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
# TeX, and Quarto's marks for a reference, a shortcode or a div that it did not resolve.
RAW_MARKUP = re.compile(r"\\[A-Za-z]{2,}|\\[(\[]|\$[^$\s][^$]*\$|\$\$|[_^]\{|\?@|\{\{<|:::")

PROSE = """() => {
  const body = document.body.cloneNode(true);
  body.querySelectorAll("pre, code, script, style, annotation").forEach((node) => node.remove());
  return [...body.textContent.split("\\n"), ...[...document.images].map((image) => image.alt)];
}"""
UNDESCRIBED = """() => [...document.images]
  .filter((image) => !image.alt.trim()).map((image) => image.src.slice(0, 100))"""
OFF_SCREEN = """() => {
  const width = document.documentElement.clientWidth;
  const scrolls = (box) => box !== document.body &&
    (/auto|scroll/.test(getComputedStyle(box).overflowX) || scrolls(box.parentElement));
  const wide = [...document.querySelectorAll("main *")].filter((box) => {
    const { left, right } = box.getBoundingClientRect();
    return (left < -1 || right > width + 1) && !scrolls(box.parentElement);
  });
  const found = wide.slice(0, 3).map((box) => box.outerHTML.slice(0, 150));
  return document.documentElement.scrollWidth > width ? ["the page", ...found] : found;
}"""
# Each sign between two terms has room on both sides, and no formula is blank or an error.
MATHS_FAULTS = """async () => {
  document.querySelectorAll("details").forEach((fold) => (fold.open = true));
  await document.fonts.load('1em "STIX Two Math"');
  await document.fonts.ready;
  const box = (node) => node.getBoundingClientRect();
  const faults = [];
  for (const math of document.querySelectorAll("main math")) {
    if (!math.parentElement.checkVisibility()) continue;
    const em = parseFloat(getComputedStyle(math).fontSize);
    const report = (fault) => faults.push(`${fault}: ${math.textContent}`);
    if (math.querySelector("merror") || !box(math).width) report("not drawn");
    for (const sign of math.querySelectorAll("mo, mi")) {
      const [before, after] = [sign.previousElementSibling, sign.nextElementSibling];
      if (!/^[=∼≈∝+−]$/.test(sign.textContent) || !before) continue;
      if (before.matches("mo, mspace") && !/[)\\]|]/.test(before.textContent)) continue;
      if (sign.closest("msub, msup, msubsup, munder, munderover")) continue;
      const room = (after ? box(after).left : box(math).right) - box(before).right;
      // A sign is 0.72 em wide, and has at least 0.22 em on each side.
      const size = parseFloat(getComputedStyle(sign).fontSize);
      if (room < 1.08 * size) report(`no room round ${sign.textContent}`);
    }
    for (const fraction of math.querySelectorAll("mfrac")) {
      const [above, below] = [...fraction.children].map(box);
      if ((above.top + above.bottom) / 2 > below.top) report("flat fraction");
    }
    for (const root of math.querySelectorAll("msqrt:not(:has(mfrac, msqrt))")) {
      if (/[∑∏∫]/.test(root.textContent)) continue;
      const lowest = Math.max(...[...root.children].map((child) => box(child).bottom));
      // A sound one reaches 0.25 em below, and WebKit's box 0.35 em. A bare √π reaches 0.55 em.
      if (box(root).bottom - lowest > 0.45 * em) report("hanging radical");
    }
  }
  return faults;
}"""
SETTLED = """async () => {
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  await document.fonts.ready;
  document.getAnimations().forEach((animation) => animation.finish());
}"""
IS_DARK = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 100"


def faults(page, address):
    """Each fault of the page at `address`, as "kind: detail"."""
    found = []
    origin = urljoin(address, "/")

    def refuse(route):
        found.append(f"outside request: {route.request.url}")
        route.fulfill(body="")

    def note_error(message):
        if message.type == "error":
            found.append(f"console error: {message.text} {message.location['url']}")

    page.route(re.compile(f"^(?!{re.escape(origin)})"), refuse)
    page.on("console", note_error)
    page.on("pageerror", lambda error: found.append(f"console error: {error}"))
    page.goto(address)
    page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    page.evaluate(SETTLED)

    links = page.evaluate("[...document.links].map((link) => link.href)")
    found += [f"broken link: {to}" for to in set(links) if to.startswith(origin) and is_broken(to)]
    found += [
        f"raw markup: {text[:200]}" for text in page.evaluate(PROSE) if RAW_MARKUP.search(text)
    ]
    found += [f"no alt text: {source}" for source in page.evaluate(UNDESCRIBED)]
    found += [f"maths: {fault}" for fault in page.evaluate(MATHS_FAULTS)]
    found += unresponsive_figures(page)

    # A theme changes only colours, and a narrow screen only layout.
    found += axe_findings(page, "light")
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(IS_DARK)
    found += axe_findings(page, "dark", runOnly=COLOUR_RULES)
    page.set_viewport_size(PHONE)
    found += axe_findings(page, "phone", rules={rule: {"enabled": False} for rule in COLOUR_RULES})
    found += [f"overflow: {box}" for box in page.evaluate(OFF_SCREEN)]
    return found


@cache
def anchors(address):
    """The ids at a local address, or None if nothing is there."""
    try:
        with build_opener(ProxyHandler({})).open(address) as response:
            html = response.read().decode(errors="replace")
    except HTTPError:
        return None
    return {unescape(name) for name in re.findall(r'\sid="([^"]*)"', html)}


def is_broken(link):
    address, anchor = urldefrag(link)
    ids = anchors(address)
    return ids is None or (anchor != "" and unquote(anchor) not in ids)


def axe_findings(page, setting, **options):
    page.evaluate(SETTLED)
    results = Axe().run(page, options={"resultTypes": ["violations"], **options})
    return [
        f"axe, {setting}: {rule['id']} at {len(rule['nodes'])} places, first "
        f"{rule['nodes'][0]['html'][:150]} {rule['nodes'][0]['failureSummary'][:300]}"
        for rule in results.response["violations"]
        if rule["impact"] in ("serious", "critical")
    ]


def unresponsive_figures(page):
    """Each control, moved one step by an arrow key, must bring up one other frame."""
    found = []
    for figure in page.locator(".explorer").all():
        shown = figure.locator("img:visible")
        for control in figure.locator("input[type=range], input:checked").element_handles():
            before = shown.first.get_attribute("alt")
            control.press(
                "ArrowLeft" if control.evaluate("c => c.value === c.max") else "ArrowRight"
            )
            if shown.count() != 1 or shown.get_attribute("alt") == before:
                found.append(f"unresponsive figure: {before}")
        if figure.locator("img").evaluate_all("all => new Set(all.map((i) => i.src)).size") < 2:
            found.append("unresponsive figure: its frames are all alike")
    return found
