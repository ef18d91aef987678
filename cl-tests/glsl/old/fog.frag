/* trefoil-test 1
[[launch]]
global = [2, 1]
args."gl_TexCoord[1]" = "grid"
args.gl_Color = "1 1 0.5 1"
args.gl_FogFragCoord = "2 6"
args."gl_Fog.color" = "0 0 1 1"
args."gl_Fog.end" = "10"
args."gl_Fog.scale" = "0.125"
args.picture = "2x1:0 0.25 0.5 1 1 1 0 1"
expect.gl_FragColor = "0 0.25 0.25 1 0.5 0.5 0.5 1"
*/

#version 110
uniform sampler2D picture;

void main() {
    vec4 surface = gl_Color * texture2D(picture, gl_TexCoord[1].st);
    gl_FragColor = mix(gl_Fog.color, surface, (gl_Fog.end - gl_FogFragCoord) * gl_Fog.scale);
}
