//! Between structured NumPy arrays and structs. A field and a member are matched by name, so their
//! order and their padding may differ.

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Field};
use trefoil::interface::{DataType, Member, ScalarKind};
use trefoil::layout::{OpenArray, stored_members};

use super::npy::{self, Npy, Slot};
use super::{Element, Scalar, layout};

/// One number in an item of the file, and in a struct.
#[derive(Clone, Copy)]
pub struct Link {
    pub slot: Slot,
    offset: usize,
    pub scalar: Scalar,
}

/// A struct, or arrays of one, as the items of a structured array.
pub struct Records<'t> {
    item: &'t DataType,
    /// The length and the stride of each array around it, outermost first.
    sides: Vec<(Option<u32>, u32)>,
    offset: usize,
}

impl<'t> Records<'t> {
    /// `None` if `ty`, which starts `at` an offset, has no struct. `dtype` is that of any file.
    pub fn of(mut ty: &'t DataType, at: usize, dtype: Option<&DType>) -> Option<Self> {
        let (mut sides, mut offset) = (Vec::new(), at);
        loop {
            match ty {
                DataType::Array { element, length, stride } => {
                    sides.push((*length, *stride));
                    ty = element;
                }
                DataType::Struct { members, .. } => match &members[..] {
                    [only] if is_wrapped(only, dtype) => {
                        offset += only.offset as usize;
                        ty = &only.ty;
                    }
                    _ => return Some(Self { item: ty, sides, offset }),
                },
                _ => return None,
            }
        }
    }

    fn shape(&self, open: usize) -> Vec<usize> {
        self.sides.iter().map(|(length, _)| length.map_or(open, |it| it as usize)).collect()
    }

    /// The elements of the open array with which it has as many items as the file.
    pub fn length_for(&self, file: &Npy) -> Result<usize> {
        let (given, each) = (file.shape.iter().product::<usize>(), self.shape(1).iter().product());
        if let Some((None, _)) = self.sides.first() {
            ensure!(given.is_multiple_of(each), "it takes {each} items an element, not {given}");
            return Ok(given / each);
        }
        ensure!(given == each, "it takes {each} item(s), not {given}");
        Ok(0)
    }

    /// The offset of each item.
    fn offsets(&self, open: usize) -> Vec<usize> {
        let mut offsets = vec![self.offset];
        for (length, &(_, stride)) in self.shape(open).into_iter().zip(&self.sides) {
            let along = |at: usize| (0..length).map(move |index| at + index * stride as usize);
            offsets = offsets.into_iter().flat_map(along).collect();
        }
        offsets
    }

    /// Copies the file's numbers into a buffer that has room for them, as `convert` gives them.
    pub fn read(
        &self,
        file: &Npy,
        (bytes, open): (&mut [u8], usize),
        convert: impl Fn(Link, u64) -> Result<u64>,
    ) -> Result<()> {
        let members = links_by_member(&file.dtype, self.item, open)?;
        let items = file.data.chunks_exact(npy::size_of(&file.dtype));
        for (item, at) in items.zip(self.offsets(open)) {
            for (name, links) in &members {
                for &link in links {
                    let bits = convert(link, link.slot.read(item));
                    let bits = bits.with_context(|| format!("field `{name}`"))?;
                    let place = bytes.get_mut(at + link.offset..at + link.end());
                    link.scalar.write(place.context("the buffer is too short for that")?, bits);
                }
            }
        }
        Ok(())
    }

    /// The structs of a buffer, in the file that they came from, or else in one of their own type.
    pub fn write(&self, bytes: &[u8], open: usize, origin: Option<&Npy>) -> Result<Npy> {
        let mut file = match origin {
            Some(origin) => origin.clone(),
            None => {
                let stride = self.sides.last().map(|&(_, stride)| stride as usize);
                Npy::zeroed(dtype_of(self.item, open, stride)?, self.shape(open))?
            }
        };
        let members = links_by_member(&file.dtype, self.item, open)?;
        let items = file.data.chunks_exact_mut(npy::size_of(&file.dtype).max(1));
        for (item, at) in items.zip(self.offsets(open)) {
            for link in members.iter().flat_map(|(_, links)| links) {
                let stored = bytes.get(at + link.offset..).unwrap_or_default();
                let bits = link.scalar.read_all(stored).next();
                let bits = bits.context("the buffer is too short for that")?;
                let Slot { scalar, is_bool, .. } = link.slot;
                link.slot.write(item, scalar.converted(link.scalar, bits, is_bool));
            }
        }
        Ok(file)
    }
}

impl Link {
    fn end(self) -> usize {
        self.offset + self.scalar.size()
    }
}

/// Whether a struct is only a wrapper around this one member, as a shader's block often is.
fn is_wrapped(only: &Member, dtype: Option<&DType>) -> bool {
    match dtype {
        Some(DType::Record(fields)) if fields.iter().any(|field| field.name == only.name) => false,
        _ => OpenArray::of(&only.ty).is_some() || Records::of(&only.ty, 0, None).is_some(),
    }
}

/// Each field that is not padding, with its offset.
fn placed(fields: &[Field]) -> Vec<(&Field, usize)> {
    let (mut found, mut offset) = (Vec::new(), 0);
    for field in fields {
        if !npy::is_padding(&field.dtype) {
            found.push((field, offset));
        }
        offset += npy::size_of(&field.dtype);
    }
    found
}

/// The links of each innermost member, with its path.
type Members = Vec<(String, Vec<Link>)>;

fn links_by_member(dtype: &DType, item: &DataType, open: usize) -> Result<Members> {
    let mut matcher = Matcher { open, members: Vec::new() };
    matcher.pair("", (dtype, 0), (item, 0))?;
    Ok(matcher.members)
}

struct Matcher {
    open: usize,
    members: Members,
}

impl Matcher {
    /// Each side is a type and its offset in its item.
    fn pair(&mut self, path: &str, file: (&DType, usize), own: (&DataType, usize)) -> Result<()> {
        let ((dtype, in_file), (ty, at)) = (file, own);
        match (dtype, ty) {
            (DType::Record(fields), DataType::Struct { members, .. }) => {
                for (member, field, offset) in matched(path, fields, members)? {
                    let path = format!("{path}.{}", member.name);
                    let own = (&member.ty, at + member.offset as usize);
                    self.pair(path.trim_start_matches('.'), (&field.dtype, in_file + offset), own)?;
                }
                Ok(())
            }
            (DType::Array(given, inner), DataType::Array { element, length, stride })
                if *given as usize == length.map_or(self.open, |it| it as usize) =>
            {
                for index in 0..*given as usize {
                    let file = (&**inner, in_file + index * npy::size_of(inner));
                    self.pair(path, file, (element, at + index * *stride as usize))?;
                }
                Ok(())
            }
            _ => self.pair_in_order(path, file, own).with_context(|| format!("field `{path}`")),
        }
    }

    fn pair_in_order(
        &mut self,
        path: &str,
        (dtype, in_file): (&DType, usize),
        (ty, at): (&DataType, usize),
    ) -> Result<()> {
        let slots = npy::slots(dtype, in_file)?;
        let (given, needed) = (slots.len(), layout::count(ty, self.open));
        let is_padded = given == 4 && matches!(ty, DataType::Number { components: 3, .. });
        ensure!(given == needed || is_padded, "it has {given} number(s), but {needed} are needed");
        let (mut slots, mut links) = (slots.into_iter(), Vec::new());
        layout::each_number(ty, at, self.open, &mut |offset, scalar| {
            links.extend(slots.next().map(|slot| Link { slot, offset, scalar }));
        });
        self.members.push((path.to_owned(), links));
        Ok(())
    }
}

/// Each member with its field, and that field's offset. Other fields are left alone.
fn matched<'a>(
    path: &str,
    fields: &'a [Field],
    members: &'a [Member],
) -> Result<Vec<(&'a Member, &'a Field, usize)>> {
    let fields = placed(fields);
    let field_of = |member: &Member| fields.iter().find(|(field, _)| field.name == member.name);
    // A SPIR-V module need not name its members.
    let is_unnamed = |(index, member): (usize, &Member)| {
        member.name.strip_prefix(['m', '_']) == Some(&index.to_string())
            && field_of(member).is_none()
    };
    if members.len() == fields.len() && members.iter().enumerate().all(is_unnamed) {
        return Ok(members.iter().zip(fields).map(|(member, it)| (member, it.0, it.1)).collect());
    }
    let mut pairs = Vec::new();
    for stored in stored_members(members) {
        // Any member of a union will do.
        let mut sharing = members.iter().filter(|member| member.offset == stored.offset);
        let found = sharing.find_map(|member| Some((member, field_of(member)?)));
        let Some((member, &(field, offset))) = found else {
            let names: Vec<_> = fields.iter().map(|(field, _)| &*field.name).collect();
            let owner = if path.is_empty() { "the file".into() } else { format!("field `{path}`") };
            bail!("{owner} has no field `{}`; it has {}", stored.name, names.join(", "));
        };
        pairs.push((member, field, offset));
    }
    Ok(pairs)
}

/// The type with its members where they lie in the buffer, and padded to any `size`.
fn dtype_of(ty: &DataType, open: usize, size: Option<usize>) -> Result<DType> {
    let repeated = |count: usize, inner: DType| DType::Array(count as u64, inner.into());
    Ok(match *ty {
        DataType::Number { scalar, components } => {
            let number = match (scalar.kind, scalar.bits) {
                (ScalarKind::Bool, 8) => DType::Plain("|b1".parse()?),
                _ => npy::dtype_of(layout::scalar(scalar))?,
            };
            if components == 1 { number } else { repeated(components as usize, number) }
        }
        DataType::Matrix { scalar, columns, rows, .. } => {
            let column = dtype_of(&DataType::Number { scalar, components: rows }, open, None)?;
            repeated(columns as usize, column)
        }
        DataType::Array { ref element, length, stride } => {
            let inner = dtype_of(element, open, Some(stride as usize))?;
            repeated(length.map_or(open, |length| length as usize), inner)
        }
        DataType::Struct { ref members, .. } => {
            let (mut fields, mut end) = (Vec::new(), 0);
            for member in stored_members(members) {
                pad(&mut fields, &mut end, member.offset as usize)?;
                let dtype = dtype_of(&member.ty, open, None)?;
                end += npy::size_of(&dtype);
                fields.push(Field { name: member.name.clone(), dtype });
            }
            pad(&mut fields, &mut end, size.unwrap_or(0))?;
            DType::Record(fields)
        }
        _ => npy::dtype_of(Scalar::ULONG)?,
    })
}

fn pad(fields: &mut Vec<Field>, end: &mut usize, to: usize) -> Result<()> {
    if to > *end {
        let dtype = DType::Plain(format!("|V{}", to - *end).parse()?);
        fields.push(Field { name: String::new(), dtype });
        *end = to;
    }
    Ok(())
}

/// A type that lies as the file's does, for a module that does not describe its own.
pub fn data_type(dtype: &DType) -> Result<DataType> {
    Ok(match dtype {
        DType::Plain(_) => {
            let slots = npy::slots(dtype, 0)?;
            let scalar = slots.first().context("it holds raw bytes, not numbers")?.scalar;
            layout::number(Element { scalar, components: slots.len() })?
        }
        DType::Array(length, inner) => DataType::Array {
            element: data_type(inner)?.into(),
            length: Some((*length).try_into()?),
            stride: npy::size_of(inner).try_into()?,
        },
        DType::Record(fields) => {
            let member = |(field, offset): (&Field, usize)| {
                Ok(Member::new(&field.name, offset.try_into()?, data_type(&field.dtype)?))
            };
            let members = placed(fields).into_iter().map(member).collect::<Result<_>>()?;
            DataType::Struct { name: String::new(), members }
        }
    })
}
