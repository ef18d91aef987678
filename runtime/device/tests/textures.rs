//! Samplers, views and packed formats, against the formulas of Vulkan's specification.
#![cfg(feature = "glsl")]

use trefoil::ShaderAddressing::{
    ClampToBorder, ClampToEdge, MirrorClampToEdge, MirroredRepeat, Repeat,
};
use trefoil::nir::ImageShape;
use trefoil::{
    Argument, Border, Buffer, ChannelOrder, ChannelType, DepthComparison, Device, Engine, Format,
    Image, ImageFormat, ImageLayout, ImageView, Kernel, NdRange, Settings, ShaderAddressing,
    ShaderSampler, Source, Swizzle, Unit,
};

type Colour = [f32; 4];

/// A shader that gives a colour for each `vec4 p`, built for every engine.
struct Shader {
    unit: Unit,
    builds: Vec<(Device, Kernel)>,
}

impl Shader {
    fn new(image_type: &str, colour: &str) -> Self {
        let text = format!(
            "layout(binding = 0) uniform {image_type} t;
            layout(binding = 1) buffer Data {{ vec4 data[]; }};
            void main() {{
                vec4 p = data[gl_GlobalInvocationID.x];
                data[gl_GlobalInvocationID.x] = vec4({colour});
            }}"
        );
        let unit = Unit::compile(&Source::new("t.comp", Format::Glsl, text.as_bytes())).unwrap();
        // Through the IR's text form.
        let unit = Unit::from_binary(&unit.to_binary()).unwrap();
        let engines =
            [Engine::Sim].into_iter().chain(cfg!(feature = "llvm").then_some(Engine::Jit));
        let build = |engine| {
            let mut settings = Settings::default();
            (settings.engine, settings.cache) = (engine, None);
            let device = Device::new(settings);
            let kernel = device.build(&unit).unwrap().kernel("main").unwrap();
            (device, kernel)
        };
        Self { builds: engines.map(build).collect(), unit }
    }

    fn expect(&self, image: &Image, sampler: Option<ShaderSampler>, cases: &[(Colour, Colour)]) {
        for (device, kernel) in &self.builds {
            let data = floats(cases.iter().flat_map(|case| case.0));
            let mut bindings = vec![
                ("t", Argument::Image(image.clone())),
                ("Data", Argument::Buffer(data.clone())),
            ];
            bindings.extend(sampler.map(|it| ("t.sampler", Argument::ShaderSampler(it))));
            let (queue, range) = (device.queue(), NdRange::new(&[cases.len() as _]).unwrap());
            let interface = self.unit.interface("main").unwrap();
            let launch = kernel.launch_shader(interface, &bindings, &range).unwrap();
            queue.submit(launch, &[]).wait().unwrap();
            let bytes = queue.read(&data).unwrap();
            let got: Vec<_> =
                bytes.as_chunks().0.iter().map(|it| f32::from_le_bytes(*it)).collect();
            for ((at, wanted), got) in cases.iter().zip(got.chunks(4)) {
                let is_close = wanted.iter().zip(got).all(|(a, b)| (a - b).abs() < 1e-3);
                assert!(is_close, "{got:?} is not {wanted:?} at {at:?} with {sampler:?}");
            }
        }
    }
}

fn floats(values: impl IntoIterator<Item = f32>) -> Buffer {
    Buffer::from_bytes(&values.into_iter().flat_map(f32::to_le_bytes).collect::<Vec<_>>()).unwrap()
}

fn format(order: ChannelOrder, channel: ChannelType) -> ImageFormat {
    ImageFormat::new(order, channel).unwrap()
}

/// One channel of floats, in which each texel holds its own position in memory.
fn counting(shape: ImageShape, extent: [usize; 3], levels: usize) -> Image {
    let format = format(ChannelOrder::R, ChannelType::Float);
    let layout = ImageLayout::new(shape, format, extent, [0; 2]).unwrap();
    Image::with_levels(layout, levels, &floats((0..500).map(|at| at as f32))).unwrap()
}

fn one_texel(format: ImageFormat, bytes: &[u8]) -> Image {
    let layout = ImageLayout::new(ImageShape::Plane, format, [1; 3], [0; 2]).unwrap();
    Image::new(layout, &Buffer::from_bytes(bytes).unwrap()).unwrap()
}

fn linear() -> ShaderSampler {
    let mut sampler = ShaderSampler::default();
    sampler.magnifies_linearly = true;
    sampler
}

fn red(value: f32) -> Colour {
    [value, 0.0, 0.0, 1.0]
}

/// "Wrapping Operation". The border is `None`.
fn wrap(mode: ShaderAddressing, index: i32, size: i32) -> Option<i32> {
    let mirror = |n: i32| if n >= 0 { n } else { -(1 + n) };
    match mode {
        Repeat => Some(index.rem_euclid(size)),
        MirroredRepeat => Some(size - 1 - mirror(index.rem_euclid(2 * size) - size)),
        ClampToEdge => Some(index.clamp(0, size - 1)),
        MirrorClampToEdge => Some(mirror(index).min(size - 1)),
        _ => (0..size).contains(&index).then_some(index),
    }
}

/// Of a counting image of 6 by 5 with three levels, at the offset (7, -3).
fn sampled(sampler: &ShaderSampler, [s, t, level, _]: Colour) -> f32 {
    let detail = (level + sampler.level_bias).clamp(sampler.least_level, sampler.most_level);
    let is_linear =
        if detail <= 0.0 { sampler.magnifies_linearly } else { sampler.minifies_linearly };
    let taps = |place: f32| {
        let (first, share) = ((place - 0.5).floor() as i32, (place - 0.5).rem_euclid(1.0));
        match is_linear {
            true => vec![(first, 1.0 - share), (first + 1, share)],
            false => vec![(place.floor() as i32, 1.0)],
        }
    };
    let in_level = |level: f32| {
        let (start, width, height) = [(0, 6, 5), (30, 3, 2), (36, 1, 1)][level as usize];
        let mut sum = 0.0;
        for (x, across) in taps(s * width as f32 + 7.0) {
            for (y, down) in taps(t * height as f32 - 3.0) {
                let [u, v, _] = sampler.addressing;
                let texel = match (wrap(u, x, width), wrap(v, y, height)) {
                    (Some(x), Some(y)) => (start + y * width + x) as f32,
                    _ => f32::from(sampler.border == Border::OpaqueWhite),
                };
                sum += texel * across * down;
            }
        }
        sum
    };
    let level = detail.clamp(0.0, 2.0);
    match sampler.blends_levels {
        true => {
            in_level(level.floor()) * (1.0 - level.fract()) + in_level(level.ceil()) * level.fract()
        }
        false => in_level((level + 0.5).ceil() - 1.0),
    }
}

#[test]
fn every_addressing_mode_and_filter_follows_the_formulas() {
    let shader = Shader::new("sampler2D", "textureLodOffset(t, p.xy, p.z, ivec2(7, -3))");
    let image = counting(ImageShape::Plane, [6, 5, 1], 3);
    let modes = [Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge];
    for case in 0..200 {
        let mut sampler = ShaderSampler::default();
        sampler.addressing = [modes[case % 5], modes[case / 5 % 5], Repeat];
        [sampler.magnifies_linearly, sampler.minifies_linearly, sampler.blends_levels] =
            [1, 2, 4].map(|bit| (case / 25) & bit != 0);
        sampler.level_bias = [0.0, -0.75, 0.5][case % 3];
        (sampler.least_level, sampler.most_level) =
            if case % 7 == 0 { (0.25, 1.25) } else { (0.0, 1000.0) };
        sampler.border = [Border::OpaqueWhite, Border::OpaqueBlack][case % 2];
        let place = |n: u32| {
            let spread = |step: u32| (n * step % 383) as f32 / 64.0 - 3.0;
            [spread(37), spread(101), (n % 16) as f32 / 4.0 - 1.0, 0.0]
        };
        let cases: Vec<_> = (0..48).map(place).map(|at| (at, red(sampled(&sampler, at)))).collect();
        shader.expect(&image, Some(sampler), &cases);
    }
}

#[test]
fn a_volume_has_a_mode_for_its_third_axis_and_integers_an_integer_border() {
    let mut sampler = linear();
    (sampler.addressing[2], sampler.border) = (ClampToBorder, Border::OpaqueWhite);
    let format = format(ChannelOrder::Rgba, ChannelType::Uint8);
    let layout = ImageLayout::new(ImageShape::Volume, format, [1, 1, 2], [0; 2]).unwrap();
    let image =
        Image::new(layout, &Buffer::from_bytes(&[2, 3, 4, 5, 6, 7, 8, 9]).unwrap()).unwrap();
    let cases = [([3.0, -2.0, 0.6, 0.0], [6.0, 7.0, 8.0, 9.0]), ([0.0, 0.0, 1.1, 0.0], [1.0; 4])];
    Shader::new("usampler3D", "textureLod(t, p.xyz, 0)").expect(&image, Some(sampler), &cases);
}

#[test]
fn each_comparison_has_its_outcomes() {
    use DepthComparison as C;
    let shader = Shader::new("sampler2DShadow", "textureLod(t, p.xyz, 0)");
    let image = one_texel(format(ChannelOrder::Depth, ChannelType::Float), &0.5_f32.to_le_bytes());
    let outcomes = [
        (C::Never, [0.0, 0.0, 0.0]),
        (C::Less, [1.0, 0.0, 0.0]),
        (C::Equal, [0.0, 1.0, 0.0]),
        (C::LessOrEqual, [1.0, 1.0, 0.0]),
        (C::Greater, [0.0, 0.0, 1.0]),
        (C::NotEqual, [1.0, 0.0, 1.0]),
        (C::GreaterOrEqual, [0.0, 1.0, 1.0]),
        (C::Always, [1.0, 1.0, 1.0]),
    ];
    for (comparison, passes) in outcomes {
        let mut sampler = linear();
        sampler.comparison = Some(comparison);
        let cases = [0, 1, 2].map(|at| ([0.3, 0.3, 0.25 * (at + 1) as f32, 0.0], [passes[at]; 4]));
        shader.expect(&image, Some(sampler), &cases);
    }
    // The reference is clamped to what a normalised format can hold.
    let farthest = one_texel(format(ChannelOrder::Depth, ChannelType::Unorm16), &[255, 255]);
    shader.expect(&farthest, Some(linear()), &[([0.0, 0.0, 1.5, 0.0], [1.0; 4])]);
}

/// On a cube of 2 by 2, the direction (±1, ±1, ±1) has one texel on each of three faces.
#[test]
fn filtering_crosses_the_edges_and_corners_of_a_cube() {
    let texel = |axis: usize, [x, y, z]: [f32; 3]| {
        let (face, s, t) = match axis {
            0 => (if x > 0.0 { 0 } else { 1 }, -z * x, -y),
            1 => (if y > 0.0 { 2 } else { 3 }, x, z * y),
            _ => (if z > 0.0 { 4 } else { 5 }, x * z, -y),
        };
        (24 + face * 4 + i32::from(t > 0.0) * 2 + i32::from(s > 0.0)) as f32
    };
    let mut cases = Vec::new();
    for signs in 0..8 {
        let corner = [1, 2, 4].map(|bit| if signs & bit == 0 { 1.0 } else { -1.0 });
        let all: f32 = (0..3).map(|axis| texel(axis, corner)).sum();
        cases.push(([corner[0], corner[1], corner[2], 1.0], red(all / 3.0)));
        for along in 0..3 {
            let mut at = cases[signs * 4].0;
            at[along] /= 2.0;
            cases.push((at, red((all - texel(along, corner)) / 2.0)));
        }
    }
    let cubes = counting(ImageShape::PlaneArray, [2, 2, 12], 1);
    Shader::new("samplerCubeArray", "textureLod(t, p, 0)").expect(&cubes, Some(linear()), &cases);
}

#[test]
fn a_view_has_some_levels_and_layers() {
    // The levels start at 0, 96 and 120, and their layers have 32, 8 and 2 texels.
    let image = counting(ImageShape::PlaneArray, [8, 4, 3], 3);
    let mut view = ImageView::whole(&image);
    (view.shape, view.levels, view.layers) = (ImageShape::Plane, 1..3, 2..3);
    let cases = [
        ([3.0, 1.0, 0.0, 0.0], red(96.0 + 16.0 + 7.0)),
        ([1.0, 0.0, 1.0, 0.0], red(120.0 + 4.0 + 1.0)),
        ([4.0, 0.0, 0.0, 0.0], [0.0; 4]),
        ([0.0, 0.0, 2.0, 0.0], [0.0; 4]),
    ];
    let shader = Shader::new("sampler2D", "texelFetch(t, ivec2(p.xy), int(p.z))");
    shader.expect(&image.view(&view).unwrap(), None, &cases);

    let volume = counting(ImageShape::Volume, [8, 4, 6], 2);
    view.levels = 1..2;
    shader.expect(&volume.view(&view).unwrap(), None, &[(cases[0].0, red(192.0 + 16.0 + 7.0))]);

    view.layers = 3..4;
    let refusal = image.view(&view).unwrap_err().to_string();
    assert!(refusal.contains("the layers 0..3, not 3..4"), "{refusal}");
}

#[test]
fn a_view_changes_the_format_and_moves_components() {
    let image = one_texel(format(ChannelOrder::R, ChannelType::Uint32), &[0, 188, 255, 51]);
    let mut view = ImageView::whole(&image);
    view.format = format(ChannelOrder::Srgba, ChannelType::Unorm8);
    view.swizzle = [Swizzle::Alpha, Swizzle::One, Swizzle::Zero, Swizzle::Green];
    let shader = Shader::new("sampler2D", "textureLod(t, p.xy, 0)");
    shader.expect(&image.view(&view).unwrap(), None, &[([0.0; 4], [0.2, 1.0, 0.0, 0.5029])]);
}

#[test]
fn packed_formats_are_the_same_on_the_host_and_in_a_shader() {
    use {ChannelOrder as O, ChannelType as T};
    let read = Shader::new("sampler2D", "texelFetch(t, ivec2(0), 0)");
    let write = Shader::new("writeonly image2D", "(imageStore(t, ivec2(0), p), p)");
    let cases: [(_, _, u32, Colour); 5] = [
        (O::Rgba, T::Unorm1010102, 2 << 30 | 341 << 20 | 1023, [1.0, 0.0, 1.0 / 3.0, 2.0 / 3.0]),
        (
            O::Rgb,
            T::Float111110,
            (14 << 5) << 22 | (16 << 6 | 32) << 11 | 15 << 6,
            [1.0, 3.0, 0.5, 1.0],
        ),
        (
            O::Rgb,
            T::Float111110,
            991 << 22 | 1983 << 11 | 1,
            [0.5_f32.powi(20), 65024.0, 64512.0, 1.0],
        ),
        (O::Bgra, T::Unorm5551, 1 << 15 | 31 << 10, [1.0, 0.0, 0.0, 1.0]),
        (O::Argb, T::Unorm4444, 0xf503, [0.0, 1.0 / 3.0, 1.0, 0.2]),
    ];
    for (order, channel, bits, colour) in cases {
        let format = format(order, channel);
        let bytes = &bits.to_le_bytes()[..format.texel_size()];
        assert!(!format.serves(ImageShape::Plane));
        assert_eq!(format.decode(bytes).map(f32::from_bits), colour);
        assert_eq!(format.encode(colour.map(f32::to_bits)), bytes);
        read.expect(&one_texel(format, bytes), None, &[([0.0; 4], colour)]);
        let written = one_texel(format, &[0; 4]);
        write.expect(&written, None, &[(colour, colour)]);
        assert_eq!(write.builds[0].0.queue().read(written.texels()).unwrap(), bytes);
    }
    let floats = format(O::Rgb, T::Float111110);
    let beyond = floats.encode([-1.0, 1e9, f32::INFINITY, 0.0].map(f32::to_bits));
    assert_eq!(floats.decode(&beyond).map(f32::from_bits), [0.0, 65024.0, f32::INFINITY, 1.0]);
}
