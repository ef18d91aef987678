/* trefoil-test 1
# A negative constant index after one that is only known at run time, in rows of 24 and 12 bytes.
reference = '''
out = [numbers[1] + 30, 4]
'''

[[launch]]
global = [1]
args.out = "zeros:2"
args.numbers = "1 2 3 4 5 6"
args.count = "2"
expect.out = "32 4"
*/

typedef struct { global int *pointer; long first, second; } entry_t;

kernel void k(global int *out, global int *numbers, int count) {
    entry_t entries[2] = {{numbers, 10, 20}, {numbers + 1, 30, 40}};
    out[0] = *entries[count / 2].pointer + (entries + count)[-1].first;

    int plain[2][3] = {{1, 2, 3}, {4, 5, 6}};
    out[1] = (plain + count)[-1][0];
}
