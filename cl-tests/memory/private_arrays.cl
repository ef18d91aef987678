/* trefoil-test 1
# Private arrays with initialisers, two dimensions and indices that differ between work-items.
reference = '''
for lane, v in enumerate(inp.tolist()):
    counts = np.zeros((2, 4), int)
    for step in range(10):
        counts[step % 2, v >> 2 * step & 3] += [3, 1, 4, 1, 5][step % 5]
    out[lane] = counts[lane % 2] @ [1000, 100, 10, 1]
'''

[[launch]]
global = [40]
local = [20]
args.in = "random:40"
args.out = "zeros:40"
expect.out = """
6314 203 5000 140 1670 1094 194 8510 8501 491 5720 10301 5117 905 1445 4163 4550 6305 3560 1103 5153
6080 1301 581 5900 4046 4064 5153 1643 9113 320 4307 9140 5153 6404 9203 851 4415 5900 1184"""
*/

kernel void k(global const uint *in, global int *out) {
    size_t g = get_global_id(0);
    short weights[] = { 3, 1, 4, 1, 5 };
    int counts[2][4] = { { 0 } }, digits = 0;
    for (int step = 0; step < 10; step++) counts[step % 2][in[g] >> 2 * step & 3] += weights[step % 5];
    for (int i = 0; i < 4; i++) digits = digits * 10 + counts[g % 2][i];
    out[g] = digits;
}
