/* trefoil-test 1
# The local size does not divide the global size, so the last groups of each axis are short.
# The launch with whole groups comes between two others, which cannot use the code made for it.
options = "-cl-std=CL3.0"
reference = '''
x, y = g % size[0], g // size[0]
width = np.minimum(local[0], size[0] - x // local[0] * local[0])
height = np.minimum(local[1], size[1] - y // local[1] * local[1])
out = 1000 * width * height + 100 * local[0] + y % local[1] * width + x % local[0]
'''

[[launch]]
global = [3, 1]
local = [4, 2]
args.out = "zeros:3"
expect.out = "3400 3401 3402"

[[launch]]
global = [8, 2]
local = [4, 2]
args.out = "zeros:16"
expect.out = "8400 8401 8402 8403 8400 8401 8402 8403 8404 8405 8406 8407 8404 8405 8406 8407"

[[launch]]
global = [7, 5]
local = [4, 2]
args.out = "zeros:35"
expect.out = """
8400 8401 8402 8403 6400 6401 6402 8404 8405 8406 8407 6403 6404 6405 8400 8401 8402 8403 6400 6401
6402 8404 8405 8406 8407 6403 6404 6405 4400 4401 4402 4403 3400 3401 3402"""
*/

kernel void k(global int *out) {
    local int present;
    if (get_local_linear_id() == 0) present = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&present);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_linear_id()] =
        1000 * present + 100 * get_enqueued_local_size(0) + get_local_linear_id();
}
