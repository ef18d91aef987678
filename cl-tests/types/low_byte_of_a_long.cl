/* trefoil-test 1
# clang 22's SPIR-V back end masks the long without making it narrower first.

[[launch]]
global = [3]
args.in = "0x1234567890abcdef 0x100 255"
args.out = "zeros:3"
expect.out = "239 0 255"
*/

kernel void low_byte(global const ulong *in, global uint *out) {
    out[get_global_id(0)] = (uchar)in[get_global_id(0)];
}
