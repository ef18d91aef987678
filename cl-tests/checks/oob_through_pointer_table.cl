/* trefoil-test 1
# A pointer from a table is held to its own object, and the index to the table.
[[launch]]
kernel = "past_an_object"
global = [4]
args.first = "10 11 12 13"
args.second = "20 21"
args.out = "zeros:4"
expect.out = "10 21 12 0"

[[launch]]
kernel = "past_the_table"
global = [3]
args.first = "10"
args.second = "20"
args.out = "zeros:3"
expect.out = "10 20 -1"
*/

kernel void past_an_object(global int *first, global int *second, global int *out) {
    global int *table[2] = {first, second};
    int g = get_global_id(0);
    out[g] = table[g % 2][g]; // report: oob-read
}

kernel void past_the_table(global int *first, global int *second, global int *out) {
    global int *table[2] = {first, second}, **start = table;
    int g = get_global_id(0);
    global int *chosen = start[g]; // report: oob-read
    out[g] = chosen ? *chosen : -1;
}
