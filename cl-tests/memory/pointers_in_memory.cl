/* trefoil-test 1
# Generic pointers survive being stored in structs and arrays, and form a list.
options = "-cl-std=CL3.0"
reference = '''
out = inp + 10 * (g % 8) + 1000 + np.choose(g % 3, [inp, 10 * (g % 8), 1000])
'''

[[launch]]
global = [16]
local = [8]
args.in = "iota:16"
args.out = "zeros:16"
expect.out = "1000 1021 2022 1036 1084 2055 1072 1147 2008 1028 1050 2041 1064 1113 2074 1100"
*/

typedef struct node { const int *value; struct node *next; } node_t;

kernel void k(global const int *in, global int *out) {
    local int shared[8];
    local node_t middle[8];
    int g = get_global_id(0), l = get_local_id(0), own = 1000, sum = 0;
    shared[l] = 10 * l;
    node_t last = { &own, NULL }, first = { &in[g], &middle[l] };
    middle[l] = (node_t){ &shared[l], &last };
    for (node_t *node = &first; node; node = node->next) sum += *node->value;

    const int *table[] = { first.value, middle[l].value, last.value };
    out[g] = sum + *table[g % 3];
}
