/* trefoil-test 1
# Values of many types, a flag and a pointer stay alive across barriers in a 3D work-group.
reference = '''
mirror = g // 30 * 30 + 29 - g % 30
out = np.where(g % 2, inp[:, 3], inp[:, 0]) + g % 128 + g // 4 + mirror
'''

[[launch]]
global = [5, 3, 4]
local = [5, 3, 2]
args.in = "iota:60"
args.stage = "zeros:60"
args.out = "zeros:60"
expect.out = """
29 36 37 44 46 53 54 61 63 70 71 78 80 87 88 95 97 104 105 112 114 121 122 129 131 138 139 146 148
155 216 223 225 232 233 240 242 249 250 257 259 266 267 274 276 283 284 291 293 300 301 308 310 317
318 325 327 334 335 342"""
*/

kernel void k(global const float4 *in, global int *stage, global long *out) {
    size_t g = (get_global_id(2) * 3 + get_global_id(1)) * 5 + get_global_id(0);
    float4 vector = in[g];
    bool odd = (int)vector.x / 4 % 2;
    char small = vector.x / 4;
    double wide = vector.x / 16.0;
    global long *mine = out + small;
    stage[g] = g;
    barrier(CLK_GLOBAL_MEM_FENCE);
    int mirror = stage[g / 30 * 30 + 29 - g % 30];
    barrier(CLK_LOCAL_MEM_FENCE);
    *mine = (odd ? vector.w : vector.x) + small + (long)wide + mirror;
}
