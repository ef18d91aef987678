/* trefoil-test 1
# Subscripts past an array that stay inside its object. The kernels named ok_ are correct.
options = "-cl-std=CL3.0"

[[launch]]
kernel = "past_a_member"
global = [1]
args.bins = "int:zeros:20"
args.at = "4"

[[launch]]
kernel = "before_a_member"
global = [1]
args.bins = "int:zeros:20"
args.at = "4"
args.out = "zeros:4"

[[launch]]
kernel = "past_a_row"
global = [1]
args.at = "4"
args.out = "zeros:4"

[[launch]]
kernel = "in_a_loop_that_is_unrolled"
global = [1]
args.out = "zeros:4"

[[launch]]
kernel = "atomically"
global = [1]
args.bins = "int:zeros:20"
args.at = "4"

[[launch]]
kernel = "copy_of_a_struct"
global = [1]
args.rows = "int:zeros:20"
args.at = "4"

[[launch]]
kernel = "one_element_that_is_not_last"
global = [1]
args.list = "int:zeros:8"
args.at = "4"

[[launch]]
kernel = "ok_pointer_to_the_end"
global = [1]
args.bins = "int:zeros:20"
args.at = "4"
args.out = "zeros:4"
expect.out = "4, 0, 0, 0"

[[launch]]
kernel = "ok_last_member_of_one"
global = [1]
args.list = "int:zeros:8"
args.at = "4"
expect.list = "0, 0, 0, 0, 0, 9, 0, 0"

[[launch]]
kernel = "ok_all_rows_by_one_pointer"
global = [1]
args.at = "4"
args.out = "zeros:4"
expect.out = "4, 0, 0, 0"

[[launch]]
kernel = "ok_guarded"
global = [1]
args.bins = "int:zeros:20"
args.at = "4"
args.out = "zeros:4"
expect.out = "-1, 0, 0, 0"

[[launch]]
kernel = "ok_back_from_the_end"
global = [1]
args.bins = "int:zeros:20"
args.at = "4"
args.out = "zeros:4"
expect.out = "5, 0, 0, 0"
*/

typedef struct { int items[4]; int count; } Bin;
typedef struct { int first[1]; int rest; } Single;
typedef struct { int count; int more[1]; } List;
typedef struct { Bin bins[2]; int total[5]; } Shelf;

kernel void past_a_member(global Bin *bins, int at) {
    bins[0].items[at] = 1; // report: index
}

kernel void before_a_member(global Bin *bins, int at, global int *out) {
    out[0] = bins[1].items[at - 5]; // report: index
}

kernel void past_a_row(int at, global int *out) {
    local int tile[3][4];
    tile[0][at] = 7; // report: index
    out[0] = tile[1][0];
}

kernel void in_a_loop_that_is_unrolled(global int *out) {
    Bin bin;
    for (int i = 0; i <= 4; i++) bin.items[i] = i; // report: index
    out[0] = bin.count;
}

kernel void atomically(global Bin *bins, int at) {
    atomic_inc(&bins[0].items[at]); // report: index
}

kernel void copy_of_a_struct(global Shelf *rows, int at) {
    rows->bins[at - 2] = rows->bins[0]; // report: index
}

kernel void one_element_that_is_not_last(global Single *list, int at) {
    list->first[at - 3] = 1; // report: index
}

kernel void ok_pointer_to_the_end(global Bin *bins, int at, global int *out) {
    for (global int *p = bins->items; p != &bins->items[at]; p++) out[0]++;
}

kernel void ok_last_member_of_one(global List *list, int at) {
    list->more[at] = 9;
}

kernel void ok_all_rows_by_one_pointer(int at, global int *out) {
    int tile[3][4];
    for (int i = 0; i < 3 * at; i++) (&tile[0][0])[i] = i;
    out[0] = tile[1][0];
}

kernel void ok_guarded(global Bin *bins, int at, global int *out) {
    out[0] = at < 4 ? bins->items[at] : -1;
}

kernel void ok_back_from_the_end(global Bin *bins, int at, global int *out) {
    bins->items[3] = 5;
    out[0] = (&bins->items[at])[-1];
}
