/* trefoil-test 1
# The ways that an uninitialised bit takes through memory and masks. The kernels named ok_ are correct.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "past_what_was_written_of_an_argument"
global = [16]
local = [8]
args.out = "zeros:16"
args.tile = "local:36"

[[launch]]
kernel = "through_a_stored_pointer"
global = [16]
local = [8]
args.out = "zeros:16"
args.tile = "local:36"

[[launch]]
kernel = "through_a_pointer_outside_its_object"
global = [16]
local = [8]
args.out = "zeros:16"
args.tile = "local:36"

[[launch]]
kernel = "component_of_a_copied_vector"
global = [16]
local = [8]
args.out = "zeros:16"
args.tile = "local:36"

[[launch]]
kernel = "bits_that_are_not_selected"
global = [16]
local = [8]
args.out = "zeros:16"
args.tile = "local:36"

[[launch]]
kernel = "stray_read_is_only_that"
global = [16]
local = [8]
args.out = "zeros:16"
args.tile = "local:36"

[[launch]]
kernel = "ok_bitselect"
global = [16]
local = [8]
args.out = "zeros:16"
args.tile = "local:36"
expect.out = "1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1"

[[launch]]
kernel = "ok_bitfield_insert"
global = [16]
local = [8]
args.out = "zeros:16"
args.tile = "local:36"
expect.out = "7 7 7 7 7 7 7 7 7 7 7 7 7 7 7 7"

[[launch]]
kernel = "ok_padding_of_copied_vectors"
global = [16]
local = [8]
args.out = "zeros:16"
args.tile = "local:32"
expect.out = "1 2 3 0 1 2 3 0 1 2 3 0 1 2 3 0"
*/

kernel void past_what_was_written_of_an_argument(global int *out, local int *tile) {
    int l = get_local_id(0);
    tile[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[l + 1]; // report: uninit
}

kernel void through_a_stored_pointer(global int *out, local int *tile) {
    local int own[8];
    local int *either[2] = {own, tile};
    int l = get_local_id(0);
    own[l] = l;
    out[get_global_id(0)] = either[l == 7][l]; // report: uninit
}

kernel void through_a_pointer_outside_its_object(global int *out, local int *tile) {
    local int *volatile from_one = tile - 3;
    int l = get_local_id(0);
    from_one[l + 3] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = from_one[l + 3];
    out[get_global_id(0)] += from_one[l + 4]; // report: uninit
}

kernel void component_of_a_copied_vector(global int *out, local int *tile) {
    local int3 vectors[2];
    int l = get_local_id(0);
    if (l < 2) vectors[l].xz = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    global int3 *to = (global int3 *)out + 2 * get_group_id(0);
    event_t copy = async_work_group_copy(to, vectors, 2, 0); // report: uninit
    wait_group_events(1, &copy);
}

kernel void bits_that_are_not_selected(global int *out, local int *tile) {
    int word;
    out[get_global_id(0)] = bitselect(word, 5, 0x7fffffff); // report: uninit
}

kernel void stray_read_is_only_that(global int *out, local int *tile) {
    out[get_global_id(0)] = tile[9 + get_local_id(0)]; // report: oob-read
}

kernel void ok_bitselect(global int *out, local int *tile) {
    uint word;
    for (int at = 0; at < 4 + out[get_global_id(0)]; at++)
        word = bitselect(word, 1u << 8 * at, 0xffu << 8 * at);
    out[get_global_id(0)] = word >> 24;
}

kernel void ok_bitfield_insert(global int *out, local int *tile) {
    uint word;
    word = bitfield_insert(word, 7u, 0, 16);
    word = bitfield_insert(word, (uint)out[get_global_id(0)], 16, 16);
    out[get_global_id(0)] = word;
}

kernel void ok_padding_of_copied_vectors(global int *out, local int *tile) {
    local int3 vectors[2];
    int l = get_local_id(0);
    if (l < 2) vectors[l].x = 1, vectors[l].y = 2, vectors[l].z = 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copy = async_work_group_copy((global int3 *)out + 2 * get_group_id(0), vectors, 2, 0);
    wait_group_events(1, &copy);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (l % 4 == 3) out[get_global_id(0)] = 0;
}
