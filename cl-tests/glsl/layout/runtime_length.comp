/* trefoil-test 1
[[launch]]
global = [8]
args.scale = "2"
args.rows = "iota:5"
args.lengths = "zeros:2"
expect.lengths = "5 2"
expect.rows = "0 2 4 6 8 10 12 14 16 18 20 22 24 26 28"

[[launch]]
global = [8]
args.scale = "3"
args.rows = "1 1 1"
args.lengths = "zeros:7"
expect.lengths = "1 7 0 0 0 0 0"
expect.rows = "3 3 3"
*/

#version 450
layout(local_size_x = 8) in;
layout(binding = 1) buffer Table { int scale; ivec3 rows[]; };
layout(binding = 0) buffer Lengths { int lengths[]; };

int count() { return rows.length(); }

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < count()) rows[i] *= scale;
    if (i == 0) {
        lengths[0] = count();
        lengths[1] = lengths.length();
    }
}
