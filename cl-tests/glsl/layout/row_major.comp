/* trefoil-test 1
[[launch]]
global = [1]
args.Given = "float:iota:12"
args.Written = "float:zeros:8"
args.seen = "zeros:3"
expect.seen = "1 3 5 7 20 23"
expect.Written = "0 1 0 0 4 5 0 0"
*/

#version 450
layout(std430, binding = 1) readonly buffer Given { layout(row_major) mat2x4 tall; layout(column_major) mat2 wide; };
layout(std140, binding = 2) buffer Written { layout(row_major) mat2 copy; };
layout(binding = 0) buffer Seen { vec2 seen[]; };

void main() {
    seen[0] = tall[1].xy;
    seen[1] = tall[1].zw;
    seen[2] = vec2(wide[1][0] * 2, wide[1][1] + wide[0][1] + 3);
    copy = mat2(tall[0].xz, tall[1].xz);
}
