"""Execute pages side by side. Quarto itself would take them one at a time."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import joblib
import pages
import results
import yaml

QUARTO = shutil.which("quarto", path=os.environ.get("QUARTO_BIN_PATH")) or "quarto"
BLANK = Path(__file__).parents[1] / "filters" / "blank.lua"
SLOW = re.compile(r"\b(fit_network|compare|replicate)\(")  # begun last, such a page would end alone


def _make_book(project: Path, page: Path) -> None:
    """A book of this page alone, since two renders cannot share a project.

    Only its stored results are wanted, so the page is left blank and has no theme.
    """
    settings = {
        "project": {"type": "book"},
        "book": {"chapters": list(dict.fromkeys(["index.qmd", page.as_posix()]))},
        "execute": pages.read_yaml("_quarto.yml")["execute"],
        "format": {"html": {"theme": "none"}},
        "filters": [{"at": "pre-ast", "path": BLANK.name}],
    }
    shutil.copy(BLANK, project)
    (project / "_quarto.yml").write_text(yaml.safe_dump(settings))
    (project / "index.qmd").touch()
    (project / page).parent.mkdir(parents=True, exist_ok=True)
    (project / page).write_text(pages.source(page), encoding="utf-8")


def execute(page: Path, cores: int) -> float:
    """Store a page's results where the book's render will find them; return the seconds taken.

    The cache's key covers the cells, the figure settings and the working folder. The frozen copy's
    is the page's text, and it spares the render from reading the cache.
    """
    start = time.perf_counter()
    variables = {
        "JUPYTERCACHE": str(results.folder(page).absolute()),
        "QUARTO_PYTHON": sys.executable,
        "OMP_NUM_THREADS": "1",  # the pages already fill the cores
        "LOKY_MAX_CPU_COUNT": str(cores),
    }
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        _make_book(project, page)
        quarto = subprocess.run(
            [
                *(QUARTO, "render", str(page)),
                *("--execute-dir", str(Path(os.environ["QUARTO_PROJECT_DIR"], page.parent))),
            ],
            cwd=project,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        if quarto.returncode:
            raise SystemExit(f"{quarto.stdout}\n{page} failed to execute.")
        frozen = results.FREEZERS[0] / page.with_suffix("")
        if (project / frozen).exists():
            shutil.copytree(project / frozen, frozen, dirs_exist_ok=True)
    return time.perf_counter() - start


def execute_all(waiting: list[Path]) -> None:
    machine = joblib.cpu_count()
    workers = machine + 1  # each page idles for seconds while Quarto waits for its kernel to stop
    print(
        f"Executing {len(waiting)} page{'s' * (len(waiting) > 1)}, {workers} at a time",
        file=sys.stderr,
    )
    cores = machine if len(waiting) == 1 else max(1, machine // 2)  # for a page's own comparisons
    with ThreadPoolExecutor(workers) as pool:
        slow_first = sorted(waiting, key=lambda page: not SLOW.search(pages.code(page)))
        running = {pool.submit(execute, page, cores): page for page in slow_first}
        try:
            for count, done in enumerate(as_completed(running), 1):
                line = f"[{count:2}/{len(waiting)}] {running[done]} ({done.result():.0f} s)"
                print(line, file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)
