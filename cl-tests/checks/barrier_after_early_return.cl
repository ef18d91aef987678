/* trefoil-test 1
# Surplus work-items return before a barrier that the rest wait at.

[[launch]]
global = [32]
local = [16]
args.in = """
1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32"""
args.n = "29"
args.out = "zeros:32"
*/

kernel void k(global const int *in, int n, global int *out) {
    local int first;
    int g = get_global_id(0);
    if (g >= n) return;
    if (get_local_id(0) == 0) first = in[g];
    barrier(CLK_LOCAL_MEM_FENCE); // report: barrier-divergence
    out[g] = in[g] - first;
}
