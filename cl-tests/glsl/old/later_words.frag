/* trefoil-test 1
[[launch]]
global = [1, 1]
args.texture = "1x1:1 2 3 4"
args.sample = "0.5 0.5"
args."buffer.flat" = "2.25"
args."buffer.layout" = "3"
expect.gl_FragColor = "103.25 0.5 9 -4"
*/

#version 110
struct patch { float flat, layout; };
uniform patch buffer;
uniform sampler2D texture;
varying vec2 sample;

float round(float x) { return x + 100.0; }
float inverse(float uint) { return 1.0 / uint; }
float smooth(float precision) { return -precision; }

void main() {
    vec4 shared = texture2D(texture, sample), case[1], image2D = shared;
    case[0] = image2D;
    gl_FragColor = vec4(shared.x + round(buffer.flat), inverse(shared.y), case[0].z * buffer.layout,
                        smooth(shared.w));
}
