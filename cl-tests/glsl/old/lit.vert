/* trefoil-test 1
reference = '''
def unit(v):
    return v / np.linalg.norm(v, axis=-1, keepdims=True)
vertex = np.array([[1, 0, 0, 1], [0, 1, 1, 1], [-1, 2, 0.5, 1]])
view = np.array([[0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 1, 0], [1, 2, -5, 1]])
both = np.array([[0, 2, 0, 0], [-1.5, 0, 0, 0], [0, 0, -1.1, -1], [1.5, 4, 5.3, 5]])
n = unit(np.array([[0, 0, 1], [1, 0, 2], [0, 1, -1]]) @ view[:3, :3])
eye = (vertex @ view)[:, :3]
to_light = unit(np.array([3, 4, 0]) - eye)
diffuse = np.maximum((n * to_light).sum(1, keepdims=True), 0)
shine = np.maximum((n * unit(to_light - unit(eye))).sum(1, keepdims=True), 0) ** 8 * (diffuse > 0)
ambient = np.array([0.2, 0.2, 0.2, 1]) * [0.5, 0.25, 0.125, 1]
lit = diffuse * [1, 0.9, 0.8, 1] * [0.9, 0.5, 0.2, 0] + shine * [0.5, 0.5, 0.5, 0]
expect["gl_FrontColor"] = ambient + lit
expect["gl_Position"] = vertex @ both
'''

[[launch]]
global = [3]
args.gl_Vertex = "1 0 0 1 0 1 1 1 -1 2 0.5 1"
args.gl_Normal = "0 0 1 1 0 2 0 1 -1"
args.gl_ModelViewMatrix = "0 1 0 0 -1 0 0 0 0 0 1 0 1 2 -5 1"
args.gl_ModelViewProjectionMatrix = "0 2 0 0 -1.5 0 0 0 0 0 -1.1 -1 1.5 4 5.3 5"
args.gl_NormalMatrix = "0 1 0 -1 0 0 0 0 1"
args."gl_LightSource[0].position" = "3 4 0 1"
args."gl_LightSource[0].diffuse" = "1 0.9 0.8 1"
args."gl_LightSource[0].specular" = "1 1 1 1"
args."gl_LightModel.ambient" = "0.2 0.2 0.2 1"
args."gl_FrontMaterial.ambient" = "0.5 0.25 0.125 1"
args."gl_FrontMaterial.diffuse" = "0.9 0.5 0.2 0"
args."gl_FrontMaterial.specular" = "0.5 0.5 0.5 0"
args."gl_FrontMaterial.shininess" = "8"
tolerance = 1e-5
expect.gl_FrontColor = """
1.3384354 0.87764347 0.5879109 1.0 0.9561218 0.5324172 0.26658526 1.0 0.1 0.05 0.025 1.0"""
expect.gl_Position = "1.5 6.0 5.3 5.0 0.0 4.0 4.2 4.0 -1.5 2.0 4.75 4.5"
*/

// The classic lit vertex shader, which has no version.
void main() {
    vec3 normal = normalize(gl_NormalMatrix * gl_Normal);
    vec3 eye = vec3(gl_ModelViewMatrix * gl_Vertex);
    vec3 toLight = normalize(gl_LightSource[0].position.xyz - eye);
    float diffuse = max(dot(normal, toLight), 0.0);
    gl_FrontColor = gl_LightModel.ambient * gl_FrontMaterial.ambient
                  + diffuse * gl_LightSource[0].diffuse * gl_FrontMaterial.diffuse;
    if (diffuse > 0.0) {
        float facing = max(dot(normal, normalize(toLight - normalize(eye))), 0.0);
        gl_FrontColor += pow(facing, gl_FrontMaterial.shininess)
                       * gl_LightSource[0].specular * gl_FrontMaterial.specular;
    }
    gl_Position = ftransform();
}
