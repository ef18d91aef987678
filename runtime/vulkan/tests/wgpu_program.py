"""Blurs a texture, lists its bright texels, and doubles those in an indirect dispatch."""

import numpy as np
import wgpu

SIDE = 32
SHADER = """
@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var linear: sampler;
@group(0) @binding(2) var blurred: texture_storage_2d<r32float, write>;
@group(0) @binding(3) var<storage, read_write> counts: array<atomic<u32>, 3>;
@group(0) @binding(4) var<storage, read_write> bright: array<f32>;
@group(0) @binding(5) var<uniform> threshold: f32;
override factor: f32 = 1.0;

@compute @workgroup_size(8, 8)
fn blur(@builtin(global_invocation_id) id: vec3u) {
    let corner = vec2f(id.xy) / vec2f(textureDimensions(source));
    let mean = textureSampleLevel(source, linear, corner, 0.0).g * 255.0;
    textureStore(blurred, id.xy, vec4f(mean));
    if mean > threshold {
        bright[atomicAdd(&counts[0], 1u)] = mean;
    }
}

@compute @workgroup_size(1)
fn scale(@builtin(global_invocation_id) id: vec3u) {
    bright[id.x] *= subgroupMax(factor);
}
"""

adapter = wgpu.gpu.request_adapter_sync()
assert adapter.info["backend_type"] == "Vulkan", adapter.info
device = adapter.request_device_sync(required_features=["subgroup"])
pixels = np.random.default_rng(1).integers(0, 256, (SIDE, SIDE, 4), dtype=np.uint8)
size = (SIDE, SIDE, 1)
rows = {"bytes_per_row": 4 * SIDE}

source = device.create_texture(size=size, format="rgba8unorm", usage="TEXTURE_BINDING|COPY_DST")
blurred = device.create_texture(size=size, format="r32float", usage="STORAGE_BINDING|COPY_SRC")
device.queue.write_texture({"texture": source}, pixels, rows, size)
counts = device.create_buffer_with_data(data=np.array([0, 1, 1], "u4"), usage="STORAGE|INDIRECT")
bright = device.create_buffer(size=4 * SIDE * SIDE, usage="STORAGE|COPY_SRC")
threshold = device.create_buffer_with_data(data=np.array([150.1], "f4"), usage="UNIFORM")
linear = device.create_sampler(mag_filter="linear", min_filter="linear")
resources = [source.create_view(), linear, blurred.create_view(), counts, bright, threshold]
module = device.create_shader_module(code=SHADER)

encoder = device.create_command_encoder()
work = encoder.begin_compute_pass()


def bind(entry_point: str, bindings: list[int]) -> None:
    stage = {"module": module, "entry_point": entry_point, "constants": {"factor": 2}}
    pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
    entries = [{"binding": number, "resource": resources[number]} for number in bindings]
    layout = pipeline.get_bind_group_layout(0)
    work.set_pipeline(pipeline)
    work.set_bind_group(0, device.create_bind_group(layout=layout, entries=entries))


bind("blur", [0, 1, 2, 3, 4, 5])
work.dispatch_workgroups(SIDE // 8, SIDE // 8)
bind("scale", [4])
work.dispatch_workgroups_indirect(counts, 0)
work.end()
device.queue.submit([encoder.finish()])

green = np.pad(pixels[..., 1].astype(np.float32), ((1, 0), (1, 0)), mode="edge")
means = (green[1:, 1:] + green[1:, :-1] + green[:-1, 1:] + green[:-1, :-1]) / 4
found = np.frombuffer(device.queue.read_texture({"texture": blurred}, rows, size), np.float32)
np.testing.assert_allclose(found.reshape(SIDE, SIDE), means, atol=0.01)
doubled = np.sort(np.frombuffer(device.queue.read_buffer(bright), np.float32))
np.testing.assert_allclose(doubled, np.sort(np.where(means > 150.1, 2 * means, 0), None), atol=0.02)
print(f"right on {adapter.info['device']}")
