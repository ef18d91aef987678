//! Indices, pointers, and the accesses that go through them.

use trefoil::nir::NumberKind;

use super::expressions::ROUNDINGS;
use super::types::Type;
use super::{INPUT_ELEMENTS, VARIABLES, Writer};

/// Each counter has one operation, so that the order of the updates does not matter.
const COMMUTATIVE_ATOMICS: &[&str] = &["add", "xor", "max", "or"];

/// How the buffer `cells` is shared out.
pub struct Cells {
    pub ty: Type,
    /// How many each work-item owns.
    count: usize,
    /// A permutation of `g`.
    owner: String,
    /// Whether a work-item's cells lie side by side.
    adjacent: bool,
}

impl Default for Cells {
    fn default() -> Self {
        Self { ty: Type::UINT, count: 1, owner: "g".to_owned(), adjacent: true }
    }
}

impl Writer<'_> {
    pub(super) fn random_cells(&mut self) -> Cells {
        // A store of three components leaves the padding undefined.
        let ty = Some(self.any_type()).filter(|ty| ty.width != 3).unwrap_or(Type::UINT);
        let owner = self.permutation("g", self.shape.items());
        Cells { ty, count: self.rng.usize(1..=4), owner, adjacent: self.one_in(2) }
    }

    /// Maps the ids below `count` onto themselves.
    fn permutation(&mut self, id: &str, count: usize) -> String {
        match self.rng.u32(..5) {
            0 => format!("({} - {id})", count - 1),
            1 => format!("(({id} + n) % {count})"),
            2 => format!("({id} ^ {})", self.rng.usize(..1 << count.trailing_zeros())),
            _ => id.to_owned(),
        }
    }

    pub(super) fn declare_memory(&mut self) {
        let size = self.shape.group_size();
        self.line("uint own[8] = {g, 1, n, 3, l, 5, 6, w};");
        if self.is_kernel && self.features.barriers {
            self.line(format!("local uint shared[{size}], counts[4];"));
            self.line("shared[l] = g;");
            self.line("if (l == 0) for (int i = 0; i < 4; i++) counts[i] = 0;");
            self.line("barrier(CLK_LOCAL_MEM_FENCE);");
        }
        if !self.features.pointers {
            return;
        }
        if self.is_kernel {
            self.line(format!("local uint tile[{size} * 8];"));
            self.line(format!("uint *local parked[{size}];"));
            self.line("vstore8((uint8)(l), l, tile);");
            self.line("parked[l] = rows + g * 8;");
            self.line("links[g] = (ulong)(uint *)(tile + l * 8);");
        }
        let [first, second, third] = [(); 3].map(|()| self.row());
        self.line(format!("uint *p = l % 3 == 1 ? {first} : {second};"));
        self.line(format!("Holder holder = {{1, {{p, {third}}}}};"));
    }

    /// An element of `in`. Random bits would make floats of which few are of like size.
    pub fn input(&mut self, ty: Type) -> String {
        let stored =
            if ty.is_float() { Type { kind: NumberKind::Int, bits: 16, ..ty } } else { ty };
        let (index, element) = (self.index(INPUT_ELEMENTS), stored.element());
        let value = if ty.is_vector() && self.one_in(2) {
            format!("vload{}({index}, (global const {element} *)in)", ty.width)
        } else {
            format!("((global const {stored} *)in)[{index}]")
        };
        if ty.is_float() { format!("(convert_{ty}({value}) * ({ty})0.0625)") } else { value }
    }

    /// An index below `count`, often of a form whose stride a compiler would like to know.
    fn index(&mut self, count: usize) -> String {
        let (id, ids) = self.pick(&[("g", self.shape.items()), ("l", self.shape.group_size())]);
        let (last, small) = (count - 1, self.rng.usize(1..8));
        let stride = self.rng.usize(1..=4);
        match self.rng.u32(..10) {
            0 | 1 if ids * stride + small <= count => format!("{id} * {stride} + {small}"),
            2 if ids <= count => format!("{last} - {id}"),
            3 if ids.next_multiple_of(8) <= count => format!("{id} ^ {small}"),
            4 if count >= 256 => format!("(uchar)({id} + {})", 256 - small),
            5 => format!("clamp((int){id} - {small}, 0, {})", last.min(ids - 1)),
            6 => format!("min((uint){id} + n, {}u)", last.min(ids)),
            7 => format!("({id} / {stride} + n) % {count}"),
            8 if self.variables.len() == VARIABLES => {
                format!("{} % {count}", self.leaf(Type::UINT))
            }
            _ if ids <= count => id.to_owned(),
            _ => format!("{} % {count}", self.uniform_number()),
        }
    }

    /// An index into something small that the work-item owns.
    fn small_index(&mut self, count: usize) -> String {
        match self.rng.u32(..4) {
            0 => self.rng.usize(..count).to_string(),
            1 => format!("{} % {count}", self.uniform_number()),
            2 if let Some(counter) = self.counters.last() => format!("{counter} % {count}"),
            _ => format!("v2 % {count}"),
        }
    }

    fn cell(&mut self) -> String {
        let which = self.small_index(self.cells.count);
        let Cells { count, owner, adjacent, .. } = &self.cells;
        if *adjacent {
            format!("cells[{owner} * {count} + {which}]")
        } else {
            format!("cells[{which} * {} + {owner}]", self.shape.items())
        }
    }

    /// A generic pointer to one of the work-item's rows, whose space is plain to see.
    fn row(&mut self) -> &'static str {
        if self.is_kernel {
            self.pick(&["(uint *)own", "(uint *)(tile + l * 8)", "(uint *)(rows + g * 8)"])
        } else {
            self.pick(&["(uint *)own", "given", "given"])
        }
    }

    /// A generic pointer to one of the work-item's rows.
    pub fn pointer(&mut self) -> String {
        match self.rng.u32(..14) {
            0 => self.row().to_owned(),
            1 => format!("(v2 & 4 ? {} : {})", self.pointer(), self.row()),
            2 => format!("choose({}, {}, v2 & 8)", self.pointer(), self.row()),
            3 => format!("holder.to[{}]", self.small_index(2)),
            4 => "follow(&holder, v2)".to_owned(),
            5 => format!("((uint *)((uintptr_t){} + 12) - 3)", self.pointer()),
            6 => format!("through_union({})", self.pointer()),
            7 if self.is_kernel => "parked[l]".to_owned(),
            8 if self.is_kernel => "((uint *)links[g])".to_owned(),
            _ => "p".to_owned(),
        }
    }

    pub fn pointer_test(&mut self) -> String {
        match self.pick(&["", "to_global", "to_local", "to_private"]) {
            "" => format!("({} == {})", self.pointer(), self.pointer()),
            cast => format!("({cast}({}) != 0)", self.pointer()),
        }
    }

    /// A place that only this work-item touches, and its type.
    fn owned_place(&mut self) -> (String, Type) {
        match self.rng.u32(..6) {
            0 if self.features.pointers => {
                let place = format!("((uchar *){})[{}]", self.pointer(), self.small_index(32));
                (place, Type { bits: 8, ..Type::UINT })
            }
            1..=3 if self.features.pointers => {
                (format!("({})[{}]", self.pointer(), self.small_index(8)), Type::UINT)
            }
            2..=4 if self.is_kernel => (self.cell(), self.cells.ty),
            _ => (format!("own[{}]", self.small_index(8)), Type::UINT),
        }
    }

    pub fn load(&mut self) -> (String, Type) {
        match self.rng.u32(..6) {
            0..=2 if self.is_kernel && self.features.barriers => {
                (format!("shared[{}]", self.index(self.shape.group_size())), Type::UINT)
            }
            3 if self.features.pointers && self.features.vectors => {
                let width = self.pick(&[2, 3, 4]);
                let value = format!("vload{width}({}, {})", self.small_index(2), self.pointer());
                (value, Type::UINT.with_width(width))
            }
            _ => self.owned_place(),
        }
    }

    pub fn store(&mut self) {
        if self.is_kernel && self.features.floats && self.one_in(6) {
            let ty = Type { kind: NumberKind::Float, bits: self.pick(&[32, 64]), width: 1 };
            let (value, rounding) = (ty.without_nan(&self.expression(ty, 1)), self.pick(ROUNDINGS));
            // Past the counters, nothing else uses `totals`.
            return self
                .line(format!("vstore_half{rounding}({value}, 8 + g, (global half *)totals);"));
        }
        let (place, ty) = self.owned_place();
        let value = ty.without_nan(&self.expression(ty, 2));
        self.line(format!("{place} = {value};"));
    }

    pub fn pointer_statement(&mut self) {
        let pointer = self.pointer();
        let statement = match self.rng.u32(..7) {
            0 => format!("holder.to[{}] = {pointer};", self.small_index(2)),
            1 if self.is_kernel => format!("parked[l] = {pointer};"),
            2 if self.is_kernel => format!("links[g] = (ulong){pointer};"),
            3 => format!("*(Row *){pointer} = *(Row *){};", self.pointer()),
            4 => {
                let value = self.leaf(Type::UINT.with_width(3));
                format!("vstore3({value}, {}, {pointer});", self.small_index(2))
            }
            _ => format!("p = {pointer};"),
        };
        self.line(statement);
    }

    pub fn atomic(&mut self) {
        let counter = self.rng.usize(..COMMUTATIVE_ATOMICS.len());
        let (op, value) = (COMMUTATIVE_ATOMICS[counter], self.expression(Type::UINT, 1));
        let statement = match self.rng.u32(..3) {
            0 => format!("v2 ^= atomic_{op}(rows + g * 8 + {}, {value});", self.small_index(8)),
            1 if self.features.barriers => format!("atomic_{op}(counts + {counter}, {value});"),
            _ => format!("atomic_{op}(totals + {counter}, {value});"),
        };
        self.line(statement);
    }

    /// Gives `shared` new contents. The whole group must come here together.
    pub fn exchange(&mut self) {
        let (value, name) = (self.expression(Type::UINT, 1), self.fresh_name("sent"));
        let size = self.shape.group_size();
        let (to, from) = (self.permutation("l", size), self.index(size));
        self.line(format!("uint {name} = {value};"));
        self.line("barrier(CLK_LOCAL_MEM_FENCE);");
        self.line(format!("shared[{to}] = {name};"));
        self.line("barrier(CLK_LOCAL_MEM_FENCE);");
        self.line(format!("v2 += shared[{from}];"));
    }

    /// Reads the local counters. The second barrier keeps later updates from racing with that.
    pub(super) fn collect_local_totals(&mut self) {
        if self.features.barriers && self.features.atomics {
            self.line("barrier(CLK_LOCAL_MEM_FENCE);");
            self.line("v2 += counts[l % 4];");
            self.line("barrier(CLK_LOCAL_MEM_FENCE);");
        }
    }
}
