/* trefoil-test 1
# The members of a packed struct lie at odd addresses.
reference = '''
rows = records.view(np.dtype([("tag", "u1"), ("value", "<u4"), ("extra", "<u2")]))
rows["value"] += rows["tag"].astype(np.uint32) * rows["extra"]
'''

[[launch]]
global = [8]
args.records = "uchar:random:56"
expect.records = """
226 180 39 31 28 83 44 197 92 160 211 194 134 142 181 60 237 94 53 216 219 169 62 218 7 148 105 64
162 24 217 188 12 5 210 105 101 61 118 79 132 19 7 241 15 240 62 105 119 34 149 144 53 3 201 155"""
*/

typedef struct __attribute__((packed)) { uchar tag; uint value; ushort extra; } record_t;

kernel void k(global record_t *records) {
    global record_t *mine = records + get_global_id(0);
    mine->value += mine->tag * mine->extra;
}
