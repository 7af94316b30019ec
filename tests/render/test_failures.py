"""What Quarto would only warn of, or not notice, fails the render."""

CHECKED = """
The mean is [6.57]{.checked key="mean"}, as @sec-two says [@gelman2013].

```{python}
#| include: false
import course_py as cp
cp.prose.record(mean=6.5712)
```
"""


def test_edited_prose_is_checked_against_the_cached_values(book):
    book.set_chapters(one=CHECKED, two="Nothing.")
    book.render("chapters/one.qmd")  # @sec-two is outside this render, and no error
    broken = "[6.75]", "@sec-three", "@nobody] {{< var course.room >}}"
    for old, new in zip(["[6.57]", "@sec-two", "@gelman2013]"], broken, strict=True):
        book.replace("chapters/one.qmd", old, new)
    for arguments in [(), ("chapters/one.qmd",)]:
        printed = book.render(*arguments, succeeds=False)
        assert "Executing" not in printed
        assert "differs from the computed 6.5712" in printed
        assert "@sec-three refers to nothing" in printed
        assert "@nobody is not in the bibliography" in printed
        assert "var:course.room is not defined" in printed


def test_a_cell_that_raises_fails_the_render_and_its_page_is_named(book, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # two workers, for three pages
    book.set_chapters(
        one="```{python}\nsecret = 1\n```",
        two="```{python}\nsecret\n```",  # each page has its own kernel
        three="```{python}\n3\n```",
    )
    printed = book.render(succeeds=False)
    assert "Executing 'one.quarto_ipynb'" in printed  # the same Quarto ran both
    assert "NameError" in printed and "two.qmd failed" in printed
