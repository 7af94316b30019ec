"""The site, the site without solutions and the PDF, from one execution."""

import zipfile

import nbformat

import course_py
from tests.render.conftest import TinyBook

CHAPTER = """
Marks for {{< var course.name >}}. <a href="../downloads/any.whl">The package</a>

```{python}
#| label: fig-kept
#| fig-cap: A line.
import matplotlib.pyplot as plt
plt.plot([1, 2]);
```

::: {.panel-tabset}
### Windows
One way.

### Linux
Another.
:::

::: {#exr-one}
The question.
:::

::: {.solution}
SECRET words.

::: {.callout-note}
SECRET note.
:::

```{python}
#| label: fig-answer
#| fig-cap: SECRET caption.
print("SECRET output")
plt.plot([2, 1]);
```
:::

As @sec-one [@gelman2013] says, it is [15%]{.checked key="share"}.

```{python}
#| echo: false
import pandas as pd
from course_py import prose
prose.record(share=(0.158, 0.02))
pd.DataFrame({"small": ["7.87e-05"]})
```

The end.
"""


def holding_secrets(site):
    files = [file for file in site.rglob("*") if file.is_file() and "site_libs" not in file.parts]
    return {f.name for f in files if b"SECRET" in f.read_bytes() or "fig-answer" in f.name}


def test_editions(tmp_path):
    book = TinyBook(tmp_path / "a book")
    book.set_chapters(one=CHAPTER)
    book.replace("_variables.yml", "  name: ", "  name: STAT 431 ")
    book.render()
    page = book.read("_book/chapters/one.html")
    assert '<details class="worked-solution">' in page
    assert f"course_py {course_py.__version__}" in page
    assert all(shown in page for shown in (">16%<", ">0.0000787<", "#ref-gelman2013"))
    assert 'href="../downloads/one.ipynb"' in page
    assert holding_secrets(book.root / "_book") == {
        "one.html",
        "one.ipynb",
        "search.json",
        "fig-answer-output-2.png",
    }
    wheel = book.root / f"_book/downloads/course_py-{course_py.__version__}-py3-none-any.whl"
    assert "course_py/__init__.pyi" in zipfile.ZipFile(wheel).namelist()

    assert "Executing" not in book.render("--profile", "no-solutions")
    site = book.root / "_book-no-solutions"
    assert holding_secrets(site) == set()
    assert (site / "chapters/one_files/figure-html/fig-kept-output-1.png").exists()
    deck = book.read("_book-no-solutions/chapters/one.slides.html")
    assert all(kept in deck for kept in ("Marks for STAT 431", "fig-kept-output", "The question."))
    notebook = nbformat.read(site / "downloads/one.ipynb", as_version=4)
    text = "\n".join(cell.source for cell in notebook.cells)
    assert all(kept in text for kept in ("Marks for STAT 431", "The question.", "The end."))

    assert "Executing" not in book.render("--profile", "pdf", "--to", "typst")
    (pdf,) = (book.root / "_book-pdf").glob("*.pdf")
    assert pdf.read_bytes().startswith(b"%PDF")
