/* trefoil-test 1
# A narrow index wraps in the middle of a run of work-items, so its accesses are not contiguous.
reference = '''
out = inp[(g + start) % 256] + inp[128 + (g + 100).astype(np.int8).astype(int)] * 1000
'''

[[launch]]
global = [64]
local = [64]
args.in = "iota:256"
args.start = "243"
args.out = "zeros:64"
expect.out = """
228243 229244 230245 231246 232247 233248 234249 235250 236251 237252 238253 239254 240255 241000
242001 243002 244003 245004 246005 247006 248007 249008 250009 251010 252011 253012 254013 255014 15
1016 2017 3018 4019 5020 6021 7022 8023 9024 10025 11026 12027 13028 14029 15030 16031 17032 18033
19034 20035 21036 22037 23038 24039 25040 26041 27042 28043 29044 30045 31046 32047 33048 34049
35050"""
*/

kernel void k(global const int *in, int start, global int *out) {
    int g = get_global_id(0);
    out[g] = in[(uchar)(g + start)] + (in + 128)[(char)(g + 100)] * 1000;
}
