"""einloom.torch in the graphs that PyTorch traces, compiles and exports."""

# ruff: noqa: E402 (the imports follow the skip)

import io

import pytest

import einloom

torch = pytest.importorskip("torch")
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close

from einloom.torch import einsum, tensordot, transpose
from torch_cases import assert_as_pytorch, each_kind, product, samples, with_gradients


@pytest.fixture(autouse=True)
def _no_compiled_code():
    torch.compiler.reset()


def compiled(function, **keywords):
    return torch.compile(function, backend="aot_eager", fullgraph=True, **keywords)


class Form(torch.nn.Module):
    def forward(self, x, w):
        return einsum("bi,ij,bj->b", x, einsum("ij->ji", w), x)


@pytest.mark.parametrize(
    ("equation", "shapes", "dtype"),
    [
        ("ij,jk->ki", [(2, 3), (3, 4)], torch.complex128),
        ("ij,jk,kk->i", [(2, 3), (3, 4), (4, 4)], torch.float64),
        ("ij,jk->ik", [(2, 3), (3, 0)], torch.float32),
        ("ij,k->jki", [(2, 1), (1,)], torch.float32),
    ],
)
def test_opcheck(equation, shapes, dtype):
    operands = samples(shapes, dtype, requires_grad=True)
    for operator, last in [(torch.ops.einloom.contract, dtype), (torch.ops.einloom.einsum, False)]:
        outcomes = torch.library.opcheck(operator.default, (equation, operands, last))
        assert set(outcomes.values()) == {"SUCCESS"}


@each_kind
@pytest.mark.parametrize("mode", ["real", "fake", "symbolic"])
def test_a_graph_follows_its_inputs(equation, shapes, mode):
    def replay(function):
        graph = make_fx(lambda xs: with_gradients(function, xs), tracing_mode=mode)(samples(shapes))
        return graph(samples(shapes, seed=1))

    assert_as_pytorch(replay, equation)


def test_a_graph_from_before_dispatch_holds_one_node():
    x, y = samples([(2, 3), (3, 2)])
    graph = make_fx(product, pre_dispatch=True)(x, y)
    calls = [node.target for node in graph.graph.nodes if node.op == "call_function"]
    assert calls == [torch.ops.einloom.contract.default]
    assert_close(graph(2 * x, y), 2 * x @ y)


def test_symbolic_trace():
    def call(x, y):
        return tensordot(einsum(x, [0, 1], [1, 0]), y, ([0], [0]))

    x, y = samples([(2, 3), (3, 2)])
    assert_close(torch.fx.symbolic_trace(call)(x, y), x @ y)


@each_kind
def test_compiled_values_and_gradients(equation, shapes):
    operands = samples(shapes, torch.complex128)
    ours = compiled(lambda *xs: einsum(equation, *xs), dynamic=True)
    expected = with_gradients(lambda *xs: torch.einsum(equation, *xs), operands)
    assert_close(with_gradients(ours, operands), expected)


def test_every_call_form_compiles():
    words = einloom.named("row k, k column -> row column")

    def calls(a, b):
        return [
            einsum("ik,kj", [a, b]),
            einsum(b, [70, 900], a, [3, 70]),
            einsum(a, [..., 1], b, [1, 2], [..., 2]),
            einsum(words, a, b),
            einsum(einloom.named("m k, k n -> m n"), a, b),
            tensordot(a, b, 1),
            transpose(tensordot(b, a, ([0], [-1]))),
        ]

    a, b = samples([(2, 3), (3, 4)])
    assert_close(compiled(calls)(a, b), [a @ b] * 7)


def test_new_sizes_need_no_new_graph():
    graphs = []

    def backend(graph, _):
        graphs.append(graph)
        return graph

    form = torch.compile(Form(), backend=backend, fullgraph=True, dynamic=True)
    for rows, width in [(5, 3), (9, 4), (2, 7)]:
        x, w = samples([(rows, width), (width, width)], requires_grad=True)
        assert_close(form(x, w), (x @ w * x).sum(1))
    assert len(graphs) == 1


def test_a_size_that_depends_on_data():
    def call(x, w):
        return Form()(x[x[:, 0] > 0], w).sum()

    operands = samples([(9, 3), (3, 3)])
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        assert_close(with_gradients(compiled(call), operands), with_gradients(call, operands))


def test_compiled_transforms():
    x, y = samples([(3, 3), (3, 3)])

    def calls(x):
        def square(z):
            return product(z, z)

        gradient = torch.func.grad(lambda z: square(z).sum())
        return torch.func.jvp(square, (x,), (y,)), torch.vmap(gradient)(torch.stack([x, y]))

    assert_close(compiled(calls)(x), calls(x))


def test_compiled_autograd():
    x, y = samples([(2, 3), (3, 4)])
    loss = einsum("ij,jk,lk->", x.requires_grad_(), y, y)
    with torch._dynamo.compiled_autograd._enable(compiled):
        loss.backward()
    assert_close(x.grad, (y @ y.sum(0)).expand(2, 3))


def test_a_compiled_view_can_be_written():
    x = torch.zeros(3, 3)
    compiled(lambda x: einsum("ii->i", x).add_(1))(x)
    assert x.equal(torch.eye(3))


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_takes_any_batch_after_loading(strict):
    x, w, more = samples([(5, 3), (3, 3), (8, 3)])
    free = ({0: torch.export.Dim("batch")}, None)
    file = io.BytesIO()
    torch.export.save(torch.export.export(Form(), (x, w), dynamic_shapes=free, strict=strict), file)
    file.seek(0)
    program = torch.export.load(file)
    for module in (program.module(), program.run_decompositions().module()):
        for rows in (more, more[:1]):
            assert_close(with_gradients(module, (rows, w)), with_gradients(Form(), (rows, w)))


@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this PyTorch has no TorchScript")
@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("equation", ["ij,jk", einloom.named("... k, k column -> ... column")])
def test_a_torchscript_trace_does_not_need_einloom(equation):
    x, y, more = samples([(2, 3), (3, 2), (5, 3)])
    trace = torch.jit.trace(lambda x, y: einsum(equation, x, y), (x, y.float()))
    assert_close(trace(more, y.float()), more @ y.float().double())
    assert "einloom::" not in str(trace.graph)


@pytest.mark.parametrize("equation", ["ij,jk", einloom.named("... k, k column -> ... column")])
def test_without_a_vmap_rule_transforms_go_to_pytorch(equation, monkeypatch):
    monkeypatch.setattr("einloom.torch.HAS_RULES", False)
    xs, y = samples([(5, 2, 3), (3, 2)])
    graph = make_fx(torch.vmap(lambda x: einsum(equation, x, y.float())))(xs)
    assert_close(graph(2 * xs), 2 * xs @ y.float().double())
    assert "einloom" not in graph.code
