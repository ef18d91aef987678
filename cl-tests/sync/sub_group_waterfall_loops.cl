/* trefoil-test 1
# A block that leaves a loop runs in the round that took it, so it sees only that round's lanes.
# After the loop all twelve are together again. clang's SPIR-V does not say where a loop ends.
options = "-cl-std=CL3.0"
route = "llvm"

[[launch]]
kernel = "with_break"
global = [12]
local = [12]
args.x = "3 1 3 2 1 3 3 2 0 2 2 1"
expect.x = "1204 1203 1204 1204 1203 1204 1204 1204 1201 1204 1204 1203"

[[launch]]
kernel = "with_return"
global = [12]
local = [12]
args.x = "3 1 3 2 1 3 3 2 0 2 2 1"
expect.x = "1204 1203 1204 1204 1203 1204 1204 1204 1201 1204 1204 1203"

[[launch]]
kernel = "with_flag"
global = [12]
local = [12]
args.x = "3 1 3 2 1 3 3 2 0 2 2 1"
expect.x = "1204 1203 1204 1204 1203 1204 1204 1204 1201 1204 1204 1203"

[[launch]]
kernel = "after_continue"
global = [12]
local = [12]
args.x = "3 1 3 2 1 3 3 2 0 2 2 1"
expect.x = "1204 1203 1204 1204 1203 1204 1204 1204 1201 1204 1204 1203"

[[launch]]
kernel = "with_goto"
global = [12]
local = [12]
args.x = "3 1 3 2 1 3 3 2 0 2 2 1"
expect.x = "1204 1203 1204 1204 1203 1204 1204 1204 1201 1204 1204 1203"

[[launch]]
kernel = "unrolled"
global = [12]
local = [12]
args.x = "3 1 3 2 1 3 3 2 0 2 2 1"
expect.x = "1204 1203 1204 1204 1203 1204 1204 1204 1201 1204 1204 1203"

[[launch]]
kernel = "constant_exit"
global = [12]
local = [12]
args.x = "3 1 3 2 1 3 3 2 0 2 2 1"
expect.x = "1204 1203 1204 1204 1203 1204 1204 1204 1201 1204 1204 1203"

[[launch]]
kernel = "in_a_call"
global = [12]
local = [12]
args.x = "3 1 3 2 1 3 3 2 0 2 2 1"
expect.x = "1204 1203 1204 1204 1203 1204 1204 1204 1201 1204 1204 1203"
*/

#define IS_MINE sub_group_broadcast_first(key) == key
#define PEERS sub_group_non_uniform_reduce_add(1)

int peers_of(int key) {
    for (;;)
        if (IS_MINE) return PEERS;
}

__attribute__((noinline)) int count_active(void) { return PEERS; }

kernel void with_break(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    for (;;) {
        if (IS_MINE) {
            count = PEERS;
            break;
        }
    }
    x[get_global_id(0)] = 100 * PEERS + count;
}

kernel void with_return(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    count = peers_of(key);
    x[get_global_id(0)] = 100 * PEERS + count;
}

kernel void with_flag(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    bool mine;
    do {
        mine = IS_MINE;
        if (mine) count = PEERS;
    } while (!mine);
    x[get_global_id(0)] = 100 * PEERS + count;
}

kernel void after_continue(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    while (1) {
        if (!(IS_MINE)) continue;
        for (int once = 0; once < 1; once++) count = 0;
        count += PEERS;
        break;
    }
    x[get_global_id(0)] = 100 * PEERS + count;
}

kernel void with_goto(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    for (int outer = 0; outer < 100; outer++)
        for (int inner = 0; inner < 2; inner++)
            if (IS_MINE) {
                count = PEERS;
                goto done;
            }
done:
    x[get_global_id(0)] = 100 * PEERS + count;
}

kernel void unrolled(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    for (int round = 0; round < 4; round++) {
        if (key != round) continue;
        count = PEERS;
        break;
    }
    x[get_global_id(0)] = 100 * PEERS + count;
}

kernel void constant_exit(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    for (int stop = 1;;) {
        if (!(IS_MINE)) continue;
        count = PEERS;
        if (stop) break;
    }
    x[get_global_id(0)] = 100 * PEERS + count;
}

kernel void in_a_call(global int *x) {
    int key = x[get_global_id(0)], count = 0;
    for (;;)
        if (IS_MINE) {
            count = count_active();
            break;
        }
    x[get_global_id(0)] = 100 * PEERS + count;
}
