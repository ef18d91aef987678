/* trefoil-test 1
reference = '''
expect["moved"] = np.einsum("ncr,nc->nr", turns, points)
expect["flipped"] = turns.transpose(0, 2, 1)
'''

[[launch]]
global = [4]
args.turns = "random:4"
args.points = "random:4"
args.moved = "zeros:4"
args.flipped = "zeros:4"
tolerance = 1e-6
expect.moved = "0.57498664 0.5675434 0.7717661 1.0691122 1.0981379 0.8599348 0.17166182 0.4571982"
expect.flipped = """
0.9803961 0.50054336 0.31650436 0.36832708 0.85785156 0.68719757 0.44297814 0.14162016 0.6306158
0.45865476 0.43211222 0.6621804 0.317567 0.93689775 0.63642436 0.38827497 0.39037842 0.7118412
0.6364281 0.24146903 0.15530056 0.052897453 0.54018575 0.6726703"""
*/

#version 450
layout(local_size_x = 4) in;
layout(std140, binding = 3, row_major) uniform Turns { mat3x2 turns[4]; };
layout(binding = 0) readonly buffer Points { vec3 points[]; };
layout(binding = 1) buffer Moved { vec2 moved[]; };
layout(binding = 2) buffer Flipped { mat2x3 flipped[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    moved[i] = turns[i] * points[i];
    flipped[i] = transpose(turns[i]);
}
