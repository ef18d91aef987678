/* trefoil-test 1
reference = '''
expect["target"] = (255 - np.arange(48).reshape(3, 4, 4))[:, ::-1]
'''

[[launch]]
global = [4, 3]
args.source = "iota:4x3"
args.target = "zeros"
expect.target = """
243 242 241 240 247 246 245 244 251 250 249 248 255 254 253 252 227 226 225 224 231 230 229 228 235
234 233 232 239 238 237 236 211 210 209 208 215 214 213 212 219 218 217 216 223 222 221 220"""
*/

#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) readonly uniform image2D source;
layout(binding = 1, rgba8) writeonly uniform image2D target;

// The invocations beyond the image write nothing.
void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    imageStore(target, ivec2(imageSize(target).x - 1 - at.x, at.y), 1 - imageLoad(source, at));
}
