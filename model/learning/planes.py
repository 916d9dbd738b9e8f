"""Two classes share one plane, and more have a plane each. Only then do values have an axis for the plane."""

from collections.abc import Sequence
from typing import Any

from ..numbers.config import Config


def each_plane(config: Config, value: Any) -> tuple[Any, ...]:
    """A value such as `raw_bias`, with an axis for the plane even where there is only one."""
    return tuple(value) if config.planes > 1 else (value,)


def from_planes(config: Config, values: Sequence[Any]) -> Any:
    """The reverse of `each_plane`."""
    return tuple(values) if config.planes > 1 else values[0]


def flattened(config: Config, weights: Any, bias: Any) -> tuple[Any, ...]:
    """Each plane's weights and then its bias, as `init` and the hardware hold them."""
    planes = zip(each_plane(config, weights), each_plane(config, bias), strict=True)
    return tuple(value for w, b in planes for value in (*w, b))


def weights_and_bias(config: Config, values: Sequence[Any]) -> tuple[Any, Any]:
    """The reverse of `flattened`."""
    size = len(values) // config.planes
    weights = [tuple(values[first : first + size - 1]) for first in range(0, len(values), size)]
    return from_planes(config, weights), from_planes(config, values[size - 1 :: size])


def listed(value: Any) -> Any:
    """Nested tuples as the lists that JSON holds."""
    return [listed(item) for item in value] if isinstance(value, tuple) else value
