/* trefoil-test 1
# Compile time and code size must not be exponential in the number of barriers.
reference = '''
for n in range(24):
    if enabled >> n & 1:
        data = data * 3 + np.roll(data, -(n + 1))
    data = data ^ n
'''

[[launch]]
global = [32]
local = [32]
args.enabled = "0xB6D35A"
args.data = "random:32"
expect.data = """
1471645377 1541680755 1836085669 3763055951 4064783345 1630944899 3913931621 1061873507 2510787589
3081923255 4091671057 2076466799 2947132993 886784615 3799994601 618062655 3252603221 3503258003
2172579617 3963098999 456063333 2503408371 1138161633 2799275411 4132640465 367900671 676331093
859926039 1406794965 283183583 10319965 2297674631"""
*/

#define STAGE(n)                                \
    if (enabled & (1u << (n))) {                \
        slot[l] = v;                            \
        barrier(CLK_LOCAL_MEM_FENCE);           \
        v = v * 3 + slot[(l + (n) + 1) % 32];   \
        barrier(CLK_LOCAL_MEM_FENCE);           \
    }                                           \
    v ^= (n);
#define FOUR_STAGES(n) STAGE(n) STAGE(n + 1) STAGE(n + 2) STAGE(n + 3)

kernel void k(uint enabled, global uint *data) {
    local uint slot[32];
    uint l = get_local_id(0), v = data[l];
    FOUR_STAGES(0) FOUR_STAGES(4) FOUR_STAGES(8) FOUR_STAGES(12) FOUR_STAGES(16) FOUR_STAGES(20)
    data[l] = v;
}
