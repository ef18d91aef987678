//! The geometric functions of GLSL that OpenCL lacks.

use spirv::GlslStd450Op as Std;
use trefoil_nir::Value;

use crate::binary::Instruction;
use crate::error::{Result, invalid};
use crate::function::Body;

impl Body<'_, '_, '_> {
    /// Gives `None` for a function of another family.
    pub(super) fn geometric_function(&self, op: Std, inst: &Instruction) -> Result<Option<Value>> {
        let (b, math, operands) = (self.b, self.math(inst), inst.words_from(2));
        Ok(Some(match op {
            Std::FaceForward => {
                let [normal, incident, reference] = self.floats(operands)?;
                b.select(b.flt(math.dot(reference, incident)?, 0.0), normal, b.fneg(normal))
            }
            // The built-in is free to fuse its products.
            Std::Cross if !math.is_relaxed => {
                let [x, y] = self.floats(operands)?;
                if [x, y].iter().any(|&vector| b.ty(vector).components() != 3) {
                    return Err(invalid!("its operands must have three components"));
                }
                let turned = |vector, by: usize| b.swizzle(vector, (0..3).map(|at| (at + by) % 3));
                math.sub(math.mul(turned(x, 1), turned(y, 2)), math.mul(turned(x, 2), turned(y, 1)))
            }
            Std::Reflect => {
                let [incident, normal] = self.floats(operands)?;
                math.sub(incident, math.mul(normal, math.mul(math.dot(normal, incident)?, 2.0)))
            }
            Std::Refract => {
                let [incident, normal, ratio] = self.floats(operands)?;
                let (ratio, cosine) =
                    (b.f2f(b.ty(normal).bits(), ratio), math.dot(normal, incident)?);
                let sine_squared = math.sub(1.0, math.mul(cosine, cosine));
                let out_squared = math.sub(1.0, math.mul(math.mul(ratio, ratio), sine_squared));
                let along_normal = math.add(math.mul(ratio, cosine), b.fsqrt(out_squared));
                let refracted = math.sub(math.mul(incident, ratio), math.mul(normal, along_normal));
                b.select(b.flt(out_squared, 0.0), 0, refracted)
            }
            _ => return Ok(None),
        }))
    }
}
