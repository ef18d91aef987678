/* trefoil-test 1
# Both loops repeat a load. The inner one's test, which fails here, says nothing of the outer one's load.

[[launch]]
global = [4]
args.in = "5 7"
args.inner = "0"
args.outer = "3"
args.out = "zeros:4"
expect.out = "21 22 23 24"

[[launch]]
global = [4]
args.in = "5 7"
args.inner = "2"
args.outer = "3"
args.out = "zeros:4"
expect.out = "51 52 53 54"
*/

kernel void k(global const int *in, int inner, int outer, global int *out) {
    int sum = get_global_id(0), round = 0;
    for (;;) {
        for (int i = 0; i < inner; i++) sum += in[0];
        sum += in[1];
        if (++round >= outer) break;
    }
    out[get_global_id(0)] = sum;
}
