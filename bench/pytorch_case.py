"""A case of wavefold-compare, read from its name, with the data that compare/case_data.hpp makes for it."""

import math
from typing import Callable, NamedTuple

import torch

SAMPLES = 32
WORD = 2**32 - 1


def hashed(index, stream):
    """As in compare/random_case.hpp. Each factor is below 2^31, so that no product overflows."""
    bits = ((index + stream * 0x3C6EF372) & WORD) * 0x1E3779B1 & WORD
    bits = (bits ^ bits >> 15) * 0x05EBCA6B & WORD
    bits = (bits ^ bits >> 13) * 0x42B2AE35 & WORD
    return bits ^ bits >> 16


# The mask, shifts and direction of each of compare/key_distributions.hpp.
DISTRIBUTIONS = {"uniform": (WORD, 1, 0), "normal": (WORD, 1, 0), "sorted": (0, 1, 1), "reversed": (0, 1, -1),
                 "constant": (0, 1, 0), "few": (0x10204080, 1, 0), "zipf": (WORD >> 1, 31, 0), "low_bits": (0xFFF, 1, 0),
                 "high_bits": (0xFFF00000, 1, 0), "outlier": (0xFFFFF, 1, 0)}


def key_at(index, distribution, count, dtype):
    if dtype.is_floating_point:
        return (sum(hashed(index, stream) >> 5 for stream in range(10, 22)) - 6 * 2**27).to(dtype) * 2.0**-27
    mask, shifts, direction = DISTRIBUTIONS[distribution]
    word = ((hashed(index, 0) & mask) >> hashed(index, 4) % shifts) + index * (direction * (2**31 // count))
    if distribution == "outlier":
        word = torch.where(index == count // 3, 2**31 - 1, word)
    word = word.int()
    return word if dtype == torch.int32 else word.long() << 32 | hashed(index, 9)


class Case:
    """Made from SUITE/LABEL/JOB[:PARAMETER]/TYPE/INPUT/SHAPE/LAYOUT/GROUPING[:DETAILS]."""

    def __init__(self, name, device):
        job, dtype, self.form, shape, self.layout, grouping = name.split("/")[2:]
        self.device, self.dtype = device, getattr(torch, dtype)
        self.job, _, parameter = job.partition(":")
        self.parameter = int(parameter or 0)
        self.shape = [int(extent) for extent in shape.split("x")]
        self.grouping, *details = grouping.split(":")
        self.axes = [int(axis) for axis in details[0].split("+")] if self.grouping in ("axes", "windows") else None
        self.spread, self.groups = (details[0], int(details[1])) if len(details) == 2 else (None, 0)
        self.x = self.labels().to(self.dtype) if self.job == "runs" else self.laid_out()
        self.other = self.other_operand()
        self.by = self.labels() if self.grouping == "keys" else self.offsets() if self.grouping == "segments" else None

    def filled(self, count, dtype, value_at):
        out = torch.empty(count, dtype=dtype, device=self.device)
        for first in range(0, count, 2**26):
            out[first : first + 2**26] = value_at(torch.arange(first, min(count, first + 2**26), device=self.device))
        return out

    def values(self, count, stream):
        if self.dtype.is_floating_point:
            return self.filled(count, self.dtype, lambda i: (hashed(i, stream) >> 8).float() * 2.0**-24)
        return self.filled(count, self.dtype, lambda i: hashed(i, stream) >> (24 if self.dtype.itemsize == 1 else 12))

    def main_values(self, count):
        if self.form in DISTRIBUTIONS:
            return self.filled(count, self.dtype, lambda i: key_at(i, self.form, count, self.dtype))
        return self.values(count, 0)

    def laid_out(self):
        rank = len(self.shape)
        steps, room = [0] * rank, 2 if self.layout == "stepped" else 1
        for i in range(rank):
            axis = i if self.layout == "transposed" else rank - 1 - i
            steps[axis] = room
            room *= self.shape[axis] + (3 if self.layout == "pitched" and i == 0 else 0)
        first = int(self.layout == "offset")
        return self.main_values(first + room).as_strided(self.shape, steps, first)

    def other_operand(self):
        count, entries = math.prod(self.shape), self.shape[0]
        if self.form == "where":
            return self.filled(count, torch.bool, lambda i: hashed(i, 2) >> 31 != 0).view(self.shape)
        if self.form == "gather":
            return self.filled(entries, torch.int32, lambda i: hashed(i, 2) % entries)
        if self.form == "affine":
            return self.values(self.shape[-1], 1)
        return self.values(count, 1).view(self.shape) if self.form == "gap" or self.job == "dot" else None

    def labels(self):
        entries, shifts = self.shape[0], self.groups.bit_length() if self.spread == "zipf" else 1
        if self.spread == "sorted":
            return self.filled(entries, torch.int32, lambda i: i * self.groups // entries)
        return self.filled(entries, torch.int32, lambda i: hashed(i, 3) % self.groups >> hashed(i, 4) % shifts)

    def offsets(self):
        drawn = hashed(torch.arange(self.groups, device=self.device), 5)
        weights = {"even": torch.ones_like(drawn), "ragged": 1 + drawn % 64, "power": 65536 // (1 + drawn % 65536)}
        ends = weights[self.spread].cumsum(0)
        return torch.cat([ends.new_zeros(1), ends * self.shape[0] // ends[-1]])

    def input(self, exactly=False):
        """With `exactly` it rounds as the library does, which computes 16-bit floats in float32."""
        x, other = self.x, self.other
        if self.form == "gather":
            return x.index_select(0, other)
        if self.form == "where":
            return x[other] if self.job == "compact" else x * other
        if exactly and self.dtype.itemsize == 2 and self.form != "plain":
            x = x.float()
        if self.form == "affine":
            x = x * other + 1
        elif self.form == "gap":
            x = (x - other).abs_()
        elif self.form == "gelu":
            x = torch.nn.functional.gelu(x)
        return x.to(self.dtype) if exactly else x


def along(case, function):
    """The ways to apply function(x, axis), leaving out those that take minutes because they use a few threads."""
    if case.axes is None:
        return [lambda x: function(x.flatten(), 0)]
    axis = case.axes[0]
    length = case.shape[axis]
    rows, is_last = math.prod(case.shape) // length, axis == len(case.shape) - 1

    def back(result):
        return result.movedim(-1, axis) if result.dim() == len(case.shape) else result

    def one_by_one(x):
        x = x.movedim(axis, -1)
        results = torch.stack([function(row, 0) for row in x.reshape(-1, length)])
        return back(results.view(*x.shape[:-1], *results.shape[1:]))

    ways = [one_by_one] if rows <= 64 and length > 2**16 else []
    if not ways or length <= 2**22:
        ways += [] if is_last else [lambda x: back(function(x.movedim(axis, -1).contiguous(), x.dim() - 1))]
        ways += [lambda x: function(x, axis)] if is_last or length <= 2**16 else []
    return ways


class Way(NamedTuple):
    """One call that does a case's work. The report prints the label of the fastest."""

    call: Callable
    label: str = ""

    def __call__(self):
        return self.call()


def as_tuple(result):
    return result if isinstance(result, tuple) else (result,)


def sampled(field, tolerance, least_scale):
    """A field of an answer, as compare.cpp reads it. The error of a smaller value is taken relative to `least_scale`."""
    size, count = field.numel(), min(field.numel(), SAMPLES)
    places = torch.arange(count, device=field.device) * (size - 1) // max(count - 1, 1)
    return " ".join(map(repr, [tolerance, least_scale, size, *field.flatten()[places].tolist()]))


def checksum(field):
    """A field of an answer that covers every element, as `checksum_of` in compare/random_case.cpp."""
    total, flat = 0, field.flatten()
    for first in range(0, len(flat), 2**26):
        bits = flat[first : first + 2**26]
        if bits.is_floating_point():
            bits = bits.view(torch.int64) if bits.dtype.itemsize == 8 else bits.float().view(torch.int32).long() & WORD
        bits, places = bits.long(), torch.arange(first, first + len(bits), device=bits.device)
        total += hashed(hashed(bits & WORD, bits >> 32 & WORD), places).sum().item()
    return f"0 1 {total & WORD}"
