/* trefoil-test 1
# Ids, ballots, shuffles and a barrier, in sub-groups of 32.
options = "-cl-std=CL3.0"
reference = '''
i = np.arange(64)
lane, first = i % 32, i // 32 * 32
if kernel == "ids":
    i = i[:40]
    out = np.where(i < 32, 32, 8) * 1000000 + 2 * 100000 + i // 32 * 10000 + 32 * 100 + i % 32
elif kernel == "ballots":
    chosen = i % 3 == 0
    rank = np.concatenate([np.cumsum(part) - part for part in np.split(chosen, 2)])
    out = np.where(chosen, rank + 100 * (rank == 0) + 1000 * np.where(i < 32, 30, 31) + 100000 * np.where(i < 32, 0, 33), 0)
else:
    swapped = inp[i ^ 5]
    rotated = inp[first + (lane + 7) % 32]
    chosen = inp[first + inp % 32] + inp[first + 3]
    mirrored = inp[first + 31 - lane]
'''

[[launch]]
kernel = "ids"
global = [40]
local = [40]
args.out = "zeros:40"
expect.out = """
32203200 32203201 32203202 32203203 32203204 32203205 32203206 32203207 32203208 32203209 32203210
32203211 32203212 32203213 32203214 32203215 32203216 32203217 32203218 32203219 32203220 32203221
32203222 32203223 32203224 32203225 32203226 32203227 32203228 32203229 32203230 32203231 8213200
8213201 8213202 8213203 8213204 8213205 8213206 8213207"""

[[launch]]
kernel = "ballots"
global = [64]
local = [64]
args.out = "zeros:64"
expect.out = """
30100 0 0 30001 0 0 30002 0 0 30003 0 0 30004 0 0 30005 0 0 30006 0 0 30007 0 0 30008 0 0 30009 0 0
30010 0 0 3331100 0 0 3331001 0 0 3331002 0 0 3331003 0 0 3331004 0 0 3331005 0 0 3331006 0 0
3331007 0 0 3331008 0 0 3331009 0 0 3331010"""

[[launch]]
kernel = "shuffles"
global = [32, 2]
local = [32, 2]
args.in = "random:64"
args.swapped = "zeros:64"
args.rotated = "zeros:64"
args.chosen = "zeros:64"
args.mirrored = "zeros:64"
expect.swapped = """
21451 6969 50564 11394 28280 57888 63627 1732 36383 34337 33979 46414 62392 16101 49875 25982 43267
56065 21577 60917 50127 32041 55322 13414 61010 41712 14205 61801 37726 56700 16594 27064 15420
16766 20393 28185 1368 3197 26979 53844 60654 52230 26894 16004 4943 34027 4800 2012 982 8344 39705
51538 8883 30534 57126 58333 22000 60793 57941 15872 53060 12326 49118 62629"""
expect.rotated = """
50564 16101 62392 25982 49875 34337 36383 46414 33979 32041 50127 13414 55322 56065 43267 60917
21577 56700 37726 27064 16594 41712 61010 61801 14205 57888 28280 1732 63627 6969 21451 11394 20393
34027 4943 2012 4800 52230 60654 16004 26894 30534 8883 58333 57126 8344 982 51538 39705 12326 53060
62629 49118 60793 22000 15872 57941 3197 1368 53844 26979 16766 15420 28185"""
expect.chosen = """
55979 54791 5060 47966 35817 47966 65359 5060 19542 54791 59892 53413 26371 12296 44505 14685 60483
32070 9485 25155 26371 61718 41358 60483 39803 59892 54791 11505 30132 11505 60483 59101 48979 39305
35323 53958 42851 22236 14503 31922 31779 53873 22236 30176 55164 42983 43745 42983 55164 18569
48979 55164 39305 12981 19776 14503 55164 43745 42399 42851 14503 57513 30176 27961"""
expect.mirrored = """
14205 61801 61010 41712 16594 27064 37726 56700 21577 60917 43267 56065 55322 13414 50127 32041
33979 46414 36383 34337 49875 25982 62392 16101 50564 11394 21451 6969 63627 1732 28280 57888 57941
15872 22000 60793 49118 62629 53060 12326 39705 51538 982 8344 57126 58333 8883 30534 26894 16004
60654 52230 4800 2012 4943 34027 20393 28185 15420 16766 26979 53844 1368 3197"""
*/

kernel void ids(global uint *out) {
    out[get_global_id(0)] = get_sub_group_size() * 1000000 + get_num_sub_groups() * 100000 +
                            get_sub_group_id() * 10000 + get_max_sub_group_size() * 100 +
                            get_sub_group_local_id();
}

kernel void ballots(global uint *out) {
    uint i = get_global_id(0);
    if (i % 3 == 0) {
        uint4 here = sub_group_ballot(1);
        out[i] = sub_group_ballot_exclusive_scan(here) + 100 * !!sub_group_elect() +
                 1000 * sub_group_ballot_find_msb(here) + 100000 * sub_group_broadcast_first(i);
    }
}

kernel void shuffles(global const ushort *in, global ushort *swapped, global ushort *rotated,
                     global ushort *chosen, global ushort *mirrored) {
    local ushort tile[64];
    size_t i = get_local_linear_id();
    swapped[i] = sub_group_shuffle_xor(in[i], 5);
    rotated[i] = sub_group_rotate(in[i], 7);
    chosen[i] = sub_group_shuffle(in[i], in[i] % 32) + sub_group_broadcast(in[i], 3);
    tile[i] = in[i];
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    mirrored[i] = tile[i ^ 31];
}
