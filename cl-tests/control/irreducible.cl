/* trefoil-test 1
# Loops with several entries: by goto, and by a switch into the body.
reference = '''
for lane in g:
    v, left, at_second = lane, lane % 5, lane % 2
    while True:
        if not at_second: v = v * 2 + 1
        v, left, at_second = v + 3, left - 1, False
        if left <= 0: break
    for step in range(lane % 11 + 1, 0, -1):
        v += [1000, 10, 100][step % 3]
    out[lane] = v
'''

[[launch]]
global = [40]
args.out = "zeros:40"
expect.out = """
14 114 1130 1156 1344 2228 2246 2354 3422 3464 3464 24 170 1186 1404 1238 2256 2274 2502 3534 3384
3464 110 226 1554 1148 1276 2284 2482 2614 3394 3374 3580 166 714 1148 1196 1304 2552 2594"""
*/

kernel void k(global int *out) {
    int g = get_global_id(0), v = g, left = g % 5;
    if (g % 2) goto second;
first:
    v = v * 2 + 1;
second:
    v += 3;
    if (--left > 0) goto first;

    int count = g % 11 + 1, turns = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { v += 1000;
    case 2:      v += 100;
    case 1:      v += 10;
            } while (--turns > 0);
    }
    out[g] = v;
}
