#!/usr/bin/env python3
"""Times PyTorch on the shapes of wavefold-compare, and writes a CSV file for its --pytorch option."""

import argparse
import math
import statistics
import sys
import time
from pathlib import Path

import torch

from pytorch_random import random_cases

WIDTHS = [3, 4, 16, 100, 256, 1000, 4096, 2**24]


def queued_seconds(call, calls):
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def measure(call):
    """The median seconds of a queued call, and the interquartile range over the median."""
    if queued_seconds(call, 1) > 0.1 and (seconds := queued_seconds(call, 1)) > 0.1:
        return seconds, 0
    calls = 20 if any(queued_seconds(call, 1) < 0.005 for _ in range(2)) else 1  # One slow call may be a stall.
    low, median, high = statistics.quantiles([queued_seconds(call, calls) for _ in range(5)], method="inclusive")
    return median, (high - low) / median


def largest_error(got, wanted):
    if isinstance(got, tuple):
        return max(largest_error(one, other) for one, other in zip(got, wanted))
    return ((got - wanted).abs() / wanted.abs().clamp(min=1e-30)).max().item()


def fitted(count, shape, element_bytes=4):
    """As `fitted` in compare/axes.hpp."""
    shape = list(shape)
    while math.prod(shape) * element_bytes > 4 * count:
        shape[shape.index(max(shape))] //= 2
    return shape


def uniform(count, shape, dtype=torch.float32):
    shape = fitted(count, shape, dtype.itemsize)
    if dtype.is_floating_point:
        return torch.rand(shape, device="cuda", dtype=dtype)
    return torch.randint(256, shape, device="cuda", dtype=dtype)


def mean_of_bytes(m):
    return m.mean(0, dtype=torch.float32 if m.dtype == torch.uint8 else None)


def scan_cases(count):
    for name, axis, widths in (("rows", 1, (16, 1024, 151936)), ("columns", 0, (1024,))):
        for named in widths:
            width = min(named, count // 4)
            yield f"scan/{name}_{named}", lambda m, axis=axis: m.cumsum(axis), [uniform(count, (count // width, width))]


def select_cases(count):
    """Their indices are computed but not compared, since PyTorch breaks ties as it likes."""
    yield "top_k/logits", lambda m: m.topk(50).values, [uniform(count, (64, min(151936, count // 64)))]
    yield "top_k/2048", lambda m: m.topk(2048).values, [uniform(count, (1, min(200000, count)))]
    rows = [uniform(count, (count // 1024, 1024))]
    yield "median/rows_1024", lambda m: m.median(1).values, rows
    yield "median/rows_1024", lambda m: m.kthvalue(512, 1).values, rows


def everyday_cases(count):
    yield "sum/256x256", lambda m: m.sum(1), [uniform(count, (256, 256))]
    for name, shape in (("logits", (64, 151936)), ("classes", (32, 21, 512, 512))):
        inputs = [uniform(count, shape)]
        yield f"argmax/{name}", lambda m: m.argmax(1), inputs
        yield f"argmax/{name}", lambda m: tuple(m.max(1)), inputs
    yield "sum/middle_axis", lambda m: m.sum(1), [uniform(count, (65536, 7, 333))]
    yield "moments/half_rows", lambda m: torch.var_mean(m, 1), [uniform(count, (262144, 768), torch.float16)]
    maps = [uniform(count, (1024, 2048, 7, 7))]
    yield "mean/pooling", lambda m: m.mean((2, 3)), maps
    yield "moments/batch_norm", lambda m: torch.var_mean(m, (0, 2, 3)), maps
    yield "mean/rgb", mean_of_bytes, [uniform(count, (2**28, 3), torch.uint8)]
    side = 2 ** ((count.bit_length() - 1) // 2)
    square, other = (uniform(count, (side, side)) for _ in range(2))
    yield "argmax/transposed", lambda m: m.t().argmax(), [square]
    yield "dot/transposed", lambda a, b: (a.t() * b).sum(), [square, other]
    yield "dot/transposed", lambda a, b: torch.dot(a.t().flatten(), b.flatten()), [square, other]
    yield "distances/32", torch.cdist, [uniform(count, (count // 256, 16)), uniform(count, (32, 16))]


def shape_cases(count):
    x = torch.rand(count, device="cuda")

    def matrix(width):
        return x[: count // width * width].view(-1, width)

    for width in (w for w in WIDTHS if w < count):
        yield f"rows/{width}", lambda m: m.sum(1), [matrix(width)]
        yield f"columns/{width}", lambda m: m.sum(0), [matrix(width)]
    for width in (256, 1000, 4096):
        yield f"row_moments/{width}", lambda m: torch.var_mean(m, 1), [matrix(width)]
        yield f"row_argmax/{width}", lambda m: tuple(m.max(1)), [matrix(width)]
    for name, dtype in (("float", torch.float32), ("half", torch.float16)):
        inputs = [torch.rand(shape, device="cuda", dtype=dtype) for shape in ((count // 256, 384), (384,))]
        yield f"query/{name}", torch.mv, inputs


def key_cases(count):
    entries = count // 4
    keys = entries // 64
    labels = torch.randint(keys, (entries,), device="cuda", dtype=torch.int32)

    def sums(x):
        return torch.zeros(keys, device="cuda", dtype=x.dtype).index_add_(0, labels, x)

    def repeatable_sums(x):
        torch.use_deterministic_algorithms(True)
        try:
            return sums(x)
        finally:
            torch.use_deterministic_algorithms(False)

    inputs = [torch.rand(entries, device="cuda")]
    yield "key_sum/many/uniform", sums, inputs
    yield "key_sum/repeatable", repeatable_sums, inputs


def choice_cases(count):
    entries = count // 4

    def product(ends, columns):
        height = len(ends) - 1
        values = torch.rand(len(columns), device="cuda")
        matrix = torch.sparse_csr_tensor(ends.int(), columns.int(), values, (height, height))
        return torch.mv, [matrix, torch.rand(height, device="cuda")]

    side = int((entries / 7) ** (1 / 3))
    cells = torch.arange(side**3 + 1, device="cuda")
    apart = torch.tensor([-side * side, -side, -1, 0, 1, side, side * side], device="cuda")
    yield "csr/stencil", *product(7 * cells, ((cells[:-1, None] + apart) % side**3).flatten())

    lengths = (4 / (torch.rand(entries // 4, device="cuda", dtype=torch.float64) + 256 / entries)).long().cumsum(0)
    ends = torch.cat([lengths.new_zeros(1), lengths[lengths < entries], lengths.new_full((1,), entries)])
    yield "csr/power_law", *product(ends, torch.randint(len(ends) - 1, (entries,), device="cuda"))


def in_graph(function):
    """The function as a CUDA graph, which is captured at its first call on floats."""
    captured = {}

    def replay(*inputs):
        if inputs[0].dtype == torch.float64:
            return function(*inputs)
        if not captured:
            function(*inputs)
            captured["graph"] = torch.cuda.CUDAGraph()
            with torch.cuda.graph(captured["graph"]):
                captured["result"] = function(*inputs)
        captured["graph"].replay()
        return captured["result"]

    return replay


def sequence_cases(_count):
    def dependent(x):
        y = x + 1
        for _ in range(49):
            y += 1
        return y

    yield "replay/dependent", in_graph(dependent), [torch.zeros(4096, device="cuda")]
    yield "replay/independent", in_graph(lambda x: tuple(x.mean() for _ in range(50))), [torch.rand(4096, device="cuda")]


# Each gives its rows' names, functions and inputs. Of two functions for one row, the faster counts.
SUITES = {"shapes": shape_cases, "scans": scan_cases, "select": select_cases,
          "keys": key_cases, "choices": choice_cases, "everyday": everyday_cases, "sequences": sequence_cases}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the CSV file to write")
    parser.add_argument("--size", type=int, default=28, help="rows read 2^SIZE floats (default 28)")
    parser.add_argument("--suites", default=",".join(SUITES), help="comma list (default %(default)s)")
    parser.add_argument("--random", type=argparse.FileType(), help="also time the cases that this file lists")
    parser.add_argument("--compile", default="*", metavar="ROWS",
                        help="comma list, with wildcards, of the row functions that get torch.compile, which takes seconds "
                             "each (default all); those whose only target is torch.compile always get it")
    given = parser.parse_args()
    suites = [suite for suite in given.suites.split(",") if suite]
    for suite in suites:
        if suite not in SUITES:
            parser.error(f"no suite is named '{suite}'")
    if not torch.cuda.is_available():
        sys.exit("PyTorch sees no GPU")
    cases = (case for suite in suites for case in SUITES[suite](2**given.size))
    torch.manual_seed(1)
    given.out.parent.mkdir(parents=True, exist_ok=True)
    with given.out.open("w", buffering=1) as out:
        out.write("row,size,seconds,spread,error,answer,way\n")
        listing = given.random.read() if given.random else ""
        for name, ways, answer in random_cases(listing, "cuda", given.compile.split(",")):
            (seconds, spread), label = min((measure(way.call), way.label) for way in ways)
            out.write(f"{name},{given.size},{seconds:.5g},{spread:.4f},0,{answer},{label}\n")
        for name, function, inputs in cases:
            in_double = (tensor.double() for tensor in inputs)
            error = largest_error(function(*inputs), function(*in_double))
            if not error <= 1e-3:
                print(f"PyTorch's {name} is left out: relative error {error:.2g}", file=sys.stderr)
                continue
            seconds, spread = measure(lambda: function(*inputs))
            out.write(f"{name},{given.size},{seconds:.5g},{spread:.4f},{error:.3g}\n")


if __name__ == "__main__":
    main()
