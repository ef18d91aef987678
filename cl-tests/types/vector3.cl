/* trefoil-test 1
# A vector of three has the size of four in memory, and is packed by vload3 and vstore3.
reference = '''
x = padded + shift
padded, packed = x[:, ::-1] * 2, packed.reshape(-1, 3) + np.cross(x, [1, 2, 3])
'''

[[launch]]
global = [10]
local = [5]
args.padded = "iota:10"
args.packed = "iota:30"
args.shift = "1 20 300"
expect.padded = """
604.0 42.0 2.0 610.0 48.0 8.0 616.0 54.0 14.0 622.0 60.0 20.0 628.0 66.0 26.0 634.0 72.0 32.0 640.0
78.0 38.0 646.0 84.0 44.0 652.0 90.0 50.0 658.0 96.0 56.0"""
expect.packed = """
-541.0 300.0 -17.0 -535.0 297.0 -11.0 -529.0 294.0 -5.0 -523.0 291.0 1.0 -517.0 288.0 7.0 -511.0
285.0 13.0 -505.0 282.0 19.0 -499.0 279.0 25.0 -493.0 276.0 31.0 -487.0 273.0 37.0"""
*/

kernel void k(global float3 *padded, global float *packed, float3 shift) {
    size_t g = get_global_id(0);
    float3 x = padded[g] + shift;
    padded[g] = x.zyx * 2.0f;
    vstore3(vload3(g, packed) + cross(x, (float3)(1.0f, 2.0f, 3.0f)), g, packed);
}
