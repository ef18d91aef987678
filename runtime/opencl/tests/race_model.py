"""Random kernels of a few accesses, and a model that compares every pair of those for races."""

import itertools
import random
from collections import defaultdict
from dataclasses import dataclass

# An access's type, by its bytes.
TYPES = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "uint4"}
# The same in C and in Python, of the linear ids `l` and `g`, and the local ids `x` and `y`.
INDICES = [
    *["l", "g"] * 4,
    *("l + 1", "g + 1", "2 * l", "2 * g", "2 * g + 1", "2 * l + 1", "3 * g + 2", "4 * l + 3"),
    *("255 - l", "l ^ 1", "g ^ 16", "l % 16", "g >> 1", "0", "x", "17 * y + x", "9 * x + y"),
    *("l * 7 % 64", "g * 37 % 256", "g + 64", "30 * l"),
]
CONDITIONS = [*["1"] * 6, "l < 5", "l == 0", "g == 70", "l & 1", "l >= 20", "x < 3"]
SHAPES = [((256, 1), (64, 1)), ((96, 1), (48, 1)), ((64, 1), (64, 1)), ((16, 16), (8, 8))]
BYTES = 16 * 30 * 64


@dataclass
class Access:
    kind: str
    space: str
    size: int
    index: str
    condition: str

    def source(self) -> str:
        place = f"((volatile {self.space} {TYPES[self.size]} *){self.space}_words)[{self.index}]"
        statement = {
            "read": f"sum += any(as_int4({place}));" if self.size == 16 else f"sum += {place};",
            "write": f"{place} = sum;",
            "atomic": f"atomic_inc(&{place});",
        }[self.kind]
        return f"if ({self.condition}) {statement}"


@dataclass
class Kernel:
    """Each step is an access, or the space of a barrier."""

    steps: list[Access | str]
    global_size: tuple[int, int]
    local_size: tuple[int, int]

    def source(self, name: str) -> str:
        body = "\n".join(
            f"barrier(CLK_{step.upper()}_MEM_FENCE);" if isinstance(step, str) else step.source()
            for step in self.steps
        )
        return f"""
            kernel void {name}(global uint4 *global_words, global uint *out) {{
                local uint4 local_words[{BYTES // 16}];
                int x = get_local_id(0), y = get_local_id(1), l = y * get_local_size(0) + x;
                int g = get_global_id(1) * {self.global_size[0]} + get_global_id(0);
                uint sum = 0;
                {body}
                out[g] = sum;
            }}"""

    def has_race(self) -> bool:
        seen = defaultdict(set)
        (columns, rows), (width, height) = self.global_size, self.local_size
        for row, column in itertools.product(range(rows), range(columns)):
            x, y, group = column % width, row % height, (column // width, row // height)
            ids = {"x": x, "y": y, "l": y * width + x, "g": row * columns + column}
            barriers = {"local": 0, "global": 0}
            for step in self.steps:
                if isinstance(step, str):
                    barriers[step] += 1
                elif eval(step.condition, {}, ids):
                    start = eval(step.index, {}, ids) * step.size
                    memory = group if step.space == "local" else None
                    for byte in range(start, start + step.size):
                        seen[memory, byte].add((step.kind, ids["g"], group, barriers[step.space]))
        pairs = (pair for made in seen.values() for pair in itertools.combinations(made, 2))
        return any(
            (kind != its_kind or kind == "write")
            and item != its_item
            and (group != its_group or time == its_time)
            for (kind, item, group, time), (its_kind, its_item, its_group, its_time) in pairs
        )


def random_kernel(seed: int) -> Kernel:
    choose = random.Random(seed).choice
    space, size = choose(["local", "global"]), choose(list(TYPES))
    index = "l" if space == "local" else "g"
    steps: list[Access | str] = []
    for _ in range(choose(range(2, 7))):
        # Most accesses are like the one before, or nearly every kernel would have a race.
        size = choose([size] * 12 + list(TYPES))
        index = choose([index, choose(INDICES)])
        kind = choose(["read", "read", "write", "atomic" if size == 4 else "write"])
        steps.append(Access(kind, space, size, index, choose(CONDITIONS)))
        steps += choose([[], [], [space], [space], [choose(["local", "global"])]])
    return Kernel(steps, *choose(SHAPES))
