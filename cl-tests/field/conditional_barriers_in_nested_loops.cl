/* trefoil-test 1
# Code after a uniform conditional barrier runs exactly once.
reference = '''
for y in range(rows):
    for x in range(cols):
        trace = (trace * 5 + 1) * 7 + (x + y)
trace = trace + 11
'''

[[launch]]
global = [16]
local = [8]
args.rows = "3"
args.cols = "4"
args.mask = "0"
args.trace = "iota:16"
expect.trace = """
744034273 482831442 221628611 4255393076 3994190245 3732987414 3471784583 3210581752 2949378921
2688176090 2426973259 2165770428 1904567597 1643364766 1382161935 1120959104"""

[[launch]]
global = [16]
local = [8]
args.rows = "3"
args.cols = "4"
args.mask = "5"
args.trace = "iota:16"
expect.trace = """
744034273 482831442 221628611 4255393076 3994190245 3732987414 3471784583 3210581752 2949378921
2688176090 2426973259 2165770428 1904567597 1643364766 1382161935 1120959104"""

[[launch]]
global = [16]
local = [8]
args.rows = "3"
args.cols = "4"
args.mask = "10"
args.trace = "iota:16"
expect.trace = """
744034273 482831442 221628611 4255393076 3994190245 3732987414 3471784583 3210581752 2949378921
2688176090 2426973259 2165770428 1904567597 1643364766 1382161935 1120959104"""

[[launch]]
global = [16]
local = [8]
args.rows = "3"
args.cols = "4"
args.mask = "15"
args.trace = "iota:16"
expect.trace = """
744034273 482831442 221628611 4255393076 3994190245 3732987414 3471784583 3210581752 2949378921
2688176090 2426973259 2165770428 1904567597 1643364766 1382161935 1120959104"""
*/

kernel void k(int rows, int cols, int mask, global uint *trace) {
    global uint *mine = trace + get_global_id(0);
    for (int y = 0; y < rows; y++) {
        for (int x = 0; x < cols; x++) {
            *mine = *mine * 5 + 1;
            if ((mask >> x) & 1) barrier(CLK_GLOBAL_MEM_FENCE);
            if ((mask >> y) & 2) barrier(CLK_GLOBAL_MEM_FENCE);
            *mine = *mine * 7 + x + y;
        }
    }
    if (mask & 1) barrier(CLK_GLOBAL_MEM_FENCE);
    *mine += 11;
}
