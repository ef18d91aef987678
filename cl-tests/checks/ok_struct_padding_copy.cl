/* trefoil-test 1
# No report. Copying a whole struct also copies its never-written padding.
reference = '''
out = inp.reshape(2, 16)[:, ::-1] * 2 + 1
'''

[[launch]]
global = [32]
local = [16]
args.in = """
1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32"""
args.spill = "uchar:zeros:768"
args.out = "zeros:32"
expect.out = """
33 31 29 27 25 23 21 19 17 15 13 11 9 7 5 3 65 63 61 59 57 55 53 51 49 47 45 43 41 39 37 35"""
*/

typedef struct { char tag; long value; short extra; } item_t;
kernel void k(global const int *in, global item_t *spill, global int *out) {
    local item_t shelf[16];
    size_t l = get_local_id(0), g = get_global_id(0);
    item_t item;
    item.tag = 1; item.value = in[g]; item.extra = 2;
    shelf[l] = item;
    barrier(CLK_LOCAL_MEM_FENCE);
    spill[g] = shelf[15 - l];
    out[g] = spill[g].tag + spill[g].value * spill[g].extra;
}
