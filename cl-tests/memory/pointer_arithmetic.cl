/* trefoil-test 1
# Differences, comparisons, negative indices, byte views and round trips through integers.
reference = '''
bytes = inp.view(np.uint8)
out = np.stack([g - 15, g < 8, inp[15 - g], inp[g], bytes[4 * g + 1], 0 * g + 1], 1)
'''

[[launch]]
global = [16]
args.in = "random:16"
args.absent = "null"
args.out = "zeros:96"
expect.out = """
-15 1 -2068103273 -501176263 168 1 -14 1 -1253175530 1853398634 158 1 -13 1 -1910540971 113532184 93
1 -12 1 -2044616641 -125060952 184 1 -11 1 -1026349344 456755562 137 1 -10 1 1702816989 1405853452
159 1 -9 1 -206026612 746756798 154 1 -8 1 1055226000 -981200070 19 1 -7 0 -981200070 1055226000 120
1 -6 0 746756798 -206026612 72 1 -5 0 1405853452 1702816989 236 1 -4 0 456755562 -1026349344 38 1 -3
0 -125060952 -2044616641 160 1 -2 0 113532184 -1910540971 117 1 -1 0 1853398634 -1253175530 15 1 0 0
-501176263 -2068103273 63 1"""
*/

kernel void k(global const int *in, global const int *absent, global int *out) {
    int g = get_global_id(0);
    global const int *mine = in + g, *last = in + 15;
    out += 6 * g;
    out[0] = mine - last;
    out[1] = mine < in + 8;
    out[2] = last[-g];
    out[3] = *(global const int *)((uintptr_t)in + 4 * g);
    out[4] = ((global const uchar *)mine)[1];
    out[5] = !absent && mine;
}
