/* trefoil-test 1
[[launch]]
global = [1]
args.y = "0"
expect.y = "7"
*/

#version 450
layout(constant_id = 0) const int EXTRA = 0;
layout(binding = 0) buffer Y { int y[]; };
shared int staged[EXTRA + EXTRA];

void main() {
    int held[EXTRA * 2];
    y[0] = 7;
    for (int k = 0; k < 2 * EXTRA; k++) y[0] += staged[k] + held[k];
}
