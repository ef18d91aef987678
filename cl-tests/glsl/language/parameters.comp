/* trefoil-test 1
reference = '''
expect["y"] = np.stack([g + 5, g, 3 * g + 3, g * 0 + 2], 1)
'''

[[launch]]
global = [4]
args.y = "zeros:4"
expect.y = "5 0 3 2 6 1 6 2 7 2 9 2 8 3 12 2"
*/

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) buffer Y { ivec4 y[]; };
int calls = 0;

void swap(inout int a, inout int b) {
    int held = a;
    a = b;
    b = held;
    calls++;
}

// The array is a copy, so the caller's keeps its values.
void sum(int values[3], out int total) {
    values[0] += values[1] + values[2];
    total = values[0];
    calls++;
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    int n = int(i), values[3] = int[](n, n + 1, n + 2);
    ivec4 result = ivec4(0, n + 5, 0, 0);
    sum(values, result.z);
    result.x = values[0];
    swap(result.x, result.y);
    y[i] = ivec4(result.xyz, calls);
}
