/* trefoil-test 1
[[launch]]
global = [1]
args.line = "iota:4"
args.volume = "iota:2x3x4"
args.layers = "iota:2x2x3"
args.cube = "iota:2x2"
args.seen = "zeros:8"
expect.seen = "2 23 21 13 0 234 223 4"
*/

#version 450
layout(binding = 0) buffer Seen { int seen[]; };
layout(binding = 1, r32i) uniform iimage1D line;
layout(binding = 2, r16f) uniform image3D volume;
layout(binding = 3, rg8ui) uniform uimage2DArray layers;
layout(binding = 4, r32f) uniform imageCube cube;

int digits(ivec3 v) { return 100 * v.x + 10 * v.y + v.z; }

void main() {
    seen[0] = imageLoad(line, 2).x;
    seen[1] = int(imageLoad(volume, ivec3(1, 2, 3)).x);
    seen[2] = int(imageLoad(layers, ivec3(0, 1, 2)).y);
    seen[3] = int(imageLoad(cube, ivec3(1, 0, 3)).x);
    seen[4] = imageLoad(line, 4).x;
    seen[5] = digits(imageSize(volume));
    seen[6] = digits(imageSize(layers));
    seen[7] = imageSize(line);
}
