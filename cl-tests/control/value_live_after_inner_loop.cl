/* trefoil-test 1
# `step` is made before the outer loop and last named early in it, but every round needs it.
reference = '''
for lane in g:
    total = 0
    for round in range(3):
        total += (lane * 3 + 1) * (round + 1)
        total += sum(i ^ round for i in range(lane))
        total = ((total + 1) ^ (total + 2) ^ (total * 3) ^ (total * 5) ^ (total * 7)) & 255
    out[lane] = total
'''

[[launch]]
global = [4]
args.rounds = "3"
args.out = "zeros:4"
expect.out = "11 32 22 29"
*/

kernel void k(int rounds, global int *out) {
    int lane = get_global_id(0), step = lane * 3 + 1, total = 0;
    for (int round = 0; round < rounds; round++) {
        total += step * (round + 1);
        for (int i = 0; i < lane; i++) total += i ^ round;
        int a = total + 1, b = total + 2, c = total * 3, d = total * 5, e = total * 7;
        total = (a ^ b ^ c ^ d ^ e) & 255;
    }
    out[lane] = total;
}
