/* trefoil-test 1
reference = '''
keys = x.reshape(-1, 6) % 100
expect["y"] = np.sort(keys) * np.array([2, 3, 5, 7, 11, 13])[(g[:, None] + np.arange(6)) % 6]
'''

[[launch]]
global = [8]
args.x = "random:48"
args.y = "zeros:48"
expect.y = """
12 54 95 189 957 1287 24 110 224 462 1066 190 40 112 231 299 52 255 70 363 468 102 234 485 66 117 50
87 455 679 13 36 132 225 574 990 32 87 230 392 748 1014 0 75 175 748 923 180"""
*/

#version 450
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer X { uint x[]; };
layout(binding = 1) buffer Y { uint y[]; };
const uint PRIMES[6] = uint[](2, 3, 5, 7, 11, 13);

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint sorted[6];
    for (int k = 0; k < 6; k++) {
        uint key = x[6 * i + k] % 100;
        int at = k;
        for (; at > 0 && sorted[at - 1] > key; at--) sorted[at] = sorted[at - 1];
        sorted[at] = key;
    }
    for (uint k = 0; k < 6; k++) y[6 * i + k] = sorted[k] * PRIMES[(i + k) % 6];
}
