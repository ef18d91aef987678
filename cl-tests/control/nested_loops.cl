/* trefoil-test 1
# Work-items leave nested loops at different times, by break, continue and return.
reference = '''
def search(n):
    total = 0
    for i in range(n % 9):
        if i == 2: continue
        for j in range(10):
            if i * j > n: break
            if total > 60: return -total
            total += j
    return total
out = [search(int(n)) for n in g]
'''

[[launch]]
global = [48]
local = [24]
args.out = "zeros:48"
expect.out = """
0 45 48 51 56 -61 -66 -66 -66 0 45 -66 -66 -66 -66 -66 -66 -66 0 45 -66 -66 -66 -66 -66 -66 -66 0 45
-66 -66 -66 -66 -66 -66 -66 0 45 -66 -66 -66 -66 -66 -66 -66 0 45 -66"""
*/

int search(int n) {
    int total = 0;
    for (int i = 0; i < n % 9; i++) {
        if (i == 2) continue;
        for (int j = 0; j < 10; j++) {
            if (i * j > n) break;
            if (total > 60) return -total;
            total += j;
        }
    }
    return total;
}

kernel void k(global int *out) { out[get_global_id(0)] = search(get_global_id(0)); }
