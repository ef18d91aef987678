/* trefoil-test 1
[[launch]]
global = [1]
args.most = "2147483647"
args.f = "zeros:8"
*/

#version 450
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Block { float zero; int none; int most; float f[]; };

void main() {
    f[0] = inversesqrt(zero);              // report: nan
    f[1] = pow(zero - 1.0, 0.5);           // report: nan
    f[2] = float(most / none);             // report: divide-by-zero
    f[3] = float(uint(zero - 2.0));        // report: conversion
    // Integers wrap in GLSL, and a total reflection takes no root of a negative number.
    f[4] = float(most + most);
    f[5] = refract(vec2(1.0, zero), vec2(zero, 1.0), 2.0).x;
}
