/* trefoil-test 1
# The JIT runs such work-items in pairs. The last one, the second of its pair, reads out of bounds.
reference = '''
x = y = np.append(inp, [0] * 16)
for _ in range(12):
    y = y * -2 + x
out = y
'''

[[launch]]
global = [6]
local = [2]
args.in = "iota:5"
args.out = "zeros:6"
expect.out = """
0.0 2731.0 5462.0 8193.0 10924.0 13655.0 16386.0 19117.0 21848.0 24579.0 27310.0 30041.0 32772.0
35503.0 38234.0 40965.0 43696.0 46427.0 49158.0 51889.0 54620.0 57351.0 60082.0 62813.0 65544.0
68275.0 71006.0 73737.0 76468.0 79199.0 81930.0 84661.0 87392.0 90123.0 92854.0 95585.0 98316.0
101047.0 103778.0 106509.0 109240.0 111971.0 114702.0 117433.0 120164.0 122895.0 125626.0 128357.0
131088.0 133819.0 136550.0 139281.0 142012.0 144743.0 147474.0 150205.0 152936.0 155667.0 158398.0
161129.0 163860.0 166591.0 169322.0 172053.0 174784.0 177515.0 180246.0 182977.0 185708.0 188439.0
191170.0 193901.0 196632.0 199363.0 202094.0 204825.0 207556.0 210287.0 213018.0 215749.0 0.0 0.0
0.0 0.0 0.0 0.0 0.0 0.0 0.0 0.0 0.0 0.0 0.0 0.0 0.0 0.0"""
*/

#define THRICE(step) step step step
#define TWELVE(step) THRICE(step step step step)

kernel void k(global const float16 *in, global float16 *out) {
    float16 x = in[get_global_id(0)], y = x; // report: oob-read
    TWELVE(y = y * -2 + x;)
    out[get_global_id(0)] = y;
}
