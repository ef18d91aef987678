/* trefoil-test 1
# Where a loop ends in the source decides whether a block sees one round's lanes or all eight.
options = "-cl-std=CL3.0"
route = "llvm"

[[launch]]
kernel = "in_a_macro"
global = [8]
local = [8]
args.x = "3 1 3 2 1 3 3 2"
expect.x = "804 802 804 802 802 804 804 802"

[[launch]]
kernel = "in_a_switch"
global = [8]
local = [8]
args.x = "3 1 3 2 1 3 3 2"
expect.x = "804 802 804 802 802 804 804 802"

[[launch]]
kernel = "after_a_label"
global = [8]
local = [8]
args.x = "3 1 3 2 1 3 3 2"
expect.x = "804 802 804 802 802 804 804 802"

[[launch]]
kernel = "after_a_loop_with_no_end"
global = [8]
local = [8]
args.x = "3 1 3 2 1 3 3 2"
expect.x = "804 802 804 802 802 804 804 802"

[[launch]]
kernel = "label_after_the_loop"
global = [8]
local = [8]
args.x = "3 1 3 2 1 3 3 2"
expect.x = "804 802 804 802 802 804 804 802"

[[launch]]
kernel = "between_barriers"
global = [8]
local = [8]
args.x = "3 1 3 2 1 3 3 2"
expect.x = "804 802 804 802 802 804 804 802"

[[launch]]
kernel = "labels_in_and_after_a_loop_with_no_end"
global = [8]
local = [8]
args.x = "3 1 3 2 1 3 3 2"
expect.x = "804 802 804 802 802 804 804 802"

[[launch]]
kernel = "label_in_a_macro"
global = [8]
local = [8]
args.x = "3 1 3 2 1 3 3 2"
expect.x = "804 802 804 802 802 804 804 802"
*/

#define IS_MINE sub_group_broadcast_first(key) == key
#define PEERS sub_group_non_uniform_reduce_add(1)
#define ONE_KEY_AT_A_TIME(work) do { for (;;) if (IS_MINE) { work; break; } } while (0)

kernel void in_a_macro(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    ONE_KEY_AT_A_TIME(count = PEERS);
    x[get_global_id(0)] = 100 * PEERS + count;
}

kernel void in_a_switch(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    for (;;) {
        switch ((int)(IS_MINE)) {
        case 0: continue;
        default: count = PEERS;
        }
        break;
    }
    x[get_global_id(0)] = 100 * PEERS + count;
}

kernel void after_a_label(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    while (1) {
        if (!(IS_MINE)) continue;
        if (key == 7) goto counted;
        count = 0;
    counted:
        count += PEERS;
        break;
    }
    x[get_global_id(0)] = 100 * PEERS + count;
}

kernel void after_a_loop_with_no_end(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    while (1) {
        while (1) {
            if (key < 9) goto small;
            key--;
        }
    small:
        if (IS_MINE) {
            count = PEERS;
            break;
        }
    }
    x[get_global_id(0)] = 100 * PEERS + count;
}

kernel void label_after_the_loop(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    for (int round = 0; round < 9; round++) {
        for (;;)
            if (IS_MINE) {
                count = PEERS;
                goto together;
            }
    together:
        if (PEERS == 8) break;
        count = 0;
    }
    x[get_global_id(0)] = 100 * PEERS + count;
}

kernel void between_barriers(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    for (int round = 0; round < key / 8 + 2; round++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        ONE_KEY_AT_A_TIME(count = PEERS);
    }
    x[get_global_id(0)] = 100 * PEERS + count;
}

kernel void labels_in_and_after_a_loop_with_no_end(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    for (;;) {
        if (IS_MINE) goto won;
        continue;
    won:
        count = PEERS;
        goto together;
    }
together:
    x[get_global_id(0)] = 100 * PEERS + count;
}

#define COUNT_PEERS for (;;) { if (IS_MINE) goto won; continue; won: count = PEERS; break; }

kernel void label_in_a_macro(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    COUNT_PEERS
    x[get_global_id(0)] = 100 * PEERS + count;
}
