/* trefoil-test 1
[[launch]]
global = [1]
args.gl_Vertex = "1 2 3 1"
args.gl_ProjectionMatrixTranspose = "2 0 0 0 0 2 0 0 0 0 2 0 0 0 0 1"
args.step = "10"
expect.gl_Position = "2 4 6 1"
expect.gl_TexCoord = "0 0 0 0 10 10 10 10"
expect.gl_FrontSecondaryColor = "450 1 8 8"
*/

#version 450 compatibility
attribute float step;
out gl_PerVertex { vec4 gl_Position; vec4 gl_FrontSecondaryColor; };
varying vec4 gl_TexCoord[2];

void main() {
    gl_Position = gl_Vertex * gl_ProjectionMatrixTranspose;
    for (int i = 0; i < 2; i++)
        gl_TexCoord[i] = vec4(i * step);
    gl_FrontSecondaryColor = vec4(__VERSION__, GL_compatibility_profile, gl_MaxTextureCoords, gl_MaxClipPlanes);
}
