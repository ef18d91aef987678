/* trefoil-test 1
# Built-ins that ask about a generic pointer or write through one, in a different space per lane.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "spaces"
global = [3]
local = [3]
args.out = "zeros:12"
expect.out = "1 0 0 0  0 1 0 1  0 0 1 0"

[[launch]]
kernel = "second_results"
global = [3]
local = [3]
args.in = "12 -7 0.75"
args.cells = "zeros:3"
args.out = "zeros:12"
expect.out = "0.75 4 2 2  -0.875 3 -2 -1  0.75 0 0.75 0"
*/

kernel void spaces(global int *out) {
    local int shared;
    int own, me = get_local_id(0);
    int *p = me == 0 ? (int *)out : me == 1 ? (int *)&shared : &own;
    bool fenced_locally = get_fence(p) == CLK_LOCAL_MEM_FENCE;
    int4 answers = (int4)(to_global(p) != 0, to_local(p) != 0, to_private(p) != 0, fenced_locally);
    vstore4(answers, me, out);
}

kernel void second_results(global const float *in, global int *cells, global float *out) {
    local int shared;
    int own, me = get_local_id(0);
    int *p = me == 0 ? (int *)cells : me == 1 ? (int *)&shared : &own;
    out[4 * me] = frexp(in[me], p);
    out[4 * me + 1] = *p;
    out[4 * me + 2] = remquo(in[me], 5.0f, p);
    out[4 * me + 3] = *p;
}
