"""Evaluates a test's `reference`. `reference.rs` leaves a request in the folder that it names."""

from __future__ import annotations

import ast
import json
import keyword
import re
import sys
import traceback
from pathlib import Path
from typing import Any

import numpy as np

FILE_NAME = "<reference>"
METHODS_IN_PLACE = {"fill", "partition", "put", "sort"}
FUNCTIONS_IN_PLACE = {"at", "copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask"}


def undefined(values: Any, where: Any) -> Any:
    return np.ma.masked_array(values, np.broadcast_to(where, np.shape(values)))


def python_name(name: str) -> str:
    """The last word of an argument's name, made fit for Python."""
    word = re.findall(r"\w+", name)[-1]
    if word[0].isdigit():
        return f"arg{word}" if word == name else name
    if word == "in":
        return "inp"
    return f"{word}_" if keyword.iskeyword(word) else word


def noted(target: ast.expr) -> ast.expr:
    return ast.Call(ast.Name("__note__", ast.Load()), [target], [])


class StoreNoter(ast.NodeTransformer):
    """Turns `x[i] = ...` into `__note__(x)[i] = ...`, since such a store may change no byte."""

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            node.value = noted(node.value)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        self.generic_visit(node)
        if not isinstance(node.target, ast.Name):
            return [node]
        return [ast.Expr(noted(ast.Name(node.target.id, ast.Load()))), node]

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        for argument in node.keywords:
            if argument.arg == "out":
                argument.value = noted(argument.value)
        if not isinstance(node.func, ast.Attribute):
            return node
        if ast.unparse(node.func).startswith(("np.", "numpy.")):
            if node.func.attr in FUNCTIONS_IN_PLACE and node.args:
                node.args[0] = noted(node.args[0])
        elif node.func.attr in METHODS_IN_PLACE:
            node.func.value = noted(node.func.value)
        return node


def with_stores_noted(code: str) -> ast.Module:
    tree: ast.Module = StoreNoter().visit(ast.parse(code, FILE_NAME))
    return ast.fix_missing_locations(tree)


def run(code: str, scope: dict[str, Any]) -> set[int]:
    """Gives the `id` of each array that the code stores into."""
    stored_into = set()

    def note(target: Any) -> Any:
        stored_into.add(id(owner(target)))
        return target

    scope["__note__"] = note
    try:
        with np.errstate(all="ignore"):
            exec(compile(with_stores_noted(code), FILE_NAME, "exec"), scope)  # noqa: S102
    except Exception as error:  # noqa: BLE001
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == FILE_NAME]
        place = f"line {lines[-1]}: " if lines else ""
        sys.exit(f"{place}{type(error).__name__}: {error}")
    return stored_into


def owner(values: Any) -> Any:
    """The array that `values` is a view of, or else `values`."""
    while isinstance(getattr(values, "base", None), np.ndarray):
        values = values.base
    return values


def as_pairs(values: Any) -> Any:
    """Each complex number as two floats."""
    return np.ma.stack([values.real, values.imag], axis=-1) if values.dtype.kind == "c" else values


def fitted(result: Any, dtype: Any) -> Any:
    """The result in its buffer's type. Fields are left for the command to match by name."""
    values = np.ma.asarray(result)
    if dtype.names or values.dtype.names:
        return values
    return (values if dtype.kind == "c" else as_pairs(values)).astype(dtype)


def evaluate(request: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The expected values, by the names that the command knows."""
    expect: dict[str, Any] = {}
    initial: dict[str, Any] = {}
    size = request["global"]
    scope = {
        "np": np,
        "kernel": request["kernel"],
        "size": size,
        "local": request["local"],
        "offset": request["offset"] or [0] * len(size),
        "g": np.arange(np.prod(size)),
        "undefined": undefined,
        "expect": expect,
        "initial": initial,
    }
    buffers = {}
    for index, variable in enumerate(request["variables"]):
        name, stored = variable["name"], np.load(folder / f"{index}.npy")
        is_widened = request["is_shader"] and stored.dtype.kind == "f"
        value = stored.astype(float) if is_widened else stored
        value = value[()] if value.ndim == 0 else value
        if variable["role"] == "initial":
            initial[name] = value
            continue
        scope[name] = scope[python_name(name)] = value
        if variable["role"] == "buffer":
            buffers[name] = (value, value.tobytes(), stored.dtype)

    stored_into = run(request["code"], scope)
    if request["is_shader"] and expect:
        return expect
    results = {}
    for name, (given, before, dtype) in buffers.items():
        word = python_name(name)
        after = scope.get(word, given)
        namesakes = [other for other in buffers if python_name(other) == word]
        if name != namesakes[-1]:
            continue
        if after is not given or id(owner(given)) in stored_into or given.tobytes() != before:
            if len(namesakes) > 1:
                sys.exit(f'`{word}` could be {" or ".join(namesakes)}: use `expect["{name}"]`')
            try:
                results[name] = fitted(after, dtype)
            except (TypeError, ValueError, OverflowError) as error:
                sys.exit(f"`{word}` is not an array of {dtype}: {error}")
    return {**results, **expect}


def from_objects(name: str, values: Any) -> Any:
    """Python's own numbers, which exact arithmetic leaves, in a type of NumPy's."""
    numbers = values.compressed()
    if not all(isinstance(number, (int, float, np.integer, np.floating)) for number in numbers):
        sys.exit(f"`{name}` is not an array of numbers")
    if any(isinstance(number, (float, np.floating)) for number in numbers):
        return values.astype(float)
    wrapped = (values % 2**64).astype(np.uint64)
    return wrapped.astype(np.int64) if any(number < 0 for number in numbers) else wrapped


def save(name: str, result: Any, index: int, folder: Path) -> dict[str, Any]:
    values = np.ma.asarray(result)
    if values.dtype.hasobject:
        values = from_objects(name, values)
    if values.dtype.names:
        if np.ma.flatten_mask(np.ma.getmaskarray(values)).any():
            sys.exit(f"`{name}` holds structs, so give `undefined` one member at a time")
        has_mask = False
    else:
        values = as_pairs(values)
        has_mask = bool(np.ma.is_masked(values))
    np.save(folder / f"result-{index}.npy", np.ma.getdata(values))
    if has_mask:
        np.save(folder / f"mask-{index}.npy", np.ma.getmaskarray(values))
    return {"name": name, "has_mask": has_mask}


def main() -> None:
    folder = Path(sys.argv[1])
    request = json.loads((folder / "request.json").read_bytes())
    with np.errstate(all="ignore"):
        results = evaluate(request, folder)
    answer = [save(str(name), results[name], index, folder) for index, name in enumerate(results)]
    (folder / "answer.json").write_text(json.dumps(answer))


if __name__ == "__main__":
    main()
