/* trefoil-test 1
[[launch]]
global = [2]
args.gl_Vertex = "1 2 3 1 4 5 6 1"
args.gl_MultiTexCoord0 = "1 0 0 1 0 1 0 1"
args."gl_TextureMatrix[0]" = "2 0 0 0 0 3 0 0 0 0 1 0 5 6 0 1"
args."gl_ObjectPlaneS[2]" = "1 1 1 0"
args.gl_ModelViewMatrixInverseTranspose = "0 1 0 0 1 0 0 0 0 0 1 0 0 0 0 1"
args.weight = "0.5 0.25"
expect."gl_TexCoord[0]" = "7 6 0 1 5 9 0 1"
expect."gl_TexCoord[2]" = "6 6 6 6 15 15 15 15"
expect.gl_ClipVertex = "2 1 3 1 5 4 6 1"
expect.gl_FogFragCoord = "1.5 1.5"
expect.scaled = "2 1"
*/

#version 120
attribute float weight;
invariant centroid varying float scaled;
uniform float gain = 4;

void main() {
    gl_TexCoord[0] = gl_TextureMatrix[0] * gl_MultiTexCoord0;
    gl_TexCoord[2] = vec4(dot(gl_ObjectPlaneS[2], gl_Vertex));
    gl_ClipVertex = gl_ModelViewMatrixInverseTranspose * gl_Vertex;
    gl_FogFragCoord = weight * gl_Vertex.z;
    scaled = gain * weight;
}
