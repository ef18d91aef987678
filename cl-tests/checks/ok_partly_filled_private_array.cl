/* trefoil-test 1
# No report. A private stack is copied whole, but only its filled part is read.
reference = '''
out = inp.copy()
'''

[[launch]]
global = [32]
local = [16]
args.in = """
1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32"""
args.out = "zeros:32"
expect.out = """
1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32"""
*/

typedef struct { int depth; int slot[8]; } stack_t;
kernel void k(global const int *in, global int *out) {
    size_t g = get_global_id(0);
    stack_t work;
    work.depth = 0;
    for (int bit = 0; bit < 6; bit++)
        if (in[g] >> bit & 1) work.slot[work.depth++] = 1 << bit;
    stack_t saved = work;
    int sum = 0;
    while (saved.depth > 0) sum += saved.slot[--saved.depth];
    out[g] = sum;
}
