"""The whole jobs of compare/job_calls.cpp in PyTorch, and their answers in float64."""

import torch
import torch.nn.functional as F

from pytorch_case import Way, as_tuple, hashed, sampled
from pytorch_rows import in_graph


def with_compiled(case, make_call):
    """`make_call` takes a decorator for the functions that torch.compile can serve."""
    torch.compiler.reset()
    ways = [Way(make_call(lambda function: function), "eager")]
    if case.x.is_cuda:
        ways.append(Way(make_call(lambda function: torch.compile(function, dynamic=False)), "compiled"))
        ways[-1]()
    return ways


def as_graphs(case, ways):
    return [in_graph(way) for way in ways] if case.x.is_cuda else ways


# Each job gives its ways, its answer and the answer's tolerance.


def job_sampling(case):
    logits, chances = 8192 * case.x, case.values(case.shape[0], 6)[:, None]

    def draw(best, tokens):
        through = ((best - best[:, :1]) / 0.8).exp().cumsum(1)
        total = through[:, -1:]
        nucleus = torch.where(through >= 0.9 * total, through, total).amin(1, True)
        return tokens.gather(1, (through < chances * nucleus).sum(1, True))

    def make_call(compiled):
        function = compiled(draw)
        return lambda: function(*logits.topk(50))

    # Only a stable sort says which of two equal logits comes first.
    answer = draw(*(each[:, :50] for each in logits.double().sort(descending=True, stable=True)))
    return as_graphs(case, with_compiled(case, make_call)), answer, 0


def job_solver(case):
    n, width = case.shape[0], case.parameter
    rows = torch.arange(n + 1, device=case.device, dtype=torch.int32)
    columns = (rows[:-1, None] + rows.new_tensor([-width, -1, 0, 1, width])) % n
    columns, order = columns.sort()
    values = case.x.new_tensor([-1, -1, 4.5, -1, -1])[order]

    def update(x, r, p, ap):
        r_r = (r * r).sum()
        alpha = r_r / (p * ap).sum()
        x.addcmul_(alpha, p)
        r.addcmul_(alpha, ap, value=-1)
        return x, r, p.mul_((r * r).sum() / r_r).add_(r)

    def make_call(compiled, dtype=torch.float32):
        a = torch.sparse_csr_tensor(5 * rows, columns.flatten(), values.flatten().to(dtype), (n, n))
        x, r, p = (factor * case.x.to(dtype) for factor in (0, 1, 1))
        function = compiled(update)
        return lambda: function(x, r, p, a @ p)

    return as_graphs(case, with_compiled(case, make_call)), make_call(lambda function: function, torch.float64)(), 1e-4


def job_k_means(case):
    def step(points):
        centres = points[: case.parameter]
        labels = torch.addmm(centres.square().sum(1), points, centres.t(), alpha=-2).argmin(1)
        counts = points.new_zeros(len(centres)).index_add_(0, labels, points.new_ones(len(points)))[:, None]
        return torch.where(counts > 0, torch.zeros_like(centres).index_add_(0, labels, points) / counts, centres)

    def make_call(compiled):
        function = compiled(step)
        return lambda: function(case.x)

    # A point almost as near to a second centre may go to either.
    return with_compiled(case, make_call), step(case.x.double()), 1e-3


def job_cell_list(case):
    n, cells, side = case.shape[0], case.parameter, case.parameter + 2
    positions = torch.stack([case.x, case.values(n, 6), case.values(n, 7)], 1)
    every_cell = torch.arange(side**3 + 1, device=case.device, dtype=torch.int32)
    row = torch.arange(9, device=case.device, dtype=torch.int32)
    rows = ((row // 3 - 1) * side + row % 3 - 1) * side - 1

    def cells_of(positions):
        x, y, z = ((positions * cells).int().clamp(max=cells - 1) + 1).unbind(1)
        return (z * side + y) * side + x

    def terms_of(ordered, row, firsts):
        other = firsts[row] + torch.arange(len(row), device=case.device)
        return (1 - (ordered[row // 9] - ordered[other]).square().sum(1) * cells**2).clamp(min=0) ** 3

    def make_call(compiled, dtype=torch.float32):
        find_cells, find_terms = compiled(cells_of), compiled(terms_of)

        def call():
            cell, order = find_cells(positions).sort(stable=True)
            starts = torch.searchsorted(cell, every_cell, out_int32=True)
            first = (cell[:, None] + rows).flatten()
            begins = starts[first]
            counts = starts[first + 3] - begins
            offsets = F.pad(counts.cumsum(0, dtype=torch.int32), (1, 0))
            terms = find_terms(positions[order].to(dtype), torch.repeat_interleave(counts), begins - offsets[:-1])
            return torch.segment_reduce(terms, "sum", offsets=offsets[::9].contiguous(), unsafe=True)

        return call

    return with_compiled(case, make_call), make_call(lambda function: function, torch.float64)(), 1e-4


def job_group_by(case):
    def column(dtype, stream, count, factor=1):
        return case.filled(case.shape[0], dtype, lambda i: hashed(i, stream) % count * factor)

    shop, till = column(torch.int64, 3, case.parameter, 7_000_000_019), column(torch.int16, 4, 8, 311)
    day, cents = column(torch.int32, 5, 365), column(torch.int32, 6, 1_000_000)

    def call():
        """One sort of packed keys orders the groups and their values. That takes at most 32,768 shops."""
        recent = (day >= 300).nonzero()[:, 0]
        shops, labels = shop[recent].unique(return_inverse=True)
        packed = (labels << 48 | till[recent].long() + 2**15 << 32 | cents[recent].long() + 2**31).sort().values
        groups, counts = (packed >> 32).unique_consecutive(return_counts=True)
        values, ends = (packed & 2**32 - 1) - 2**31, counts.cumsum(0)
        takings = F.pad(values.cumsum(0)[ends - 1], (1, 0)).diff()
        medians = (values[ends - 1 - counts // 2] + values[ends - counts + counts // 2]) / 2
        return shops[groups >> 16], takings, takings.double() / counts, medians

    return [Way(call)], call(), 1e-6


def planes(image):
    return image.permute(2, 0, 1)[None]


def job_median(case):
    def median_of_three(a, b, c):
        return torch.maximum(torch.minimum(a, b), torch.minimum(torch.maximum(a, b), c))

    def network(image):
        """The median of nine is that of the columns' greatest least, middle median and least greatest."""
        padded = F.pad(planes(image), (1, 1, 1, 1), "replicate")[0].permute(1, 2, 0)
        a, b, c = padded[:-2], padded[1:-1], padded[2:]
        ranked = a.minimum(b).minimum(c), median_of_three(a, b, c), a.maximum(b).maximum(c)
        lows, middles, highs = ((each[:, :-2], each[:, 1:-1], each[:, 2:]) for each in ranked)
        return median_of_three(lows[0].maximum(lows[1]).maximum(lows[2]), median_of_three(*middles),
                               highs[0].minimum(highs[1]).minimum(highs[2]))

    def make_call(compiled):
        function = compiled(network)
        return lambda: function(case.x)

    return with_compiled(case, make_call), network(case.x), 0


def job_blur(case):
    radius, width = case.parameter, 2 * case.parameter + 1

    def pooled(image):
        columns = F.avg_pool2d(planes(image), (width, 1), 1, (radius, 0), count_include_pad=False)
        return F.avg_pool2d(columns, (1, width), 1, (0, radius), count_include_pad=False)[0].permute(1, 2, 0)

    def shifted(image):
        for axis in (0, 1):
            length = image.shape[axis]
            padded = F.pad(image, (0, 0) * (2 - axis) + (radius, radius))
            places = torch.arange(length, device=case.device)
            counts = (places + radius).clamp(max=length - 1) - (places - radius).clamp(min=0) + 1
            image = padded.unfold(axis, width, 1).sum(-1) / counts.view(-1, *[1] * (2 - axis))
        return image

    def make_call(compiled):
        function = compiled(shifted)
        return lambda: function(case.x)

    return [Way(lambda: pooled(case.x), "eager")] + with_compiled(case, make_call), pooled(case.x.double()), 1e-5


JOBS = {job.__name__: job for job in (job_sampling, job_solver, job_k_means, job_cell_list, job_group_by, job_median, job_blur)}


def ways_and_answer(case):
    ways, answer, tolerance = JOBS[case.job](case)
    return ways, ";".join(sampled(field, tolerance, 1) for field in as_tuple(answer))
