"""Options that are more than a number or a name."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, asdict, dataclass, field
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike

Names: TypeAlias = str | Iterable[str]
Backend: TypeAlias = Literal["scalar", "simd", "cuda"]
Gradient: TypeAlias = Literal["reverse", "forward"]


def listed(names: Names | None) -> list[str] | None:
    if names is None:
        return None
    return [names] if isinstance(names, str) else list(names)


@dataclass(frozen=True, kw_only=True)
class Nuts:
    """The No-U-Turn sampler. Here and below, `None` leaves an option at its default."""

    target_accept: float | None = None
    max_depth: int | None = None
    metric: Literal["auto", "diagonal", "low_rank", "dense"] | None = None
    initial_step_size: float | None = None
    centring: bool | None = None
    thin: int | None = None


@dataclass(frozen=True, kw_only=True)
class Chees:
    """Many chains that move together, and share their tuning."""

    target_accept: float | None = None
    max_steps: int | None = None
    superchains: int | None = None


@dataclass(frozen=True, kw_only=True)
class Nutpie:
    """The samplers of the nuts-rs crate."""

    kind: Literal["nuts", "walnuts", "mclmc"] = "nuts"
    low_rank: bool | None = None
    target_accept: float | None = None
    max_depth: int | None = None
    step_size: float | None = None
    decoherence_length: float | None = None


Sampler: TypeAlias = str | Nuts | Chees | Nutpie


@dataclass(frozen=True)
class Jitter:
    """Noise of up to `width` either way on the unconstrained scale.

    It moves the `moment` starts, or with `all` every start. `variables` gives some
    latents a width of their own.
    """

    width: float = 1.0
    _: KW_ONLY
    all: bool = False
    variables: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Unconstrained:
    """A start that is given as unconstrained coordinates: the log of a scale, say."""

    coordinates: ArrayLike


def to_request(option: Any) -> Any:
    if isinstance(option, Jitter):
        return asdict(option)
    for kind in (Nuts, Chees, Nutpie):
        if isinstance(option, kind):
            return {"name": kind.__name__.lower(), **asdict(option)}
    return option


def features_for(options: dict[str, Any]) -> frozenset[str]:
    """The cargo features that the sampler and the backend of a request need."""
    named = f"{to_request(options.get('sampler'))} {options.get('backend')}".lower()
    return frozenset(feature for feature in ("cuda", "nutpie") if feature in named)
