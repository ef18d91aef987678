/* trefoil-test 1
# Operations that lack some of their group. Each group is one sub-group on every target.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "reduction_in_a_branch"
global = [4]
local = [4]
args.out = "zeros:4"

[[launch]]
kernel = "vote_after_a_return"
global = [4]
local = [4]
args.out = "zeros:4"

[[launch]]
kernel = "scan_in_an_uneven_loop"
global = [4]
local = [4]
args.out = "zeros:4"

[[launch]]
kernel = "broadcast_from_afar"
global = [4]
local = [4]
args.out = "zeros:4"
args.far = "70"

[[launch]]
kernel = "shuffle_from_an_idle_lane"
global = [4]
local = [4]
args.out = "zeros:4"

[[launch]]
kernel = "shift_past_the_end_is_stored"
global = [4]
local = [4]
args.out = "zeros:4"

[[launch]]
kernel = "shift_past_the_start_is_stored_later"
global = [4]
local = [4]
args.out = "zeros:4"

[[launch]]
kernel = "work_group_broadcast_from_afar"
global = [4]
local = [4]
args.out = "zeros:4"
args.far = "70"

[[launch]]
kernel = "work_group_reduction_in_a_branch"
global = [4]
local = [4]
args.out = "zeros:4"

[[launch]]
kernel = "ok_uniform_branch"
global = [4]
local = [4]
args.out = "zeros:4"
args.far = "70"
expect.out = "6, 6, 6, 6"

[[launch]]
kernel = "ok_non_uniform_reduction"
global = [4]
local = [4]
args.out = "zeros:4"
expect.out = "0, 4, 0, 4"

[[launch]]
kernel = "ok_scan_by_shifts"
global = [4]
local = [4]
args.out = "zeros:4"
expect.out = "0, 1, 3, 6"

[[launch]]
kernel = "ok_shuffle_among_those_that_came"
global = [4]
local = [4]
args.out = "zeros:4"
expect.out = "1, 0, 0, 0"

[[launch]]
kernel = "ok_short_sub_group_that_meets_again"
global = [3]
local = [3]
args.out = "zeros:4"
expect.out = "3, 3, 3, 0"
*/

kernel void reduction_in_a_branch(global int *out) {
    int l = get_local_id(0);
    if (l < 2) out[l] = sub_group_reduce_add(l); // report: sub-group-divergence
}

kernel void vote_after_a_return(global int *out) {
    int l = get_local_id(0);
    if (l == 3) return;
    out[l] = sub_group_any(l); // report: sub-group-divergence
}

kernel void scan_in_an_uneven_loop(global int *out) {
    int l = get_local_id(0);
    for (int i = 0; i <= l; i++) out[l] += sub_group_scan_inclusive_add(i); // report: sub-group-divergence
}

kernel void broadcast_from_afar(global int *out, uint far) {
    int l = get_local_id(0);
    out[l] = sub_group_broadcast(l, far); // report: sub-group-divergence
}

kernel void shuffle_from_an_idle_lane(global int *out) {
    int l = get_local_id(0);
    if (l & 1) out[l] = sub_group_shuffle_xor(l, 1); // report: sub-group-divergence
}

kernel void shift_past_the_end_is_stored(global int *out) {
    int l = get_local_id(0);
    out[l] = sub_group_shuffle_down(l, 1); // report: sub-group-divergence
}

kernel void shift_past_the_start_is_stored_later(global int *out) {
    int l = get_local_id(0);
    int before = sub_group_shuffle_up(l, 1); // report: sub-group-divergence
    out[l] = before;
}

kernel void work_group_broadcast_from_afar(global int *out, uint far) {
    int l = get_local_id(0);
    out[l] = work_group_broadcast(l, far); // report: sub-group-divergence
}

kernel void work_group_reduction_in_a_branch(global int *out) {
    int l = get_local_id(0);
    if (l < 2) work_group_all(l); // report: barrier-divergence
}

kernel void ok_uniform_branch(global int *out, uint far) {
    int l = get_local_id(0);
    if (far) out[l] = sub_group_reduce_add(l);
}

kernel void ok_non_uniform_reduction(global int *out) {
    int l = get_local_id(0);
    if (l & 1) out[l] = sub_group_non_uniform_reduce_add(l);
}

kernel void ok_scan_by_shifts(global int *out) {
    int l = get_local_id(0), sum = l;
    for (int distance = 1; distance < 4; distance *= 2) {
        int before = sub_group_shuffle_up(sum, distance);
        if (l >= distance) sum += before;
    }
    out[l] = sum;
}

kernel void ok_shuffle_among_those_that_came(global int *out) {
    int l = get_local_id(0);
    if (l < 2) out[l] = sub_group_shuffle_xor(l, 1);
}

kernel void ok_short_sub_group_that_meets_again(global int *out) {
    int l = get_local_id(0), steps = 0;
    while (steps < l) steps++;
    out[l] = sub_group_reduce_add(steps);
}
