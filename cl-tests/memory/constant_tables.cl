/* trefoil-test 1
# Constants of the program: arrays, structs, strings and pointers to other constants.
reference = '''
letters = np.array([ord("zeroone"[[0, 4][n % 2] + n % 3]) for n in g])
out = np.array([2, 3, 5, 7, 11])[g % 5] * 1000 + letters + np.array([7, 6])[g % 2] * scale[1]
'''

[[launch]]
global = [20]
args.scale = "0 100000"
args.out = "zeros:20"
expect.out = """
702122 603110 705114 607111 711101 602101 703122 605110 707114 611111 702101 603101 705122 607110
711114 602111 703101 605101 707122 611110"""
*/

typedef struct { char factor; constant int *prime; } entry_t;

constant int primes[] = { 2, 3, 5, 7, 11 };
constant entry_t entries[] = { { 1, &primes[3] }, { 2, primes + 1 } };
constant char zero[] = "zero", one[] = "one";
constant char *constant names[] = { zero, one };

kernel void k(constant int *scale, global int *out) {
    size_t g = get_global_id(0);
    entry_t entry = entries[g % 2];
    out[g] = primes[g % 5] * 1000 + names[g % 2][g % 3] + entry.factor * *entry.prime * scale[1];
}
