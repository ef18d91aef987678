/* trefoil-test 1
# The benchmark kernel `reduce`, at a small size.
reference = '''
sums = inp.reshape(-1, local[0]).sum(1)
'''

[[launch]]
global = [1024]
local = [256]
args.sums = "zeros:4"
args.in = "iota:1024"
args.part = "local:1024"
expect.sums = "32640 98176 163712 229248"

[[launch]]
global = [32]
local = [8]
args.sums = "zeros:4"
args.in = "iota:32"
args.part = "local:32"
expect.sums = "28 92 156 220"
*/

kernel void reduce(global int *sums, global const int *in, local int *part) {
    uint me = get_local_id(0);
    part[me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint step = get_local_size(0) / 2; step > 0; step >>= 1) {
        if (me < step) part[me] += part[me + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (me == 0) sums[get_group_id(0)] = part[0];
}
