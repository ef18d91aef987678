#ifndef SQUARE
#define SQUARE
uint square(uint x) { return x * x; }
#endif
