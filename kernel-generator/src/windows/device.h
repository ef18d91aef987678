// `object` names the argument that the pointer came from, which only the host's C needs to be told.
#define GET(object, p, i) (p)[i]
#define PUT(object, p, i, value) (p)[i] = (value)
#define GET_WIDE(width, object, p, i) fold##width(vload##width(0, (p) + (i)))
#define PUT_WIDE(width, object, p, i, value) vstore##width(RAMP##width + (value), 0, (p) + (i))
#define PART(vector, digit) (vector).s##digit
#define RAMP2 (uint2)(0, 1)
#define RAMP4 (uint4)(0, 1, 2, 3)
#define RAMP8 (uint8)(RAMP4, RAMP4 + 4)
#define RAMP16 (uint16)(RAMP8, RAMP8 + 8)
uint fold2(uint2 v) { return v.lo * 3 + v.hi; }
uint fold4(uint4 v) { return fold2(v.lo * 3 + v.hi); }
uint fold8(uint8 v) { return fold4(v.lo * 3 + v.hi); }
uint fold16(uint16 v) { return fold8(v.lo * 3 + v.hi); }
