/* trefoil-test 1
[[launch]]
global = [1]
args.at = "4"
args.rest = "zeros:8"
*/

#version 450
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Block { float weights[4]; vec4 colour; mat2 turn; vec4 spare[2]; int at; float rest[]; };
shared float tile[2][4];

void main() {
    weights[at] = 1.0;     // report: index
    colour[at] = 2.0;      // report: index
    turn[at - 2][0] = 3.0; // report: index
    tile[0][at] = 4.0;     // report: index
    rest[at] = tile[1][0] + weights[at - 1];
}
