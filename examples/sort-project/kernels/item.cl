// What sort.cl sorts. This file has no test of its own, so `trefoil test` passes over it.

#define KEYS 256

typedef struct {
    uchar key;
    uint payload;
} Item;
