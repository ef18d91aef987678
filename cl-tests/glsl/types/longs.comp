/* trefoil-test 1
reference = '''
expect["y"] = (x * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(7)) % np.uint64(10**12 + 39)
expect["halves"] = x.view(np.uint32)
'''

[[launch]]
global = [8]
args.x = "random:8"
args.y = "zeros:8"
args.halves = "zeros:8"
expect.y = """
648836621842 433520839440 439691730488 54728519182 433251950184 675919598874 926371213285
622911041218"""
expect.halves = """
2085246976 642827318 13891710 4177234187 521359089 2077279927 2968184124 3296230999 3086747781
3989052319 2974328125 2628896906 2316266611 218621008 1952801418 4238973395"""
*/

#version 450
#extension GL_ARB_gpu_shader_int64 : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer X { uint64_t x[]; };
layout(binding = 1) buffer Y { uint64_t y[]; };
layout(binding = 2) buffer Halves { uvec2 halves[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    y[i] = (x[i] * 0x9e3779b97f4a7c15ul >> 7) % 1000000000039ul;
    halves[i] = unpackUint2x32(x[i]);
}
