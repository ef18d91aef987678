/* trefoil-test 1
# Shuffles of every element size, from lanes that only the data decides. Each work-item gives the
# number of its results that are right.
options = "-cl-std=CL3.0"

[[launch]]
global = [64]
local = [64]
args.choice = "random:64"
args.right = "zeros:64"
expect.right = """
5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5
5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5 5"""
*/

#define OF(T, lane) ((T)(0x9e3779b97f4a7c15 * (lane + 1)))
#define IS_RIGHT(T) (sub_group_shuffle(OF(T, own), from) == OF(T, from))

kernel void k(global const uint *choice, global int *right) {
    size_t g = get_global_id(0);
    uint own = get_sub_group_local_id(), from = choice[g] % get_sub_group_size();
    right[g] = IS_RIGHT(char) + IS_RIGHT(short) + IS_RIGHT(int) + IS_RIGHT(long) + IS_RIGHT(double);
}
