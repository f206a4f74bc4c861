"""A compiled function that Python calls."""

from collections.abc import Callable, Mapping
from functools import cached_property, update_wrapper
from typing import Any

import numba
from numba.extending import typeof_impl

from orepan._jit import ahead
from orepan._jit.build import Build
from orepan._jit.signatures import Signature, declared, signature_of
from orepan._jit.sources import source_of


class Kernel:
    def __init__(self, function: Callable[..., Any], options: Mapping[str, object], as_callee: Any) -> None:
        update_wrapper(self, function)
        self.function = function
        self.source = source_of(function)  # Read now: an upgrade may replace the files while this process runs.
        self.options = options
        self.as_callee = as_callee
        self.unusual: dict[Signature, Build] = {}  # for arguments of other types than it declares
        ahead.register(self)

    @cached_property
    def usual(self) -> Build:
        return Build(self.function, self.source, declared(self.function), self.options)

    def __call__(self, *arguments: Any) -> Any:
        try:
            return (self.usual.compiled or ahead.load(self.usual))(*arguments)
        except TypeError:
            signature = signature_of(*arguments)
            if signature == self.usual.signature:
                raise
        if signature not in self.unusual:
            self.unusual[signature] = Build(self.function, self.source, signature, self.options)
        return ahead.load(self.unusual[signature])(*arguments)


@typeof_impl.register(Kernel)
def _type_in_another_kernel(kernel: Kernel, context: Any) -> Any:
    return numba.typeof(kernel.as_callee)
