"""Adds up 4096 numbers with wgpu.

    trefoil exec --vulkan graphics --check all -- python examples/vulkan/sums.py

With `--racy` the shader lacks a barrier, and the check says so.
"""

import sys

import numpy as np
import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

SHADER = """
@group(0) @binding(0) var<storage, read> values: array<u32>;
@group(0) @binding(1) var<storage, read_write> total: atomic<u32>;
var<workgroup> tile: array<u32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) me: u32) {
    tile[me] = values[id.x];
    workgroupBarrier();
    if me == 0 {
        var sum = 0u;
        for (var i = 0; i < 64; i++) {
            sum += tile[i];
        }
        atomicAdd(&total, sum);
    }
}
"""
source = SHADER.replace("workgroupBarrier();", "") if "--racy" in sys.argv else SHADER

# With "Debug", wgpu passes on its labels and the shader's source, which reports then show.
set_instance_extras(backends=["Vulkan"], flags=["Debug"])
adapter = wgpu.gpu.request_adapter_sync()
device = adapter.request_device_sync()
usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
values = device.create_buffer_with_data(data=np.arange(4096, dtype=np.uint32), usage=usage)
total = device.create_buffer(size=4, usage=usage)

module = device.create_shader_module(label="sum.wgsl", code=source)
pipeline = device.create_compute_pipeline(label="sum", layout="auto", compute={"module": module})
entries = [{"binding": 0, "resource": values}, {"binding": 1, "resource": total}]
group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)

encoder = device.create_command_encoder()
work = encoder.begin_compute_pass()
work.set_pipeline(pipeline)
work.set_bind_group(0, group)
work.dispatch_workgroups(4096 // 64)
work.end()
device.queue.submit([encoder.finish()])

print(f"{adapter.info['device']}: {device.queue.read_buffer(total).cast('I')[0]}")
