/* trefoil-test 1
# Real calls, nested and with side effects, are made by only some work-items.
reference = '''
steps = lambda n: sum(range(n % 7))
out = np.array([[steps(n) + steps(n + 1), n * 2] if n % 3 else [-1, 0] for n in range(len(g))])
calls = np.where(g % 3 > 0, 2, 0)
'''

[[launch]]
global = [48]
local = [16]
args.out = "zeros:48"
args.calls = "zeros:48"
expect.out = """
-1 0 1 2 4 4 -1 0 16 8 25 10 -1 0 0 14 1 16 -1 0 9 20 16 22 -1 0 15 26 0 28 -1 0 4 32 9 34 -1 0 25
38 15 40 -1 0 1 44 4 46 -1 0 16 50 25 52 -1 0 0 56 1 58 -1 0 9 62 16 64 -1 0 15 68 0 70 -1 0 4 74 9
76 -1 0 25 80 15 82 -1 0 1 86 4 88 -1 0 16 92 25 94"""
expect.calls = """
0 2 2 0 2 2 0 2 2 0 2 2 0 2 2 0 2 2 0 2 2 0 2 2 0 2 2 0 2 2 0 2 2 0 2 2 0 2 2 0 2 2 0 2 2 0 2 2"""
*/

__attribute__((noinline)) int steps(int n, global int *calls) {
    calls[get_global_id(0)]++;
    int sum = 0;
    for (int i = 0; i < n % 7; i++) sum += i;
    return sum;
}

__attribute__((noinline)) int2 both(int n, global int *calls, int *doubled) {
    *doubled = n * 2;
    return (int2)(steps(n, calls), steps(n + 1, calls));
}

kernel void k(global int2 *out, global int *calls) {
    int g = get_global_id(0), doubled = 0, sum = -1;
    if (g % 3) {
        int2 pair = both(g, calls, &doubled);
        sum = pair.x + pair.y;
    }
    out[g] = (int2)(sum, doubled);
}
