"""A PyOpenCL host. Run it with `trefoil exec -- python3 examples/square.py`."""

from pathlib import Path

import numpy as np
import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, Path(__file__).with_name("square.cl").read_text()).build()

x = np.arange(1, 5, dtype=np.float32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=x)
program.square(queue, x.shape, None, buffer)
cl.enqueue_copy(queue, x, buffer)
print(queue.device.name, x)
