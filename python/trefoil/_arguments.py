"""Turns Python's values into the `VALUE` of `--arg NAME=VALUE`, and saved files back into arrays.

NumPy is imported late: pytest loads this package before a project's `conftest.py`, which may
set variables that NumPy reads when it is imported.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Local:
    """Local memory of `size` bytes for each work-group."""

    size: int


@dataclass(frozen=True)
class Image:
    """An image of shape `[layers,] height, width[, channels]`, in a format such as `rgba8`."""

    pixels: NDArray[Any]
    format: str | None = None


Arguments = Mapping[str, Any] | Mapping[int, Any] | Sequence[Any]


def named_values(arguments: Arguments, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value after its name or position. The members of a mapping are `name.member`."""
    if isinstance(arguments, str) or not isinstance(arguments, Mapping | Sequence):
        raise TypeError(f"the arguments must be a dict or a list, not {type(arguments).__name__}")
    pairs = arguments.items() if isinstance(arguments, Mapping) else enumerate(arguments)
    for name, value in pairs:
        if isinstance(value, Mapping):
            yield from named_values(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def may_be_buffer(value: Any) -> bool:
    import numpy as np

    return isinstance(value, Image | list) or (isinstance(value, np.ndarray) and value.ndim > 0)


def encode(name: str, value: Any, stem: Path) -> str:
    """The command's spelling of `value`. A file that it needs is `stem` with an ending."""
    import numpy as np

    if value is None:
        return "null"
    if isinstance(value, Local):
        return f"local:{value.size}"
    if isinstance(value, Image):
        pixels = encode(name, np.asarray(value.pixels), stem)
        return f"{value.format}:{pixels}" if value.format else pixels
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, bytes | bytearray | memoryview):
        path = stem.with_suffix(".bin")
        path.write_bytes(value)
        return str(path)
    is_record = isinstance(value, np.void | np.ndarray) and value.dtype.names is not None
    if is_record or (isinstance(value, np.ndarray) and value.ndim > 0):
        if value.dtype.hasobject:
            raise TypeError(f"argument `{name}` is an array of Python objects")
        path = stem.with_suffix(".npy")
        np.save(path, _without_vector_fields(np.asarray(value)))
        return str(path)
    return ",".join(_numbers(name, value))


def decode(path: Path, given: Any) -> NDArray[Any]:
    """The array that was saved in `path`, in the shape and type of `given` if that is an array."""
    import numpy as np

    saved: NDArray[Any] = np.load(path)
    given = given.pixels if isinstance(given, Image) else given
    if not isinstance(given, np.ndarray):
        return saved
    result = given.copy()
    plain = _without_vector_fields(result)
    if saved.size != plain.size or not _is_same_data(saved.dtype, plain.dtype):
        return saved
    _assign(plain, saved)
    return result


def _numbers(name: str, value: Any) -> Iterator[str]:
    """As text, which the command reads in the type that the kernel declares."""
    import numpy as np

    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        for element in value:
            yield from _numbers(name, element)
    elif isinstance(value, complex):
        yield from _numbers(name, (value.real, value.imag))
    elif isinstance(value, int):
        yield str(int(value))
    elif isinstance(value, float):
        yield repr(float(value))
    else:
        raise TypeError(f"argument `{name}` cannot be made of {type(value).__name__}")


def _without_vector_fields(array: NDArray[Any]) -> NDArray[Any]:
    """A view in which each vector of `pyopencl.cltypes`, there a struct, is a row of numbers."""
    plain = _plain_type(array.dtype)
    if plain == array.dtype:
        return array
    # A view as a struct keeps the shape and the strides, whatever they are.
    return array.view([("element", plain)])["element"]


def _plain_type(dtype: Any) -> Any:
    import numpy as np

    if dtype.subdtype:
        return np.dtype((_plain_type(dtype.base), dtype.shape))
    if dtype.names is None:
        return dtype
    if {"s0", "s1"} <= dtype.fields.keys() and "x" in dtype.fields and "x" not in dtype.names:
        return np.dtype((dtype[0], len(dtype.names)))
    return np.dtype(
        {
            "names": dtype.names,
            "formats": [_plain_type(dtype[name]) for name in dtype.names],
            "offsets": [dtype.fields[name][1] for name in dtype.names],
            "itemsize": dtype.itemsize,
        }
    )


def _is_same_data(saved: Any, given: Any) -> bool:
    """Whether `given` holds all of `saved`, whatever its layout and byte order."""
    import numpy as np

    if saved.names is None or given.names is None:
        return bool(np.can_cast(saved, given, "equiv"))
    return set(saved.names) == set(given.names) and all(
        np.prod(saved[name].shape) == np.prod(given[name].shape)
        and _is_same_data(saved[name].base, given[name].base)
        for name in saved.names
    )


def _assign(target: NDArray[Any], source: NDArray[Any]) -> None:
    # NumPy itself would pair fields by position.
    if source.dtype.names is None:
        target[...] = source.reshape(target.shape)
    for name in source.dtype.names or ():
        _assign(target[name], source[name])
