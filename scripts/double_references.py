"""Tabulate the math functions beyond double precision, for the accuracy tests.

Usage: python3 scripts/double_references.py [ROWS] > lower/src/builtins/tests/double_references.txt

A row holds a function's name, its arguments, and the result as a sum of two doubles.
"""

import random
import sys
from collections.abc import Callable
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.prec = 200
DEFAULT_ROWS = 20

Draw = Callable[[], float]


def between(low: float, high: float) -> Draw:
    """Draw evenly from an interval."""
    return lambda: random.uniform(low, high)


def magnitudes(lowest: float, highest: float) -> Draw:
    """Draw positive numbers whose binary exponents are spread evenly."""
    return lambda: float(2 ** random.uniform(lowest, highest))


def either(*draws: Draw) -> Draw:
    """Draw from one of several ranges."""
    return lambda: random.choice(draws)()


def whole(low: int, high: int) -> Draw:
    """Draw an integer other than zero."""
    return lambda: random.randint(low, high) or 1


UNIT = between(-1, 1)
SMALL = either(between(-2, 2), magnitudes(-20, 5))
POSITIVE = either(between(0.5, 2), magnitudes(-1074, 1023))
ANGLE = either(between(-10, 10), magnitudes(-10, 30))
EXPONENT = either(between(-2, 2), between(-700, 700))

FUNCTIONS: dict[str, tuple[Callable[..., Any], *tuple[Draw, ...]]] = {
    "acos": (mp.acos, UNIT),
    "acosh": (mp.acosh, either(between(1, 2), magnitudes(0, 100))),
    "acospi": (lambda x: mp.acos(x) / mp.pi, UNIT),
    "asin": (mp.asin, UNIT),
    "asinh": (mp.asinh, either(SMALL, magnitudes(0, 100))),
    "asinpi": (lambda x: mp.asin(x) / mp.pi, UNIT),
    "atan": (mp.atan, SMALL),
    "atan2": (mp.atan2, SMALL, SMALL),
    "atan2pi": (lambda y, x: mp.atan2(y, x) / mp.pi, SMALL, SMALL),
    "atanh": (mp.atanh, UNIT),
    "atanpi": (lambda x: mp.atan(x) / mp.pi, SMALL),
    "cbrt": (mp.cbrt, POSITIVE),
    "cos": (mp.cos, ANGLE),
    "cosh": (mp.cosh, EXPONENT),
    "cospi": (mp.cospi, ANGLE),
    "degrees": (mp.degrees, ANGLE),
    "erf": (mp.erf, SMALL),
    "erfc": (mp.erfc, between(-2, 25)),
    "exp": (mp.exp, EXPONENT),
    "exp2": (lambda x: 2**x, EXPONENT),
    "exp10": (lambda x: 10**x, between(-300, 300)),
    "expm1": (mp.expm1, either(SMALL, EXPONENT)),
    "hypot": (mp.hypot, POSITIVE, POSITIVE),
    "log": (mp.log, POSITIVE),
    "log2": (lambda x: mp.log(x, 2), POSITIVE),
    "log10": (mp.log10, POSITIVE),
    "log1p": (mp.log1p, either(UNIT, magnitudes(-60, 60))),
    "pow": (mp.power, between(0.5, 2), between(-1000, 1000)),
    "pown": (mp.power, between(-1.01, -0.99), whole(-60000, 60000)),
    "powr": (mp.power, between(0.5, 2), between(-1000, 1000)),
    "radians": (mp.radians, ANGLE),
    "rootn": (lambda x, n: x ** (1 / n), magnitudes(-1000, 1000), whole(-9, 9)),
    "rsqrt": (lambda x: 1 / mp.sqrt(x), POSITIVE),
    "sin": (mp.sin, ANGLE),
    "sinh": (mp.sinh, EXPONENT),
    "sinpi": (mp.sinpi, ANGLE),
    "tan": (mp.tan, ANGLE),
    "tanh": (mp.tanh, SMALL),
    "tanpi": (lambda x: mp.sinpi(x) / mp.cospi(x), ANGLE),
    "tgamma": (mp.gamma, between(-150, 150)),
}


def main() -> None:
    """Print the table."""
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_ROWS
    random.seed(1)
    print("# Written by scripts/double_references.py.")
    for name, (function, *draws) in FUNCTIONS.items():
        for _ in range(rows):
            arguments = [draw() for draw in draws]
            exact = function(*map(mp.mpf, arguments))
            high = float(exact)
            print(name, *arguments, high, f"{float(exact - high):.2e}")


if __name__ == "__main__":
    main()
