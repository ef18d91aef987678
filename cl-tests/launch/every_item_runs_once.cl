/* trefoil-test 1
# Whatever work-group size the device chooses, each work-item runs once.
options = "-cl-std=CL3.0"
reference = '''
totals = [len(g), g.sum(), np.bitwise_xor.reduce(g * 2654435761 % 2**32)]
'''

[[launch]]
global = [4096]
args.totals = "zeros:3"
expect.totals = "4096 8386560 1898758144"

[[launch]]
global = [1009]
args.totals = "zeros:3"
expect.totals = "1009 508536 4279885040"

[[launch]]
global = [96, 10]
args.totals = "zeros:3"
expect.totals = "960 460320 1752570880"

[[launch]]
global = [7, 9, 11]
args.totals = "zeros:3"
expect.totals = "693 239778 22129524"
*/

kernel void k(global uint *totals) {
    uint g = get_global_linear_id();
    atomic_inc(&totals[0]);
    atomic_add(&totals[1], g);
    atomic_xor(&totals[2], g * 2654435761u);
}
