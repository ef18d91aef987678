//! Values and types as text.

use trefoil_nir::{ArgKind, SourceType, Space, Symbol};

use crate::evaluate::{Home, Value};
use crate::number::Number;
use crate::view::{Scope, unpack};

/// The scalars of one value that are shown, and the parts that are listed.
const MOST_SCALARS: usize = 200;
const MOST_PARTS: u32 = 1024;
/// A struct that nests more deeply is cut short. Only a damaged module has one that holds itself.
pub const DEEPEST: u32 = 16;

impl Scope<'_> {
    /// Fails only if none of it can be read.
    pub fn show(&self, value: &Value) -> Result<String, String> {
        self.show_within(value, &mut { MOST_SCALARS }, DEEPEST)
    }

    pub fn show_or_say_why(&self, value: &Value) -> String {
        self.show(value).unwrap_or_else(|cause| format!("<{cause}>"))
    }

    fn show_within(&self, value: &Value, left: &mut usize, depth: u32) -> Result<String, String> {
        *left = left.saturating_sub(1);
        Ok(match &value.ty {
            SourceType::Bool(_) => self.number(value)?.is_true().to_string(),
            SourceType::Number(..) => self.number(value)?.to_string(),
            SourceType::Pointer(_) => self.show_pointer(self.number(value)?.as_integer() as u64),
            SourceType::Opaque(name) => format!("<{name}>"),
            _ => {
                let mut texts = Vec::new();
                for (step, part) in self.parts(value) {
                    let text = match depth.checked_sub(1).filter(|_| *left > 0) {
                        Some(depth) => self.show_within(&part, left, depth),
                        None => Err("...".to_owned()),
                    };
                    let name = step.strip_prefix('.').filter(|name| !name.is_empty());
                    match text {
                        Ok(text) => {
                            texts.push(name.map_or(text.clone(), |name| format!("{name} = {text}")))
                        }
                        Err(cause) if texts.is_empty() && cause != "..." => return Err(cause),
                        Err(cause) => {
                            texts.push(if cause == "..." { cause } else { format!("<{cause}>") });
                            break;
                        }
                    }
                }
                format!("{{{}}}", texts.join(", "))
            }
        })
    }

    /// The members or the first elements of a value, each with the step to it, such as `.x` or `[3]`.
    pub fn parts(&self, value: &Value) -> Vec<(String, Value)> {
        let elements = |element, count: u32, stride: u32| {
            let part = |index: u32| {
                (format!("[{index}]"), value.part(element, i64::from(index) * i64::from(stride)))
            };
            (0..count.min(MOST_PARTS)).map(part).collect()
        };
        match (&value.ty, &value.home) {
            (&SourceType::Array { ref element, count: 0, stride }, &Home::Memory(pointer)) => {
                let count = self.room_at(pointer) / u64::from(stride.max(1));
                elements(element, count.try_into().unwrap_or(u32::MAX), stride)
            }
            (
                SourceType::Array { element, count, stride }
                | SourceType::Vector { element, count, stride },
                _,
            ) => elements(element, *count, *stride),
            (ty, _) => {
                let members = self.members(ty).iter();
                members
                    .map(|(name, offset, ty)| {
                        (format!(".{name}"), value.part(ty, (*offset).into()))
                    })
                    .collect()
            }
        }
    }

    /// The bytes from a pointer to the end of its object.
    pub fn room_at(&self, pointer: u64) -> u64 {
        let (space, address) = unpack(pointer);
        let object = self.view.launch.find_object(space, address);
        object.address + object.size - address
    }

    /// Its space, its object and its offset.
    pub fn show_pointer(&self, pointer: u64) -> String {
        let (launch, (space, address)) = (self.view.launch, unpack(pointer));
        let object = launch.find_object(space, address);
        if address == 0 {
            return "null".to_owned();
        } else if object.size == 0 {
            return format!("{space} {address:#x} (in no object)");
        }
        // Memory holds a pointer to constant memory like one to global.
        let name = launch.name_of(space, object);
        let mut arguments =
            launch.kernel.args.iter().filter(|arg| Some(&*arg.name) == name.as_deref());
        let mut variables = launch.module.globals.values().zip(launch.global_addresses);
        let is_constant = space == Space::Global
            && (arguments.any(|arg| arg.kind == ArgKind::Pointer(Space::Constant))
                || variables.any(|(global, &start)| {
                    start == object.address && global.space == Space::Constant
                }));
        let space = if is_constant { Space::Constant } else { space };
        let name = name.unwrap_or_else(|| format!("{:#x}", object.address));
        format!("{space} {name} + {} (of {} bytes)", address - object.address, object.size)
    }

    pub fn type_name(&self, ty: &SourceType) -> String {
        match ty {
            SourceType::Bool(_) => "bool".to_owned(),
            &SourceType::Number(kind, bytes) => {
                Number::name_of((kind, bytes)).unwrap_or("number").to_owned()
            }
            SourceType::Vector { element, count, .. } => {
                format!("{}{count}", self.type_name(element))
            }
            SourceType::Array { element, count, .. } => {
                let (inner, count) =
                    (self.type_name(element), Some(count).filter(|&&count| count > 0));
                let (start, dimensions) = inner.split_at(inner.find('[').unwrap_or(inner.len()));
                format!("{start}[{}]{dimensions}", count.map(u32::to_string).unwrap_or_default())
            }
            SourceType::Pointer(pointee) => format!("{} *", self.type_name(pointee)),
            SourceType::Struct(number)
                if let Some(Symbol::Struct(name, ..)) = self.view.symbols().get(number) =>
            {
                format!("struct {name}").trim_end().to_owned()
            }
            SourceType::Opaque(name) => name.clone(),
            _ => "void".to_owned(),
        }
    }

    /// As they stand between a call's brackets.
    pub fn show_parameters(&self) -> String {
        let parameters = self.variables().into_iter().filter(|(variable, _)| variable.is_parameter);
        let texts = parameters.map(|(variable, pointer)| {
            let text = match variable.ty {
                SourceType::Struct(_) | SourceType::Array { .. } => "...".to_owned(),
                _ => self.show_or_say_why(&Value::at(&variable.ty, pointer)),
            };
            format!("{} = {text}", variable.name)
        });
        Vec::from_iter(texts).join(", ")
    }
}
