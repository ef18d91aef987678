/* trefoil-test 1
# Variables of the program start from their initialisers and keep their values between launches.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "take"
global = [1]
args.out = "zeros:4"
expect.out = "10 20 0 20"

[[launch]]
kernel = "add"
global = [4]
args.by = "5"

[[launch]]
kernel = "take"
global = [1]
args.out = "zeros:4"
expect.out = "15 25 20 25"
*/

global int slots[4] = { 10, 20 };
global atomic_int total;
global int *global second = &slots[1];

kernel void add(int by) {
    slots[get_global_id(0)] += by;
    atomic_fetch_add(&total, by);
}

kernel void take(global int *out) {
    vstore4((int4)(slots[0], slots[1], atomic_load(&total), *second), 0, out);
}
