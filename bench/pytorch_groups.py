"""PyTorch's ways to do the cases of compare/group_calls.cpp, and their answers in float64."""

import math

import torch
import torch.nn.functional as F

from pytorch_case import Way, sampled

NARROW = 64  # Wider windows take PyTorch too long if each is reduced by itself.


def serves(case):
    return case.grouping == "windows" or (case.grouping == "keys" and case.job not in ("sum", "max", "mean"))


# Each job gives functions of the input. The first gives the answer.


def over_windows(case):
    width, axis = case.parameter, case.axes[0]

    def sums(x):
        """In float32, the difference of two long sums would have no digits left."""
        through = F.pad(x.cumsum(-1, dtype=torch.float64), (1, 0))
        return through[..., width:] - through[..., :-width]

    def maxima(x):
        reach = 1
        while reach < width:
            step = min(reach, width - reach)
            x, reach = torch.maximum(x[..., step:], x[..., :-step]), reach + step
        return x

    def deviations(x):
        return (sums(x.double().square()) / width - (sums(x) / width).square()).clamp_(min=0).sqrt_()

    def medians(windows):
        ordered = windows.sort().values
        return (ordered[..., (width - 1) // 2] + ordered[..., width // 2]) / 2

    def pooled(pool):
        return lambda x: pool(x.reshape(-1, 1, x.shape[-1]), width, 1)

    narrow, wide = {
        "sum": ([lambda w: w.sum(-1)], [sums]),
        "mean": ([lambda w: w.mean(-1)], [lambda x: sums(x) / width]),
        "max": ([lambda w: w.amax(-1)], [maxima]),
        "stddev": ([lambda w: w.std(-1, correction=0)], [deviations]),
        "median": ([medians, lambda w: w.median(-1).values], []),
    }[case.job]
    if width <= NARROW and case.job in ("mean", "max"):
        wide.append(pooled(F.avg_pool1d if case.job == "mean" else F.max_pool1d))
    ways = [lambda x, way=way: way(x.unfold(axis, width, 1)) for way in narrow if width <= NARROW]
    return ways + [lambda x, way=way: way(x.movedim(axis, -1).contiguous()).movedim(-1, axis) for way in wide]


def by_key(case):
    labels, entries = case.by, case.shape[0]

    def bounds(ordered):
        return torch.searchsorted(ordered, torch.arange(case.groups + 1, device=case.device, dtype=ordered.dtype))

    def rising_by_key(x):
        values, order = x.sort()
        ordered, order = labels[order].sort(stable=True)
        return values[order], bounds(ordered)

    def median(x):
        values, offsets = rising_by_key(x)
        ends = (values[(offsets[:-1] + (offsets.diff() - back) // 2).clamp(0, entries - 1)] for back in (1, 0))
        return torch.where(offsets.diff() > 0, sum(ends) / 2, math.nan)

    def top_k(x):
        values, offsets = rising_by_key(x)
        places = offsets[1:, None] - 1 - torch.arange(case.parameter, device=case.device)
        return torch.where(places >= offsets[:-1, None], values[places.clamp(min=0)], -math.inf)

    def cumsum(x):
        ordered, order = labels.sort(stable=True)
        through = F.pad(x[order].cumsum(0, dtype=torch.float64), (1, 0))
        return torch.empty_like(x).scatter_(0, order, (through[1:] - through[bounds(ordered)][ordered]).to(x.dtype))

    def sort_by_key(x):
        return x[labels.sort(stable=True).indices]

    return [{each.__name__: each for each in (median, top_k, cumsum, sort_by_key)}[case.job]]


def distinct_sum(case):
    ids = case.by.long() * 0x1E3779B97F4A7C15 & 2**63 - 1

    def function(x):
        found, labels = ids.unique(return_inverse=True)
        return x.new_zeros(len(found)).index_add_(0, labels, x)

    return [function]


def scatter(case):
    """The float64 answer needs only the row that is checked."""
    table, first = case.x.new_ones(case.groups, *case.shape[1:]), case.by[0].item()
    return [lambda x: 1 + x[case.by == first].sum(0) if x.dtype == torch.float64 else table.index_add_(0, case.by, x)]


def ways_and_answer(case):
    job = over_windows if case.grouping == "windows" else {"scatter": scatter, "distinct_sum": distinct_sum}.get(case.job, by_key)
    functions = job(case)
    answer = sampled(functions[0](case.input().double()), 1e-5, 1 if case.job == "stddev" else 1e-3)
    return [Way(lambda function=function: function(case.input())) for function in functions], answer
