"""Whole programs behave under `install` as they do without it."""

from guests import passes_alike, profile, python


def test_zero_times_infinity_under_a_label_of_one_operand():
    passes_alike("""
        install()
        a, b = np.ones((40, 40)), np.ones((40, 40))
        a[0], b[0, 0] = 0, np.inf
        result = np.einsum("ij,jk->k", a, b)
        assert np.isnan(result[0]), result[0]""")


def test_a_narrow_operand_that_numpy_sums_by_itself():
    passes_alike("""
        def sums():
            narrow = [np.full((300, 40), 100).astype(dtype) for dtype in ("int8", "bool")]
            return [np.einsum("ij,jk->k", x, np.ones((40, 50)), optimize=True)[0] for x in narrow]
        expected = sums()
        install()
        assert sums() == expected, (sums(), expected)""")


def test_a_replaced_function_keeps_its_source_file():
    passes_alike("""
        import inspect, opt_einsum
        expected = inspect.getsourcefile(opt_einsum.contract)
        install()
        found = inspect.getsourcefile(opt_einsum.contract)
        assert found == expected, found""")


def test_another_finder_that_asks_the_rest():
    passes_alike("""
        class Finder:
            def find_spec(self, *query):
                specs = (other.find_spec(*query) for other in sys.meta_path if other is not self)
                return next(filter(None, specs), None)
        sys.meta_path.insert(0, Finder())
        install()
        import opt_einsum""")


def test_a_spec_can_be_copied():
    passes_alike("""
        import copy, importlib.util
        install()
        assert copy.deepcopy(importlib.util.find_spec("opt_einsum")).name == "opt_einsum"
        """)


def test_a_script_beside_its_own_token_module(tmp_path):
    (tmp_path / "token.py").write_text("KINDS = 3")
    (tmp_path / "job.py").write_text("import token; assert token.KINDS == 3")
    python("job.py", cwd=tmp_path)
    python("-m", "einloom", "job.py", cwd=tmp_path)


def test_a_child_imports_scipy_and_uses_its_blas():
    passes_alike("""
        install()
        a = np.ones((600, 600))
        np.tensordot(a, a, 1)
        def work():
            import scipy.linalg
            scipy.linalg.blas.dgemm(1, a, a)
        after_fork(work)""")


def test_openblas_num_threads_holds_for_tensordot():
    passes_alike(
        """
        install()
        a, before = np.ones((1000, 1000)), threads()
        np.tensordot(a, a, 1)
        assert threads() <= before""",
        OPENBLAS_NUM_THREADS="1",
    )


def test_freed_arrays_go_back_to_the_system():
    passes_alike("""
        def resident_mib():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20
        install()
        before = resident_mib()
        frames = [np.ones(2**20) for _ in range(50)]
        del frames[:-1]
        assert resident_mib() - before < 100, resident_mib() - before""")


def test_tensordot_with_axes_as_arrays():
    report = profile("""
        import numpy as np
        a = np.ones((20, 20, 20, 20))
        np.tensordot(a, a, (np.array([2, 3]), np.array([0, 1])))""")
    assert "numpy.tensordot" in report.partition("Left to the host")[0]


def test_nothing_steps_aside_on_the_current_numpy():
    assert "Stepped aside" not in profile("import numpy")


def test_uninstall_gives_numpy_its_allocator_and_its_memory_back():
    passes_alike("""
        from numpy._core.multiarray import get_handler_name
        install()
        frames = [np.full(2**18, x) for x in range(9)]
        del frames[1:]
        assert not any(np.zeros(2**18, int).any() for _ in range(9))
        import einloom
        einloom.uninstall()
        assert get_handler_name() == "default_allocator" and not frames.pop().any()""")


def test_array_function_gets_the_function_that_numpy_names():
    passes_alike("""
        earlier = {np.einsum: "earlier"}
        install()
        later = {np.einsum: "later"}
        class Own:
            def __array_function__(self, function, types, arguments, keywords):
                return function is np.einsum, earlier[function], later[function]
        assert np.einsum("i,i", np.ones(2), Own()) == (True, "earlier", "later")
        assert np.einsum("i", np.ones(2), out=Own()) == (True, "earlier", "later")""")


def test_the_profile_tells_the_share_of_contractions_and_of_threads():
    report = profile("import numpy as np; a = np.ones((300, 300)); np.tensordot(a, a)")
    assert "% was in contractions" in report
    assert "Threads are not shared with NumPy" in report
