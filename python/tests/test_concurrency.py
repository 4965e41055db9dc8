"""Python threads, fork and signals. What could hang or crash runs in a process of its own."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import einloom
from support import assert_same, integers

PRELUDE = """
import os, signal, sys, threading
import numpy as np
import einloom

ones = np.ones((400, 400))

def multiply():
    assert (einloom.einsum("ij,jk", ones, ones) == 400).all()

window = np.lib.stride_tricks.sliding_window_view(np.zeros(2 * 10**7), 10**7)

def run_for_hours():
    einloom.einsum("ij,ij->", window, window)
"""


def run(script, **environment):
    result = subprocess.run(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(script)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def test_many_threads_at_once():
    square = integers(120, 120)
    shared = einloom.plan("ij,jk", square.shape, square.shape)

    def work(size):
        a = square[:size]
        assert_same(einloom.einsum("ij,kj", a, a), a @ a.T)
        assert_same(einloom.einsum("ji", a), a.T)
        assert_same(shared(square, square, alpha=size), size * square @ square)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, [*range(1, 121)] * 2))


def test_bits_do_not_depend_on_threads():
    a = np.random.default_rng(0).normal(size=(300, 3000))
    assert_same(einloom.einsum("ij,kj", a, a, threads=1), einloom.einsum("ij,kj", a, a))


def test_ctrl_c_stops_a_long_call():
    # With switching off, the other thread can send the signal only if the call releases the GIL.
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.setswitchinterval(1000)
        started = threading.Event()
        def interrupt():
            started.wait()
            os.kill(os.getpid(), signal.SIGINT)
        threading.Thread(target=interrupt).start()
        try:
            started.set()
            run_for_hours()
        except KeyboardInterrupt:
            multiply()
            print("stopped")
    """
    assert run(script) == "stopped"


def test_a_signal_handler_may_call_einsum_and_let_the_call_go_on():
    script = """
        calls = []
        def handler(*_):
            multiply()
            calls.append(1)
            if len(calls) == 3:
                raise TimeoutError
            signal.setitimer(signal.ITIMER_REAL, 0.05)
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        try:
            run_for_hours()
        except TimeoutError:
            print(len(calls))
    """
    assert run(script) == "3"


def test_fork_while_another_thread_works():
    script = """
        def keep_busy():
            while True:
                multiply()
        multiply()
        threading.Thread(target=keep_busy, daemon=True).start()
        for _ in range(20):
            if os.fork() == 0:
                signal.alarm(60)
                multiply()
                os._exit(0)
            assert os.wait()[1] == 0
        print("done")
    """
    assert run(script) == "done"


def test_exit_while_daemon_threads_work():
    script = """
        def keep_busy():
            while True:
                einloom.einsum("ij,jk", ones, ones)
        for work in (keep_busy, keep_busy, run_for_hours):
            threading.Thread(target=work, daemon=True).start()
        multiply()
        print("done")
    """
    assert run(script) == "done"


def test_malformed_environment():
    script = """
        try:
            multiply()
        except ValueError as error:
            print(error)
    """
    assert "EINLOOM_THREADS" in run(script, EINLOOM_THREADS="many")
    assert "EINLOOM_ISA" in run(script, EINLOOM_ISA="sse9")
    assert run("print(einloom.isa())", EINLOOM_ISA=einloom.isa()) == einloom.isa()
