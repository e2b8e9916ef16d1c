"""PyTorch's ways to do the cases of compare/sort_calls.cpp. Each job gives its ways and its answer."""

import torch

from pytorch_case import Way, along, checksum, sampled


def exact_answer(*fields):
    return ";".join([*(sampled(field, 0, 1e-30) for field in fields), *map(checksum, fields)])


def sort(case):
    """torch.sort always gives indices too. They stand in for the values of a pair, which are not gathered."""
    job, descending = case.job.removesuffix("_descending"), case.job.endswith("_descending")
    x, axis = case.input(exactly=True), case.axes[0] if case.axes else 0
    x = x if case.axes else x.flatten()

    if case.grouping == "segments":
        owners = torch.repeat_interleave(case.by.diff(), output_size=len(x)).int()

        def order_of(x):
            order = x.sort(descending=descending, stable=True).indices
            return order[owners[order].sort(stable=True).indices]

        order, starts = order_of(x), case.by[owners]
        functions = [order_of if job == "argsort" else lambda x: x[order_of(x)]]
    else:
        order, starts = x.sort(dim=axis, descending=descending, stable=True).indices, 0
        functions = along(case, lambda x, axis: x.sort(axis, descending).values)

    if job == "argsort":
        fields = [order - starts]
    else:
        columns = [x] if job == "sort" else [x, torch.arange(x.numel(), device=x.device).view(x.shape)]
        fields = [column.gather(axis, order) for column in columns]
    return [Way(lambda f=function: f(case.input()), "sort") for function in functions], exact_answer(*fields)


def search_sorted(case):
    table = case.values(case.parameter, 1).sort().values
    ways = [Way(lambda narrow=narrow: torch.searchsorted(table, case.x, out_int32=narrow), "searchsorted")
            for narrow in (False, True)]
    return ways, exact_answer(ways[0]())


def quantiles(case):
    x, count = case.x, case.parameter
    q = torch.arange(1, count + 1, device=x.device, dtype=torch.float64) / (count + 1)
    places = q * (len(x) - 1)
    ends, shares, narrow_q = torch.stack([places.floor(), places.ceil()]).long(), places % 1, q.to(x.dtype)

    def by_sorting():
        return torch.lerp(*x.sort().values[ends].double(), shares)

    return [Way(by_sorting, "sort"), Way(lambda: x.quantile(narrow_q), "quantile")], sampled(by_sorting(), 1e-6, 1e-3)


JOBS = {job + suffix: sort for job in ("sort", "argsort", "sort_pairs") for suffix in ("", "_descending")}
JOBS |= {"search_sorted": search_sorted, "quantiles": quantiles}
