"""Bugs that calibration must catch. Each is a patch to the package, named by its docstring."""

from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from course_py.distributions import scales
from course_py.inference import collapsed, gaussian, grouping, hmc, stand_in
from course_py.inputs.design import Design
from course_py.models import means as normal_model
from course_py.network import redraw

NO_NOISE = SimpleNamespace(standard_normal=np.zeros)


def wrong_exponent():
    """V_μ has the exponent -1/2"""
    right = normal_model.log_likelihood

    def wrong(*arguments):
        _, v_mu = normal_model.mu_given_tau(*arguments)
        return right(*arguments) - np.log(v_mu)

    return patch.object(normal_model, "log_likelihood", wrong)


def no_jacobian():
    """log ω has no Jacobian"""
    right = scales.Positives.log_priors
    return patch.object(scales.Positives, "log_priors", lambda self, u: right(self, u) - u)


def plug_in_groups():
    """group effects are set to their conditional means"""
    right = collapsed.draw_group_effects
    return patch.object(collapsed, "draw_group_effects", lambda *args: right(*args[:-1], NO_NOISE))


def too_much_freedom():
    """the group effects cost σ no degrees of freedom"""
    right = grouping.Grouping.__init__

    def wrong(self, codes, design):
        right(self, codes, design)
        self.blocks = grouping.Blocks.of(self.blocks.loadings, self.blocks.multiplicity, len(codes))

    return patch.object(grouping.Grouping, "__init__", wrong)


def no_pooling_jacobian():
    """placing the effects by partial pooling has no Jacobian"""
    placement = stand_in.GroupPlacement
    pull_back = placement.pull_back

    def wrong_log_prior(self, M, v, *_):
        return -0.5 * np.sum(v**2, axis=(1, 2))

    def wrong_pull_back(self, by_u, *kept):
        by_z, by_earlier, by_L = pull_back(self, by_u, *kept)
        M, *_, WL, _ = kept
        return by_z, by_earlier, by_L + np.einsum("cabj,cebj,cedj->cad", WL, M, M)

    return patch.multiple(placement, log_prior=wrong_log_prior, pull_back=wrong_pull_back)


def no_exposure():
    """the exposure is left out"""
    return patch.object(Design, "offset", lambda self, rows: np.zeros(len(rows)))


def plug_in_weights():
    """output weights are set to their conditional means"""
    right = gaussian.Conditional.draw_coefficients
    return patch.object(
        gaussian.Conditional, "draw_coefficients", lambda self, _: right(self, NO_NOISE)
    )


def blind_swaps():
    """hidden units are redrawn whatever the data say"""

    def wrong(self, state, rng):
        position, size = state.position.copy(), self.posterior.variances.size
        size += len(self.posterior.layer.columns)  # the scales stay
        position[:, size:] = rng.standard_normal(position[:, size:].shape)
        return hmc.State.at(self.posterior, position)

    return patch.object(redraw.Redraw, "swap", wrong)
