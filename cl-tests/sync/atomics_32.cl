/* trefoil-test 1
# The 32-bit atomics of OpenCL C 1.2, on global and on local memory.
reference = '''
v = inp >> 8
results = [v.sum(), -v.sum(), len(g), -len(g), v.min(), v.max(), ~(2**20 - 1), 2**20 - 1]
cells = results + [np.bitwise_xor.reduce(v)]
'''

[[launch]]
kernel = "on_global"
global = [96]
local = [24]
args.in = "random:96"
args.cells = "0 0 0 0 0 0 -1 0 0"
expect.cells = "21701566 -21701566 96 -96 -8354095 8202626 -1048576 1048575 -6469298"

[[launch]]
kernel = "on_local"
global = [96]
local = [96]
args.in = "random:96"
args.cells = "0 0 0 0 0 0 -1 0 0"
expect.cells = "21701566 -21701566 96 -96 -8354095 8202626 -1048576 1048575 -6469298"
*/

#define UPDATE(cells)                           \
    int g = get_global_id(0), v = in[g] >> 8;   \
    atomic_add(&cells[0], v);                   \
    atomic_sub(&cells[1], v);                   \
    atomic_inc(&cells[2]);                      \
    atomic_dec(&cells[3]);                      \
    atomic_min(&cells[4], v);                   \
    atomic_max(&cells[5], v);                   \
    atomic_and(&cells[6], ~(1 << g % 20));      \
    atomic_or(&cells[7], 1 << g % 20);          \
    atomic_xor(&cells[8], v);

kernel void on_global(global const int *in, global int *cells) { UPDATE(cells) }

kernel void on_local(global const int *in, global int *cells) {
    local int copy[9];
    size_t l = get_local_id(0);
    if (l < 9) copy[l] = cells[l];
    barrier(CLK_LOCAL_MEM_FENCE);
    UPDATE(copy)
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < 9) cells[l] = copy[l];
}
