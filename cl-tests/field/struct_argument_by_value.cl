/* trefoil-test 1
# A padded struct is laid out as in C, and each work-item has its own copy. `p` is { -3, (1, 2, 9),
# { 10, -20, 30 }, 1 << 40, { 4, 77 } }.
reference = '''
out = 2**40 + 15 + 2700 + 60 + (g % 3 + 1) * g + (77 << 4)
'''

[[launch]]
global = [24]
local = [8]
args.before = "-5"
args.p = """
uint:0xfd 0x0 0x0 0x0 0x3f800000 0x40000000 0x41100000 0x0 0xffec000a 0x1e 0x0 0x100 0x4 0x4d 0x0
0x0"""
args.after = "300"
args.out = "zeros:24"
expect.out = """
1099511631783 1099511631785 1099511631789 1099511631786 1099511631791 1099511631798 1099511631789
1099511631797 1099511631807 1099511631792 1099511631803 1099511631816 1099511631795 1099511631809
1099511631825 1099511631798 1099511631815 1099511631834 1099511631801 1099511631821 1099511631843
1099511631804 1099511631827 1099511631852"""
*/

typedef struct { uchar shift; int bias; } inner_t;
typedef struct { char tag; float3 dir; short taps[3]; long base; inner_t in; } p_t;
kernel void k(char before, p_t p, short after, global long *out) {
    int g = get_global_id(0);
    p.taps[g % 3] += g;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[g] = p.base + p.tag * before + (long)p.dir.z * after
           + p.taps[0] + 2 * p.taps[1] + 3 * p.taps[2] + (p.in.bias << p.in.shift);
}
