/* trefoil-test 1
# A function that holds a barrier is called from two places and from a loop.
reference = '''
turn = lambda v, by: np.roll(v.reshape(-1, local[0]), -by, axis=1).ravel()
out = turn(g, 1)
for by in range(rounds):
    out = out + turn(out, by)
'''

[[launch]]
global = [2]
local = [1]
args.rounds = "3"
args.ring = "local:4"
args.out = "zeros:2"
expect.out = "0 8"

[[launch]]
global = [14]
local = [7]
args.rounds = "3"
args.ring = "local:28"
args.out = "zeros:14"
expect.out = "20 28 36 30 24 18 12 76 84 92 86 80 74 68"

[[launch]]
global = [100]
local = [50]
args.rounds = "3"
args.ring = "local:200"
args.out = "zeros:100"
expect.out = """
20 28 36 44 52 60 68 76 84 92 100 108 116 124 132 140 148 156 164 172 180 188 196 204 212 220 228
236 244 252 260 268 276 284 292 300 308 316 324 332 340 348 356 364 372 380 288 196 104 12 420 428
436 444 452 460 468 476 484 492 500 508 516 524 532 540 548 556 564 572 580 588 596 604 612 620 628
636 644 652 660 668 676 684 692 700 708 716 724 732 740 748 756 764 772 780 688 596 504 412"""
*/

__attribute__((noinline)) int turn(local int *ring, int v, int by) {
    int l = get_local_id(0);
    ring[l] = v;
    barrier(CLK_LOCAL_MEM_FENCE);
    v = ring[(l + by) % get_local_size(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    return v;
}

kernel void k(int rounds, local int *ring, global int *out) {
    int v = turn(ring, get_global_id(0), 1);
    for (int by = 0; by < rounds; by++) v += turn(ring, v, by);
    out[get_global_id(0)] = v;
}
