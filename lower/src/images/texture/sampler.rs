//! Reading the fields of a sampler value, with what the kind of texture decides.

use trefoil_nir::{
    Border, Builder, DepthComparison, Lookup, SamplerField as F, ShaderAddressing, TextureShape,
    Type, Value, Values,
};

#[derive(Clone, Copy)]
pub struct SamplerBits<'b, 'f> {
    b: &'b Builder<'f>,
    bits: Value,
    lookup: Lookup,
}

impl<'b, 'f> SamplerBits<'b, 'f> {
    pub fn new(b: &'b Builder<'f>, bits: Value, lookup: Lookup) -> Self {
        Self { b, bits, lookup }
    }

    pub fn is_normalized(self) -> Value {
        match self.lookup.shape {
            TextureShape::Rectangle => self.truth(false),
            shape if shape.is_cube() => self.truth(true),
            _ => self.flag(F::NORMALIZED),
        }
    }

    /// Whether each axis has this mode.
    pub fn has_mode(self, mode: ShaderAddressing) -> Value {
        let (b, shape) = (self.b, self.lookup.shape);
        let dimensions = shape.image().dimensions();
        if shape.is_cube() || shape == TextureShape::Rectangle {
            return b.splat(self.truth(mode == ShaderAddressing::ClampToEdge), dimensions);
        }
        let first = self.field(F::ADDRESSING);
        let others = F::OTHER_ADDRESSING.map(|field| b.ixor(first, self.field(field)));
        let modes: Values = [first].into_iter().chain(others).take(dimensions).collect();
        b.ieq(b.vec(&modes), mode.code())
    }

    pub fn is_linear(self, minifies: Value) -> Value {
        self.filter_or_other(self.b.iand(minifies, self.flag(F::MINIFIES_OTHERWISE)))
    }

    pub fn blends_levels(self) -> Value {
        self.filter_or_other(self.flag(F::BLENDS_LEVELS_OTHERWISE))
    }

    fn filter_or_other(self, is_other: Value) -> Value {
        if self.lookup.is_integer {
            return self.truth(false);
        }
        self.b.ixor(self.flag(F::MAGNIFIES_LINEARLY), is_other)
    }

    pub fn is_for_shaders(self) -> Value {
        self.flag(F::IS_FOR_SHADERS)
    }

    pub fn level_bias(self) -> Value {
        let (b, sign) = (self.b, 1_u32 << (F::LEVEL_BIAS.bits - 1));
        self.in_levels(b.isub(b.ixor(self.field(F::LEVEL_BIAS), sign), sign))
    }

    pub fn least_level(self) -> Value {
        self.in_levels(self.field(F::LEAST_LEVEL))
    }

    pub fn most_level(self) -> Value {
        self.in_levels(self.b.ixor(self.field(F::MOST_LEVEL), F::MOST_LEVEL.most()))
    }

    pub fn has_opaque_border(self) -> Value {
        self.b.ine(self.field(F::BORDER), Border::TransparentBlack as u32)
    }

    pub fn border(self) -> Value {
        let (b, border) = (self.b, self.field(F::BORDER));
        let one = if self.lookup.is_integer { 1 } else { 1_f32.to_bits() };
        let one_if = |condition| b.select(condition, b.constant(Type::B32, one.into()), 0);
        let grey = one_if(b.ieq(border, Border::OpaqueWhite as u32));
        let alpha = one_if(self.has_opaque_border());
        b.vec(&[grey, grey, grey, alpha])
    }

    pub fn passes(self, reference: Value, depth: Value) -> Value {
        let b = self.b;
        let allowed = b.ixor(self.field(F::COMPARISON), DepthComparison::LessOrEqual as u32);
        let outcomes = [
            (b.flt(reference, depth), DepthComparison::Less),
            (b.feq(reference, depth), DepthComparison::Equal),
            (b.flt(depth, reference), DepthComparison::Greater),
        ];
        // A NaN is only unequal.
        let mut outcome = b.constant(Type::B32, DepthComparison::NotEqual as u64);
        for (holds, comparison) in outcomes {
            outcome = b.select(holds, comparison as u32, outcome);
        }
        b.ieq(b.iand(allowed, outcome), outcome)
    }

    fn in_levels(self, steps: Value) -> Value {
        self.b.fmul(self.b.i2f(32, steps), f64::from(F::STEPS_IN_A_LEVEL.recip()))
    }

    fn field(self, field: F) -> Value {
        let b = self.b;
        b.iand(b.u2u(32, b.ushr(self.bits, field.first_bit)), field.most())
    }

    fn flag(self, field: F) -> Value {
        self.b.ine(self.field(field), 0)
    }

    fn truth(self, holds: bool) -> Value {
        self.b.constant(Type::BOOL, holds.into())
    }
}
