/* trefoil-test 1
# No report. Only one work-item uses a local scalar; a hoisted load must not be a race.
reference = '''
out = np.where(g % 16 == 3, inp[:rounds].sum(), 0)
'''

[[launch]]
global = [32]
local = [16]
args.in = """
1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32"""
args.rounds = "4"
args.out = "zeros:32"
expect.out = "0 0 0 10 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 10 0 0 0 0 0 0 0 0 0 0 0 0"
*/

kernel void k(global const int *in, int rounds, global int *out) {
    local int note;
    bool owner = get_local_id(0) == 3;
    int kept = 0;
    if (owner) note = 0;
    for (int r = 0; r < rounds; r++)
        if (owner) note += in[r];
    if (owner) kept = note;
    out[get_global_id(0)] = kept;
}
