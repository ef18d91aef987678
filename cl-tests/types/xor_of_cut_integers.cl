/* trefoil-test 1
# clang 22's SPIR-V back end leaves one operand of the xor 64 bits wide.

[[launch]]
global = [3]
args.data = "1 0x8001 0xffff"
expect.data = "5 5 0xfffd"
*/

kernel void mix_down(global ushort *data) {
    ushort v = data[get_global_id(0)];
    data[get_global_id(0)] = (ushort)((ushort)((uint)v + 3u) ^ (ushort)(ulong)v);
}
