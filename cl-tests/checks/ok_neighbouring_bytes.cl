/* trefoil-test 1
# No report. Work-items write different bytes of one word, after an unaligned vload.
reference = '''
out = (inp[:32] + inp[3:]).reshape(2, 16).T
'''

[[launch]]
global = [32]
local = [16]
args.in = """
1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35"""
args.out = "zeros:32"
expect.out = """
5 37 7 39 9 41 11 43 13 45 15 47 17 49 19 51 21 53 23 55 25 57 27 59 29 61 31 63 33 65 35 67"""
*/

kernel void k(global const uchar *in, global uchar *out) {
    size_t g = get_global_id(0);
    uchar4 window = vload4(0, in + g);
    out[2 * get_local_id(0) + get_group_id(0)] = window.x + window.w;
}
