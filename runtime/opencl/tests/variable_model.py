"""Random kernels, with what each of their variables holds at the end by Python's own arithmetic."""

import operator
import random
from collections.abc import Callable
from dataclasses import dataclass, field

# Each integer type's bits, and whether it has a sign.
INTEGERS = {
    name: (bits, not name.startswith("u"))
    for base, bits in {"char": 8, "short": 16, "int": 32, "long": 64}.items()
    for name in (base, f"u{base}")
}
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "^": operator.xor}
PRELUDE = [
    "typedef struct { char a; long b; ushort c[2]; } Record;",
    "void bump(ulong *value, ulong by) { ulong old = *value; *value = old + by; }",
]

Memory = dict[str, int]


def wrapped(type_name: str, value: int) -> int:
    bits, is_signed = INTEGERS[type_name]
    value %= 1 << bits
    return value - (value >> (bits - 1) << bits) if is_signed else value


@dataclass
class Kernel:
    """It is written and calculated, for one work-item, statement by statement."""

    rng: random.Random
    lines: list[str] = field(default_factory=list)
    # Of each scalar, by the expression that names it.
    types: dict[str, str] = field(default_factory=dict)
    memory: Memory = field(default_factory=dict)
    # How each variable is shown, given the scalars.
    shown: dict[str, Callable[[Memory], str]] = field(default_factory=dict)

    def expression(self) -> tuple[str, Callable[[Memory], int]]:
        """Of `ulong`, which wraps."""
        left, right = self.rng.choices(list(self.types), k=2)
        mark, constant = self.rng.choice(list(OPERATORS)), self.rng.getrandbits(40)
        text = f"((ulong){left} {mark} (ulong){right}) + {constant}UL"
        return text, lambda memory: OPERATORS[mark](memory[left], memory[right]) + constant

    def declare(self, name: str) -> None:
        element = self.rng.choice(list(INTEGERS))
        declaration, places, form = self.rng.choice(
            [
                (f"{element} {name}", {name: element}, "%d"),
                (f"float {name}", {name: "short"}, "%d.0"),
                (f"{element} {name}[2]", {f"{name}[{i}]": element for i in (0, 1)}, "{%d, %d}"),
                (f"{element}3 {name}", {f"{name}.{c}": element for c in "xyz"}, "{%d, %d, %d}"),
                (
                    f"Record {name}",
                    {f"{name}.a": "char", f"{name}.b": "long"}
                    | {f"{name}.c[{i}]": "ushort" for i in (0, 1)},
                    "{a = %d, b = %d, c = {%d, %d}}",
                ),
            ]
        )
        self.lines.append(f"{declaration};")
        for place, type_name in places.items():
            text, value = self.expression()
            self.lines.append(f"{place} = ({type_name})({text});")
            self.memory[place] = wrapped(type_name, value(self.memory))
        # A negative float has no `ulong`, so it is no operand.
        if not declaration.startswith("float"):
            self.types |= places
        self.shown[name] = lambda memory: form % tuple(memory[place] for place in places)

    def change(self) -> None:
        place = self.rng.choice([place for place in self.types if place != "id"])
        (text, value), type_name = self.expression(), self.types[place]
        assignment = f"{place} = ({type_name})({text});"
        hidden = self.rng.choice([name for name in self.shown if name != "id"])
        lines, times = self.rng.choice(
            [
                ([assignment], 1),
                (["for (int round = 0; round < id % 5; round++)", assignment], self.id % 5),
                (["if (id & 1) {", assignment, "}"], self.id & 1),
                (["{", f"double {hidden} = id;", f"out[id] = {hidden};", "}"], 0),
                (["barrier(CLK_LOCAL_MEM_FENCE);"], 0),
                (["bump(&total, id);"], 0),
            ]
        )
        self.lines += lines
        self.memory["total"] += self.id * lines[0].startswith("bump")
        self.memory["total"] = wrapped("ulong", self.memory["total"])
        for _ in range(times):
            self.memory[place] = wrapped(type_name, value(self.memory))

    @property
    def id(self) -> int:
        return self.memory["id"]

    def variables(self) -> dict[str, str]:
        return {name: show(self.memory) for name, show in self.shown.items()}


def random_kernel(seed: int, items: int) -> Kernel:
    kernel = Kernel(random.Random(seed))
    kernel.lines = [f"kernel void k{seed}(global int *out) {{", "int id = get_global_id(0);"]
    kernel.lines.append("ulong total = 1;")
    kernel.types = {"id": "int", "total": "ulong"}
    kernel.memory = {"id": kernel.rng.randrange(items), "total": 1}
    kernel.shown = {"id": lambda memory: str(memory["id"])}
    kernel.shown["total"] = lambda memory: str(memory["total"])
    for number in range(kernel.rng.randrange(2, 6)):
        kernel.declare(f"v{number}")
        for _ in range(kernel.rng.randrange(4)):
            kernel.change()
    kernel.lines += ["out[id] = 0;", "}"]
    return kernel
