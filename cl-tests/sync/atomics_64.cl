/* trefoil-test 1
# 64-bit atomics, whose minimum and maximum are unsigned here.
reference = '''
cells = np.array([inp.sum(), inp.min(), inp.max(), np.bitwise_xor.reduce(inp)], np.uint64)
'''

[[launch]]
global = [64]
local = [16]
args.in = "random:64"
args.cells = "0 0xffffffffffffffff 0 0"
expect.cells = "15956580446206014410 276553919747734641 17909611376780542444 2879749495052865420"
*/

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

kernel void k(global const ulong *in, global ulong *cells) {
    ulong v = in[get_global_id(0)];
    atom_add(&cells[0], v);
    atom_min(&cells[1], v);
    atom_max(&cells[2], v);
    atom_xor(&cells[3], v);
}
