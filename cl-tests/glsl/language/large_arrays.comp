/* trefoil-test 1
[[launch]]
global = [4]
args.at = "2 30 400 4199"
args.got = "zeros:4"
expect.got = "4 901 160002 17631604"
*/

#version 450
#extension GL_EXT_null_initializer : require
// Arrays of over 4,096 elements are passed, returned and assigned. Each result is at * at + lane.
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer In { int at[]; };
layout(binding = 1) buffer Out { int got[]; };
const int COUNT = 4200;
shared int squares[COUNT];
int zeros[COUNT] = {};

int pick(int table[COUNT], int index) { return table[index]; }

int[COUNT] raised(int table[COUNT], int index, int by) {
    table[index] += by;
    return table;
}

void main() {
    int lane = int(gl_LocalInvocationID.x), index = at[lane];
    for (int i = lane; i < COUNT; i += 4) squares[i] = i * i;
    barrier();
    int mine[COUNT] = raised(squares, index, lane);
    got[lane] = pick(mine, index) + pick(zeros, index);
}
