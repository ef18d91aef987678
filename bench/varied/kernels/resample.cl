constant sampler_t BLENDED = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

// Enlarges an RGBA image of bytes.
kernel void resample(global uchar4 *out, read_only image2d_t image, float scale) {
    int x = get_global_id(0), y = get_global_id(1);
    float4 colour = read_imagef(image, BLENDED, ((float2)(x, y) + 0.5f) * scale);
    out[y * get_global_size(0) + x] = convert_uchar4_sat_rte(colour * 255.0f);
}
