/* trefoil-test 1
reference = '''
expect["y"] = np.stack([np.clip(x, 0, 1), np.clip(np.where(x > 1, np.sqrt(x) - 1, x * 2), 0, 1), 3 + 4 * x, 3 + 4 * x], 1)
'''

[[launch]]
global = [6]
args.x = "-1 0.25 0.75 1 2.25 9"
args.y = "zeros:6"
args.ends = "3 7"
expect.y = """
0.0 0.0 -1.0 -1.0 0.25 0.5 4.0 4.0 0.75 1.0 6.0 6.0 1.0 1.0 7.0 7.0 1.0 0.5 12.0 12.0 1.0 1.0 39.0
39.0"""
*/

#version 450
layout(local_size_x = 6) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { vec4 y[]; };
layout(push_constant) uniform Ends { vec2 ends; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    float t = x[i], joined;
    if (t > 1) joined = sqrt(x[i]) - 1;
    else joined = t * 2;
    float rest = 1 - t;
    y[i] = vec4(max(0, min(1, t)), clamp(joined, 0, 1), t * ends.y + ends.x * rest, (ends.y - ends.x) * t + ends.x);
}
