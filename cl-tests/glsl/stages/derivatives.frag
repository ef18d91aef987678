/* trefoil-test 1
reference = '''
y, x = np.indices((3, 5)) + 0.5
left, top = x // 2 * 2 + 0.5, y // 2 * 2 + 0.5
across, down = (2 * left + 1) * y, x * x
expect["slopes"] = np.stack([across, down, (2 * left + 1) * top, across + down], -1)
expect["steps"] = np.tile([1 / 5, 1 / 3], 15)
'''

[[launch]]
global = [5, 3]
args.uv = "grid"
tolerance = 1e-6
expect.slopes = """
1.0 0.25 1.0 1.25 1.0 2.25 1.0 3.25 3.0 6.25 3.0 9.25 3.0 12.25 3.0 15.25 5.0 20.25 5.0 25.25 3.0
0.25 1.0 3.25 3.0 2.25 1.0 5.25 9.0 6.25 3.0 15.25 9.0 12.25 3.0 21.25 15.0 20.25 5.0 35.25 5.0 0.25
5.0 5.25 5.0 2.25 5.0 7.25 15.0 6.25 15.0 21.25 15.0 12.25 15.0 27.25 25.0 20.25 25.0 45.25"""
expect.steps = """
0.2 0.33333334 0.2 0.33333334 0.2 0.33333334 0.2 0.33333334 0.2 0.33333334 0.2 0.33333334 0.2
0.33333334 0.2 0.33333334 0.2 0.33333334 0.2 0.33333334 0.2 0.33333334 0.2 0.33333334 0.2 0.33333334
0.2 0.33333334 0.2 0.33333334"""
*/

#version 450
// The grid is odd, so the last quads have helpers beyond it.
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 slopes;
layout(location = 1) out vec2 steps;

void main() {
    float f = gl_FragCoord.x * gl_FragCoord.x * gl_FragCoord.y;
    slopes = vec4(dFdxFine(f), dFdyFine(f), dFdxCoarse(f), fwidthFine(f));
    steps = vec2(dFdx(uv.x), dFdy(uv.y));
}
