/* trefoil-test 1
[[launch]]
global = [1]
args.nodes = "zeros:4"
args.total = "0"
expect.total = "30"
*/

#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 16) buffer Node { Node next; int value; };
layout(buffer_reference, buffer_reference_align = 16) buffer Pool { uvec4 room[]; };
layout(push_constant) uniform Pointers { Pool nodes; };
layout(binding = 0) buffer Result { int total; };

void main() {
    Node first = Node(nodes);
    for (int k = 0; k < 4; k++) {
        (first + k).value = (k + 1) * (k + 1);
        (first + k).next = k < 3 ? first + (k + 1) : Node(uvec2(0));
    }
    for (Node at = first; uvec2(at) != uvec2(0); at = at.next) total += at.value;
}
