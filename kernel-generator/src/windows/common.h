typedef struct { uchar tag; global const uint *ends[2]; } Span;
NOINLINE global const uint *end_of(const Span *span, uint which) { return span->ends[which]; }
