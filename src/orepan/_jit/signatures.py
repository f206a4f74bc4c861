"""A kernel's Numba types, from its annotations. They let it be compiled before any data is at hand."""

from collections.abc import Callable
from typing import Annotated, Any, get_args, get_origin

import numba
import numpy as np

Signature = tuple[Any, ...]


def declared(function: Callable[..., Any]) -> Signature:
    annotations = (annotation for name, annotation in function.__annotations__.items() if name != "return")
    return signature_of(*map(_example, annotations))


def signature_of(*arguments: object) -> Signature:
    return tuple(map(numba.typeof, arguments))


def _example(annotation: Any) -> object:
    if annotation in (bool, int, float):
        return annotation()
    if get_origin(annotation) is Annotated:  # one of the arrays in `_arrays`
        _, dtype, n_dimensions = get_args(annotation)
        return np.empty((0,) * n_dimensions, dtype)
    if get_origin(annotation) is tuple:
        return tuple(map(_example, get_args(annotation)))
    if hasattr(annotation, "_fields"):
        return annotation(*map(_example, annotation.__annotations__.values()))
    raise TypeError(f"A kernel cannot be compiled for {annotation}. Give an array's type and dimensions.")
