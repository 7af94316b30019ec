"""Cut a reveal.js deck from a rendered chapter, so that a slide reads just as the page does."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from copy import copy
from html import escape
from itertools import groupby
from math import ceil
from pathlib import Path
from string import Template

from bs4 import BeautifulSoup, Tag

ASSETS = Path("assets/slides")
REVEAL = ["dist/reveal.css", "dist/reveal.js", "plugin/notes/notes.js"]
LEFT_OUT = (
    ".worked-solution, .code-fold, figure .cell-code, .code-copy-button, .header-section-number"
)
EXHIBITS = ".equation, .quarto-float[id]:not(:has(.quarto-float[id]))"
HEADINGS = "h1, h2, h3, h4, h5, h6"
CITABLE = "span[id^=eq-], .quarto-float[id^=tbl-]"
SENTENCE_END = re.compile(r"[.?!][”’)]?\Z")
# In characters: the words before an equation, those after it, and one slide of the summary.
LEAD, SEQUEL, SUMMARY = 320, 190, 480


def write(file: Path, html: str, site: Path) -> None:
    """Write the deck beside the page in `file`, if the page links to one."""
    if 'class="slides-link"' not in html:
        return
    page = BeautifulSoup(html, "html.parser")
    (chapter,) = page.select("main", limit=1)
    for node in chapter.select(LEFT_OUT):
        node.extract()
    for link in chapter.select("a[href^='#']"):
        link["href"] = f"{file.name}{link['href']}"
    (title,) = chapter.select("h1", limit=1)
    slides = [*opening(chapter), *exhibits(chapter), *questions(chapter), *summary(chapter)]
    text = Template((ASSETS / "deck.html").read_text(encoding="utf-8")).substitute(
        language=page.select("html", limit=1)[0]["lang"],
        theme=page.select("#quarto-bootstrap", limit=1)[0]["href"],
        book=escape(_joined(part.get_text() for part in page.select(".sidebar-title"))),
        page=escape(file.name),
        title=title.decode_contents(),
        plain_title=escape(title.get_text()),
        slides="\n".join(dict.fromkeys(slides)),  # two equations may share a paragraph
    )
    file.with_suffix(".slides.html").write_text(text, encoding="utf-8")
    _copy_assets(site / ASSETS)


def _copy_assets(folder: Path) -> None:
    reveal = Path(os.environ["QUARTO_SHARE_PATH"], "formats/revealjs/reveal")
    folder.mkdir(parents=True, exist_ok=True)
    for source in [ASSETS / "deck.css", ASSETS / "deck.js", *(reveal / name for name in REVEAL)]:
        shutil.copyfile(source, folder / source.name)


def opening(chapter: Tag) -> Iterator[str]:
    """The paragraphs before the first section, as far as the first that asks something."""
    for paragraph in chapter.find_all("p", recursive=False):
        parts = sentences(paragraph)
        body = "".join(f"<strong>{part}</strong>" if _asks(part) else str(part) for part in parts)
        yield _slide("opening", "The question", f"<p>{body}</p>")
        if any(map(_asks, parts)):
            return


def exhibits(chapter: Tag) -> Iterator[str]:
    """Each displayed equation, and each numbered figure and table, under its section's title."""
    links = chapter.select("p a[href]")
    for exhibit in chapter.select(EXHIBITS):
        if exhibit.find_parent(class_="exercise"):
            continue
        heading = _heading(exhibit.find_parents("section") or [chapter])
        if exhibit.name == "span":
            yield _equation(exhibit.find_parent(["p", "li"]) or exhibit, heading)
        else:
            to_it = [link for link in links if str(link["href"]).endswith(f"#{exhibit['id']}")]
            mentions = dict.fromkeys(link.find_parent("p") for link in to_it)
            is_picture = len(exhibit.select("img:not([hidden])")) == 1
            yield _slide("figure" if is_picture else "table", heading, exhibit, mentions)


def _heading(sections: list[Tag]) -> str:
    """The innermost section's title and, in small print, those of the sections round it."""
    inner, *outer = (s.select(HEADINGS, limit=1)[0].decode_contents() for s in sections)
    return f"{inner}<small>{' · '.join(reversed(outer))}</small>"


def _equation(block: Tag, heading: str) -> str:
    neighbours = block.find_previous_sibling(), block.find_next_sibling()
    before, after = (
        sentences(node) if node and node.name == "p" and not node.select(".equation") else []
        for node in neighbours
    )
    lead, onward = _lead(before), block.css.match(":has(+ p + p .equation)")
    own = after[: -len(_lead(after))] if onward else after
    sequel = _first([part for part in own if SENTENCE_END.search(part.get_text())], SEQUEL)
    if sequel and sequel[0].decode_contents().startswith("<strong>"):
        sequel = []  # a new step, with its name in bold
    body = f"<p>{_joined(lead)}</p><div>{block.decode_contents()}</div><p>{_joined(sequel)}</p>"
    return _slide("derivation", heading, body, [f"<p>{_joined(p)}</p>" for p in (before, after)])


def _lead(parts: list[Tag]) -> list[Tag]:
    """The last sentences of a paragraph, which go on the slide of the equation that follows it."""
    lead = _first(parts[::-1], LEAD)[::-1]
    if len(lead) > 1 and re.match("[a-z]", lead[0].decode_contents()):
        del lead[0]  # "where ...", which belongs to the equation before
    return lead


def questions(chapter: Tag) -> Iterator[str]:
    """The exercises marked `.room`, or else the first, less any task after the last question.

    An equation or a table that the question cites is shown with it.
    """
    for exercise in chapter.select(".exercise.room") or chapter.select(".exercise", limit=1):
        *blocks, last = exercise.find_all(recursive=False)
        parts = sentences(last) if last.name == "p" else []
        while parts and not _asks(parts[-1]):
            parts.pop()
        asked = _joined([*blocks, f"<p>{_joined(parts)}</p>" if parts else last])
        cited = [e for e in chapter.select(CITABLE) if f'#{e["id"]}"' in asked]
        yield _slide("room", "For the room", asked + _joined(cited))


def summary(chapter: Tag) -> Iterator[str]:
    """The summary's points, shared evenly among as few slides as will hold them."""
    headings = [h for h in chapter.select("h2") if h.get_text().strip() == "Summary"]
    blocks = [block for h in headings for block in h.find_next_siblings(["p", "ul", "ol"])]
    points = [item for block in blocks for item in block.select(":scope > li")] or blocks
    count = ceil(sum(len(point.get_text()) for point in points) / SUMMARY)
    for _, share in groupby(enumerate(points), lambda pair: pair[0] * count // len(points)):
        items = "".join(f"<li>{point.decode_contents()}</li>" for _, point in share)
        yield _slide("summary", "Summary", f"<ul>{items}</ul>")


def sentences(paragraph: Tag) -> list[Tag]:
    """A span for each sentence. Maths, a citation or a phrase in bold is never cut."""
    found = [Tag(name="span")]
    for node in list(copy(paragraph).children):
        for piece in re.split(r"(?=\s)", node) if isinstance(node, str) else [node]:
            may_start = isinstance(piece, str) and re.match(r"\s(?![a-z])", piece)
            if may_start and SENTENCE_END.search(found[-1].get_text()):
                found.append(Tag(name="span"))
            found[-1].append(piece)
    return found


def _first(parts: list[Tag], characters: int) -> list[Tag]:
    """As many sentences as fit in `characters`, and at least one."""
    while len(parts) > 1 and sum(len(part.get_text()) for part in parts) > characters:
        parts = parts[:-1]
    return parts


def _asks(sentence: Tag) -> bool:
    return sentence.get_text().rstrip("”’) \n").endswith("?")


def _joined(nodes: Iterable[object]) -> str:
    return "".join(map(str, nodes))


def _slide(kind: str, heading: str, body: object, notes: Iterable[object] = ()) -> str:
    return (
        f'<section data-kind="{kind}"><h2>{heading}</h2><div class="body">{body}</div>'
        f'<aside class="notes">{_joined(notes)}</aside></section>'
    )
