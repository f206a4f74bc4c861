"""What a command does in its first moments, so that the user waits less."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

_ONLY_APPLY_A_MODEL = ("predict", "explain", "export")


def get_ready_for(command: str, method: object) -> None:
    if command in _ONLY_APPLY_A_MODEL:
        # scikit-learn imports it for every estimator. It takes a third of a second or more, and only fitting uses it.
        sys.modules.setdefault("scipy.stats", _Postponed("scipy.stats"))
    elif command == "mine" and method is None:
        from orepan._jit import ahead

        # If the kernels are not compiled yet, that starts now, while pandas is imported and the file is read.
        ahead.start("orepan.trees.engine.kernels", "orepan.additive.search.kernels")


class _Postponed(ModuleType):
    """Stands for a module until something in it is used. `importlib.util.LazyLoader` gives way at any `import`."""

    def __getattr__(self, name: str) -> Any:
        if name == "__file__":  # `inspect` asks every module for this.
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            sys.modules.pop(self.__name__, None)
        return getattr(import_module(self.__name__), name)
