/* trefoil-test 1
reference = '''
x, z = a.astype(object), b.astype(object)
signed = a.view(np.int32).astype(object) * b.view(np.int32).astype(object)
expect["y"] = np.stack([x + z, (x + z) >> 32, x - z, 1 * (x < z), x * z, x * z >> 32, signed, signed >> 32], 1) % 2**32
'''

[[launch]]
global = [4]
args.a = "random:4"
args.b = "random:4"
args.y = "zeros:8"
expect.y = """
914039687 0 3977971533 1 3222092034 42781596 3222092034 42781596 1118495127 1 2411762137 0 774885192
1367238513 774885192 4161355666 3927207110 0 804380150 0 3387047984 860072221 3387047984 3593626037
1634311013 0 2778887509 1 1182050792 21680873 1182050792 21680873"""
*/

#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer A { uint a[]; };
layout(binding = 1) readonly buffer B { uint b[]; };
layout(binding = 2) buffer Y { uvec4 y[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint carry, borrow, high, low;
    ivec2 product;
    uint sum = uaddCarry(a[i], b[i], carry), difference = usubBorrow(a[i], b[i], borrow);
    umulExtended(a[i], b[i], high, low);
    imulExtended(int(a[i]), int(b[i]), product.y, product.x);
    y[2 * i] = uvec4(sum, carry, difference, borrow);
    y[2 * i + 1] = uvec4(low, high, product);
}
