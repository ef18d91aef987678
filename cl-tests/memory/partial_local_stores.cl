/* trefoil-test 1
# A store to local memory by some work-items leaves the others' elements, and the next array, alone.
reference = '''
l = g % 32
words = np.where(l % 3 == 0, 100 + l, l)
octets = np.where(l % 5 < 2, 7, 1)
tail = np.where(l % 13 % 2 == 0, 5, 2)
out = words + 1000 * octets + 10000 * tail + 100000 * np.where(l >= 20, 3, 4)
'''

[[launch]]
global = [64]
local = [32]
args.out = "zeros:64"
args.given = "local:256"
expect.out = """
457100 427001 451002 421103 451004 427005 457106 421007 451008 421109 457010 427011 451112 451013
421014 457115 427016 451017 421118 451019 327020 357121 321022 351023 321124 357025 357026 321127
351028 321029 357130 327031 457100 427001 451002 421103 451004 427005 457106 421007 451008 421109
457010 427011 451112 451013 421014 457115 427016 451017 421118 451019 327020 357121 321022 351023
321124 357025 357026 321127 351028 321029 357130 327031"""
*/

kernel void k(global int *out, local long *given) {
    local int words[32];
    local short tail[13];
    local uchar octets[32];
    int l = get_local_id(0);
    words[l] = l;
    octets[l] = 1;
    given[l] = 4;
    if (l < 13) tail[l] = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l % 3 == 0) words[l] = 100 + l;
    if (l % 5 < 2) octets[l] = 7;
    if (l < 13 && l % 2 == 0) tail[l] = 5;
    if (l >= 20) given[l] = 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = words[l] + 1000 * octets[l] + 10000 * tail[l % 13] + 100000 * given[l];
}
