//! The value of an expression in a scope.

use trefoil_nir::{NumberKind, SourceMember, SourceType, Symbol};

use crate::number::{INT, LONG, Number, NumberType, ULONG};
use crate::syntax::{Expression, parse};
use crate::view::Scope;

#[derive(Clone)]
pub struct Value {
    pub ty: SourceType,
    pub home: Home,
}

#[derive(Clone)]
pub enum Home {
    /// A packed pointer.
    Memory(u64),
    Computed(Vec<u8>),
}

impl Value {
    pub fn at(ty: &SourceType, pointer: u64) -> Self {
        Self { ty: ty.clone(), home: Home::Memory(pointer) }
    }

    pub fn pointer(pointee: &SourceType, pointer: u64) -> Self {
        let ty = SourceType::Pointer(Box::new(pointee.clone()));
        Self { ty, home: Home::Computed(pointer.to_le_bytes().into()) }
    }

    /// A scalar if there is one number, and otherwise a vector.
    pub fn of(numbers: &[Number]) -> Self {
        let (kind, stride) = numbers[0].ty;
        let ty = match (SourceType::Number(kind, stride), numbers.len() as u32) {
            (scalar, 1) => scalar,
            (scalar, count) => SourceType::Vector { element: Box::new(scalar), count, stride },
        };
        Self {
            ty,
            home: Home::Computed(numbers.iter().flat_map(|number| number.bytes()).collect()),
        }
    }

    pub fn truth(holds: bool) -> Self {
        Self { ty: SourceType::Bool(1), home: Home::Computed(vec![holds.into()]) }
    }

    /// What lies so many bytes into it.
    pub fn part(&self, ty: &SourceType, offset: i64) -> Self {
        let home = match &self.home {
            Home::Memory(pointer) => Home::Memory(pointer.wrapping_add_signed(offset)),
            Home::Computed(bytes) => {
                Home::Computed(bytes.get(offset as usize..).unwrap_or_default().into())
            }
        };
        Self { ty: ty.clone(), home }
    }
}

pub type Evaluated = Result<Value, String>;

impl<'a> Scope<'a> {
    pub fn evaluate_text(&self, text: &str) -> Evaluated {
        self.evaluate(&parse(text)?)
    }

    pub fn holds(&self, condition: &Expression) -> Result<bool, String> {
        Ok(self.number(&self.evaluate(condition)?)?.is_true())
    }

    pub fn evaluate(&self, expression: &Expression) -> Evaluated {
        match expression {
            Expression::Literal(number) => Ok(Value::of(&[*number])),
            Expression::Name(name) => self.named(name),
            Expression::Call(name, arguments) => self.call(name, arguments),
            Expression::Cast(name, operand) => {
                self.cast(&self.evaluate(operand)?, self.type_named(name)?)
            }
            Expression::SizeOf(name) => {
                let variable = match &name.words[..] {
                    [word] if name.stars == 0 => self.named(word).ok(),
                    _ => None,
                };
                Ok(self.size_of(&variable.map_or_else(|| self.type_named(name), |it| Ok(it.ty))?))
            }
            Expression::Unary(op, operand) => self.unary(op, &self.evaluate(operand)?),
            Expression::Binary(op @ ("&&" | "||"), operands) => {
                let first = self.holds(&operands[0])?;
                let holds = if first == (*op == "||") { first } else { self.holds(&operands[1])? };
                Ok(Value::of(&[Number::truth(holds)]))
            }
            Expression::Binary(op, operands) => {
                self.binary(&self.evaluate(&operands[0])?, op, &self.evaluate(&operands[1])?)
            }
            Expression::Choice(parts) => {
                self.evaluate(&parts[if self.holds(&parts[0])? { 1 } else { 2 }])
            }
            Expression::Index(parts) => {
                self.element(&self.evaluate(&parts[0])?, self.integer(&self.evaluate(&parts[1])?)?)
            }
            Expression::Member(whole, name) => self.member(&self.evaluate(whole)?, name),
        }
    }

    fn named(&self, name: &str) -> Evaluated {
        if let Some((variable, pointer)) =
            self.variables().into_iter().find(|found| found.0.name == name)
        {
            return Ok(Value::at(&variable.ty, pointer));
        }
        let enumerator = self.view.symbols().values().find_map(|symbol| match symbol {
            Symbol::Enumerator(own, value) if own == name => Some(*value),
            _ => None,
        });
        if let Some(value) = enumerator {
            let ty = if i32::try_from(value).is_ok() { INT } else { LONG };
            return Ok(Value::of(&[Number::integer(ty, value.into())]));
        }
        let lanes = self.view.program.sub_group_size();
        let as_uints = |values: &[u64]| {
            let uint = |&value: &u64| Number::integer((NumberKind::Uint, 4), value.into());
            Ok(Value::of(&Vec::from_iter(values.iter().map(uint))))
        };
        let function = match name {
            "true" | "false" => return Ok(Value::of(&[Number::truth(name == "true")])),
            "gl_LocalInvocationIndex" => return as_uints(&[self.index.into()]),
            "gl_SubgroupInvocationID" => return as_uints(&[(self.index % lanes).into()]),
            "gl_SubgroupID" => return as_uints(&[(self.index / lanes).into()]),
            "gl_SubgroupSize" => return as_uints(&[lanes.into()]),
            "NULL" => return Ok(Value::pointer(&SourceType::Opaque("void".to_owned()), 0)),
            "gl_GlobalInvocationID" => "get_global_id",
            "gl_LocalInvocationID" => "get_local_id",
            "gl_WorkGroupID" => "get_group_id",
            "gl_WorkGroupSize" => "get_local_size",
            "gl_NumWorkGroups" => "get_num_groups",
            _ if self.view.symbols().is_empty() => {
                return Err(format!("there is no `{name}`: the program has no debug information"));
            }
            _ => return Err(format!("there is no `{name}` here")),
        };
        as_uints(&self.by_axis(function).unwrap_or_default())
    }

    fn by_axis(&self, function: &str) -> Option<[u64; 3]> {
        let (geometry, item) = (&self.view.launch.geometry, self.view.work_item(self.index));
        Some(match function {
            "get_global_id" => geometry.global_id(item),
            "get_local_id" => item.local_id().map(u64::from),
            "get_group_id" => item.group.id,
            "get_global_size" => geometry.global_size,
            "get_local_size" => item.group.size.map(u64::from),
            "get_num_groups" => geometry.num_groups,
            "get_global_offset" => geometry.global_offset,
            _ => return None,
        })
    }

    fn call(&self, name: &str, arguments: &[Expression]) -> Evaluated {
        let size = self.view.program.sub_group_size();
        let value = match (name, self.by_axis(name), arguments) {
            (_, Some(values), [axis]) => {
                let axis = usize::try_from(self.integer(&self.evaluate(axis)?)?).ok();
                *axis.and_then(|axis| values.get(axis)).ok_or("a dimension is 0, 1 or 2")?
            }
            ("get_local_linear_id", _, []) => self.index.into(),
            ("get_work_dim", _, []) => self.view.launch.geometry.work_dim.into(),
            ("get_max_sub_group_size", _, []) => size.into(),
            ("get_sub_group_size", _, []) => self.view.sub_group_of(self.index).len() as u64,
            ("get_sub_group_id", _, []) => (self.index / size).into(),
            ("get_sub_group_local_id", _, []) => (self.index % size).into(),
            _ => {
                return Err(format!(
                    "`{name}` cannot be called so: only the functions for ids and sizes can"
                ));
            }
        };
        Ok(Value::of(&[Number::integer(ULONG, value.into())]))
    }

    pub fn bytes(&self, value: &Value, size: u32) -> Result<Vec<u8>, String> {
        match &value.home {
            Home::Computed(bytes) => {
                Ok(bytes.get(..size as usize).ok_or("that is outside the value")?.into())
            }
            &Home::Memory(pointer) => {
                (self.view.read(self.index, pointer, size)).ok_or_else(|| {
                    format!("cannot read {size} bytes at {}", self.show_pointer(pointer))
                })
            }
        }
    }

    /// A pointer counts as its bits, and an array as a pointer to its start.
    pub fn number(&self, value: &Value) -> Result<Number, String> {
        let ty: NumberType = match (&value.ty, &value.home) {
            (&SourceType::Number(kind, bytes), _) => (kind, bytes),
            (&SourceType::Bool(bytes), _) => (NumberKind::Uint, bytes),
            (SourceType::Pointer(_), _) => ULONG,
            (SourceType::Array { .. }, &Home::Memory(pointer)) => {
                return Ok(Number::integer(ULONG, pointer.into()));
            }
            (other, _) => return Err(format!("`{}` is not a number", self.type_name(other))),
        };
        Number::from_bytes(ty, &self.bytes(value, ty.1.min(8))?)
            .ok_or_else(|| format!("a number of {} bytes cannot be shown", ty.1))
    }

    pub fn integer(&self, value: &Value) -> Result<i64, String> {
        let number = Some(self.number(value)?).filter(|number| !number.is_float());
        Ok(number.ok_or("that needs an integer")?.as_integer() as i64)
    }

    /// The components of a vector, or a scalar after promotion. There is at least one.
    pub fn numbers(&self, value: &Value) -> Result<Vec<Number>, String> {
        match value.ty {
            SourceType::Vector { count: count @ 1..=16, .. } => {
                (0..count).map(|index| self.number(&self.element(value, index.into())?)).collect()
            }
            SourceType::Array { .. } | SourceType::Pointer(_) => {
                Err(format!("`{}` is not a number", self.type_name(&value.ty)))
            }
            _ => Ok(vec![self.number(value)?.promoted()]),
        }
    }

    /// The type that a pointer or an array leads to, and the bytes from one of those to the next.
    pub fn pointee<'v>(&self, value: &'v Value) -> Option<(&'v SourceType, i64)> {
        match &value.ty {
            SourceType::Pointer(pointee) => {
                Some((pointee, pointee.size(self.view.symbols()).max(1).into()))
            }
            SourceType::Array { element, stride, .. } => Some((element, (*stride).max(1).into())),
            _ => None,
        }
    }

    pub fn element(&self, whole: &Value, index: i64) -> Evaluated {
        match (&whole.ty, self.pointee(whole)) {
            (SourceType::Vector { element, count, stride }, _)
                if (0..(*count).into()).contains(&index) =>
            {
                Ok(whole.part(element, index * i64::from(*stride)))
            }
            (SourceType::Vector { count, .. }, _) => {
                Err(format!("the vector has {count} components"))
            }
            (_, Some((element, stride))) => {
                let start = self.number(whole)?.as_integer() as u64;
                Ok(Value::at(element, start.wrapping_add_signed(index.wrapping_mul(stride))))
            }
            (other, None) => Err(format!("`{}` has no elements", self.type_name(other))),
        }
    }

    pub fn members(&self, ty: &SourceType) -> &'a [SourceMember] {
        match ty {
            SourceType::Struct(number)
                if let Some(Symbol::Struct(_, _, members)) = self.view.symbols().get(number) =>
            {
                members
            }
            _ => &[],
        }
    }

    fn member(&self, whole: &Value, name: &str) -> Evaluated {
        let found = match whole.ty {
            SourceType::Vector { count, .. } if let Some(indices) = swizzle(name, count) => {
                let parts = indices.into_iter().map(|index| self.element(whole, index.into()));
                return match &parts.collect::<Result<Vec<_>, _>>()?[..] {
                    [only] => Ok(only.clone()),
                    parts => Ok(Value::of(
                        &parts
                            .iter()
                            .map(|part| self.number(part))
                            .collect::<Result<Vec<_>, _>>()?,
                    )),
                };
            }
            // As gdb does, for those who forget the arrow.
            SourceType::Pointer(_) => self.find_member(&self.element(whole, 0)?, name, 0),
            _ => self.find_member(whole, name, 0),
        };
        found.ok_or_else(|| format!("`{}` has no member `{name}`", self.type_name(&whole.ty)))
    }

    /// Looks into bases and members that have no name, too.
    fn find_member(&self, whole: &Value, name: &str, depth: u32) -> Option<Value> {
        self.members(&whole.ty).iter().find_map(|(own, offset, ty)| {
            let part = whole.part(ty, (*offset).into());
            match &**own {
                "" if depth < 4 => self.find_member(&part, name, depth + 1),
                own => (own == name).then_some(part),
            }
        })
    }
}

/// The components that a name such as `xy`, `s3` or `lo` picks, of a vector of `count`.
fn swizzle(name: &str, count: u32) -> Option<Vec<u32>> {
    let half = count.div_ceil(2);
    let by_letters = |letters: &str| name.chars().map(|c| Some(letters.find(c)? as u32)).collect();
    let by_digits = || name.strip_prefix(['s', 'S'])?.chars().map(|c| c.to_digit(16)).collect();
    let indices: Option<Vec<_>> = match name {
        "lo" => Some((0..half).collect()),
        "hi" => Some((half..count).collect()),
        "even" => Some((0..count).step_by(2).collect()),
        "odd" => Some((1..count).step_by(2).collect()),
        _ => ["xyzw", "rgba", "stpq"].into_iter().find_map(by_letters).or_else(by_digits),
    };
    indices.filter(|indices| !indices.is_empty())
}
