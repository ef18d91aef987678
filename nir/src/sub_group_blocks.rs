//! Intel's block reads and writes, in which a sub-group moves a run of memory together.
//!
//! A block's place is a pointer, or a 2D image and the byte and row at which it starts. Each lane
//! has one element of each row. At a pointer the rows follow one another.

use crate::{
    Access, AccessFlags, Builder, ImageOp, ImageShape, Note, Op, Space, SystemValue, Type, Value,
    Values,
};

/// An image is bounded in words of this many bytes, whatever its texels are.
const WORD: u64 = 4;

impl Builder<'_> {
    /// This lane's elements of a block, or `None` if the operands do not fit.
    pub fn sub_group_block_read(&self, ty: Type, place: &[Value]) -> Option<Value> {
        self.note(Note::WholeSubGroup, &[]);
        let (element, rows) = (ty.element(), rows_of(ty)?);
        let read = |row| match *place {
            [pointer] => Some(self.load_deref(
                element,
                self.block_element(pointer, element, row)?,
                Access::aligned(element.bytes()),
            )),
            [image, start] => {
                let texel = ImageElement::new(self, image, start, element, row)?;
                Some(self.emit(Op::Load(Space::Global, in_image()), element, &texel.clamped(self)?))
            }
            _ => None,
        };
        Some(self.vec(&rows.map(read).collect::<Option<Values>>()?))
    }

    /// Writes this lane's elements of a block, or gives `None` if the operands do not fit.
    pub fn sub_group_block_write(&self, place: &[Value], data: Value) -> Option<()> {
        self.note(Note::WholeSubGroup, &[]);
        let element = self.ty(data).element();
        for row in rows_of(self.ty(data))? {
            let value = self.extract(data, row);
            match *place {
                [pointer] => self.store_deref(
                    self.block_element(pointer, element, row)?,
                    value,
                    Access::aligned(element.bytes()),
                ),
                [image, start] => {
                    let texel = ImageElement::new(self, image, start, element, row)?;
                    let [base, offset, size] = texel.clamped(self)?;
                    self.if_then(texel.is_inside(self), || {
                        self.emit(
                            Op::Store(Space::Global, in_image()),
                            Type::VOID,
                            &[value, base, offset, size],
                        );
                    });
                }
                _ => return None,
            }
        }
        Some(())
    }

    fn block_element(&self, pointer: Value, element: Type, row: usize) -> Option<Value> {
        let row_start = self.imul(self.system(SystemValue::SubGroupSize), row as u64);
        let index = self.u2u(64, self.iadd(row_start, self.system(SystemValue::SubGroupLane)));
        (self.ty(pointer) == Type::POINTER)
            .then(|| self.deref_array(self.deref(pointer), index, element.bytes()))
    }
}

fn rows_of(ty: Type) -> Option<std::ops::Range<usize>> {
    (ty.is_data() && ty.bits() >= 8).then(|| 0..ty.components())
}

fn in_image() -> Access {
    Access::aligned(1).with(AccessFlags::CHECKED)
}

/// Where one lane's element of one row would be in an image.
struct ImageElement {
    image: Value,
    byte: Value,
    row: Value,
    /// The last of each at which an element fits.
    last_byte: Value,
    last_row: Value,
    row_bytes: Value,
}

impl ImageElement {
    fn new(b: &Builder, image: Value, start: Value, element: Type, row: usize) -> Option<Self> {
        if b.ty(start) != Type::B32.with_components(2) {
            return None;
        }
        let query = |op| b.image(op, ImageShape::Plane, &[image]);
        let (row_bytes, bytes) = (query(ImageOp::RowBytes)?, u64::from(element.bytes()));
        Some(Self {
            image,
            byte: b.iadd(b.extract(start, 0), b.imul(b.system(SystemValue::SubGroupLane), bytes)),
            row: b.iadd(b.extract(start, 1), row as u64),
            last_byte: b.isub(row_bytes, bytes),
            last_row: b.isub(b.extract(query(ImageOp::Extent)?, 1), 1),
            row_bytes,
        })
    }

    fn is_inside(&self, b: &Builder) -> Value {
        let within = |at, last| b.iand(b.ile(0, at), b.ile(at, last));
        b.iand(within(self.byte, self.last_byte), within(self.row, self.last_row))
    }

    /// The base, offset and size of an access. Outside the image, the word at its edge repeats.
    fn clamped(&self, b: &Builder) -> Option<[Value; 3]> {
        let in_word = b.iand(self.byte, WORD - 1);
        let in_last_word = b.imin(b.iadd(b.isub(self.row_bytes, WORD), in_word), self.last_byte);
        let byte = b.select(b.ilt(self.last_byte, self.byte), in_last_word, self.byte);
        let byte = b.imax(b.select(b.ilt(self.byte, 0), in_word, byte), 0);
        let row = b.imax(b.imin(self.row, self.last_row), 0);
        let first_texel = b.vec(&[b.constant(Type::B32, 0), row]);
        let place = b.components(b.image(
            ImageOp::Locate,
            ImageShape::Plane,
            &[self.image, first_texel],
        )?);
        Some([place[0], b.iadd(place[1], b.u2u(64, byte)), place[2]])
    }
}
