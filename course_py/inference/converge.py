"""Run HMC until its draws can be trusted, or until a stated limit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ..inputs.options import whole_number
from ..progress import progress_bar
from . import hmc
from .diagnostics import MAX_DIVERGENT, MAX_R_HAT, Diagnostics, ess, r_hat
from .draws import Draws, in_chains, thin

MIN_DRAWS = 2000  # with fewer, R-hat's own noise is as large as its threshold
MAX_ITERATIONS = 5000
SHORTER = 0.7  # the factor by which a step that is too long shrinks
EARLY_LOOK = 60  # iterations after which paths that are too short already show


class Plan(NamedTuple):
    """A model's sampler settings."""

    start: np.ndarray  # (chain, parameter)
    tuning: hmc.Tuning
    warm_up: int
    acceptance: float
    rescale: Callable[[np.ndarray], np.ndarray] = hmc.spread
    jump: hmc.Jump = hmc.Jump()
    # Longer paths if they are needed, given each watched quantity's ESS for each draw.
    lengthen: Callable[[hmc.Tuning, np.ndarray], hmc.Tuning] | None = None
    r_hat: float = MAX_R_HAT  # at which to stop


def chains_for(draws: int) -> int:
    """Chains advance together, so more of them is quicker, as long as each stays long enough."""
    if draws >= 2 * MIN_DRAWS and draws % 16 == 0:
        return 16
    return 4 if draws % 8 else 8


def climb(target: hmc.Target, start: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Move each chain's first len(scale) parameters uphill, which saves a long warm-up."""
    count = len(scale)

    def placed(move: np.ndarray) -> np.ndarray:
        position = start.copy()
        position[:, :count] += move.reshape(-1, count) * scale
        return position

    def loss(move: np.ndarray) -> tuple[float, np.ndarray]:
        position = placed(move)
        slope = target.gradient(position)[:, :count] * scale
        return -target.log_density(position).sum(), -slope.ravel()

    reach = np.tile(6 / scale, len(start))
    bounds = np.column_stack([-reach, reach])
    found = minimize(loss, np.zeros(len(reach)), jac=True, bounds=bounds, options={"maxiter": 12})
    return placed(found.x)


class _Run:
    """Warmed-up chains, and their positions since they last started afresh."""

    def __init__(
        self, target: hmc.Target, plan: Plan, rng: np.random.Generator, budget: int, bar: tqdm
    ) -> None:
        self.target, self.plan, self.rng, self.left, self.bar = target, plan, rng, budget, bar
        self.state, self.tuning = hmc.warm_up(
            target,
            hmc.State.at(target, plan.start),
            plan.tuning,
            rng,
            iterations=plan.warm_up,
            acceptance=plan.acceptance,
            rescale=plan.rescale,
            jump=plan.jump,
            tick=bar.update,
        )
        self.start_afresh()

    def start_afresh(self) -> None:
        self.positions: list[np.ndarray] = []
        self.acceptance: list[np.ndarray] = []
        self.divergences = 0

    def advance(self, goal: int, kept: int) -> bool:
        """Reach `goal` positions, unless so many diverge that a fresh run of `kept` is better."""
        planned = max(goal, kept)
        self.bar.total = self.bar.n + planned - len(self.positions)
        while len(self.positions) < goal:
            jumped = self.plan.jump(self.state, self.tuning.steps, self.rng)
            self.state, outcome = hmc.transition(self.target, jumped, self.tuning, self.rng)
            self.positions.append(self.state.position)
            self.acceptance.append(outcome.acceptance)
            self.divergences += int(outcome.divergent.sum())
            self.left -= 1
            self.bar.update()
            too_many = self.divergences >= MAX_DIVERGENT * planned * len(self.plan.start)
            if too_many and self.left >= kept:
                self._shorten()
                self.start_afresh()
                return False
        return True

    def thinned(self, count: int) -> np.ndarray:
        """`count` positions of each chain, as (draw, parameter). Extra time warms up too."""
        recent = np.stack(self.positions[(len(self.positions) - count) // 4 :], axis=1)
        return thin(recent, count).reshape(len(recent) * count, -1)

    def retune(self, efficiency: np.ndarray) -> bool:
        """Learn from the run so far. Says whether the paths are now longer."""
        before = self.tuning
        if self.plan.lengthen:
            self.tuning = self.plan.lengthen(before, efficiency)
        longer = self.tuning is not before
        if np.mean(self.acceptance) < 0.8 * self.plan.acceptance:  # the chains found a tight place
            self._shorten()
        self.acceptance = []
        self.plan.jump.learn(np.array(self.positions), self.rng)
        return longer

    def _shorten(self) -> None:
        self.tuning = self.tuning._replace(step=SHORTER * self.tuning.step)


def sample(
    target: hmc.Target,
    plan: Plan,
    complete: Callable[[np.ndarray], Draws],
    watch: Callable[[Draws], np.ndarray],
    rng: np.random.Generator,
    *,
    draws: int,
    max_iterations: int,
    progress: bool,
) -> tuple[Draws, Diagnostics]:
    """Sample until R-hat, ESS and divergences are good, or each chain has run `max_iterations`.

    `complete` turns (draw, parameter) positions into a full set of draws. Once they are split into
    chains, `watch` picks the (chain, draw, quantity) values to judge. A run that goes on is
    thinned, so the number of draws returned is always the number asked for. A run starts afresh
    with shorter steps if too many diverge, or with longer paths if an early look asks for them.
    """
    max_iterations = whole_number("max_iterations", max_iterations, 10, 1_000_000)
    chains = len(plan.start)
    wanted = -(-draws // chains)
    kept = max(wanted, min(MIN_DRAWS // chains, max_iterations))
    # The matrices are small: further BLAS threads would only wait on one another.
    with threadpool_limits(1), progress_bar("Sampling", plan.warm_up + kept, show=progress) as bar:
        run = _Run(target, plan, rng, max(max_iterations, kept), bar)
        while plan.lengthen and run.left >= EARLY_LOOK + kept and run.advance(EARLY_LOOK, kept):
            watched = watch(in_chains(complete(run.thinned(EARLY_LOOK)), chains))
            if not run.retune(ess(watched) / (chains * EARLY_LOOK)):
                break
            run.start_afresh()
        goal = kept
        while True:
            while not run.advance(goal, kept):
                goal = kept
            result = in_chains(complete(run.thinned(kept)), chains)
            watched = watch(result)
            sizes, share = ess(watched), run.divergences / (goal * chains)
            found = Diagnostics(float(r_hat(watched).max()), float(sizes.min()), share, goal)
            if (found.converged and found.r_hat <= plan.r_hat) or not run.left:
                return {name: thin(values, wanted) for name, values in result.items()}, found
            run.retune(sizes / (chains * kept))
            # Most runs miss narrowly, so the first extensions are short.
            goal += min(run.left, goal // (4 if goal < 2 * kept else 2))
