/* trefoil-test 1
# The benchmark kernel `scan`, at a small size.
reference = '''
out = inp.reshape(-1, local[0]).cumsum(1)
'''

[[launch]]
global = [128]
local = [64]
args.out = "zeros:128"
args.in = "iota:128"
args.part = "local:256"
expect.out = """
0 1 3 6 10 15 21 28 36 45 55 66 78 91 105 120 136 153 171 190 210 231 253 276 300 325 351 378 406
435 465 496 528 561 595 630 666 703 741 780 820 861 903 946 990 1035 1081 1128 1176 1225 1275 1326
1378 1431 1485 1540 1596 1653 1711 1770 1830 1891 1953 2016 64 129 195 262 330 399 469 540 612 685
759 834 910 987 1065 1144 1224 1305 1387 1470 1554 1639 1725 1812 1900 1989 2079 2170 2262 2355 2449
2544 2640 2737 2835 2934 3034 3135 3237 3340 3444 3549 3655 3762 3870 3979 4089 4200 4312 4425 4539
4654 4770 4887 5005 5124 5244 5365 5487 5610 5734 5859 5985 6112"""
*/

kernel void scan(global int *out, global const int *in, local int *part) {
    int me = get_local_id(0), size = get_local_size(0);
    part[me] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 1; step < size; step *= 2) {
        int left = me >= step ? part[me - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        part[me] += left;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = part[me];
}
