/* trefoil-test 1
# A divergent switch with fall-through, shared and sparse cases, inside a loop.
reference = '''
for lane, v in enumerate(inp.tolist()):
    acc = 1
    for step in range(4):
        case = (v >> 3 * step & 7) ** 3
        if case == 0: acc += 10
        if case in (0, 1): acc *= 3
        elif case in (8, 343): continue
        elif case == 125: acc = -acc
        else: acc += case
        acc += step
    out[lane] = acc
'''

[[launch]]
global = [40]
args.in = "random:40"
args.out = "zeros:40"
expect.out = """
108 2 346 35 69 262 -214 204 100 263 275 157 138 3 283 219 846 129 383 258 -114 2 126 -243 228 750
65 216 410 220 -558 245 2145 503 119 -214 1 966 282 -734"""
*/

kernel void k(global const uint *in, global int *out) {
    int acc = 1;
    for (int step = 0; step < 4; step++) {
        long digit = in[get_global_id(0)] >> 3 * step & 7, cube = digit * digit * digit;
        switch (cube) {
        case 0: acc += 10; // falls through
        case 1: acc *= 3; break;
        case 8: case 343: continue;
        case 125: acc = -acc; break;
        default: acc += cube;
        }
        acc += step;
    }
    out[get_global_id(0)] = acc;
}
