#!/usr/bin/env python3
"""Times PyTorch on the shapes of wavefold-compare, and writes a CSV file for its --pytorch option."""

import argparse
import statistics
import sys
import time
from pathlib import Path

import torch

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
    queued_seconds(call, 1)
    calls = 20 if queued_seconds(call, 1) < 0.005 else 1
    low, median, high = statistics.quantiles([queued_seconds(call, calls) for _ in range(5)], method="inclusive")
    return median, (high - low) / median


def largest_error(got, wanted):
    if isinstance(got, tuple):
        return max(largest_error(one, other) for one, other in zip(got, wanted))
    return ((got - wanted).abs() / wanted.abs().clamp(min=1e-30)).max().item()


def cases(count):
    """Each row's name, function and inputs."""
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the CSV file to write")
    parser.add_argument("--size", type=int, default=28, help="rows read 2^SIZE floats (default 28)")
    given = parser.parse_args()
    if not torch.cuda.is_available():
        sys.exit("PyTorch sees no GPU")
    torch.manual_seed(1)
    given.out.parent.mkdir(parents=True, exist_ok=True)
    with given.out.open("w", buffering=1) as out:
        out.write("row,size,seconds,spread,error\n")
        for name, function, inputs in cases(2**given.size):
            error = largest_error(function(*inputs), function(*(tensor.double() for tensor in inputs)))
            if not error <= 1e-3:
                print(f"PyTorch's {name} is left out: relative error {error:.2g}", file=sys.stderr)
                continue
            seconds, spread = measure(lambda: function(*inputs))
            out.write(f"{name},{given.size},{seconds:.5g},{spread:.4f},{error:.3g}\n")


if __name__ == "__main__":
    main()
