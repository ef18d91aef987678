/* trefoil-test 1
# More local sizes than the JIT keeps code for.
reference = '''
out = g % local[0] + g // local[0] * 100
'''

[[launch]]
global = [2]
local = [1]
args.out = "zeros:2"
expect.out = "0 100"

[[launch]]
global = [4]
local = [2]
args.out = "zeros:4"
expect.out = "0 1 100 101"

[[launch]]
global = [6]
local = [3]
args.out = "zeros:6"
expect.out = "0 1 2 100 101 102"

[[launch]]
global = [8]
local = [4]
args.out = "zeros:8"
expect.out = "0 1 2 3 100 101 102 103"

[[launch]]
global = [10]
local = [5]
args.out = "zeros:10"
expect.out = "0 1 2 3 4 100 101 102 103 104"

[[launch]]
global = [12]
local = [6]
args.out = "zeros:12"
expect.out = "0 1 2 3 4 5 100 101 102 103 104 105"

[[launch]]
global = [14]
local = [7]
args.out = "zeros:14"
expect.out = "0 1 2 3 4 5 6 100 101 102 103 104 105 106"

[[launch]]
global = [16]
local = [8]
args.out = "zeros:16"
expect.out = "0 1 2 3 4 5 6 7 100 101 102 103 104 105 106 107"

[[launch]]
global = [18]
local = [9]
args.out = "zeros:18"
expect.out = "0 1 2 3 4 5 6 7 8 100 101 102 103 104 105 106 107 108"

[[launch]]
global = [70]
local = [35]
args.out = "zeros:70"
expect.out = """
0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 100
101 102 103 104 105 106 107 108 109 110 111 112 113 114 115 116 117 118 119 120 121 122 123 124 125
126 127 128 129 130 131 132 133 134"""

[[launch]]
global = [4]
local = [2]
args.out = "zeros:4"
expect.out = "0 1 100 101"
*/

kernel void k(global int *out) {
    out[get_global_id(0)] = get_local_id(0) + 100 * get_group_id(0);
}
