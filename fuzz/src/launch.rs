//! Launches a kernel that nobody knows anything about, with made-up arguments.

use fastrand::Rng;
use trefoil::nir::{Addressing, ArgKind, ImageShape, KernelArg, Sampler, Space};
use trefoil::{Argument, Buffer, Error, Image, ImageFormat, ImageLayout, Kernel, NdRange, Queue};

/// A module can ask for a struct of gigabytes. One that is larger than this gets too few bytes.
const LARGEST_VALUE: u32 = 1 << 16;

/// Runs a few small work-groups to their end, or to the device's time limit.
pub(crate) fn run(kernel: &Kernel, queue: &Queue, rng: &mut Rng) -> Result<(), Error> {
    let declaration = kernel.declaration();
    let arguments = declaration.args.iter().map(|parameter| argument(parameter, rng));
    let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
    let local = match declaration.required_group_size {
        Some(sides) => sides.map(|side| side as usize),
        None => pick(rng, &[[1, 1, 1], [5, 1, 1], [16, 1, 1], [33, 1, 1], [4, 2, 2]]),
    };
    let global = [local[0] * rng.usize(1..=2), local[1], local[2]];
    let range = NdRange::new(&global)?.with_local(&local)?;
    queue.submit(kernel.launch(&arguments, &range)?, &[]).wait()
}

fn argument(parameter: &KernelArg, rng: &mut Rng) -> Result<Argument, Error> {
    let size = pick(rng, &[4, 100, 1024, 4096]);
    Ok(match parameter.kind {
        ArgKind::Value(ty) => Argument::Value(bytes(ty.bytes() as usize, rng)),
        ArgKind::Struct { size, .. } => {
            Argument::Value(bytes(size.min(LARGEST_VALUE) as usize, rng))
        }
        ArgKind::Pointer(Space::Local) => Argument::Local(size),
        ArgKind::Pointer(_) if rng.u32(..16) == 0 => Argument::Null,
        ArgKind::Image(ty) => Argument::Image(image(ty.shape, rng)?),
        ArgKind::Sampler => Argument::Sampler(sampler(rng)),
        _ => Argument::Buffer(Buffer::from_bytes(&bytes(size, rng))?),
    })
}

/// Mostly small words, which as counts and indices lead further into a kernel than noise does.
fn bytes(count: usize, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![0; count];
    if rng.u32(..4) == 0 {
        rng.fill(&mut bytes);
    } else {
        for word in bytes.chunks_mut(4) {
            word[0] = rng.u8(..12);
        }
    }
    bytes
}

fn image(shape: ImageShape, rng: &mut Rng) -> Result<Image, Error> {
    let formats: Vec<_> = ImageFormat::all().collect();
    let mut extent = [1; 3];
    extent[..shape.axes()].fill_with(|| rng.usize(1..=5));
    let layout = ImageLayout::new(shape, pick(rng, &formats), extent, [0, 0])?;
    Image::new(layout, &Buffer::from_bytes(&bytes(layout.size(), rng))?)
}

fn sampler(rng: &mut Rng) -> Sampler {
    use Addressing::{Clamp, ClampToEdge, MirroredRepeat, Repeat};
    let addressing = pick(rng, &[Addressing::None, ClampToEdge, Clamp, Repeat, MirroredRepeat]);
    Sampler { normalized: rng.bool(), addressing, linear: rng.bool() }
}

pub(crate) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
