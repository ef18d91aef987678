/* trefoil-test 1
# Atomics race unless their scopes hold both work-items, a failed compare-exchange only reads, and a
# collective is no barrier.
options = "-cl-std=CL3.0"
route = "llvm"

[[launch]]
kernel = "group_scope_across_groups"
global = [128]
local = [64]
args.x = "int:zeros:4"

[[launch]]
kernel = "one_of_two_too_narrow"
global = [2]
local = [1]
args.x = "int:zeros:4"

[[launch]]
kernel = "sub_group_scope_across_sub_groups"
global = [128]
local = [128]
args.x = "int:zeros:4"

[[launch]]
kernel = "scopes_that_fit"
global = [256]
local = [128]
args.x = "int:zeros:4"

[[launch]]
kernel = "exchange_that_fails"
global = [2]
local = [2]
args.x = "int:zeros:4"

[[launch]]
kernel = "relaxed_exchange_that_fails"
global = [2]
local = [2]
args.x = "int:zeros:4"

[[launch]]
kernel = "exchange_that_succeeds"
global = [2]
local = [2]
args.x = "int:zeros:4"

[[launch]]
kernel = "collective_orders_nothing"
global = [64]
local = [64]
args.x = "int:zeros:4"

[[launch]]
kernel = "collective_and_barrier"
global = [64]
local = [64]
args.x = "int:zeros:4"
*/

#define ADD(at, scope) atomic_fetch_add_explicit(at, 1, memory_order_relaxed, memory_scope_##scope)

kernel void group_scope_across_groups(global atomic_int *x) {
    ADD(x, work_group); // report: race
}

kernel void one_of_two_too_narrow(global atomic_int *x) {
    if (get_group_id(0) == 0) ADD(x, work_group); else ADD(x, device); // report: race
}

kernel void sub_group_scope_across_sub_groups(global atomic_int *x) {
    ADD(x, sub_group); // report: race
}

kernel void scopes_that_fit(global atomic_int *x) {
    ADD(x + get_group_id(0), work_group);
    ADD(x + 2, device);
    atomic_inc((global int *)x + 3);
}

kernel void exchange_that_fails(global int *x) {
    int expected = -1;
    if (get_global_id(0) == 0) x[1] = x[0];
    else atomic_compare_exchange_strong((global atomic_int *)x, &expected, 5);
}

kernel void relaxed_exchange_that_fails(global int *x) {
    if (get_global_id(0) == 0) x[1] = x[0];
    else atomic_cmpxchg(x, -1, 5);
}

kernel void exchange_that_succeeds(global int *x) {
    if (get_global_id(0) == 0) x[1] = x[0]; else atomic_cmpxchg(x, 0, 5); // report: race
}

kernel void collective_orders_nothing(global int *x) {
    local int tile[64];
    int own = get_local_id(0);
    tile[own] = own;
    int sum = work_group_reduce_add(own);
    if (own == 0) *x = sum + tile[63]; // report: race
}

kernel void collective_and_barrier(global int *x) {
    local int tile[64];
    int own = get_local_id(0);
    tile[own] = work_group_scan_inclusive_add(own);
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = work_group_reduce_add(tile[63 - own]);
    if (own == 0) *x = sum;
}
