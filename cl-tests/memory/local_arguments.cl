/* trefoil-test 1
# Local arguments and local variables each get their own aligned memory.
reference = '''
mirror = 4 - g % 5
out = mirror + 10 * mirror + 400 * mirror
'''

[[launch]]
global = [10]
local = [5]
args.bytes = "local:5"
args.wide = "local:160"
args.out = "zeros:10"
expect.out = "1644 1233 822 411 0 1644 1233 822 411 0"
*/

kernel void k(local uchar *bytes, local long4 *wide, global int *out) {
    local short own[5];
    int l = get_local_id(0);
    bytes[l] = l;
    own[l] = 10 * l;
    wide[l] = (long4)(1, 2, 3, 4) * 100 * l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = bytes[4 - l] + own[4 - l] + wide[4 - l].w + (uintptr_t)wide % 32;
}
