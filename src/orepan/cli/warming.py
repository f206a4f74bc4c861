"""The command that compiles everything ahead."""

import time

from orepan.cli.running import progress_bar
from orepan.errors import OrepanError
from orepan.formatting import count


def warm() -> None:
    """Compile every method now, so that no later run waits for it. For images and classrooms."""
    from orepan._jit.ahead import all_builds, compile_all

    started = time.perf_counter()
    with progress_bar() as progress:
        n_compiled = compile_all(lambda done, total: progress("Compiling", done, total))
    builds = all_builds()
    if not all(build.is_stored for build in builds):
        raise OrepanError("The compiled code cannot be stored. Set NUMBA_CACHE_DIR to a folder that you can write to.")
    if n_compiled:
        print(f"Compiled {count(n_compiled, 'kernel')} in {time.perf_counter() - started:.0f} seconds.")
    print(f"All {len(builds)} kernels are ready.")
