"""Hamiltonian Monte Carlo, with all chains advanced together as the rows of one array."""

from collections.abc import Callable
from math import ceil
from typing import NamedTuple, Protocol

import numpy as np

DIVERGENCE = 1000.0  # an energy error past this marks a divergence, as in Stan
MAX_STEPS = 128
JITTER = 0.3  # the share by which a step may differ from the tuned one
SHORTER = 0.7  # the factor by which a step that is too long shrinks
ROUNDING = 1e-3  # the most by which single precision may change a log acceptance probability


class Target(Protocol):
    """A density over the rows of a (chain, parameter) array.

    Only `log_density` decides what is accepted, so an approximate gradient costs some acceptance
    and no accuracy. If the two share their work, a target can give both at once, as `state`.
    """

    def log_density(self, position: np.ndarray, /) -> np.ndarray: ...

    def gradient(self, position: np.ndarray, /) -> np.ndarray: ...


class State(NamedTuple):
    position: np.ndarray
    log_density: np.ndarray
    gradient: np.ndarray

    @classmethod
    def at(cls, target: Target, position: np.ndarray) -> "State":
        if hasattr(target, "state"):
            return target.state(position)
        return cls(position, target.log_density(position), target.gradient(position))

    def moved_to(self, proposal: "State", accepted: np.ndarray) -> "State":
        """The proposal for the chains that accepted it, and this state for the others."""
        return State(
            *(np.where(accepted, new.T, old.T).T for new, old in zip(proposal, self, strict=True))
        )


class Jump:
    """A model's own move, made before a path of so many `steps`. This one stays put."""

    def __call__(self, state: State, steps: int, rng: np.random.Generator) -> State:
        return state

    def learn(self, positions: np.ndarray, rng: np.random.Generator) -> None:
        """Adapt the move to some (iteration, chain, parameter) positions."""


class Tuning(NamedTuple):
    """Each parameter's scale, and in those units the leapfrog step and the length of a path.

    If the scaled parameters are `nearly_standard` normal, a step of ε kicks by 2 tan(ε/2) and
    drifts by sin ε. That is the exact path for a standard normal, so far longer steps will do.
    """

    scale: np.ndarray
    step: float
    path: float
    nearly_standard: bool = False

    @property
    def steps(self) -> int:
        return ceil(min(max(self.path / self.step - 1e-9, 1), MAX_STEPS))

    def evened(self) -> "Tuning":
        """Whole steps would overshoot the path. Shorter ones that just cover it cost no more."""
        return self._replace(step=min(self.step, self.path / self.steps))

    def shortened(self) -> "Tuning":
        """The same path in shorter steps."""
        return self._replace(step=SHORTER * self.step).evened()


class Outcome(NamedTuple):
    """One value a chain: the chance its proposal had, and whether its path blew up."""

    acceptance: np.ndarray
    divergent: np.ndarray


def transition(
    target: Target, state: State, tuning: Tuning, rng: np.random.Generator
) -> tuple[State, Outcome]:
    """One step of every chain: fresh momentum, a leapfrog path, a Metropolis decision."""
    chains = len(state.position)
    # Varying the step breaks up periodic paths and lets a chain out of a tight corner.
    step = tuning.step * rng.uniform(1 - JITTER, 1 + JITTER, (chains, 1))
    kick, drift = (2 * np.tan(step / 2), np.sin(step)) if tuning.nearly_standard else (step, step)
    kick, drift = kick * tuning.scale, drift * tuning.scale
    momentum = rng.standard_normal(state.position.shape)
    energy = 0.5 * np.vecdot(momentum, momentum) - state.log_density
    with np.errstate(all="ignore"):
        try:
            momentum += 0.5 * kick * state.gradient
            position = state.position + drift * momentum
            for _ in range(tuning.steps - 1):
                momentum += kick * target.gradient(position)
                position = position + drift * momentum
            end = State.at(target, position)
            momentum += 0.5 * kick * end.gradient
        except np.linalg.LinAlgError:  # a path flew off to where the density cannot be computed
            end = state._replace(log_density=np.full(chains, -np.inf))
        error = 0.5 * np.vecdot(momentum, momentum) - end.log_density - energy
        divergent = ~(np.abs(error) < np.inf) | (error > DIVERGENCE)
        acceptance = np.where(divergent, 0, np.exp(-np.maximum(error, 0)))
    return state.moved_to(end, rng.random(chains) < acceptance), Outcome(acceptance, divergent)


def warm_up(
    target: Target,
    state: State,
    tuning: Tuning,
    rng: np.random.Generator,
    *,
    iterations: int,
    acceptance: float,
    rescale: Callable[[np.ndarray], np.ndarray],
    jump: Jump,
    tick: Callable[[], object] = lambda: None,
) -> tuple[State, Tuning]:
    """Tune the step to a mean `acceptance`, and the scales to the spread of the chains.

    `rescale` turns a window's (iteration, chain, parameter) positions into new scales, and `jump`
    learns from them too.
    """
    for window, share in enumerate((0.3, 0.3, 0.4)):
        positions, log_steps = [], []
        for iteration in range(int(share * iterations)):
            state, outcome = transition(target, jump(state, tuning.steps, rng), tuning, rng)
            gain = (2.0 if window == 0 else 1.0) * (1 + iteration / 10) ** -0.5
            step = tuning.step * np.exp(gain * (outcome.acceptance.mean() - acceptance))
            tuning = tuning._replace(step=min(step, tuning.path))
            positions.append(state.position)
            log_steps.append(np.log(tuning.step))
            tick()
        settled = slice(len(positions) // 3, None)
        tuning = tuning._replace(step=float(np.exp(np.mean(log_steps[settled]))))
        jump.learn(np.array(positions[settled]), rng)
        if window < 2:
            spread = rescale(np.array(positions[settled]))
            tuning = tuning._replace(scale=np.maximum(spread, tuning.scale / 10))
    return state, tuning.evened()


def spread(positions: np.ndarray) -> np.ndarray:
    """Each parameter's sd within chains, leaving out the widest, which may be a straggler."""
    return np.sqrt(np.sort(positions.var(axis=0, ddof=1), axis=0)[:-1].mean(axis=0))
