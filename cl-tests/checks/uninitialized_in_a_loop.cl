/* trefoil-test 1
# A variable that is declared in a loop starts anew in each round. clang's SPIR-V does not say where that is.
options = "-cl-std=CL3.0"
route = "llvm"

[[launch]]
kernel = "scalar_from_the_last_round"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"

[[launch]]
kernel = "array_from_the_last_round"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"

[[launch]]
kernel = "ok_declared_outside"
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
expect.out = "18 18 18 18 18 18 18 18 18 18 18 18 18 18 18 18"
*/

kernel void scalar_from_the_last_round(global const int *in, global int *out) {
    for (int i = 0; i < in[3]; i++) {
        int best;
        if (i == 0) best = in[5];
        out[get_global_id(0)] += best; // report: uninit
    }
}

kernel void array_from_the_last_round(global const int *in, global int *out) {
    for (int i = 0; i < in[3]; i++) {
        int seen[40];
        seen[i] = i;
        out[get_global_id(0)] += seen[in[0]]; // report: uninit
    }
}

kernel void ok_declared_outside(global const int *in, global int *out) {
    int best;
    for (int i = 0; i < in[3]; i++) {
        struct { char tag; int value; } pair = {1, i}, copy = pair;
        int row[4] = {i};
        if (i == 0) best = in[5];
        out[get_global_id(0)] += best + copy.value + row[in[3]];
    }
}
