/* trefoil-test 1
# Counters and flat ids whose range is known need no check, but one step too far still does.
reference = '''
x, y = g % 8, g // 8
tile = inp.reshape(-1, 4)
rows = sum(tile[k * 8 + x] * [1, 2, 3, 4] * (k + 1) for k in range(0, 8, 3)).sum(1)
out = rows + 1000 * (g % 16) + 100000 * (g // 16) + sum(tile[8 * k + 7, 0] for k in range(8))
'''

[[launch]]
global = [8, 8]
local = [8, 8]
args.out = "zeros:64"
args.in = "iota:256"
expect.out = """
18640 20120 21600 23080 24560 26040 27520 29000 26640 28120 29600 31080 32560 34040 35520 37000
118640 120120 121600 123080 124560 126040 127520 129000 126640 128120 129600 131080 132560 134040
135520 137000 218640 220120 221600 223080 224560 226040 227520 229000 226640 228120 229600 231080
232560 234040 235520 237000 318640 320120 321600 323080 324560 326040 327520 329000 326640 328120
329600 331080 332560 334040 335520 337000"""
*/

kernel void k(global int *out, global const int4 *in) {
    local int4 tile[64];
    volatile int flat = get_local_id(0) + 8 * get_local_id(1);
    tile[flat] = in[flat];
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = 1000 * (flat % 16) + 100000 * (flat / 16);
    for (int k = 0; k < 8; k += 3) {
        int4 value = tile[k * 8 + flat % 8];
        sum += (value.x + 2 * value.y + 3 * value.z + 4 * value.w) * (k + 1);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int k = 0; k <= 8; k++) {
        sum += tile[8 * k + 7].x; // report: oob-read
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[flat] = sum;
}
