/* trefoil-test 1
# One store and one real call go to a different space in each work-item.
options = "-cl-std=CL3.0"
reference = '''
space = g % 3
out = np.stack([np.where(space == k, 100 + g + 1, k) for k in range(3)] + [space], 1)
'''

[[launch]]
global = [24]
local = [12]
args.cells = "zeros:24"
args.out = "zeros:24"
expect.out = """
101 1 2 0 0 102 2 1 0 1 103 2 104 1 2 0 0 105 2 1 0 1 106 2 107 1 2 0 0 108 2 1 0 1 109 2 110 1 2 0
0 111 2 1 0 1 112 2 113 1 2 0 0 114 2 1 0 1 115 2 116 1 2 0 0 117 2 1 0 1 118 2 119 1 2 0 0 120 2 1
0 1 121 2 122 1 2 0 0 123 2 1 0 1 124 2"""
*/

__attribute__((noinline)) void bump(int *p) { *p += 1; }

kernel void k(global int *cells, global int4 *out) {
    local int shared[12];
    int g = get_global_id(0), l = get_local_id(0), own = 2;
    shared[l] = 1;
    int *p = g % 3 == 0 ? (int *)&cells[g] : g % 3 == 1 ? (int *)&shared[l] : (int *)&own;
    *p = 100 + g;
    bump(p);
    int space = to_global(p) ? 0 : to_local(p) ? 1 : to_private(p) ? 2 : -1;
    out[g] = (int4)(cells[g], shared[l], own, space);
}
