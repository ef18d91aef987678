/* trefoil-test 1
reference = '''
def row(n):
    u, field = n % 2**32, n >> 4 & 255
    backwards = int(f"{u:032b}"[::-1], 2)
    return [u.bit_count(), (u & -u).bit_length() - 1, max(n, ~n).bit_length() - 1, u.bit_length() - 1, field, (field ^ 128) - 128, n & ~0xF00 | 0x500, (backwards ^ 2**31) - 2**31]
expect["y"] = [row(int(n)) for n in x]
'''

[[launch]]
global = [6]
args.x = "0 -1 1 2304 -2147483648 -123456"
args.y = "zeros:12"
expect.y = """
0 -1 -1 -1 0 0 1280 0 32 0 -1 31 255 -1 -2561 -1 1 0 0 0 0 0 1281 -2147483648 2 8 11 11 144 -112
1280 9437184 1 31 30 31 0 0 -2147482368 1 21 6 16 31 220 -36 -125504 62423039"""
*/

#version 450
layout(local_size_x = 6) in;
layout(binding = 0) readonly buffer X { int x[]; };
layout(binding = 1) buffer Y { ivec4 y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    int n = x[i];
    y[2 * i] = ivec4(bitCount(n), findLSB(n), findMSB(n), findMSB(uint(n)));
    y[2 * i + 1] = ivec4(bitfieldExtract(uint(n), 4, 8), bitfieldExtract(n, 4, 8), bitfieldInsert(n, 5, 8, 4), bitfieldReverse(n));
}
