"""The fits that are timed. Ours take their default settings and priors."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import course_py as cp

POINTS = 50


class Case(NamedTuple):
    function: str
    data: pd.DataFrame
    options: dict
    points: pd.DataFrame | None = None  # the held-out rows at which a network is judged


def shortened(quick: bool) -> dict:
    """Options that cut HMC short, when only checking that everything runs."""
    return {"max_iterations": 10} if quick else {}


def simulated(process: str, rows: int, groups: int, seed: int) -> cp.processes.Sample:
    return cp.processes.simulate(process, groups=groups, train_rows=rows // groups, rng=seed)


def lab_13() -> pd.DataFrame:
    stream, sizes, means = cp.RStream(1313), [8, 30, 12, 6, 20], [70, 78, 73, 84, 76]
    scores = [stream.rnorm(size, mean, 10) for size, mean in zip(sizes, means, strict=True)]
    return pd.DataFrame({"g": np.repeat(list("ABCDE"), sizes), "y": np.concatenate(scores)})


def three_predictors(rows: int, seed: int) -> pd.DataFrame:
    """Ten groups share a wave in one predictor, and an interaction between the other two."""
    rng = np.random.default_rng(seed)
    (a, b, c), g = rng.uniform(-2, 2, (3, rows)), np.arange(rows) % 10
    mean = np.sin(1.5 * a) + b * c / 2 + rng.normal(size=10)[g]
    return pd.DataFrame({"g": g, "a": a, "b": b, "c": c, "y": rng.normal(mean, 0.4)})


def cases(seed: int) -> dict[str, Case]:
    """Every case by name, the quickest first."""
    real = cp.datasets
    found = {
        "schools": Case(
            "fit_means", real.eight_schools(), dict(y="effect", se="se", group="school")
        ),
        "rats": Case(
            "fit_rates",
            real.rat_tumours(),
            dict(successes="tumours", trials="rats", group="experiment"),
        ),
        "lab-13": Case("fit_linear", lab_13(), dict(y="y", group="g")),
        "radon": Case(
            "fit_linear",
            real.radon(),
            dict(y="log_radon", x=["floor", "log_uranium"], group="county"),
        ),
        "sleepstudy": Case(
            "fit_linear",
            real.sleepstudy(),
            dict(y="reaction", x=["days"], group="subject", varying=["days"]),
        ),
    }

    def add_networks(name: str, train: pd.DataFrame, test: pd.DataFrame) -> None:
        for model, group in (("bnn", None), ("hbnn", "g")):
            options = dict(y="y", x=list(train.columns.drop(["g", "y"])), group=group)
            found[f"{model}-{name}"] = Case("fit_network", train, options, test[:POINTS])

    for process in cp.processes.PROCESSES:
        sample = simulated(process, 300, 10, seed)
        add_networks(process.replace(" ", "-"), sample.train, sample.test)
    theoph = real.theoph().rename(columns={"subject": "g", "time": "x", "concentration": "y"})
    theoph = theoph[["g", "x", "y"]]
    times = theoph["x"].quantile(np.linspace(0, 1, POINTS)).to_numpy()
    subjects = np.resize(theoph["g"].unique(), POINTS)
    add_networks("theoph", theoph, pd.DataFrame({"g": subjects, "x": times + 0.05}))
    rows = three_predictors(300 + POINTS, seed)
    add_networks("3-predictors", rows[:300], rows[300:])
    sample = simulated("grouped nonlinear", 3000, 100, seed)
    add_networks("3000", sample.train, sample.test)
    return found
