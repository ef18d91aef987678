//! C's operators and casts on values, with OpenCL C's and GLSL's rules for vectors.

use trefoil_nir::{NumberKind, SourceType};

use crate::evaluate::{Evaluated, Home, Value};
use crate::number::{LONG, Number, ULONG};
use crate::view::Scope;

const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];

impl Scope<'_> {
    pub fn unary(&self, op: &str, operand: &Value) -> Evaluated {
        match (op, &operand.home) {
            ("*", _) => self.element(operand, 0),
            ("&", &Home::Memory(pointer)) => Ok(Value::pointer(&operand.ty, pointer)),
            ("&", _) => Err("that is not in memory".to_owned()),
            ("sizeof", _) => Ok(self.size_of(&operand.ty)),
            ("!", _) if !matches!(operand.ty, SourceType::Vector { .. }) => {
                Ok(Value::of(&[self.number(operand)?.unary(op)?]))
            }
            ("!", _) => self.binary(operand, "==", &Value::of(&[Number::truth(false)])),
            _ => {
                let results = self.numbers(operand)?.into_iter().map(|number| number.unary(op));
                Ok(Value::of(&results.collect::<Result<Vec<_>, _>>()?))
            }
        }
    }

    pub fn binary(&self, left: &Value, op: &str, right: &Value) -> Evaluated {
        let address_of = |element: Value| self.unary("&", &element);
        // A shader's arrays and matrices do not decay.
        let pointee = |value| {
            self.pointee(value).filter(|_| {
                !self.view.program.is_shader() || matches!(value.ty, SourceType::Pointer(_))
            })
        };
        match (pointee(left), op, pointee(right)) {
            (_, "@", _) => {
                let count = u32::try_from(self.integer(right)?).ok().filter(|&count| count > 0);
                let (element, stride) =
                    (Box::new(left.ty.clone()), left.ty.size(self.view.symbols()));
                let ty = SourceType::Array {
                    element,
                    count: count.ok_or("`@` needs a positive count")?,
                    stride,
                };
                return Ok(left.part(&ty, 0));
            }
            (Some(_), "+", None) => return address_of(self.element(left, self.integer(right)?)?),
            (None, "+", Some(_)) => return address_of(self.element(right, self.integer(left)?)?),
            (Some(_), "-", None) => {
                return address_of(self.element(left, self.integer(right)?.wrapping_neg())?);
            }
            (Some((_, stride)), "-", Some(_)) => {
                let distance = self.integer(left)?.wrapping_sub(self.integer(right)?);
                return Ok(Value::of(&[Number::integer(LONG, (distance / stride).into())]));
            }
            (Some(_), _, _) | (_, _, Some(_)) if COMPARISONS.contains(&op) => {
                return Ok(Value::of(&[self.number(left)?.binary(op, self.number(right)?)?]));
            }
            _ => {}
        }
        // Beside a vector, a scalar takes the type of its components.
        let (lefts, rights) = match (self.numbers(left)?, self.numbers(right)?) {
            (lefts, rights) if lefts.len() == rights.len() => (lefts, rights),
            (lefts, rights) if rights.len() == 1 => {
                (lefts.clone(), vec![rights[0].cast(lefts[0].ty); lefts.len()])
            }
            (lefts, rights) if lefts.len() == 1 => {
                (vec![lefts[0].cast(rights[0].ty); rights.len()], rights)
            }
            _ => return Err("the vectors have different lengths".to_owned()),
        };
        let component_bytes = lefts[0].ty.1;
        let results = lefts.into_iter().zip(rights).map(|(left, right)| left.binary(op, right));
        let results = results.collect::<Result<Vec<_>, _>>()?;
        let truths = results.iter().map(|result| result.is_true());
        Ok(match op {
            _ if results.len() == 1 || !COMPARISONS.contains(&op) => Value::of(&results),
            "==" if self.view.program.is_shader() => {
                Value::truth(truths.into_iter().all(|holds| holds))
            }
            "!=" if self.view.program.is_shader() => {
                Value::truth(truths.into_iter().any(|holds| holds))
            }
            // In OpenCL C each component that holds has all its bits set.
            _ => Value::of(&Vec::from_iter(truths.map(|holds| {
                Number::integer((NumberKind::Int, component_bytes), -i128::from(holds))
            }))),
        })
    }

    pub fn size_of(&self, ty: &SourceType) -> Value {
        Value::of(&[Number::integer(ULONG, ty.size(self.view.symbols()).into())])
    }

    pub fn cast(&self, operand: &Value, ty: SourceType) -> Evaluated {
        let numbers = match self.pointee(operand) {
            Some(_) => vec![self.number(operand)?],
            None => self.numbers(operand)?,
        };
        match (&ty, &numbers[..]) {
            (&SourceType::Number(kind, bytes), _) if Number::name_of((kind, bytes)).is_some() => {
                Ok(Value::of(&Vec::from_iter(numbers.iter().map(|it| it.cast((kind, bytes))))))
            }
            (SourceType::Bool(_), [only]) => Ok(Value::truth(only.is_true())),
            (SourceType::Pointer(pointee), [only]) if !only.is_float() => {
                Ok(Value::pointer(pointee, only.as_integer() as u64))
            }
            _ => Err(format!(
                "`{}` cannot be cast to `{}`",
                self.type_name(&operand.ty),
                self.type_name(&ty)
            )),
        }
    }
}
