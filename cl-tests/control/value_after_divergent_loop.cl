/* trefoil-test 1
# A counter that is uniform inside a loop differs between work-items once they have left it.
reference = '''
for lane in g:
    n, steps, before, last = lane + 1, 0, 0, 1
    while n != 1:
        n, steps = (3 * n + 1 if n % 2 else n // 2), steps + 1
        before, last = last, before
    out[lane] = steps, before
'''

[[launch]]
global = [40]
args.out = "zeros:40"
expect.out = """
0 0 1 1 7 1 2 0 5 1 8 0 16 0 3 1 19 1 6 0 14 0 9 1 9 1 17 1 17 1 4 0 12 0 20 0 20 0 7 1 7 1 15 1 15
1 10 0 23 1 10 0 111 1 18 0 18 0 18 0 106 0 5 1 26 0 13 1 13 1 21 1 21 1 21 1 34 0 8 0"""
*/

kernel void k(global int2 *out) {
    int n = get_global_id(0) + 1, steps = 0, before = 0, last = 1;
    while (n != 1) {
        n = n % 2 ? 3 * n + 1 : n / 2;
        steps++;
        int swap = before;
        before = last;
        last = swap;
    }
    out[get_global_id(0)] = (int2)(steps, before);
}
