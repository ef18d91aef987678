/* trefoil-test 1
# Work-items that use different components of one vector neither race nor undo each other's stores.

[[launch]]
kernel = "by_subscript"
global = [16]
args.quads = "zeros:4"
expect.quads = "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16"

[[launch]]
kernel = "updated_by_subscript"
global = [4]
local = [1]
args.quad = "1 2 3 4"
args.triple = "5 6 7"
expect.quad = "10 20 30 40"
expect.triple = "15 26 37"

[[launch]]
kernel = "by_name"
global = [4]
local = [4]
args.v = "1 2 3 4 5 6 7 8"
args.t = "0 0 0"
expect.v = "20 10 33 4 5 44 7 55"
expect.t = "1 2 3"

[[launch]]
kernel = "read_beside_a_write"
global = [2]
args.bodies = "1 2 3 4 5 6 7 8"
expect.bodies = "1 2 3 5 5 6 7 1"
*/

kernel void by_subscript(global int4 *quads) {
    int i = get_global_id(0);
    quads[i / 4][i % 4] = i + 1;
}

kernel void updated_by_subscript(global int4 *quad, global int3 *triple) {
    int i = get_global_id(0);
    (*quad)[i] *= 10;
    if (i < 3) (*triple)[i] += (*quad)[i];
}

kernel void by_name(global int8 *v, global int3 *t) {
    switch (get_global_id(0)) {
    case 0: v->s10 = (int2)(10, 20), t->x = 1; break;
    case 1: v->s2 += 30, t->y = 2; break;
    case 2: v->hi.y = 44, t->z = 3; break;
    default: v->s7 = 55;
    }
}

kernel void read_beside_a_write(global float4 *bodies) {
    size_t i = get_global_id(0);
    bodies[i].w = bodies[i ^ 1].x;
}
