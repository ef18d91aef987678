/* trefoil-test 1
# Each work-item follows stored pointers to more objects than an engine remembers, twice over.
reference = '''
out = np.full(8, 2 * sum(range(20)) + 2 * 100)
'''

[[launch]]
global = [8]
args.out = "zeros:8"
args.last = "100"
expect.out = "580 580 580 580 580 580 580 580"
*/

#define FIVE(do, n) do(n##0) do(n##1) do(n##2) do(n##3) do(n##4)
#define ALL(do) FIVE(do, a) FIVE(do, b) FIVE(do, c) FIVE(do, d)
#define DECLARE(name) int name = count; table[count++] = &name;

kernel void k(global int *out, int last) {
    int *table[21], count = 0, sum = 0;
    ALL(DECLARE)
    table[count] = &last;
    for (int i = 0; i < 42; i++) sum += *table[(i + get_global_id(0)) % 21];
    out[get_global_id(0)] = sum;
}
