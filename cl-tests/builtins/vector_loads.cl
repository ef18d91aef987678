/* trefoil-test 1
# `vload` and `vstore` need only an element's alignment, and pack vectors of three.
reference = '''
out[1:13] = inp[3:15].reshape(4, 3)[:, ::-1].ravel()
out[13:45] = inp[1:33] + 100
'''

[[launch]]
global = [4]
local = [4]
args.in = "iota:33"
args.out = "zeros:46"
expect.out = """
0 5 4 3 8 7 6 11 10 9 14 13 12 101 102 103 104 105 106 107 108 109 110 111 112 113 114 115 116 117
118 119 120 121 122 123 124 125 126 127 128 129 130 131 132 0"""
*/

kernel void k(constant short *in, global short *out) {
    local short shared[33];
    short own[4];
    size_t g = get_global_id(0);
    vstore3(vload3(g + 1, in), 0, own + 1);
    vstore3(vload3(0, own + 1).zyx, g, out + 1);

    vstore8(vload8(g, in + 1) + (short)100, g, shared + 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (g < 2) vstore16(vload16(g, shared + 1), g, out + 13);
}
