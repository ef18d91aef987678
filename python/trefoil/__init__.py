"""Runs and checks GPU kernels and shaders on NumPy arrays, without a GPU.

>>> source = "kernel void square(global float *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }"
>>> trefoil.run(source, {"x": numpy.float32([1, 2, 3])}, global_size=3)["x"]
array([1., 4., 9.], dtype=float32)
"""

from ._arguments import Image, Local
from ._installation import command_path, driver_path
from ._program import Source
from ._reports import Access, Launch, MemoryObject, Place, Report, read_reports
from ._run import Error, Result, run

__all__ = [
    "Access",
    "Error",
    "Image",
    "Launch",
    "Local",
    "MemoryObject",
    "Place",
    "Report",
    "Result",
    "Source",
    "command_path",
    "driver_path",
    "read_reports",
    "run",
]
