/* trefoil-test 1
# The benchmark kernel `colorspace`, at a small size.
reference = '''
shifts, top = [((11, 6, 1), 31), ((12, 8, 4), 15), ((0, 8, 16), 255)][globals()["from"]]
rgb = np.stack([inp >> shift & top for shift in shifts], 1) / top
rgb = [rgb[:, ::-1], (rgb @ [0.299, 0.587, 0.114])[:, None], rgb][to]
out[:, :3], out[:, 3] = np.rint(rgb * 255), 255
'''

[[launch]]
global = [32]
args.out = "zeros:32"
args.in = "random:32"
args.from = "0"
args.to = "0"
expect.out = """
255 206 16 255 189 140 25 255 173 8 90 255 90 247 115 255 90 0 165 255 156 74 230 255 90 230 230 255
165 58 107 255 222 8 255 255 49 189 140 255 165 49 41 255 165 33 74 255 74 214 99 255 156 140 247
255 255 25 58 255 90 58 16 255 33 222 8 255 206 181 41 255 140 33 239 255 214 8 107 255 123 222 99
255 239 58 33 255 82 41 140 255 16 107 123 255 16 8 165 255 230 255 82 255 107 0 115 255 140 173 148
255 222 25 107 255 230 173 197 255 25 132 140 255 140 165 66 255"""

[[launch]]
global = [32]
args.out = "zeros:32"
args.in = "random:32"
args.from = "1"
args.to = "2"
expect.out = """
17 102 119 255 17 204 102 255 85 136 102 255 119 119 153 255 170 0 17 255 238 34 102 255 238 119 17
255 102 153 238 255 255 136 119 255 136 221 204 255 34 153 170 255 68 153 34 255 102 102 153 255 255
68 102 255 51 136 255 255 17 17 221 255 0 238 204 255 34 221 187 255 238 153 34 255 102 136 119 255
102 102 221 255 34 17 255 255 136 153 85 255 119 187 68 255 170 0 68 255 85 119 255 255 119 0 17 255
153 85 102 255 102 136 255 255 204 85 119 255 136 204 0 255 68 85 34 255"""

[[launch]]
global = [32]
args.out = "zeros:32"
args.in = "random:32"
args.from = "2"
args.to = "1"
expect.out = """
57 57 57 255 67 67 67 255 100 100 100 255 136 136 136 255 116 116 116 255 182 182 182 255 156 156
156 255 155 155 155 255 188 188 188 255 153 153 153 255 82 82 82 255 75 75 75 255 114 114 114 255
175 175 175 255 135 135 135 255 87 87 87 255 82 82 82 255 101 101 101 255 152 152 152 255 123 123
123 255 128 128 128 255 115 115 115 255 117 117 117 255 111 111 111 255 132 132 132 255 125 125 125
255 98 98 98 255 118 118 118 255 153 153 153 255 157 157 157 255 91 91 91 255 63 63 63 255"""
*/

// The formats are launch arguments, so the switches vanish when the kernel is specialised.
float3 unpack(uint p, int format) {
    switch (format) {
    case 0: return (float3)(p >> 11 & 31, p >> 6 & 31, p >> 1 & 31) * (1.0f / 31);
    case 1: return (float3)(p >> 12 & 15, p >> 8 & 15, p >> 4 & 15) * (1.0f / 15);
    default: return convert_float3(as_uchar4(p).xyz) * (1.0f / 255);
    }
}

kernel void colorspace(global uchar4 *out, global const uint *in, int from, int to) {
    float3 c = unpack(in[get_global_id(0)], from);
    switch (to) {
    case 0: c = c.zyx; break;
    case 1: c = dot(c, (float3)(0.299f, 0.587f, 0.114f)); break;
    }
    out[get_global_id(0)] = convert_uchar4_sat_rte((float4)(c, 1.0f) * 255.0f);
}
