/* trefoil-test 1
# Accesses that lack the alignment of their type.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "vector_from_scalars"
global = [1]
local = [1]
args.in = "iota:64"
args.out = "zeros:64"

[[launch]]
kernel = "word_in_local_bytes"
global = [1]
local = [1]
args.at = "2"
args.out = "zeros:64"

[[launch]]
kernel = "atomic_on_a_half_word"
global = [1]
local = [1]
args.halves = "zeros:64"

[[launch]]
kernel = "constant_offsets"
global = [1]
args.out = "zeros:1"
*/

kernel void vector_from_scalars(global const int *in, global int4 *out) {
    *out = *(global const int4 *)(in + 1); // report: misaligned
}

kernel void word_in_local_bytes(int at, global int *out) {
    local uchar bytes[16] __attribute__((aligned(4)));
    *(local int *)(bytes + at) = 7; // report: misaligned
    *out = bytes[at];
}

kernel void constant_offsets(global int *out) {
    local short shared[8];
    uchar own[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    *(local int *)(shared + 1) = 7; // report: misaligned
    *out = *(int *)(own + 1);       // report: misaligned
}

kernel void atomic_on_a_half_word(global short *halves) {
    atomic_inc((global int *)(halves + 1)); // report: misaligned
}
