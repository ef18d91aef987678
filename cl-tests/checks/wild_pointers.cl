/* trefoil-test 1
# Accesses far outside a buffer, before it, through null and by an atomic are all contained.
reference = '''
out = np.where(g >= 2, inp[g - 2], 0)
'''

[[launch]]
global = [16]
local = [8]
args.in = "iota:16"
args.absent = "null"
args.far = "1099511627776"
args.out = "zeros:16"
expect.out = "0 0 0 1 2 3 4 5 6 7 8 9 10 11 12 13"
*/

kernel void k(global int *in, global int *absent, long far, global int *out) {
    int g = get_global_id(0);
    int sum = in[g - 2]; // report: oob-read
    sum += in[far + g]; // report: oob-read
    sum += absent[g]; // report: oob-read
    in[g - far] = 1; // report: oob-write
    atomic_inc(&in[16]); // report: oob-write
    out[g] = sum;
}
