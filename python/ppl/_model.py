"""A model with its data, and all that can be asked of it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from . import _executors, _fits, _options, _trees
from ._errors import RequestError, warn
from ._fits import Fit
from ._labels import Kinds
from ._library import Handle
from ._options import Backend, Gradient, Jitter, Names, Sampler, features_for, listed
from ._program import Part, Program
from ._results import Loo, Mode, to_frame, to_loo
from ._settings import Settings

Values: TypeAlias = Mapping[str, Any]

_NAMES = ("variables", "given", "redraw", "new_groups", "priors", "allow_unused")
# A request about a fit reads none of these groups, which may be large.
_UNREAD = ("warmup_", "log_", "prior", "posterior_predictive", "predictions")


def _arguments(scope: dict[str, Any]) -> dict[str, Any]:
    """A method's own arguments, from its `locals()`."""
    return {name: value for name, value in scope.items() if name != "self"}


class Model:
    """A model with its data, from `CompiledModel.bind`.

    It never changes, so threads may share it, and it can be pickled. Each keyword is
    the Rust option of the same name, and `None` leaves one at its default.
    """

    def __init__(
        self,
        program: Program,
        header: dict[str, Any],
        binding: dict[str, Any],
        features: frozenset[str],
        kinds: Kinds,
        warns: bool = True,
    ) -> None:
        self._program, self._header = program, header
        self._binding, self._features = binding, features
        self._fitting = Handle(program.library("fitting", features), binding, warns=warns)
        self._handles: dict[tuple[Part, frozenset[str]], Handle] = {
            ("fitting", features): self._fitting
        }
        self._description = self._fitting.description
        self._settings = Settings(header, self._description)
        # A trace names the axes of a square matrix `K` and `K_2`, and both are `K`'s.
        self._kinds = kinds | {
            name: kinds[dim]
            for own in self._description["variables"]
            for name, dim in zip(own["dims"], own["axes"], strict=True)
            if dim in kinds
        }

    def __reduce__(self) -> tuple[Any, ...]:
        parts = (self._program, self._header, self._binding, self._features, self._kinds)
        return Model, (*parts, False)

    def __repr__(self) -> str:
        dims = [f"{dim['name']}={dim['extent']}" for dim in self._description["dims"]]
        return f"<ppl.Model {self.name}({', '.join(dims)})>"

    def _run(self, part: Part, request: str, options: dict[str, Any]) -> Any:
        fields = {name: self._field(name, value) for name, value in options.items()}
        key = (part, self._features | features_for(options))
        if key not in self._handles:
            library = self._program.library(*key)
            self._handles[key] = Handle(library, self._binding, warns=False)
        handle = self._handles[key]
        return handle.library.run({"request": request, **fields}, handle)

    def _field(self, name: str, value: Any) -> Any:
        if name == "fit":
            return _fits.to_request(value, lambda group: not group.startswith(_UNREAD))
        if name == "initvals":
            return self._settings.starts(value)
        if name in ("condition", "intervene"):
            return self._settings.values(value)
        return listed(value) if name in _NAMES else _options.to_request(value)

    def _tree(self, trace: dict[str, Any]) -> xr.DataTree:
        return _trees.typed_tree(_trees.to_tree(trace), self._kinds)

    def _point(self, arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
        """In the model's order, with single numbers as such, and counts as integers."""
        point = {}
        for variable in self._description["variables"]:
            if (values := arrays.get(variable["name"])) is not None:
                is_whole = variable["element"] != "real" and np.isfinite(values).all()
                point[variable["name"]] = (values.astype(int) if is_whole else values)[()]
        return point

    @property
    def name(self) -> str:
        return self._program.name

    @property
    def dim(self) -> int:
        """The number of unconstrained coordinates."""
        return int(self._description["dim"])

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each variable that `constrain` gives."""
        return {
            own["name"]: tuple(own["shape"]) for own in self._description["variables"]
        }

    def logp_grad(self, position: ArrayLike) -> tuple[float, NDArray[np.float64]]:
        """The log density, with all constants and log Jacobians, and its gradient.

        At an invalid point it is minus infinity, and the gradient means nothing.
        """
        vector = np.asarray(position, dtype=np.float64, order="C")
        if vector.ndim != 1:
            raise RequestError(
                f"the position has the shape {vector.shape}, but must be a vector of "
                f"{self.dim} coordinates"
            )
        return self._fitting.logp_grad(vector)

    def density(
        self, *, backend: Backend | None = None, gradient: Gradient | None = None
    ) -> "Model":
        """The same model, whose `logp_grad` is computed another way."""
        options = _arguments(locals())
        binding, features = (
            self._binding | options,
            self._features | features_for(options),
        )
        return Model(self._program, self._header, binding, features, self._kinds, False)

    def constrain(self, position: ArrayLike, *, seed: int = 0) -> dict[str, Any]:
        """The latents, deterministics and filled gaps at unconstrained coordinates.

        Axes before the last are kept. `seed` fixes what has no coordinates and is drawn,
        such as a discrete latent that is summed out.
        """
        positions = np.asarray(position, dtype=np.float64)
        request = {"request": "constrain", "position": positions, "seed": seed}
        return self._point(self._fitting.library.ask(request, self._fitting))

    def unconstrain(self, point: Values) -> NDArray[np.float64]:
        """The coordinates of a point's latents. Gaps that it lacks take their moments."""
        request = {"request": "unconstrain", "point": self._settings.values(point)}
        return np.array(self._fitting.library.ask(request, self._fitting))

    def initial_point(
        self,
        *,
        seed: int | None = None,
        initvals: Values | None = None,
        default_init: Literal["moment", "random"] | None = None,
        jitter: bool | Jitter = False,
    ) -> dict[str, Any]:
        """The latents and deterministics at the model's start values."""
        return self.initial_points(1, **_arguments(locals()))[0]

    def initial_points(
        self,
        count: int,
        *,
        seed: int | None = None,
        initvals: Values | None = None,
        default_init: Literal["moment", "random"] | None = None,
        jitter: bool | Jitter = False,
    ) -> list[dict[str, Any]]:
        """Start points, which differ where starts are random or jittered."""
        points = self._run("fitting", "initial_points", _arguments(locals()))
        return [self._point(point) for point in points]

    def sample(
        self,
        *,
        draws: int | None = None,
        tune: int | None = None,
        chains: int | None = None,
        seed: int | None = None,
        sampler: Sampler | None = None,
        target_accept: float | None = None,
        centring: bool | None = None,
        initvals: Values | Sequence[Values] | None = None,
        jitter: bool | Jitter = True,
        condition: Values | None = None,
        backend: Backend | None = None,
        gradient: Gradient | None = None,
        variables: Names | None = None,
        save_warmup: bool = False,
        log_likelihood: bool = False,
        log_prior: bool = False,
        quiet: bool = False,
        store: str | os.PathLike[str] | None = None,
        resume: str | os.PathLike[str] | None = None,
        lazy: bool = False,
        time_limit: float | None = None,
        chain_numbers: Iterable[int] | None = None,
        executor: Any = None,
    ) -> xr.DataTree:
        """Draws from the posterior: by default 4 chains of NUTS, each of 1000 + 1000.

        A bad verdict is a warning, unless `quiet`. After Ctrl-C, or `time_limit` seconds,
        it returns the draws so far. `store` streams them to a path and `resume` continues
        there; with `lazy=True` they stay on disk until they are used, which needs zarr.
        `executor` is a Dask client or a `concurrent.futures.Executor`.
        """
        options = _arguments(locals())
        del options["executor"]
        options["chain_numbers"] = None if chain_numbers is None else list(chain_numbers)
        if executor is not None:
            numbers = _executors.settle(options)
            features = self._features | features_for(options)
            program = self._program.only("fitting", features)
            parts = (program, self._header, self._binding, features, self._kinds)
            sample = partial(_sample_elsewhere, parts, **options | {"quiet": True})
            return _executors.sample_on(executor, sample, numbers, quiet=quiet)
        trace = self._run("fitting", "sample", options)
        if trace is None:
            # It imports zarr, which need not be installed.
            from ._lazy import open_lazily

            return _trees.typed_tree(open_lazily(store or resume or ""), self._kinds)
        return self._tree(trace)

    def smc(
        self,
        *,
        particles: int | None = None,
        chains: int | None = None,
        ess_share: float | None = None,
        seed: int | None = None,
        backend: Backend | None = None,
        gradient: Gradient | None = None,
        variables: Names | None = None,
        log_likelihood: bool = False,
        log_prior: bool = False,
        quiet: bool = False,
    ) -> xr.DataTree:
        """Sequential Monte Carlo, for separate modes and the marginal likelihood."""
        return self._tree(self._run("exploring", "smc", _arguments(locals())))

    def optimise(
        self,
        *,
        seed: int | None = None,
        starts: int | None = None,
        jacobian: bool = False,
        initvals: Values | None = None,
        jitter: bool | Jitter = True,
        condition: Values | None = None,
        max_steps: int | None = None,
        backend: Backend | None = None,
        gradient: Gradient | None = None,
        quiet: bool = False,
    ) -> Mode:
        """Finds the mode of the posterior."""
        mode = self._run("exploring", "optimise", _arguments(locals()))
        return Mode(
            point=self._point(mode["point"]),
            log_density=mode["log_density"],
            warnings=mode["warnings"],
        )

    def laplace(
        self,
        *,
        draws: int | None = None,
        seed: int | None = None,
        starts: int | None = None,
        initvals: Values | None = None,
        jitter: bool | Jitter = True,
        condition: Values | None = None,
        max_steps: int | None = None,
        backend: Backend | None = None,
        gradient: Gradient | None = None,
        variables: Names | None = None,
        log_likelihood: bool = False,
        quiet: bool = False,
    ) -> xr.DataTree:
        """Draws from the normal that has the posterior's mode and curvature."""
        return self._tree(self._run("fitting", "laplace", _arguments(locals())))

    def pathfinder(
        self,
        *,
        draws: int | None = None,
        seed: int | None = None,
        paths: int | None = None,
        initvals: Values | None = None,
        jitter: bool | Jitter = True,
        condition: Values | None = None,
        max_steps: int | None = None,
        backend: Backend | None = None,
        gradient: Gradient | None = None,
        variables: Names | None = None,
        log_likelihood: bool = False,
        quiet: bool = False,
    ) -> xr.DataTree:
        """Draws from the best normals along a few climbs towards the mode, reweighted."""
        return self._tree(self._run("fitting", "pathfinder", _arguments(locals())))

    def prior_predictive(
        self,
        *,
        draws: int | None = None,
        seed: int | None = None,
        variables: Names | None = None,
        given: Names | None = None,
        intervene: Values | None = None,
        ignore_potentials: bool = False,
        backend: Backend | None = None,
        summarise: bool = False,
    ) -> xr.DataTree:
        """Draws every variable from the prior, observed ones included.

        With `summarise`, groups such as `prior_predictive_mean` replace the draws.
        """
        return self._forward("prior_predictive", _arguments(locals()))

    def posterior_predictive(
        self,
        fit: Fit,
        *,
        seed: int | None = None,
        variables: Names | None = None,
        given: Names | None = None,
        intervene: Values | None = None,
        redraw: Names | None = None,
        new_groups: Names | None = None,
        forecast: str | None = None,
        ignore_potentials: bool = False,
        backend: Backend | None = None,
        summarise: bool = False,
    ) -> xr.DataTree:
        """Draws the observed variables again, once for each of a fit's draws."""
        return self._forward("posterior_predictive", _arguments(locals()))

    def predictions(
        self,
        fit: Fit,
        *,
        seed: int | None = None,
        variables: Names | None = None,
        given: Names | None = None,
        intervene: Values | None = None,
        redraw: Names | None = None,
        new_groups: Names | None = None,
        forecast: str | None = None,
        ignore_potentials: bool = False,
        backend: Backend | None = None,
        summarise: bool = False,
    ) -> xr.DataTree:
        """Runs this model on its own data, with the latents of a fit."""
        return self._forward("predictions", _arguments(locals()))

    def _forward(self, request: str, options: dict[str, Any]) -> xr.DataTree:
        trace, fit = self._run("predicting", request, options), options.get("fit")
        if isinstance(fit, xr.DataTree) and "draw" in fit["posterior"].coords:
            # Those of a sliced fit have gaps, and xarray pairs draws by their numbers.
            numbers = np.atleast_1d(fit["posterior"]["draw"].to_numpy())
            for group in trace["groups"]:
                if (own := group["coordinates"].get("draw")) is not None:
                    group["coordinates"]["draw"] = numbers[: len(own)]
        return self._tree(trace)

    def loo(
        self,
        fit: Fit,
        *,
        of: str | None = None,
        leave_out: str | None = None,
        moment_match: bool = False,
        seed: int | None = None,
        backend: Backend | None = None,
    ) -> Loo:
        """How well a fit predicts each observation, or each group, from the others."""
        return to_loo(self._run("predicting", "loo", _arguments(locals())), self._kinds)

    def sensitivity(
        self, fit: Fit, *, priors: Names | None = None, variables: Names | None = None
    ) -> pd.DataFrame:
        """How far each element moves with a stronger or weaker prior, and likelihood."""
        columns = self._run("predicting", "sensitivity", _arguments(locals()))
        for warning in columns["warnings"]:
            warn(warning)
        return to_frame(columns, "prior likelihood finding")

    def check(
        self,
        *,
        seed: int | None = None,
        backend: Backend | None = None,
        initvals: Values | None = None,
        jitter: bool | Jitter | None = None,
        allow_unused: Names | None = None,
        skip_draws: bool = False,
    ) -> None:
        """Checks the start, gradient, transforms and draws, or raises `CheckError`."""
        self._run("exploring", "check", _arguments(locals()))

    def calibration(
        self,
        *,
        simulations: int | None = None,
        tune: int | None = None,
        draws: int | None = None,
        seed: int | None = None,
        backend: Backend | None = None,
        sampler: Sampler | None = None,
    ) -> None:
        """Simulation-based calibration. Ranks that are not uniform raise `CheckError`."""
        self._run("exploring", "calibration", _arguments(locals()))

    def explain(self) -> str:
        """What the compiler did to the density, and where the time goes."""
        return str(self._run("exploring", "explain", {}))


def _sample_elsewhere(parts: tuple[Any, ...], **options: Any) -> xr.DataTree:
    """A worker binds the data itself, so that this process need not do so again."""
    program, header, binding, features, kinds = parts
    return Model(program, header, binding, features, kinds, warns=False).sample(**options)
