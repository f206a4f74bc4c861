import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from threading import Lock

import psutil
import pytest

from orepan.parallel import Failure, Job
from orepan.parallel.lanes import Lanes
from tests.parallel import errands

# It ends on Ctrl-C as the command line does.
HANGING_PROGRAM = """
import os, sys
from orepan.parallel import Job, workers
from tests.parallel.errands import announce_and_hang
try:
    with workers(None, 2) as pool:
        list(pool.run([Job(announce_and_hang, sys.argv[1], ())] * 2))
except KeyboardInterrupt:
    os._exit(130)
"""


def results_in_a_worker(jobs, folder):
    results = dict(Lanes(2, processes=True).run(errands.in_a_worker(jobs, folder)))
    assert results[0] is None, "no worker did the jobs"
    return [results[number] for number in range(1, len(jobs) + 1)]


def is_alive(process_id):
    try:
        return psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("processes", [False, True])
@pytest.mark.parametrize("n_jobs", [0, 1, 20])
def test_short_work_is_done_by_the_calling_process(processes, n_jobs):
    results = Lanes(2, processes).run([Job(errands.process_id, None, ())] * n_jobs)
    assert dict(results) == dict.fromkeys(range(n_jobs), os.getpid())


def test_results_stream_in_and_closing_the_stream_ends_the_worker(tmp_path):
    jobs = errands.in_a_worker([Job(errands.process_id, None, ()), Job(time.sleep, 120, ())], tmp_path)
    with closing(Lanes(2, processes=True).run(jobs)) as results:
        number, worker = next(results)
        assert number == 1
        assert worker != os.getpid()
    assert not is_alive(worker)
    errands.touch(tmp_path / "done")


def test_what_is_shared_is_sent_once_even_if_the_worker_grows(tmp_path):
    first = []
    second = []
    jobs = [Job(errands.count_calls, first, ()), Job(errands.grow, first, ()), Job(errands.count_calls, first, ())]
    jobs.append(Job(errands.count_calls, second, ()))
    assert results_in_a_worker(jobs, tmp_path) == [1, None, 3, 1]
    assert first == []


def test_an_error_or_a_death_fails_only_its_own_job(tmp_path):
    jobs = [Job(divmod, 7, (0,)), Job(errands.die, 7, ()), Job(divmod, 7, (2,))]
    error, death, result = results_in_a_worker(jobs, tmp_path)
    assert error.message.startswith("ZeroDivisionError")
    assert death == Failure("Its process died, perhaps for want of memory.")
    assert result == (3, 1)


def test_what_cannot_be_sent_is_done_by_the_calling_process(tmp_path):
    jobs = [Job(errands.process_id, Lock(), ()), Job(errands.unsendable_result, 1, ()), Job(errands.process_id, 1, ())]
    here, lock, elsewhere = results_in_a_worker(jobs, tmp_path)
    assert here == os.getpid()
    assert not lock.locked()
    assert elsewhere != os.getpid()


@pytest.fixture
def hanging(tmp_path):
    """A program that is in the middle of two long jobs, and the id of its worker."""
    command = [sys.executable, "-c", HANGING_PROGRAM, tmp_path]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stderr=subprocess.PIPE, text=True, start_new_session=True) as program:
        try:
            errands.wait_until(lambda: len(list(tmp_path.iterdir())) == 2)
            (worker,) = {int(path.name) for path in tmp_path.iterdir()} - {program.pid}
            yield program, worker
        finally:
            program.kill()


def test_a_busy_worker_dies_with_a_parent_that_is_killed(hanging):
    program, worker = hanging
    program.kill()
    errands.wait_until(lambda: not is_alive(worker), seconds=5)
    assert program.communicate(timeout=5)[1] == ""


def test_ctrl_c_is_quick_and_quiet(hanging):
    program, worker = hanging
    os.killpg(program.pid, signal.SIGINT)
    _, errors = program.communicate(timeout=5)
    assert (program.returncode, errors) == (130, "")
    assert not is_alive(worker)
