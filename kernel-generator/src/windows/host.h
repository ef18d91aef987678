// Makes a kernel plain C, and spells out what the bounds check promises.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define kernel
#define global
#define local
#define NOINLINE
#define get_global_id(axis) work_item
#define get_local_id(axis) (work_item % group_size)
#define uchar uint8_t
#define ushort uint16_t
#define uint uint32_t
#define ulong uint64_t
#define VECTOR(name, element, width) typedef element name __attribute__((vector_size(sizeof(element) * width)))
VECTOR(uchar4, uchar, 4);
VECTOR(ushort8, ushort, 8);
VECTOR(uint2, uint, 2);
VECTOR(uint4, uint, 4);
VECTOR(uint16, uint, 16);
VECTOR(ulong4, ulong, 4);

typedef struct { uintptr_t start, end; } Bounds;
static Bounds bounds_a, bounds_b, bounds_c, bounds_x, bounds_y;
static size_t work_item, group_size;
static int memory_width;
static uchar has_stray_read, has_stray_write;

// Whether the chunk that holds one component of a vector lies wholly inside the object.
static int is_inside(Bounds object, const uint *vector, int width, int component) {
    int chunk = width < memory_width ? width : memory_width;
    uintptr_t start = (uintptr_t)vector + sizeof(uint) * (component - component % chunk);
    return object.start <= start && start < object.end && start + sizeof(uint) * chunk <= object.end;
}

static uint get(int width, Bounds object, const uint *vector) {
    uint parts[16] = {0};
    for (int i = 0; i < width; i++) {
        if (is_inside(object, vector, width, i)) parts[i] = vector[i];
        else has_stray_read = 1;
    }
    for (int half = width / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++) parts[i] = parts[i] * 3 + parts[half + i];
    return parts[0];
}

static void put(int width, Bounds object, uint *vector, uint value) {
    for (int i = 0; i < width; i++) {
        if (is_inside(object, vector, width, i)) vector[i] = value + i;
        else has_stray_write = 1;
    }
}

#define GET_WIDE(width, object, p, i) get(width, bounds_##object, (p) + (i))
#define PUT_WIDE(width, object, p, i, value) put(width, bounds_##object, (p) + (i), value)
#define GET(object, p, i) GET_WIDE(1, object, p, i)
#define PUT(object, p, i, value) PUT_WIDE(1, object, p, i, value)
#define PART(vector, digit) (vector)[0x##digit]

static char *read_memory(size_t size) {
    char *memory = aligned_alloc(128, (size + 127) / 128 * 128);
    if (!memory || fread(memory, 1, size, stdin) != size) exit(1);
    return memory;
}

static void write_strays(void) {
    putchar(has_stray_read);
    putchar(has_stray_write);
    has_stray_read = has_stray_write = 0;
}
