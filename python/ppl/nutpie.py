"""A model as nutpie's sampler takes it."""

import math
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from nutpie import _lib
from nutpie.sample import CompiledModel

from ._driver import Doubles, driver_of
from ._errors import RequestError
from ._model import Model

__all__ = ["compiled"]


def compiled(model: Model) -> CompiledModel:
    """The model for `nutpie.sample`, which then calls no Python for a step or a draw.

    Chains begin at the model's start values, with jitter. The posterior has the
    variables that `model.constrain` gives, as floats.
    """
    if driver_of(model).dim == 0:
        raise RequestError(f"{model.name} has no coordinates for nutpie to move")
    variables = model._description["variables"]
    return _Compiled({own["name"]: tuple(own["dims"]) for own in variables}, model)


@dataclass(frozen=True)
class _Compiled(CompiledModel):
    """Has the methods by which `nutpie.sample` runs the PyMC models that it compiles."""

    model: Model

    @property
    def n_dim(self) -> int:
        return self.model.dim

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        return self.model.shapes

    @property
    def coords(self) -> dict[str, Any]:
        coords: dict[str, Any] = {"unconstrained_parameter": np.arange(self.n_dim)}
        labels = {own["name"]: own["labels"] for own in self.model._description["dims"]}
        for own in self.model._description["variables"]:
            # A trace names the axes of a square matrix `K` and `K_2`, and both are `K`'s.
            for name, dim, extent in zip(
                own["dims"], own["axes"], own["shape"], strict=True
            ):
                coords[name] = labels.get(dim) or np.arange(extent)
        return coords

    def _start(self, seed: int) -> Doubles:
        return self.model.unconstrain(self.model.initial_point(seed=seed, jitter=True))

    def _make_model(self, init_mean: Doubles) -> Any:
        if np.any(init_mean):
            raise RequestError(
                "a ppl model takes no `init_mean`: it starts at its own `#[initval]`s"
            )
        driver, shapes, coords = driver_of(self.model), self.shapes, self.coords
        extents = {dim: len(labels) for dim, labels in coords.items()}
        variables = _lib.PyVariable.new_variables(
            [*shapes], ["float64"] * len(shapes), [*shapes.values()], extents, self.dims
        )
        size = sum(map(math.prod, shapes.values()))
        # nutpie keeps the last argument of each alive while its threads run.
        logp = _lib.LogpFunc(driver.symbol("ppl_nutpie_logp"), driver.address, driver)
        expand = _lib.ExpandFunc(
            driver.dim, size, driver.symbol("ppl_nutpie_expand"), driver.address, driver
        )
        return _lib.PyMcModel(
            logp, expand, variables, driver.dim, extents, coords, self._start, _no_flow
        )

    def _make_sampler(
        self, settings: Any, init_mean: Doubles, cores: int, *rest: Any
    ) -> Any:
        model = self._make_model(init_mean)
        return _lib.PySampler.from_pymc(settings, cores, model, *rest)


def _no_flow(*_: object, **__: object) -> NoReturn:
    raise RequestError("nutpie's normalising flows cannot adapt to a ppl model")
