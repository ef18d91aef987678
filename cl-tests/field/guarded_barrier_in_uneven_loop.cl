/* trefoil-test 1
# A loop that holds a barrier need not have a uniform trip count.
reference = '''
out = g.reshape(3, 16)
for _ in range(shared_rounds):
    out = out + np.roll(out, -1, axis=1)
out = out.ravel()
for r in range(shared_rounds, trips.max()):
    out = np.where(r < trips, out * 3 + r, out)
'''

[[launch]]
global = [48]
local = [16]
args.trips = """
5 7 4 6 3 5 7 4 6 3 5 7 4 6 3 5 7 4 6 3 5 7 4 6 3 5 7 4 6 3 5 7 4 6 3 5 7 4 6 3 5 7 4 6 3 5 7 4"""
args.shared_rounds = "3"
args.out = "zeros:48"
expect.out = """
121 1758 87 1016 44 481 4998 207 2096 84 841 8238 327 2744 60 193 11478 447 4256 164 1561 14718 567
5336 204 1921 17958 687 6416 228 1705 12126 807 7496 284 2641 24438 927 8576 324 3001 27678 1047
9656 364 3217 25734 831"""
*/

kernel void k(global const int *trips, int shared_rounds, global uint *out) {
    local uint ring[16];
    int l = get_local_id(0), g = get_global_id(0);
    uint acc = g;
    for (int r = 0; r < trips[g]; r++) {
        if (r < shared_rounds) {
            ring[l] = acc;
            barrier(CLK_LOCAL_MEM_FENCE);
            acc += ring[(l + 1) % 16];
            barrier(CLK_LOCAL_MEM_FENCE);
        } else {
            acc = acc * 3 + r;
        }
    }
    out[g] = acc;
}
