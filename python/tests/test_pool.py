"""einloom's threads beside OpenBLAS's: nothing hangs.

Each test has a process of its own, with more threads than a test machine has cores.
"""

import os
import subprocess
import sys
import textwrap

START = """
import os, signal, threading, time
import numpy as np, threadpoolctl
import einloom

a = np.random.default_rng(0).integers(-3, 4, (300, 300)).astype(float)
square = np.einsum("ij,jk", a, a)
solvable = a + 1000 * np.eye(300)
einloom.install()

def blas():
    assert np.array_equal(a @ a, square)
    assert np.allclose(solvable @ np.linalg.solve(solvable, a), a)

def everything():
    blas()
    assert np.array_equal(np.einsum("ij,jk", a, a), square)

def at_once(*jobs):
    done = []
    threads = [threading.Thread(target=lambda job=job: done.append(job())) for job in jobs]
    for thread in threads: thread.start()
    for thread in threads: thread.join()
    assert len(done) == len(jobs)
"""


def run(program, **variables):
    command = [sys.executable, "-c", START + textwrap.dedent(program)]
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_concurrent_callers():
    run("""
        threadpoolctl.threadpool_limits(3)
        at_once(*[lambda: [everything() for _ in range(10)]] * 4)
    """)


def test_a_signal_handler_calls_blas_from_inside_a_contraction():
    run("""
        calls = []
        def handle(*_):
            calls.append(everything())
            signal.setitimer(0, 0.02)
        signal.signal(signal.SIGALRM, handle)
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        large = np.ones((3000, 3000))
        assert (np.einsum("ij,jk,kl", large, large, large) == 9e6).all()
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        assert calls
    """)


def test_forks_while_another_thread_contracts():
    run("""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        stop = []
        def contract():
            while not stop: np.einsum("ij,jk", a, a)
        thread = threading.Thread(target=contract)
        thread.start()
        for _ in range(15):
            everything()
            if (child := os.fork()) == 0:
                everything()
                os._exit(0)
            assert os.waitpid(child, 0)[1] == 0
        stop.append(True)
        thread.join()
    """)


def test_threadpoolctl_may_raise_and_lower_the_count():
    run("""
        for count in (1, 5, 2, 40, 3):
            with threadpoolctl.threadpool_limits(count):
                assert np.array_equal(a @ a, square)
                assert np.array_equal(np.einsum("ij,jk", a, a), square)
    """)


def test_installing_and_uninstalling_while_others_work():
    run("""
        def switch():
            for _ in range(30):
                einloom.uninstall(), time.sleep(0.002), einloom.install()
        at_once(switch, *[lambda: [everything() for _ in range(15)]] * 2)
        einloom.uninstall()
        everything()
    """)
