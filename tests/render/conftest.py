"""A tiny book with the real settings, scripts and filters, and its own copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]


class TinyBook:
    def __init__(self, root):
        self.root = root
        for folder in ("assets", "course_py"):
            shutil.copytree(ROOT / folder, root / folder)
        for file in [
            *ROOT.glob("_*.yml"),
            ROOT / "references.bib",
            ROOT / "pyproject.toml",
            ROOT / "README.md",
        ]:
            shutil.copy(file, root)
        self.write("index.qmd", "# Preface {.unnumbered}\n")

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, encoding="utf-8")

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def set_chapters(self, **chapters):
        for name, text in chapters.items():
            self.write(f"chapters/{name}.qmd", f"# {name} {{#sec-{name}}}\n\n{text}\n")
        settings = yaml.safe_load(self.read("_quarto.yml"))
        settings["book"]["chapters"] = ["index.qmd", *(f"chapters/{name}.qmd" for name in chapters)]
        del settings["book"]["appendices"]
        self.write("_quarto.yml", yaml.safe_dump(settings))

    def drop_theme(self):
        """For tests that do not look at the pages: every render compiles the theme again."""
        settings = yaml.safe_load(self.read("_quarto.yml"))
        for key in ("theme", "css", "respect-user-color-scheme"):
            del settings["format"]["html"][key]
        settings["project"]["pre-render"].remove("assets/theme/copy_fonts.py")
        self.write("_quarto.yml", yaml.safe_dump(settings))

    def run(self, *command, succeeds=True):
        """Everything that the command printed."""
        result = subprocess.run(
            command,
            cwd=self.root,
            env=os.environ | {"PYTHONPATH": str(self.root), "QUARTO_PYTHON": sys.executable},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        assert (result.returncode == 0) == succeeds, result.stdout
        return result.stdout

    def render(self, *arguments, succeeds=True):
        return self.run(shutil.which("quarto"), "render", *arguments, succeeds=succeeds)


@pytest.fixture
def book(tmp_path):
    root = tmp_path / "a book"
    root.mkdir()
    tiny = TinyBook(root)
    tiny.drop_theme()
    return tiny
