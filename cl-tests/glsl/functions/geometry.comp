/* trefoil-test 1
reference = '''
n = b / np.linalg.norm(b, axis=1, keepdims=True)
v = a - 0.5
v /= np.linalg.norm(v, axis=1, keepdims=True)
cosine = (n * v).sum(1, keepdims=True)
k = 1 - 1.3**2 * (1 - cosine**2)
expect["y"] = np.stack([np.cross(a, b), v - 2 * cosine * n, np.where(k < 0, 0, 1.3 * v - (1.3 * cosine + np.sqrt(k)) * n), np.where(cosine < 0, n, -n)], 1)
expect["lengths"] = np.stack([np.linalg.norm(a, axis=1), np.linalg.norm(a - b, axis=1)], 1)
'''

[[launch]]
global = [8]
args.a = "random:8"
args.b = "random:8"
args.y = "zeros:8"
args.lengths = "zeros:8"
tolerance = 5e-6
expect.y = """
0.13869677 0.053671896 -0.10626512 -0.89598745 0.26057953 -0.35958982 0.0 0.0 0.0 -0.27337652
-0.6665887 -0.6934874 0.0990155 0.004839589 -0.11631504 -0.04016303 0.9967691 -0.069558226
-0.7095228 0.07361507 -0.7008268 0.4335704 0.80616826 0.40262818 0.67380947 -0.5308382 -0.37069345
0.22777781 0.5109074 -0.82890946 0.0 0.0 0.0 -0.6422328 -0.3331357 -0.6903316 0.39012027 0.5367894
-0.77410907 -0.25998282 0.74314976 0.6165528 0.0 0.0 0.0 0.8929684 0.00014229314 0.45011935
-0.04191235 3.572409e-05 0.06699646 -0.51197624 -0.45002502 -0.7316815 -0.47445863 -0.2881297
-0.8317874 -0.5127263 -0.79655457 -0.32033196 0.18494977 0.042277347 -0.38220108 -0.70449245
0.03854651 -0.70866394 -0.62179506 0.15840305 -0.76699376 -0.84188724 -0.31005493 -0.44169196
-0.108674645 0.21901661 -0.17944495 0.7026113 0.7083771 -0.06737332 -0.7136825 -0.3236634
-0.62120795 0.7686319 0.58792764 0.25208354 -0.28518713 -0.0051994543 0.31168 -0.061937477 0.9916693
-0.11294152 -0.40736076 -0.77673876 -0.48034793 0.1543143 0.9753925 0.15746908"""
expect.lengths = """
1.0668275 0.59652424 0.34399822 0.58191717 1.2523782 0.8036072 1.1601673 1.0435276 1.2065285
0.13233025 1.3605142 0.56053793 0.5061115 0.8649612 0.46701613 0.90521485"""
*/

#version 450
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer A { vec3 a[]; };
layout(binding = 1) readonly buffer B { vec3 b[]; };
layout(binding = 2) buffer Y { mat4x3 y[]; };
layout(binding = 3) buffer Lengths { vec2 lengths[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    vec3 n = normalize(b[i]), v = normalize(a[i] - 0.5);
    y[i] = mat4x3(cross(a[i], b[i]), reflect(v, n), refract(v, n, 1.3), faceforward(n, v, n));
    lengths[i] = vec2(length(a[i]), distance(a[i], b[i]));
}
