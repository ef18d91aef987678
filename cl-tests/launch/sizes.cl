/* trefoil-test 1
# The size queries, with a dimension that is only known at run time or is out of range.
options = "-cl-std=CL3.0"
reference = '''
pad = lambda sides, filler: np.array(sides + [filler] * (4 - len(sides)))
sides, group = pad(size, 1), pad(local, 1)
out, dimensions = np.stack([sides, group, sides // group, pad(offset, 0)], 1), [len(size)]
'''

[[launch]]
global = [12]
local = [4]
offset = [7]
args.count = "4"
args.out = "zeros:4"
args.dimensions = "0"
expect.out = "12 4 3 7 1 1 1 0 1 1 1 0 1 1 1 0"
expect.dimensions = "1"

[[launch]]
global = [6, 10, 14]
local = [3, 2, 7]
offset = [1, 2, 5000000000]
args.count = "4"
args.out = "zeros:4"
args.dimensions = "0"
expect.out = "6 3 2 1 10 2 5 2 14 7 2 5000000000 1 1 1 0"
expect.dimensions = "3"
*/

kernel void k(uint count, global ulong4 *out, global uint *dimensions) {
    if (get_global_linear_id() != 0) return;
    *dimensions = get_work_dim();
    for (uint d = 0; d < count; d++)
        out[d] = (ulong4)(get_global_size(d), get_local_size(d), get_num_groups(d), get_global_offset(d));
}
