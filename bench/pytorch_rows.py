"""PyTorch's ways to do the cases of compare/row_functions.cpp, and their answers in float64."""

import math

import torch
import torch.nn.functional as F

from pytorch_case import Way, as_tuple, hashed, sampled

EPSILON = torch.tensor(1e-5, dtype=torch.float32).item()  # The library's lambdas have it as a float.

# Twice the rounding of a 16-bit result. The library computes in float32, where a short row's variance loses digits.
TOLERANCES = {torch.float16: 2**-10, torch.bfloat16: 2**-7, torch.float32: 1e-4, torch.float64: 1e-11}


def on_last_axis(case, function):
    """PyTorch's normalisations take only the last axes."""
    axis = case.axes[0]
    if axis == len(case.shape) - 1:
        return function
    return lambda x, *others: function(x.movedim(axis, -1), *others).movedim(-1, axis)


def weights(case, stream):
    return case.values(case.shape[case.axes[0]], stream)


def second(case):
    return case.values(math.prod(case.shape), 8).view(case.shape)


def widened(x):
    return x.float() if x.dtype.itemsize == 2 else x


# Each job gives a function of the input and further operands, and then those operands.


def softmax(case):
    if case.grouping == "axes":
        axis = case.axes[0]
        return (lambda x: x.softmax(axis),)
    lengths, entries = case.by.diff(), case.shape[0]
    owners = torch.repeat_interleave(lengths, output_size=entries)

    def of_segments(x):
        v = widened(x)
        shape = (case.groups, *x.shape[1:])
        e = (v - v.new_full(shape, -math.inf).index_reduce_(0, owners, v, "amax")[owners]).exp()
        return (e / e.new_zeros(shape).index_add_(0, owners, e)[owners]).to(x.dtype)

    return (of_segments,)


def log_softmax(case):
    axis = case.axes[0]
    return (lambda x: x.log_softmax(axis),)


def layer_norm(case):
    function = on_last_axis(case, lambda x, gain, bias: F.layer_norm(x, gain.shape, gain, bias, EPSILON))
    return function, weights(case, 6), weights(case, 7)


def rms_norm(case):
    return on_last_axis(case, lambda x, gain: F.rms_norm(x, gain.shape, gain, EPSILON)), weights(case, 6)


def add_rms_norm(case):
    def function(x, residual, gain):
        total = x + residual
        return total, F.rms_norm(total, gain.shape, gain, EPSILON)

    return function, second(case), weights(case, 6)


def layer_norm_gradient(case):
    def function(x, upstream, gain):
        variance, mean = torch.var_mean(widened(x), 1, correction=0, keepdim=True)
        scale = (variance + EPSILON).rsqrt()
        normal, g = (x - mean) * scale, widened(upstream) * gain
        return ((g - g.mean(1, True) - normal * (g * normal).mean(1, True)) * scale).to(x.dtype)

    return function, second(case), weights(case, 6)


def cross_entropy(case):
    rows, classes = case.shape
    labels = hashed(torch.arange(rows, device=case.device), 3) % classes
    return lambda x, labels: F.cross_entropy(x, labels, reduction="none"), labels


def conjugate_gradient(case):
    def step(q, x, r, p, rr):
        alpha = rr / torch.dot(p, q)
        x.addcmul_(alpha, p)
        r.addcmul_(alpha, q, value=-1)
        next_rr = torch.dot(r, r)
        p.mul_(next_rr / rr).add_(r)
        return x, r, p, rr.copy_(next_rr)

    x, r, p = (case.values(case.shape[0], stream) for stream in (6, 7, 8))
    return step, x, r, p, torch.dot(r.double(), r.double()).float()


JOBS = {job.__name__: job for job in (softmax, log_softmax, layer_norm, rms_norm, add_rms_norm, layer_norm_gradient,
                                      cross_entropy, conjugate_gradient)}
JOBS |= {"two_step_softmax": softmax, "two_step_layer_norm": layer_norm}

ALWAYS_COMPILED = {"cross_entropy", "add_rms_norm", "layer_norm_gradient", "conjugate_gradient"}


def other_calls(case, operands):
    """Eager ways that a job's function does not cover."""
    if case.job == "layer_norm_gradient":
        # Autograd's own kernel. It is handed the saved moments, which the other contenders compute.
        upstream, gain = operands
        _, mean, scale = torch.native_layer_norm(case.x, gain.shape, gain, None, EPSILON)
        backward = torch.ops.aten.native_layer_norm_backward
        return [lambda: backward(upstream, case.x, gain.shape, mean, scale, gain, None, [True, False, False])]
    if case.grouping == "segments" and (len(case.shape) == 1 or case.by.diff().max() <= 2**18):
        owners = torch.repeat_interleave(case.by.diff(), output_size=case.shape[0])

        def across(x, operator):
            return torch.segment_reduce(x, operator, offsets=case.by, unsafe=True)[owners]

        def by_segment_reduce():
            x = case.input()
            e = (x - across(x, "max")).exp_()
            return e.div_(across(e, "sum"))

        return [by_segment_reduce]
    return []


def in_graph(way):
    way()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        way()
    # A graph does not keep its inputs alive, and the way does.
    return Way(lambda inputs=way: graph.replay(), way.label + " in a CUDA graph")


def answer_of(case, function, operands):
    in_double = (each.to(torch.float64, copy=True) if each.is_floating_point() else each for each in operands)
    fields = as_tuple(function(case.input(exactly=True).double(), *in_double))
    # A probability keeps its relative precision until it is subnormal. The other results are differences.
    least_scale = torch.finfo(case.dtype).tiny if JOBS[case.job] is softmax else 1
    return ";".join(sampled(field, TOLERANCES[case.dtype], least_scale) for field in fields)


def ways_and_answer(case, compiles):
    function, *operands = JOBS[case.job](case)
    answer = answer_of(case, function, operands)
    compiles = (compiles or case.job in ALWAYS_COMPILED) and case.x.is_cuda
    x = case.x

    def call():
        return function(x if case.form == "plain" else case.input(), *operands)

    ways = [Way(each, "eager" if compiles else "eager; not compiled") for each in (call, *other_calls(case, operands))]
    if compiles:
        torch.compiler.reset()  # After eight shapes, a function would silently run eagerly.
        compiled = torch.compile(call, dynamic=False)
        compiled()
        ways.append(Way(compiled, "compiled"))
    if case.job == "conjugate_gradient" and x.is_cuda:
        ways = [in_graph(way) for way in ways]
    return ways, answer
