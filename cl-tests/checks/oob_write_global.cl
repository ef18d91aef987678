/* trefoil-test 1
# A rounded-up launch has an off-by-one guard.
reference = '''
out = g[:n]
'''

[[launch]]
global = [32]
local = [16]
args.n = "29"
args.out = "zeros:29"
expect.out = "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28"
*/

kernel void k(int n, global int *out) {
    int g = get_global_id(0);
    if (g > n) return;
    out[g] = g; // report: oob-write
}
