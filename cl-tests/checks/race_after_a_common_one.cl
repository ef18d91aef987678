/* trefoil-test 1
# A race that comes too often to be counted hides no other.
[[launch]]
kernel = "late_race"
global = [64]
local = [64]
args.out = "zeros:64"
args.rounds = "400"
*/

kernel void late_race(global int *out, int rounds) {
    local int last, tile[64];
    int me = get_local_id(0);
    tile[me] = 0;
    for (int round = 0; round < rounds; round++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        last = me; // report: race
        if (round == rounds - 1) tile[me / 2] = me; // report: race
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[me] = last + tile[me];
}
