/* trefoil-test 2
check = "all"

[[launch]]
global = [4]
args = { in = "iota:4", by = 3, out = "zeros:4" }
expect.out = [0, 3, 6, 9]
*/

kernel void scale(global const int *in, int by, global int *out) {
    out[get_global_id(0)] = in[get_global_id(0)] * by;
}
