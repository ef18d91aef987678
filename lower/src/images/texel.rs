//! The functions that read and write one texel of any format.
//!
//! A texel is held as four 32-bit words, of which a small one fills only the first bits.

use trefoil_nir::{
    Access, AccessFlags, Builder, ChannelEncoding, Function, Inlining, Op, Space, Type, Value,
    Values,
};

use super::COLOUR;
use super::descriptor::Descriptor;

/// How a texel of each size is loaded and stored, the usual sizes first.
const TEXELS: [Type; 5] = [Type::B32, COLOUR, Type::B8, Type::B32.with_components(2), Type::B16];

const ENCODINGS: [ChannelEncoding; 7] = [
    ChannelEncoding::Unorm,
    ChannelEncoding::Plain,
    ChannelEncoding::Half,
    ChannelEncoding::Signed,
    ChannelEncoding::Snorm,
    ChannelEncoding::Srgb,
    ChannelEncoding::UnsignedFloat,
];

/// `(image, byte offset, is inside)` gives a colour. The border's is that of a texel of zeros.
pub fn reader() -> Function {
    routine("image.read_texel", Type::BOOL, &[COLOUR], |b, image, offset, is_inside| {
        let (texel, zero) = (address(image, offset), b.constant(Type::B32, 0));
        let words = switch(b, image.pitches(1), &TEXELS, Type::bytes, &|ty| {
            let mut words =
                b.components(b.u2u(32, b.emit(Op::Load(Space::Global, access(ty)), ty, &texel)));
            words.resize(4, zero);
            Some(b.vec(&words))
        });
        let words = b.components(b.select(is_inside, words[0], 0));

        let (first_bits, masks) = (image.first_bits(), image.read_masks());
        let homes = b.ushr(first_bits, 5);
        let pick = |rest, (home, &word): (u32, _)| b.select(b.ieq(homes, home), word, rest);
        let own_words = (1..).zip(&words[1..]).fold(b.splat(words[0], 4), pick);
        let fields = b.iand(b.ushr(own_words, b.iand(first_bits, 31)), masks);
        let colour =
            switch(b, image.encoding(), &ENCODINGS, |encoding| encoding as u32, &|encoding| {
                Some(convert(b, Builder::decode_channels, encoding, fields, masks, first_bits))
            });
        b.ret(&[b.select(b.ieq(masks, 0), image.defaults(), colour[0])]);
    })
}

/// `(image, byte offset, colour)`.
pub fn writer() -> Function {
    routine("image.write_texel", COLOUR, &[], |b, image, offset, colour| {
        let (first_bits, masks) = (image.first_bits(), image.write_masks());
        let fields =
            switch(b, image.encoding(), &ENCODINGS, |encoding| encoding as u32, &|encoding| {
                Some(convert(b, Builder::encode_channels, encoding, colour, masks, first_bits))
            });
        // The masks change no value, but show `uninit` that a channel the format lacks is not stored.
        let placed = b.ishl(b.iand(fields[0], masks), b.iand(first_bits, 31));
        let (homes, texel) = (b.ushr(first_bits, 5), address(image, offset));
        let word = |home: usize| {
            let parts = b.components(b.select(b.ieq(homes, home as u64), placed, 0));
            parts[1..].iter().fold(parts[0], |word, &part| b.ior(word, part))
        };
        switch(b, image.pitches(1), &TEXELS, Type::bytes, &|ty| {
            let words = b.vec(&(0..ty.components()).map(word).collect::<Values>());
            let operands = [&[b.u2u(ty.bits(), words)], &texel[..]].concat();
            b.emit(Op::Store(Space::Global, access(ty)), Type::VOID, &operands);
            None
        });
        b.ret(&[]);
    })
}

/// Encodes or decodes. Alpha is not stored along sRGB's curve, and a view may have moved it to any
/// component, so it is known by its place in the texel.
fn convert<'f>(
    b: &Builder<'f>,
    how: fn(&Builder<'f>, ChannelEncoding, Value, Value) -> Value,
    encoding: ChannelEncoding,
    values: Value,
    masks: Value,
    first_bits: Value,
) -> Value {
    const SRGB_ALPHA_BIT: u32 = 24;
    if encoding.of_alpha() == encoding {
        return how(b, encoding, values, masks);
    }
    let component = |at: usize| {
        let converted = |encoding| [how(b, encoding, b.extract(values, at), b.extract(masks, at))];
        let is_alpha = b.ieq(b.extract(first_bits, at), SRGB_ALPHA_BIT);
        b.if_else(is_alpha, || converted(encoding.of_alpha()), || converted(encoding))[0]
    };
    b.vec(&[0, 1, 2, 3].map(component))
}

/// A function of an image, a byte offset and a value of type `last`.
fn routine(
    name: &str,
    last: Type,
    results: &[Type],
    body: impl FnOnce(&Builder, Descriptor, Value, Value),
) -> Function {
    let mut func = Function::new(name, &[Type::POINTER, Type::B64, last], results);
    // One filtered read has up to eight calls.
    func.inlining = Inlining::Never;
    let params = func.params().to_vec();
    let b = Builder::new(&mut func);
    body(&b, Descriptor::new(&b, params[0]), params[1], params[2]);
    func
}

fn address(image: Descriptor, offset: Value) -> [Value; 3] {
    [image.address(), offset, image.size()]
}

/// Always checked, for an image variable that was never given a value.
fn access(ty: Type) -> Access {
    Access::aligned(ty.element().bytes()).with(AccessFlags::CHECKED)
}

/// Builds an arm for each case, and runs the one whose number is `selector`, or else the last.
fn switch<T: Copy>(
    b: &Builder,
    selector: Value,
    cases: &[T],
    number: fn(T) -> u32,
    arm: &impl Fn(T) -> Option<Value>,
) -> Values {
    match *cases {
        [] => Values::new(),
        [only] => arm(only).into_iter().collect(),
        [first, ref rest @ ..] => b.if_else(
            b.ieq(selector, number(first)),
            || arm(first),
            || switch(b, selector, rest, number, arm).pop(),
        ),
    }
}
