/* trefoil-test 1
# A stencil reads one element past the end of its input.
reference = '''
out = np.append(inp[1:], 0) - inp
'''

[[launch]]
global = [32]
local = [16]
args.in = """
1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32"""
args.out = "zeros:32"
expect.out = "1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 -32"
*/

kernel void k(global const int *in, global int *out) {
    size_t g = get_global_id(0);
    int here = in[g];
    int next = in[g + 1]; // report: oob-read
    out[g] = next - here;
}
