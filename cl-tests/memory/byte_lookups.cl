/* trefoil-test 1
# Bytes from anywhere in a table, up to its ends, and from a pointer that is not aligned.
reference = '''
i = g * 7 % 23
table = table.astype(int)
out = table[i] + 100 * table[skip + i % 5 * 4] * (g % 3 > 0)
'''

[[launch]]
global = [32]
args.out = "zeros:32"
args.table = "iota:23"
args.skip = "6"
expect.out = """
0 1407 2214 21 605 1412 19 1803 610 17 1001 1808 15 1422 1006 13 620 2204 11 1818 1402 9 1016 600 7
2214 1021 5 1412 2219 3 610"""
expect.table = "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22"
*/

kernel void k(global int *out, global const uchar *table, int skip) {
    int g = get_global_id(0), i = g * 7 % 23;
    int sum = table[i];
    if (g % 3) sum += 100 * (table + skip)[(size_t)(i % 5) * 4];
    out[g] = sum;
}
