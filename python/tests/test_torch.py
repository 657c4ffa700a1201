import numpy as np
import pytest
import torch
from drivers import POSITIONS, assert_positions, gradient, logp, run_example, schools
from numpy.testing import assert_allclose

import ppl


@pytest.fixture
def logdensity():
    return ppl.torch.logdensity(schools())


def test_hamiltonian_monte_carlo_by_autograd_finds_the_posterior(logdensity):
    def value_and_slopes(position):
        position = position.detach().requires_grad_()
        value = logdensity(position)
        return value.detach(), torch.autograd.grad(value.sum(), position)[0]

    torch.manual_seed(1)
    scales = torch.tensor([3.0] + [1.0] * 9, dtype=torch.float64)
    position, draws = torch.zeros(16, 10, dtype=torch.float64), []
    for _ in range(700):
        step, momentum = (0.2 + 0.2 * torch.rand(())) * scales, torch.randn_like(position)
        moved, (value, slopes) = position, value_and_slopes(position)
        before = value - momentum.square().sum(1) / 2
        for _ in range(6):
            momentum = momentum + step * slopes / 2
            moved = moved + step * momentum
            value, slopes = value_and_slopes(moved)
            momentum = momentum + step * slopes / 2
        accepted = torch.rand(16).log() < value - momentum.square().sum(1) / 2 - before
        position = torch.where(accepted[:, None], moved, position)
        draws.append(position)
    assert_positions(torch.stack(draws[100:], dim=1))


def test_the_manual_finds_the_mode():
    assert_allclose(
        gradient(run_example("PyTorch")["position"].detach().numpy()), 0, atol=1e-3
    )


def test_batches_and_transformations_give_the_closed_form(logdensity):
    positions = torch.tensor(POSITIONS.T.copy()).T.requires_grad_()
    gradients, weights = (
        np.array([gradient(q) for q in POSITIONS]),
        torch.tensor([1.0, -2.0, 3.0]),
    )
    values = logdensity(positions)
    (values * weights).sum().backward()
    assert_allclose(values.detach(), [logp(q) for q in POSITIONS], rtol=1e-12)
    assert_allclose(positions.grad, gradients * weights.numpy()[:, None], rtol=1e-10)
    mapped = torch.func.vmap(torch.func.grad(logdensity), in_dims=1)(positions.detach().T)
    assert_allclose(mapped, gradients, rtol=1e-10)


def test_an_invalid_point_has_no_gradient(logdensity):
    slopes, value = torch.func.grad_and_value(logdensity)(
        torch.full((10,), torch.nan, dtype=torch.float64)
    )
    assert value == -torch.inf
    assert slopes.isnan().all()


def test_second_derivatives_are_errors(logdensity):
    position = torch.tensor(POSITIONS[0])
    with pytest.raises(NotImplementedError, match="second derivatives"):
        torch.autograd.functional.hessian(
            lambda q: logdensity(q) + q.square().sum(), position
        )
    with pytest.raises(NotImplementedError, match="second derivatives"):
        torch.func.jacrev(torch.func.grad(logdensity))(position)
    with pytest.raises(NotImplementedError, match="forward mode"):
        torch.func.hessian(logdensity)(position)


def test_bad_positions_are_errors(logdensity):
    with pytest.raises(ValueError, match="10 coordinates"):
        logdensity(torch.zeros(9, dtype=torch.float64))
    with pytest.raises(TypeError, match="float64, not float32"):
        logdensity(torch.zeros(10))
    with pytest.raises(ValueError, match="on the CPU"):
        logdensity(torch.zeros(10, dtype=torch.float64, device="meta"))
    with pytest.raises(TypeError, match="Tensor"):
        logdensity(np.zeros(10))
