// The Mandelbrot set, one work-item a pixel. `make demo` runs it like this:
//
//   trefoil run examples/mandelbrot.cl --global 1920,1080 --time \
//       --arg image=zeros:2073600 --arg centre=-0.7453,0.1127 --arg width=0.0065 --arg limit=1000 \
//       --save image=mandelbrot.png

// Far beyond the usual radius of 2, so that the shading between whole steps is smooth.
#define ESCAPE 256.0f

float3 palette(float steps) {
    return 0.5f + 0.5f * cos(0.45f * sqrt(steps) + (float3)(3.0f, 3.6f, 4.0f));
}

kernel void mandelbrot(global uchar4 *image, float2 centre, float width, int limit) {
    int x = get_global_id(0), y = get_global_id(1);
    int columns = get_global_size(0), rows = get_global_size(1);
    float2 c = centre + (float2)(x - columns / 2, rows / 2 - y) * (width / columns);

    float2 z = 0.0f;
    int steps = 0;
    while (steps < limit && dot(z, z) < ESCAPE) {
        z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
        steps++;
    }

    float3 colour = steps < limit ? palette(steps + 4.0f - log2(log2(dot(z, z)))) : 0.0f;
    image[y * columns + x] = convert_uchar4_sat_rte((float4)(colour, 1.0f) * 255.0f);
}
