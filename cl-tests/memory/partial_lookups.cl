/* trefoil-test 1
# Work-items that skip a lookup have wild indices, and the part that all share points far outside.
reference = '''
i = g * 7 % 23
out = np.where(g % 3 > 0, 101 * table[i] + 10000 * table[i % 11 * 2 + 1], -1)
'''

[[launch]]
global = [32]
args.out = "zeros:32"
args.table = "iota:23"
args.far = "300000000"
expect.out = """
-1 150707 71414 -1 110505 31212 -1 70303 211010 -1 30101 170808 -1 12222 130606 -1 192020 90404 -1
151818 50202 -1 111616 10000 -1 71414 212121 -1 31212 171919 -1 211010"""
*/

kernel void k(global int *out, global const int *table, int far) {
    int g = get_global_id(0), i = g % 3 ? g * 7 % 23 : (g & 1 ? far : -far);
    int sum = -1;
    if (g % 3) {
        sum = table[(long)-far + (i + far)] + 100 * table[(long)far + (i - far)];
        sum += 10000 * vload2(i % 11, table).y;
    }
    out[g] = sum;
}
