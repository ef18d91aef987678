void main() {
    float facing = dot(normalize(gl_NormalMatrix * gl_Normal), gl_LightSource[0].position.xyz);
    gl_FrontColor = max(facing, 0.0) * gl_FrontMaterial.diffuse;
}
