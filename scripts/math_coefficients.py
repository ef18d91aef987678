"""Derive the polynomials and split constants of the built-in math functions.

Usage: python3 scripts/math_coefficients.py > lower/src/builtins/math/coefficients.rs

Each polynomial minimises the largest relative error, and is found by the Remez exchange.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.prec = 256

Real = Any
Function = Callable[[Real], Real]

PRECISIONS = {"single": 24, "double": 53}
GRID_POINTS = 400
MAX_EXCHANGES = 30


@dataclass(frozen=True)
class Fit:
    """A function of the form `leading(x) + factor(x) * P(x)`, of which `P` is wanted."""

    name: str
    summary: str
    function: Function
    leading: Function
    factor: Function
    interval: tuple[Real, Real]
    terms: dict[str, int]


def odd_fit(name: str, summary: str, function: Function, limit: Real, terms: dict[str, int]) -> Fit:
    """Describe an odd function on `[-limit, limit]` as `x * (slope + z * P(z))`, `z = x * x`."""
    slope = mp.diff(function, 0)
    return Fit(
        name,
        summary,
        lambda z: function(mp.sqrt(z)) / mp.sqrt(z),
        lambda z: slope,
        lambda z: z,
        (0, limit**2),
        terms,
    )


def rounded(value: Real, bits: int) -> Real:
    """Round to nearest, to a significand of `bits` bits."""
    with mp.workprec(bits):
        return +value


def alternating_peaks(errors: list[Real], count: int) -> list[int]:
    """Find the largest error in each run of one sign, and keep `count` neighbouring runs."""
    peaks = [0]
    for index, error in enumerate(errors):
        if (error < 0) != (errors[peaks[-1]] < 0):
            peaks.append(index)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = index
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(grid: list[Real], targets: list[Real], weights: list[Real], terms: int) -> list[Real]:
    """Minimise the largest `|weight * (P(x) - target)|` over the grid."""
    # Off centre, because the weight vanishes at zero and a node there would stall the exchange.
    nodes = [(4 * k + 3) * len(grid) // (4 * terms + 4) for k in range(terms + 1)]
    for _ in range(MAX_EXCHANGES):
        rows = [
            [grid[node] ** power for power in range(terms)] + [(-1) ** k / weights[node]]
            for k, node in enumerate(nodes)
        ]
        solution = mp.lu_solve(rows, [targets[node] for node in nodes])
        coefficients = list(solution)[:terms]
        errors = [
            weight * (evaluate(coefficients, x) - target)
            for x, target, weight in zip(grid, targets, weights, strict=True)
        ]
        peaks = alternating_peaks(errors, terms + 1)
        if peaks == nodes or len(peaks) <= terms:
            break
        nodes = peaks
    return coefficients


def evaluate(coefficients: list[Real], x: Real) -> Real:
    """Evaluate a polynomial whose constant term comes first."""
    total = mp.mpf(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def polynomial(fit: Fit, terms: int, bits: int) -> tuple[list[Real], Real]:
    """Return rounded coefficients, and the largest relative error that they leave."""
    low, high = fit.interval
    steps = ((k + mp.mpf(0.5)) / GRID_POINTS for k in range(GRID_POINTS))
    grid = [low + (high - low) * mp.sinpi(step / 2) ** 2 for step in steps]
    targets = [(fit.function(x) - fit.leading(x)) / fit.factor(x) for x in grid]
    weights = [abs(fit.factor(x) / fit.function(x)) for x in grid]

    coefficients = [rounded(c, bits) for c in remez(grid, targets, weights, terms)]
    errors = (
        abs(weight * (evaluate(coefficients, x) - target))
        for x, target, weight in zip(grid, targets, weights, strict=True)
    )
    return coefficients, max(errors)


def split(value: Real, parts: int, bits: int) -> list[Real]:
    """Write `value` as a sum of floats, largest first."""
    pieces: list[Real] = []
    for _ in range(parts):
        pieces.append(rounded(value - mp.fsum(pieces), bits))
    return pieces


def print_table(name: str, summary: str, rows: dict[str, tuple[list[Real], str]]) -> None:
    """Print one constant; each row has its numbers and a remark."""
    print(f"\n/// {summary}\npub(super) const {name}: Table = Table {{")
    for precision in PRECISIONS:
        numbers, remark = rows.get(precision, ([], ""))
        if remark:
            print(f"    // {remark}")
        lines = "".join(f"\n        {float(number)!r}," for number in numbers)
        print(f"    {precision}: &[{lines}\n    ]," if lines else f"    {precision}: &[],")
    print("};")


def both(single: int, double: int) -> dict[str, int]:
    """Give the number of terms for each precision."""
    return {"single": single, "double": double}


# The reductions round a product with a rounded constant, so they overshoot a little.
EXP_LIMIT = mp.ln2 / 2 * 1.001
TRIG_SLACK = 1.04
ATANH_LIMIT = (mp.sqrt(2) - 1) / (mp.sqrt(2) + 1) * 1.001

FITS = [
    Fit(
        "EXPM1",
        "`e^r - 1 = r + r² P(r)` for `|r| <= ln(2) / 2`.",
        mp.expm1,
        lambda r: r,
        lambda r: r * r,
        (-EXP_LIMIT, EXP_LIMIT),
        both(5, 11),
    ),
    Fit(
        "EXP2",
        "`2^r = 1 + r P(r)` for `|r| <= 1/2`.",
        lambda r: 2**r,
        lambda r: 1,
        lambda r: r,
        (-0.501, 0.501),
        both(6, 11),
    ),
    odd_fit(
        "LOG",
        "`ln((1 + s) / (1 - s)) = 2s + s³ P(s²)` for `|s| <= 3 - 2√2`.",
        lambda s: 2 * mp.atanh(s),
        ATANH_LIMIT,
        both(3, 7),
    ),
    odd_fit(
        "LOG2",
        "`log2((1 + s) / (1 - s)) = 2s / ln(2) + s³ P(s²)` for `|s| <= 3 - 2√2`.",
        lambda s: 2 * mp.atanh(s) / mp.ln2,
        ATANH_LIMIT,
        {"single": 3},
    ),
    Fit(
        "LOG2_TAIL",
        "`log2((1 + s) / (1 - s)) = (2s + 2s³/3) / ln(2) + s⁵ P(s²)` for `|s| <= 3 - 2√2`.",
        lambda z: 2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) / mp.ln2,
        lambda z: (2 + 2 * z / 3) / mp.ln2,
        lambda z: z * z,
        (0, ATANH_LIMIT**2),
        {"double": 7},
    ),
    odd_fit(
        "SIN",
        "`sin(r) = r + r³ P(r²)` for `|r| <= π/2`.",
        mp.sin,
        mp.pi / 2 * TRIG_SLACK,
        both(4, 8),
    ),
    odd_fit(
        "TAN",
        "`tan(r) = r + r³ P(r²)` for `|r| <= π/4`.",
        mp.tan,
        mp.pi / 4 * TRIG_SLACK,
        both(6, 14),
    ),
    odd_fit("SINH", "`sinh(x) = x + x³ P(x²)` for `|x| <= 1`.", mp.sinh, 1, both(3, 7)),
    odd_fit("ASIN", "`asin(x) = x + x³ P(x²)` for `|x| <= 1/2`.", mp.asin, 0.5, both(5, 12)),
    odd_fit("ATAN", "`atan(x) = x + x³ P(x²)` for `|x| <= 1`.", mp.atan, 1, both(8, 19)),
]

SPLITS = [
    ("LN_2_PARTS", "ln(2)", mp.ln2, 2),
    ("LOG10_2_PARTS", "log10(2)", mp.log10(2), 2),
    ("LOG10_E_PARTS", "log10(e)", 1 / mp.ln10, 2),
    ("TWO_LOG2_E_PARTS", "2 log2(e)", 2 / mp.ln2, 2),
    ("TWO_THIRDS_LOG2_E_PARTS", "2 log2(e) / 3", 2 / mp.ln2 / 3, 2),
    ("PI_PARTS", "π", mp.pi, 3),
]


def main() -> None:
    """Print the Rust module."""
    print("//! Written by `scripts/math_coefficients.py`. Polynomials start at the constant term.")
    print("\n#![allow(clippy::approx_constant)]\n\nuse super::Table;")
    for fit in FITS:
        rows = {}
        for precision, terms in fit.terms.items():
            coefficients, error = polynomial(fit, terms, PRECISIONS[precision])
            rows[precision] = (
                coefficients,
                f"Relative error 2^{float(mp.log(error, 2)):.1f}.",
            )
        print_table(fit.name, fit.summary, rows)
    for name, spelled, value, parts in SPLITS:
        rows = {key: (split(value, parts, bits), "") for key, bits in PRECISIONS.items()}
        print_table(name, f"`{spelled}` as a sum, largest part first.", rows)


if __name__ == "__main__":
    main()
