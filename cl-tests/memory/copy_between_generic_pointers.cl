/* trefoil-test 1
options = "-cl-std=CL3.0"

[[launch]]
global = [3]
local = [3]
args.rows = "zeros:24"
args.n = "16"
expect.rows = "0 1 16 3 0 5 6 7  9 9 9 9 9 9 9 9  2 1 16 3 2 5 6 7"
*/

// The first half of a row is read in one ladder, and is live through the next on the same condition.

typedef struct { uint words[8]; } Row;

__attribute__((noinline)) uint *choose(uint *p, uint *q, int first) { return first ? p : q; }

kernel void copy(global uint *rows, uint n) {
    size_t l = get_local_id(0);
    uint own[8] = {l, 1, n, 3, l, 5, 6, 7};
    local uint tile[3 * 8];
    vstore8((uint8)(l + 8), l, tile);
    uint *from = l % 3 == 1 ? (uint *)(tile + l * 8) : (uint *)own;
    *(Row *)choose(from, (uint *)(rows + l * 8), l & 8) = *(Row *)from;
}
