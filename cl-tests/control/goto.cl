/* trefoil-test 1
# Forward and backward gotos, out of a loop nest.
reference = '''
for lane in g:
    key, tries = lane, 1
    while not (hits := [10 * i + j for i in range(5) for j in range(5) if i * j == key]):
        key, tries = key // 2, tries + 1
    out[lane] = 100 * tries + hits[0]
'''

[[launch]]
global = [40]
args.out = "zeros:40"
expect.out = """
100 111 112 113 114 212 123 213 124 133 312 312 134 223 313 313 144 224 233 233 412 412 412 412 234
234 323 323 413 413 413 413 244 244 324 324 333 333 333 333"""
*/

kernel void k(global int *out) {
    int key = get_global_id(0), tries = 0, i, j;
again:
    tries++;
    for (i = 0; i < 5; i++)
        for (j = 0; j < 5; j++)
            if (i * j == key) goto found;
    key /= 2;
    goto again;
found:
    out[get_global_id(0)] = 100 * tries + 10 * i + j;
}
