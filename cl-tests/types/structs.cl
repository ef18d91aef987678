/* trefoil-test 1
# Nested structs are copied whole, passed, returned and kept in arrays.
reference = '''
out = np.stack([g[::-1] % 8 + 3, g[::-1] % 8 * 100 + 2**40, 0 * g + 2, g[::-1] % 8 + 1], 1)
'''

[[launch]]
global = [16]
local = [8]
args.out = "zeros:16"
expect.out = """
10 1099511628476 2 8 9 1099511628376 2 7 8 1099511628276 2 6 7 1099511628176 2 5 6 1099511628076 2 4
5 1099511627976 2 3 4 1099511627876 2 2 3 1099511627776 2 1 10 1099511628476 2 8 9 1099511628376 2 7
8 1099511628276 2 6 7 1099511628176 2 5 6 1099511628076 2 4 5 1099511627976 2 3 4 1099511627876 2 2
3 1099511627776 2 1"""
*/

typedef struct { char tag; long wide; } inner_t;
typedef struct { short pair[2]; inner_t inner; float2 point; } outer_t;

outer_t bumped(outer_t value, int by) {
    value.inner.tag += by;
    value.inner.wide += 1L << 40;
    return value;
}

kernel void k(global long4 *out) {
    local outer_t shelf[8];
    int l = get_local_id(0);
    outer_t mine = { { 1, 2 }, { l, l * 100 }, (float2)(l, 1.0f) };
    shelf[l] = bumped(mine, 3);
    barrier(CLK_LOCAL_MEM_FENCE);
    outer_t other = shelf[7 - l];
    long sum = other.point.x + other.point.y;
    out[get_global_id(0)] = (long4)(other.inner.tag, other.inner.wide, other.pair[1], sum);
}
