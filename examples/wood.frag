// Procedural wood: a plank cut from a log whose rings are bent by noise, lit and varnished.
//
//     trefoil run examples/wood.frag --global 640,360 --arg resolution=640,360 --save colour=wood.png
#version 330

uniform vec2 resolution;
uniform float rings = 9.0;
out vec4 colour;

const vec3 EARLY_WOOD = vec3(0.80, 0.56, 0.31);
const vec3 LATE_WOOD = vec3(0.42, 0.22, 0.09);
const vec3 TO_LIGHT = vec3(-0.36, -0.48, 0.8);

// From 0 to 1, and the same on every GPU.
float hash(ivec3 cell) {
    uvec3 bits = uvec3(cell) * uvec3(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du);
    uint mixed = bits.x ^ bits.y ^ bits.z;
    mixed = (mixed ^ mixed >> 15) * 0x2c1b3c6du;
    return float(mixed >> 8) / 16777216.0;
}

float valueNoise(vec3 at) {
    ivec3 cell = ivec3(floor(at));
    vec3 share = smoothstep(0.0, 1.0, fract(at));
    vec4 near = vec4(hash(cell), hash(cell + ivec3(1, 0, 0)),
                     hash(cell + ivec3(0, 1, 0)), hash(cell + ivec3(1, 1, 0)));
    vec4 far = vec4(hash(cell + ivec3(0, 0, 1)), hash(cell + ivec3(1, 0, 1)),
                    hash(cell + ivec3(0, 1, 1)), hash(cell + ivec3(1, 1, 1)));
    vec4 face = mix(near, far, share.z);
    vec2 edge = mix(face.xy, face.zw, share.y);
    return mix(edge.x, edge.y, share.x);
}

float turbulence(vec3 at) {
    float sum = 0.0, weight = 0.5;
    for (int octave = 0; octave < 3; octave++) {
        sum += weight * valueNoise(at);
        at *= 2.0;
        weight *= 0.5;
    }
    return sum;
}

void main() {
    vec2 place = (gl_FragCoord.xy - 0.5 * resolution) / resolution.y;
    // The log lies along x, and the cut crosses it at a slant.
    vec3 inLog = vec3(place, 0.45 + 0.18 * place.x);
    float radius = length(inLog.yz) + 0.22 * turbulence(inLog * vec3(1.2, 3.0, 3.0));
    float year = fract(radius * rings * 2.0);
    float late = smoothstep(0.15, 0.85, year) - smoothstep(0.85, 1.0, year);
    float fibre = valueNoise(inLog * vec3(7.0, 240.0, 240.0));

    vec3 wood = mix(EARLY_WOOD, LATE_WOOD, late * late) * (0.84 + 0.22 * fibre);
    vec3 normal = normalize(vec3(0.35 * place.x, 0.5 * place.y + 0.08 * (fibre - 0.5), 1.0));
    float diffuse = clamp(dot(normal, TO_LIGHT), 0.0, 1.0);
    float shine = pow(max(reflect(-TO_LIGHT, normal).z, 0.0), 24.0);
    colour = vec4(clamp(wood * (0.35 + 0.8 * diffuse) + 0.12 * shine, 0.0, 1.0), 1.0);
}
