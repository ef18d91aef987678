/* trefoil-test 1
reference = '''
expect["least"], expect["most"] = x.min(), x.view(np.uint32).max()
expect["bits"] = [~0xFFFF & 2**32 - 1, 0xFFFF, np.bitwise_xor.reduce(x.view(np.uint32))]
expect["total"], expect["wide"], expect["doubled"] = g.sum() / 2, 16 << 40, 2**16
'''

[[launch]]
global = [16]
args.x = "random:16"
args.least = "0"
args.most = "0"
args.bits = "0xffffffff 0 0"
args.total = "0"
args.wide = "0"
args.doubled = "1"
expect.least = "-2019778675"
expect.most = "4238973395"
expect.bits = "4294901760 65535 2031443443"
expect.total = "60.0"
expect.wide = "17592186044416"
expect.doubled = "65536"
*/

#version 450
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer X { int x[]; };
layout(binding = 1) buffer Results { int least; uint most; uvec3 bits; float total; uint64_t wide; uint doubled; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    atomicMin(least, x[i]);
    atomicMax(most, uint(x[i]));
    atomicAnd(bits.x, ~(1u << i));
    atomicOr(bits.y, 1u << i);
    atomicXor(bits.z, uint(x[i]));
    atomicAdd(total, i * 0.5);
    atomicAdd(wide, 1ul << 40);
    for (uint guess = 0, seen; (seen = atomicCompSwap(doubled, guess, 2 * guess)) != guess;) guess = seen;
}
