/* trefoil-test 1
# No report. One helper walks three address spaces up to a one-past-the-end pointer.
options = "-cl-std=CL3.0"
reference = '''
out = np.choose(g % 3, [g + 1, sum(range(16)), inp.sum()])
'''

[[launch]]
global = [32]
local = [16]
args.in = """
1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32"""
args.out = "zeros:32"
expect.out = """
1 120 528 4 120 528 7 120 528 10 120 528 13 120 528 16 120 528 19 120 528 22 120 528 25 120 528 28
120 528 31 120"""
*/

int total(const int *p, const int *end) {
    int sum = 0;
    while (end != p) sum += *--end;
    return sum;
}
kernel void k(global const int *in, global int *out) {
    local int tile[16];
    int l = get_local_id(0), g = get_global_id(0), mine[2] = {g, 1};
    tile[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    const int *from = mine;
    int n = 2;
    if (g % 3 == 1) { from = tile; n = 16; }
    if (g % 3 == 2) { from = in; n = 32; }
    out[g] = total(from, from + n);
}
