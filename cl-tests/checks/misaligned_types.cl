/* trefoil-test 1
# A type that is declared with less alignment is held to just that.
options = "-cl-std=CL3.0"
route = "llvm"

[[launch]]
kernel = "ok_in_a_private_array"
global = [1]
args.out = "zeros:2"
args.at = "1"
expect.out = "67305985, 0"

[[launch]]
kernel = "plain_type"
global = [1]
args.out = "zeros:2"
args.at = "1"
*/

typedef int __attribute__((aligned(1))) Anywhere;

kernel void ok_in_a_private_array(global int *out, int at) {
    char bytes[8];
    for (int i = 0; i < 8; i++) bytes[i] = i;
    out[0] = *(Anywhere *)(bytes + at);
}

kernel void plain_type(global int *out, int at) {
    *(global int *)((global char *)out + at) = 1; // report: misaligned
}
