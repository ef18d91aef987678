/* trefoil-test 1
# A helper overruns a private array through a generic pointer.
options = "-cl-std=CL3.0"
reference = '''
out = g[:, None] + np.arange(n)
out[:, 0] += 2 * g + g % 4
'''

[[launch]]
global = [32]
local = [16]
args.n = "5"
args.out = "zeros:160"
expect.out = """
0 1 2 3 4 4 2 3 4 5 8 3 4 5 6 12 4 5 6 7 12 5 6 7 8 16 6 7 8 9 20 7 8 9 10 24 8 9 10 11 24 9 10 11
12 28 10 11 12 13 32 11 12 13 14 36 12 13 14 15 36 13 14 15 16 40 14 15 16 17 44 15 16 17 18 48 16
17 18 19 48 17 18 19 20 52 18 19 20 21 56 19 20 21 22 60 20 21 22 23 60 21 22 23 24 64 22 23 24 25
68 23 24 25 26 72 24 25 26 27 72 25 26 27 28 76 26 27 28 29 80 27 28 29 30 84 28 29 30 31 84 29 30
31 32 88 30 31 32 33 92 31 32 33 34 96 32 33 34 35"""
*/

void fill(int *p, int n, int v) {
    for (int i = 0; i < n; i++)
        p[i] = v + i; // report: oob-write
}
kernel void k(int n, global int *out) {
    int g = get_global_id(0), mine[4];
    fill(out + 5 * g, n, g);
    fill(mine, n, 2 * g);
    out[5 * g] += mine[g % 4];
}
