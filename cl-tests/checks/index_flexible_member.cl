/* trefoil-test 1
# A last member of no length stands for all that follows. clang's SPIR-V back end refuses one.
route = "llvm"

[[launch]]
global = [1]
args.list = "int:zeros:8"
args.at = "2"
expect.list = "0, 0, 0, 0, 9, 0, 0, 0"
*/

typedef struct { int counts[2]; int more[]; } List;

kernel void k(global List *list, int at) {
    list->more[at] = 9;
    list->counts[at] = 0; // report: index
}
