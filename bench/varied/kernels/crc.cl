// A table-driven checksum of each block of a buffer.
kernel void crc(global uint *out, global const uchar *data, constant uint *table, int length) {
    global const uchar *block = data + get_global_id(0) * length;
    uint sum = ~0u;
    for (int k = 0; k < length; k++) sum = table[(sum ^ block[k]) & 255] ^ sum >> 8;
    out[get_global_id(0)] = ~sum;
}
