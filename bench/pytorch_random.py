"""PyTorch's ways to do the cases of the random suite, and their answers."""

import math
import sys
from fnmatch import fnmatchcase

import torch

import pytorch_groups
import pytorch_jobs
import pytorch_rows
import pytorch_sorts
from pytorch_case import Case, Way, along, as_tuple, sampled


def wide(x):
    """The type that the library sums x in, where that is not PyTorch's own choice."""
    return torch.float32 if x.dtype.itemsize == 2 else None


def interpolated(q):
    def function(x, axis):
        ordered, place = x.sort(axis).values, q * (x.shape[axis] - 1)
        ends = (ordered.select(axis, rank).double() for rank in (math.floor(place), math.ceil(place)))
        return torch.lerp(*ends, place % 1)

    return function


def quantile_ways(case):
    """The ways after the first ones find only the lower neighbour, which is less work."""
    q = 0.5 if case.job == "median" else 0.9
    ways = along(case, interpolated(q))
    if case.job == "median" and case.axes is None:
        return ways + [torch.median]
    if math.prod(case.shape[axis] for axis in case.axes or range(len(case.shape))) > 2**20:
        return ways
    return ways + along(case, lambda x, axis: x.kthvalue(1 + int(q * (x.shape[axis] - 1)), axis).values)


def top_k_ways(case):
    """For a large k, a whole sort may be faster."""
    k = case.parameter
    by_sorting = along(case, lambda x, axis: x.sort(axis, descending=True).values.narrow(axis, 0, k)) if k > 1024 else []
    return along(case, lambda x, axis: x.topk(k, axis).values) + by_sorting


def segment_ways(case):
    offsets, lengths, entries = case.by, case.by.diff(), case.shape[0]

    def owners():
        return torch.repeat_interleave(lengths, output_size=entries)

    def scan(x):
        sums = x.cumsum(0, dtype=wide(x)) if x.dim() == 1 else x.t().contiguous().cumsum(1, dtype=wide(x)).t()
        return sums - torch.cat([sums.new_zeros(1, *x.shape[1:]), sums])[offsets[:-1]][owners()]

    def median(x):
        ordered, order = x.sort()
        ordered = ordered[owners()[order].sort(stable=True).indices]
        ends = (ordered[(offsets[:-1] + (lengths - back) // 2).clamp(0, entries - 1)].double() for back in (1, 0))
        return torch.where(lengths > 0, sum(ends) / 2, math.nan)

    if case.job in ("cumsum", "median"):
        return [scan if case.job == "cumsum" else median]
    ways = [lambda x: keyed(case, x, owners())]
    if len(case.shape) == 1 or lengths.max() <= 2**18:
        ways.append(lambda x: torch.segment_reduce(x, case.job, offsets=offsets, unsafe=True))
    return ways[::-1]


def keyed(case, x, labels):
    shape = (case.groups, *x.shape[1:])
    if case.job == "max":
        lowest = -math.inf if x.is_floating_point() else torch.iinfo(x.dtype).min
        return x.new_full(shape, lowest).index_reduce_(0, labels, x, "amax")
    x = x.to(wide(x) or x.dtype if x.is_floating_point() else torch.int64)
    sums = x.new_zeros(shape).index_add_(0, labels, x)
    return sums if case.job == "sum" else sums / torch.bincount(labels, minlength=case.groups).view(-1, *[1] * (x.dim() - 1))


def histogram(case, x):
    if x.is_floating_point():
        return torch.histc(x.float() if wide(x) else x, case.parameter, 0, 1)
    shift = (8 if x.dtype.itemsize == 1 else 20) - (case.parameter.bit_length() - 1)
    return torch.bincount((x >> shift if shift else x).flatten(), minlength=case.parameter)


def exact_histogram(case, x):
    if not x.is_floating_point():
        return histogram(case, x)
    places = (x[x <= 1] * case.parameter).int().clamp_(max=case.parameter - 1)
    return torch.bincount(places, minlength=case.parameter)


def runs(x):
    keys, counts = x.unique_consecutive(return_counts=True)
    return keys, torch.cat([counts.new_zeros(1), counts.cumsum(0)])


def gaussians(x):
    return (-8 * (x[:, None] - x) * (x[:, None] - x)).exp().sum(1)


def transfer(case):
    there = case.x.cpu().contiguous()
    last = there.flatten()[-1]
    return lambda x: (there.copy_(x) if case.job == "read" else x.copy_(there), last)[1]


def ways_of(case):
    """Functions of the input. The first gives the answer."""
    if case.grouping == "segments":
        return segment_ways(case)
    if case.grouping == "keys":
        return [lambda x: keyed(case, x, case.by)]
    axes = case.axes or list(range(len(case.shape)))
    axis = case.axes[0] if case.axes else None
    letters = "abcd"[: len(case.shape)]
    product = f"{letters},{letters}->" + "".join(letter for i, letter in enumerate(letters) if i not in axes)
    return {
        "sum": lambda: [lambda x: x.sum(axes, dtype=wide(x))],
        "exact_sum": lambda: [lambda x: x.sum(axes, dtype=torch.float64)],
        "max": lambda: [lambda x: x.amax(axes)],
        "mean": lambda: [lambda x: x.mean(axes)],
        "argmax": lambda: [lambda x: tuple(x.flatten().max(0) if axis is None else x.max(axis)), lambda x: x.argmax(axis)],
        "minmax": lambda: [lambda x: tuple(x.aminmax(dim=axis))],
        "count_nonzero": lambda: [lambda x: x.count_nonzero(axes)],
        "variance": lambda: [lambda x: x.var(axes, correction=0)],
        "norm2": lambda: [lambda x: torch.linalg.vector_norm(x, dim=axes)],
        "logsumexp": lambda: [lambda x: x.logsumexp(axes)],
        "dot": lambda: [lambda x: (x * case.other).sum(axes), lambda x: torch.einsum(product, x, case.other)],
        "evaluate": lambda: [lambda x: x.clone(memory_format=torch.contiguous_format) if x is case.x else x.contiguous()],
        "cumsum": lambda: along(case, lambda x, axis: x.cumsum(axis, dtype=wide(x))),
        "cummax": lambda: along(case, lambda x, axis: x.cummax(axis).values),
        "logcumsumexp": lambda: along(case, torch.logcumsumexp),
        "top_k": lambda: top_k_ways(case),
        "median": lambda: quantile_ways(case),
        "quantile": lambda: quantile_ways(case),
        "gaussians": lambda: [torch.compile(gaussians) if case.x.is_cuda else gaussians],
        "compact": lambda: [lambda x: x],
        "runs": lambda: [runs],
        "histogram": lambda: [lambda x: histogram(case, x)],
        "read": lambda: [transfer(case)],
        "write": lambda: [transfer(case)],
    }[case.job]()


ROUNDING_JOBS = {"sum", "mean", "variance", "norm2", "logsumexp", "dot", "cumsum", "logcumsumexp", "histogram"}


def answer_of(case, way):
    x = case.input(exactly=True)
    x = x.double() if case.job in ROUNDING_JOBS and x.is_floating_point() else x
    result = exact_histogram(case, x) if case.job == "histogram" else way(x)
    fields = []
    for field in as_tuple(result):
        tolerance = 0 if not field.is_floating_point() else 2**-7 if case.form == "gelu" else 1e-5
        fields.append(sampled(field, tolerance, 1e-3))
    return ";".join(fields)


def timed(case, way):
    """A whole input's one result is brought to the host, as the library's is."""

    def call():
        result = way(case.input())
        for field in as_tuple(result):
            if case.grouping == "whole" and field.dim() == 0:
                field.item()

    return Way(call)


def random_cases(listing, device, compiled=("*",)):
    """For each case that `wavefold-compare --list` named: its name, its ways, and its answer.

    A row function gets torch.compile if its target requires that, or if its name matches a pattern in `compiled`.
    """
    for name in (word for word in listing.split() if word.startswith(("random/", "case/"))):
        try:
            case = Case(name, device)
            if case.job in pytorch_jobs.JOBS:
                ways, answer = pytorch_jobs.ways_and_answer(case)
            elif pytorch_groups.serves(case):
                ways, answer = pytorch_groups.ways_and_answer(case)
            elif case.job in pytorch_rows.JOBS:
                ways, answer = pytorch_rows.ways_and_answer(case, any(fnmatchcase(name, each) for each in compiled))
            elif case.job in pytorch_sorts.JOBS:
                ways, answer = pytorch_sorts.JOBS[case.job](case)
            else:
                functions = ways_of(case)
                ways, answer = [timed(case, way) for way in functions], answer_of(case, functions[0])
        except (RuntimeError, NotImplementedError) as failure:
            print(f"PyTorch's {name} is left out: {str(failure).splitlines()[0]}", file=sys.stderr)
            continue
        yield name, ways, answer
