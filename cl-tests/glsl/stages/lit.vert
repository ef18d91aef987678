/* trefoil-test 1
reference = '''
def unit(v):
    return v / np.linalg.norm(v, axis=-1, keepdims=True)
world = np.hstack([position, np.ones((8, 1))]) @ model
n = unit((normal - 0.5) @ np.linalg.inv(model[:3, :3]).T)
to_light, to_eye = unit(light - world[:, :3]), unit(eye - world[:, :3])
diffuse = np.maximum((n * to_light).sum(1, keepdims=True), 0)
shine = np.maximum((n * unit(to_light + to_eye)).sum(1, keepdims=True), 0) ** 16
expect["colour"] = np.clip(albedo * (0.1 + diffuse) + shine, 0, 1)
expect["gl_Position"] = world @ projection
'''

[[launch]]
global = [8]
args.position = "random:8"
args.normal = "random:8"
args.model = "0 2 0 0 -1 0 0 0 0 0 0.5 0 1 2 -5 1"
args.projection = "1.5 0 0 0 0 2 0 0 0 0 -1.1 -1 0 0 -0.2 0"
args.light = "3 4 0"
args.eye = "0 0 1"
args.albedo = "0.9 0.5 0.2"
tolerance = 1e-5
expect.colour = """
0.089999996 0.05 0.02 0.3357199 0.18662511 0.07480399 1.0 1.0 1.0 0.089999996 0.05 0.02 0.44285405
0.24604367 0.09843588 0.48420534 0.26900297 0.107601196 0.089999996 0.05 0.02 0.089999996 0.05 0.02"""
expect.gl_Position = """
1.3040218 7.5734515 5.243338 4.9484887 0.6649382 4.4189916 4.8260064 4.5690966 0.04642412 7.1201706
4.770567 4.5186973 0.94355875 6.7392845 5.0456977 4.768816 1.3678629 5.316416 5.2167096 4.9242816
0.90651035 5.5612597 5.1117973 4.8289065 1.4294878 4.7137365 5.15764 4.8705816 0.9065919 4.9673114
4.991496 4.7195415"""
*/

#version 450
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec3 colour;
layout(binding = 0) uniform Scene { mat4 model; mat4 projection; vec3 light; vec3 eye; };
layout(push_constant) uniform Material { vec3 albedo; };

void main() {
    vec4 world = model * vec4(position, 1);
    vec3 n = normalize(transpose(inverse(mat3(model))) * (normal - 0.5));
    vec3 toLight = normalize(light - world.xyz), toEye = normalize(eye - world.xyz);
    float diffuse = max(dot(n, toLight), 0);
    float shine = pow(max(dot(n, normalize(toLight + toEye)), 0), 16);
    colour = clamp(albedo * (0.1 + diffuse) + shine, 0, 1);
    gl_Position = projection * world;
}
