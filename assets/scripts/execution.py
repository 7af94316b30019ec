"""Execute pages side by side. Quarto itself would take them one at a time."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import batched, groupby
from math import ceil
from pathlib import Path

import joblib
import pages
import results
import yaml

QUARTO = shutil.which("quarto", path=os.environ.get("QUARTO_BIN_PATH")) or "quarto"
BLANK = Path(__file__).parents[1] / "filters" / "blank.lua"
SLOW = re.compile(r"\b(fit_network|compare|replicate)\(")  # begun last, such a page would end alone


def _make_book(project: Path, batch: list[Path]) -> None:
    """A book of these pages alone, since two renders cannot share a project.

    Only their stored results are wanted, so the pages are left blank and have no theme.
    """
    settings = {
        "project": {"type": "book"},
        "book": {"chapters": list(dict.fromkeys(["index.qmd", *map(Path.as_posix, batch)]))},
        "execute": pages.read_yaml("_quarto.yml")["execute"],
        "format": {"html": {"theme": "none"}},
        "filters": [{"at": "pre-ast", "path": BLANK.name}],
    }
    shutil.copy(BLANK, project)
    (project / "_quarto.yml").write_text(yaml.safe_dump(settings))
    (project / "index.qmd").touch()
    for page in batch:
        (project / page).parent.mkdir(parents=True, exist_ok=True)
        (project / page).write_text(pages.source(page), encoding="utf-8")


def execute(batch: list[Path], cores: int) -> float:
    """Store the results of some pages of one folder for the book's render; return the seconds.

    Each page gets its own kernel. The cache's key covers the cells, the figure settings and the
    working folder. The frozen copy's is the page's text, and spares the render reading the cache.
    """
    start, folder = time.perf_counter(), batch[0].parent
    variables = {
        "JUPYTERCACHE": str(results.folder(batch[0]).absolute()),
        "QUARTO_PYTHON": sys.executable,
        "OMP_NUM_THREADS": "1",  # the pages already fill the cores
        "LOKY_MAX_CPU_COUNT": str(cores),
    }
    with tempfile.TemporaryDirectory() as temporary:
        project = Path(temporary)
        _make_book(project, batch)
        quarto = subprocess.run(
            [
                *(QUARTO, "render", str(folder)),
                *("--execute-dir", str(Path(os.environ["QUARTO_PROJECT_DIR"], folder))),
            ],
            cwd=project,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        if quarto.returncode:
            failed = next((page for page in batch if not results.exist(page)), batch[-1])
            raise SystemExit(f"{quarto.stdout}\n{failed} failed to execute.")
        for frozen in (results.FREEZERS[0] / page.with_suffix("") for page in batch):
            if (project / frozen).exists():
                shutil.copytree(project / frozen, frozen, dirs_exist_ok=True)
    return time.perf_counter() - start


def in_batches(waiting: list[Path], workers: int) -> list[list[Path]]:
    """Each slow page alone, and first. The rest share a Quarto, which is slow to start."""
    slow = [page for page in waiting if SLOW.search(pages.code(page))]
    quick = [page for page in waiting if page not in slow]
    size = ceil(len(quick) / workers)
    by_folder = groupby(quick, lambda page: page.parent)
    shared = [list(part) for _, same in by_folder for part in batched(same, size, strict=False)]
    return [[page] for page in slow] + sorted(shared, key=_regressions, reverse=True)


def _regressions(batch: list[Path]) -> int:
    """A rough guide to how long these pages will take."""
    return sum(pages.code(page).count("fit_regression(") for page in batch)


def execute_all(waiting: list[Path]) -> None:
    machine = joblib.cpu_count()
    workers = machine + 1  # Quarto idles at times, as when it waits for a kernel to stop
    print(
        f"Executing {len(waiting)} page{'s' * (len(waiting) > 1)}, {workers} at a time",
        file=sys.stderr,
    )
    cores = machine if len(waiting) == 1 else max(1, machine // 2)  # for a page's own comparisons
    with ThreadPoolExecutor(workers) as pool:
        running = {pool.submit(execute, b, cores): b for b in in_batches(waiting, workers)}
        count = 0
        try:
            for done in as_completed(running):
                count, names = count + len(running[done]), ", ".join(map(str, running[done]))
                line = f"[{count:2}/{len(waiting)}] {names} ({done.result():.0f} s)"
                print(line, file=sys.stderr)
        finally:
            pool.shutdown(cancel_futures=True)
