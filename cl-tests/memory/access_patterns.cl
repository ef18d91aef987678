/* trefoil-test 1
# Loads and stores that are uniform, reversed, strided, scattered and partly masked.
reference = '''
out[g * 7 % 80] = inp[79 - g] + inp[g * 2 % 80] + inp[5]
bytes[g % 3 > 0] = (g * 3)[g % 3 > 0]
'''

[[launch]]
global = [80]
local = [40]
args.in = "iota:80"
args.out = "zeros:80"
args.bytes = "zeros:80"
expect.out = """
84 107 50 73 96 119 62 85 108 51 74 97 120 63 86 109 52 75 98 121 64 87 110 53 76 99 122 65 88 111
54 77 100 123 66 89 112 55 78 101 44 67 90 113 56 79 102 45 68 91 114 57 80 103 46 69 92 115 58 81
104 47 70 93 116 59 82 105 48 71 94 117 60 83 106 49 72 95 118 61"""
expect.bytes = """
0 3 6 0 12 15 0 21 24 0 30 33 0 39 42 0 48 51 0 57 60 0 66 69 0 75 78 0 84 87 0 93 96 0 102 105 0
111 114 0 120 123 0 129 132 0 138 141 0 147 150 0 156 159 0 165 168 0 174 177 0 183 186 0 192 195 0
201 204 0 210 213 0 219 222 0 228 231 0 237"""
*/

kernel void k(global const int *in, global int *out, global uchar *bytes) {
    int g = get_global_id(0);
    out[g * 7 % 80] = in[79 - g] + in[g * 2 % 80] + in[5];
    if (g % 3) bytes[g] = g * 3;
}
