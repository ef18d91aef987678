"""What the debugger shows of random kernels' variables, beside an independent calculation."""

import re
from pathlib import Path

from client import script
from debugged import debug
from variable_model import PRELUDE, random_kernel

KERNELS, ITEMS = 200, 80


def test_every_variable_at_the_last_line_is_what_the_model_says(tmp_path: Path) -> None:
    kernels = [random_kernel(seed, ITEMS) for seed in range(KERNELS)]
    lines, breakpoints = list(PRELUDE), []
    for kernel in kernels:
        lines += kernel.lines
        breakpoints.append(f"break {len(lines) - 1} if id == {kernel.id}")
    (tmp_path / "k.cl").write_text("\n".join(lines))
    host = script(f"""
        program = build(context, open("k.cl").read())
        out = upload(context, [0] * {ITEMS})
        for seed in range({KERNELS}):
            cl.Kernel(program, f"k{{seed}}")(queue, ({ITEMS},), ({ITEMS // 2},), out)
        queue.finish()
        """)
    commands = [*breakpoints, "run"]
    for kernel in kernels:
        commands += ["info locals", *(f"print {name}" for name in kernel.shown), "continue"]

    output = debug(["exec", "--debug", "--", *host], "; ".join(commands), tmp_path)
    stops = re.split(r"^Breakpoint \d+, .*\n", output, flags=re.MULTILINE)[1:]
    assert len(stops) == KERNELS, output[-2000:]
    for kernel, stop in zip(kernels, stops, strict=True):
        shown = re.findall(r"^(\w+) = (.*)$", stop, flags=re.MULTILINE)
        assert shown == [*kernel.variables().items()] * 2, "\n".join(kernel.lines)
