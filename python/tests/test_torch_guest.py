"""Whole programs that use PyTorch behave under einloom as they do without it."""

import subprocess
import textwrap

import pytest

from guests import passes_alike, python

torch = pytest.importorskip("torch")


def test_a_checkpoint_whose_forward_pass_is_profiled():
    passes_alike("""
        import torch
        from torch.utils.checkpoint import checkpoint
        install()
        a, b = (torch.full((4, 64, 64), x, requires_grad=True) for x in (2.0, 3.0))
        with torch.profiler.profile():
            result = checkpoint(torch.einsum, "bij,bjk->bik", a, b, use_reentrant=False)
        result.sum().backward()
        assert (a.grad == 3 * 64).all(), a.grad.max()""")


def test_a_checkpoint_whose_backward_pass_is_counted():
    passes_alike("""
        import torch
        from torch.utils.checkpoint import checkpoint
        from torch.utils.flop_counter import FlopCounterMode
        install()
        a, b = (torch.full((128, 128), x, requires_grad=True) for x in (2.0, 3.0))
        result = checkpoint(torch.einsum, "ij,jk->ik", a, b, use_reentrant=False)
        with FlopCounterMode(display=False):
            result.sum().backward()
        assert (a.grad == 3 * 128).all()""")


def test_a_sliced_operand_changes_in_place():
    passes_alike("""
        import torch
        install()
        data, weights = torch.ones(16, 80, 32), torch.ones(32, 8, requires_grad=True)
        result = torch.einsum("bti,io->bto", data[:, :64], weights)
        data.zero_()
        result.sum().backward()
        assert (weights.grad == 16 * 64).all()""")


def test_a_numpy_buffer_under_one_of_three_operands_is_refilled():
    passes_alike("""
        import torch
        install()
        buffer = np.ones((16, 80, 32), "f")
        down, up = torch.ones(32, 4, requires_grad=True), torch.ones(4, 32)
        result = torch.einsum("bti,ir,ro->bto", torch.from_numpy(buffer)[:, :64], down, up)
        buffer.fill(0)
        result.sum().backward()
        assert (down.grad == 16 * 64 * 32).all(), down.grad.max()""")


def test_a_fused_operand_of_einloom_torch_changes_in_place():
    python(
        "-c",
        textwrap.dedent("""
        import torch, einloom.torch
        for einsum in (torch.einsum, einloom.torch.einsum):
            data, gate = torch.ones(8192, 64), torch.ones(8192, 64)
            weights = torch.ones(64, 4, requires_grad=True)
            result = einsum("bi,bi,io->bo", data, gate, weights)
            data.zero_()
            result.sum().backward()
            assert (weights.grad == 8192).all()"""),
    )


def test_pytorch_is_told_to_go_from_left_to_right():
    passes_alike("""
        import torch, torch.backends.opt_einsum
        install()
        torch.backends.opt_einsum.enabled = False
        difference = torch.tensor([1.0, -1.0]).repeat(64, 1)
        close_rows = torch.tensor([[2.0**23 + 1], [2.0**23]]).repeat(1, 64)
        result = torch.einsum("ij,jk,k->i", difference, close_rows, torch.full((64,), 0.1))
        assert (result - 6.4).abs().max() < 1e-4, result[0]""")


@pytest.mark.skipif(torch.__version__ < "2.5", reason="it cannot compile opt_einsum at all")
def test_compiling_a_function_that_calls_opt_einsum():
    passes_alike("""
        import opt_einsum, torch
        install()
        square = torch.compile(lambda x: opt_einsum.contract("ij,jk", x, x), backend="eager")
        assert (square(torch.ones(8, 8)) == 8).all()""")


def test_a_child_installs_after_its_parent_used_pytorch():
    # PyTorch's wheels have GNU's OpenMP. Other builds have LLVM's, which survives a fork.
    gnu_openmp = subprocess.check_output(["gcc", "-print-file-name=libgomp.so.1"], text=True)
    passes_alike(
        """
        import torch
        torch.ones(1000, 1000).sin()
        a = np.ones((600, 600))
        after_fork(lambda: (install(), np.tensordot(a, a, 1)))""",
        LD_PRELOAD=gnu_openmp.strip(),
    )


def test_torchscript_and_fx_know_torch_einsum(tmp_path):
    (tmp_path / "scripted.py").write_text(
        "import torch\ndef square(x):\n    return torch.einsum('ij,jk->ik', x, x)\n"
    )
    passes_alike(f"""
        install()
        sys.path.insert(0, {str(tmp_path)!r})
        import torch, scripted
        for compiled in filter(None, [getattr(torch.jit, "script", None), torch.fx.symbolic_trace]):
            assert (compiled(scripted.square)(torch.ones(200, 200)) == 200).all()""")


def test_compiling_a_function_that_calls_numpy():
    passes_alike("""
        import torch
        install()
        square = torch.compile(lambda x: np.einsum("ij,jk", x, x), backend="eager", fullgraph=True)
        assert (square(np.ones((8, 8))) == 8).all()""")


def test_compiling_after_uninstall_and_exporting_before_it():
    passes_alike("""
        import torch, einloom
        class Square(torch.nn.Module):
            def forward(self, a):
                return torch.einsum("ij,jk", a, a) + a
        install()
        program = torch.export.export(Square(), (torch.ones(8, 8),)).run_decompositions()
        assert "einsum" not in str(program.graph)
        for _ in range(2):
            torch.compiler.reset()
            a = torch.ones(8, 8, requires_grad=True)
            torch.compile(Square(), backend="aot_eager")(a).sum().backward()
            assert a.grad[0, 0] == 17
            einloom.uninstall()""")
