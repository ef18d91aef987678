/* trefoil-test 1
# A stray read is left to the runtime, and every step of the group must go on as it was.
reference = '''
read = lambda at: np.where(at < 100, inp[np.minimum(at, 99)], 0)
out = read(g * g) + read(g + shift) + read(g * 5) + read(g // 32 * 40)
'''

[[launch]]
global = [128]
local = [128]
args.out = "zeros:128"
args.in = "iota:100"
args.shift = "3"
expect.out = """
3 10 19 30 43 58 75 94 115 138 63 69 75 81 87 93 99 105 111 117 23 24 25 26 27 28 29 30 31 32 33 34
75 76 77 78 79 80 81 82 83 84 85 86 87 88 89 90 91 92 93 94 95 96 97 98 99 100 101 102 103 104 105
106 147 148 149 150 151 152 153 154 155 156 157 158 159 160 161 162 163 164 165 166 167 168 169 170
171 172 173 174 175 176 177 178 99 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0"""
*/

kernel void k(global uint *out, global const uint *in, int shift) {
    size_t g = get_global_id(0);
    uint sum = in[g * g]; // report: oob-read
    sum += in[g + shift]; // report: oob-read
    sum += in[g * 5]; // report: oob-read
    out[g] = sum + in[g / 32 * 40]; // report: oob-read
}
