/* trefoil-test 1
# A strided loop gives some work-items one more barrier than others.

[[launch]]
global = [32]
local = [16]
args.n = "70"
args.data = "iota:70"
*/

kernel void k(int n, global int *data) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        data[i] *= 2;
        barrier(CLK_GLOBAL_MEM_FENCE); // report: barrier-divergence
    }
}
