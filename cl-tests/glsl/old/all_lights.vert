/* trefoil-test 1
[[launch]]
global = [2]
args.gl_Color = "1 1 1 1 2 2 2 2"
args."gl_FrontLightProduct[0].diffuse" = "1 2 3 4"
args."gl_FrontLightProduct[7].diffuse" = "10 20 30 40"
args."gl_FrontLightModelProduct.sceneColor" = "0.5 0.5 0.5 0.5"
args."gl_BackMaterial.emission" = "4 3 2 1"
args."gl_Point.size" = "3"
args.gl_NormalScale = "2"
expect.gl_FrontColor = "11.5 22.5 33.5 44.5 22.5 44.5 66.5 88.5"
expect.gl_BackColor = "4 3 2 1 4 3 2 1"
expect.gl_PointSize = "6 6"
*/

#version 110
void main() {
    vec4 sum = gl_FrontLightModelProduct.sceneColor;
    for (int i = 0; i < gl_MaxLights; i++) {
        gl_LightProducts light = gl_FrontLightProduct[i];
        sum += gl_Color * light.diffuse;
    }
    gl_FrontColor = sum;
    gl_BackColor = gl_BackMaterial.emission;
    gl_PointSize = gl_Point.size * gl_NormalScale;
}
