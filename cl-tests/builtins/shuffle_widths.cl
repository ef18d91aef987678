/* trefoil-test 1
# A shuffle's result is as wide as its mask, of which only the low bits count.

[[launch]]
global = [1]
args.in = "10 20 30 40"
args.mask = "3 2 1 0 4 9 255 6"
args.wide = "zeros:1"
args.narrow = "zeros:1"
expect.wide = "40 30 20 10 10 20 40 30"
expect.narrow = "40 30"
*/

kernel void k(global const short4 *in, global const ushort8 *mask, global short8 *wide,
              global short2 *narrow) {
    prefetch(in, 1);
    *wide = shuffle(*in, *mask);
    *narrow = shuffle(*in, (*mask).s67 + (ushort2)(4, 0));
}
