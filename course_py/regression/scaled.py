"""A regression's data as the samplers see them, so that no answer depends on the units."""

from functools import cached_property

import numpy as np

from ..distributions.families import Family
from ..inference.grouping import Grouping
from ..inputs.design import Design
from ..inputs.terms import orthonormalise
from . import readings

WIDTH = 2.5  # of the default normal priors, in units of s
MIDDLING = 5.0  # a first guess at ν or at the shape


class Scaled:
    """y and the `known` parameters in units of s, and X with orthonormal columns.

    Attributes
    ----------
    level, s
        The data's centre and spread on the scale of η.
    origin, unit
        What y and η are measured from, and in: the level and s, or for counts 0 and 1.
    X, to_coef
        The terms in `columns`, and the T for which X = (the user's X) T.
    readings
        What least squares says of `linked`, which is y on the scale of η.
    """

    def __init__(
        self,
        design: Design,
        family: Family,
        y: np.ndarray,
        known: dict[str, np.ndarray],
        columns: list[int],
    ) -> None:
        self.terms, self.family, self.offset = (
            design.group_terms,
            family,
            design.offset(design.data),
        )
        self.estimated = [name for name in family.parameters if name not in known]
        values, names = design.terms.values, design.terms.names
        self.X, self.to_coef = self.every_term, to_every_coef = orthonormalise(values, names)
        if len(columns) < len(names):
            self.X, self.to_coef = orthonormalise(values[:, columns], [names[k] for k in columns])

        self.linked = family.linked(y, known) - self.offset
        # A small, distant group barely moves the sd of y.
        means = [term.groups.means(self.linked) for term in self.terms]
        self.s = max(float(each.std(ddof=1)) for each in [self.linked, *means])
        if family.continuous:
            self.unit = self.s = float(np.hypot(self.s, np.median(known.get("sigma", 0))))
            self.origin = self.level = float(y.mean())
        else:
            self.origin, self.unit, self.level = 0.0, 1.0, self._overall_rate(y, known)
            self.s = max(self.s, 1.0, self._sd_of_log_odds(y, known) if known else 0)
        self.y = (y - self.origin) / self.unit
        self.known = {name: values / self.unit for name, values in known.items()}

        self.readings = readings.read(self.every_term[:, 1:], self.linked, self.terms)
        root = to_every_coef[:, 1:] @ np.linalg.cholesky(self.readings.steepness)
        self.coef_root = WIDTH * self.s * root[columns[1:]]  # of the default prior's covariance

    def _overall_rate(self, y: np.ndarray, known: dict[str, np.ndarray]) -> float:
        """η for all the rows as one, which stays right however rare the events."""
        totals = {name: values.sum() for name, values in known.items()}
        exposure = np.exp(self.offset).sum() if self.family.link == "log" else 1
        return float(self.family.linked(y.sum(), totals) - np.log(exposure))

    def _sd_of_log_odds(self, y: np.ndarray, known: dict[str, np.ndarray]) -> float:
        """In a plain logistic regression. 0s and 1s look alike however steep their curve."""
        X, beta = self.every_term, np.zeros(self.every_term.shape[1])
        for _ in range(12):  # Newton's method, under priors of sd WIDTH
            weight = self.family.weight(y, X @ beta, **known)
            slope = X.T @ self.family.score(y, X @ beta, **known)[0] - beta / WIDTH**2
            beta += np.linalg.solve(X.T * weight @ X + np.eye(len(beta)) / WIDTH**2, slope)
        return float(np.linalg.norm(beta[1:]))

    @cached_property
    def splits(self) -> list[Grouping]:
        """Each grouping's split into within and between. With none, all rows are one group."""
        found = [Grouping(term.groups.codes, term.Z) for term in self.terms]
        return found or [Grouping(np.zeros(len(self.y), dtype=int), np.empty((len(self.y), 0)))]

    @cached_property
    def _guide(self) -> readings.Readings:
        """The readings to start from. Under Student's t, a few wild values must not set them."""
        low, high = np.quantile(self.linked, [0.1, 0.9])
        if "nu" not in self.estimated or low == high:
            return self.readings
        tamed = self.linked.clip(low - (high - low) / 2, high + (high - low) / 2)
        return readings.read(self.every_term[:, 1:], tamed, self.terms)

    def variance_guesses(self) -> np.ndarray:
        """A row for each reading: the noise's parameters, then the sd of each effect."""
        least = 1e-8 if self.family.continuous else 0.3
        noise = np.maximum(self._guide.noise_sds / self.unit, least)
        guesses = [noise if n == "sigma" else np.full_like(noise, MIDDLING) for n in self.estimated]
        for term, sds in zip(self.terms, self._guide.group_sds.T / self.unit, strict=True):
            tau = np.maximum(sds, noise / 4)
            guesses += [noise if effect in term.slopes else tau for effect in term.effects]
        return np.reshape(guesses, (-1, len(noise))).T

    def standard_errors(self) -> list[float]:
        """Roughly that of one group's effect, for each grouping."""
        if "sigma" in self.estimated:
            weight = len(self.y) / self.variance_guesses()[:, 0].min() ** 2
        else:
            noise = dict.fromkeys(self.estimated, np.array(MIDDLING)) | self.known
            eta = self.level - self.origin + self.offset
            weight = self.family.weight(self.y, eta, **noise).sum()
        return [np.sqrt(len(term.groups.labels) / weight) for term in self.terms]
