//! A stopped group, and what the names in one frame of one of its work-items mean.

use trefoil_abi::{Extent, Launch, WorkItem};
use trefoil_nir::{Loc, SourceVariable, Space, Symbol, Symbols};

use crate::Program;
use crate::protocol::{self, Id};
use crate::tracker::{self, Frame, ItemState, Tracker};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub launch: &'a Launch<'a>,
    pub tracker: &'a Tracker,
    pub program: &'a dyn Program,
}

/// The names of a frame, with the values that they have in a work-item.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub view: View<'a>,
    pub index: u32,
    pub frame: Frame,
}

/// A pointer as memory holds it.
pub fn pack(space: Space, address: u64) -> u64 {
    if space.has_host_addresses() { address } else { (space as u64) << Space::TAG_SHIFT | address }
}

pub fn unpack(pointer: u64) -> (Space, u64) {
    (Space::from_number(pointer >> Space::TAG_SHIFT), pointer & ((1 << Space::TAG_SHIFT) - 1))
}

impl<'a> View<'a> {
    pub fn symbols(&self) -> &'a Symbols {
        &self.launch.module.symbols
    }

    pub fn state(&self, index: u32) -> &'a ItemState {
        &self.tracker.items[index as usize]
    }

    pub fn work_item(&self, index: u32) -> WorkItem {
        WorkItem { group: self.tracker.group, index }
    }

    pub fn index_of(&self, id: Id) -> Option<u32> {
        tracker::index_in(self.launch, self.tracker.group, id)
    }

    /// The work-items of the sub-group that this one is in.
    pub fn sub_group_of(&self, index: u32) -> std::ops::Range<u32> {
        let size = self.program.sub_group_size();
        let first = index - index % size;
        first..self.tracker.group.item_count().min(first + size)
    }

    /// `frame` counts from the innermost.
    pub fn scope(&self, index: u32, frame: usize) -> Result<Scope<'a>, String> {
        let frames = &self.state(index).frames;
        match frames.iter().rev().nth(frame) {
            Some(&frame) => Ok(Scope { view: *self, index, frame }),
            None if frames.is_empty() => Err("the work-item has not begun".to_owned()),
            None => Err(format!("there is no frame {frame}")),
        }
    }

    pub fn read(&self, index: u32, pointer: u64, size: u32) -> Option<Vec<u8>> {
        let (space, address) = unpack(pointer);
        // SAFETY: a tracker only lives while its group runs, and `index` is one of its work-items.
        unsafe {
            self.tracker.memory.read(
                self.launch,
                index,
                space,
                Extent { address, size: size.into() },
            )
        }
    }

    pub fn name_of_id(&self, id: Id) -> String {
        let sides = id[..self.launch.geometry.work_dim as usize].iter().map(u64::to_string);
        Vec::from_iter(sides).join(",")
    }

    pub fn item(&self, index: u32) -> protocol::Item {
        let (id, state) =
            (self.launch.geometry.global_id(self.work_item(index)), self.state(index));
        let first = self.sub_group_of(index).start;
        let mask = self.tracker.active.get(&first).copied().unwrap_or(0);
        let line = state.frames.last().filter(|_| !state.has_ended).map(|frame| frame.loc.line);
        protocol::Item {
            id,
            name: self.name_of_id(id),
            index,
            is_active: tracker::has_lane((first, mask), index),
            has_ended: state.has_ended,
            line,
        }
    }

    /// With no parameters.
    pub fn describe(&self, function: u64, loc: Loc) -> protocol::Frame {
        let file = self.launch.module.file_of(loc).map_or("<unknown>", |file| file).to_owned();
        let function = match (self.symbols().get(&function), file.rsplit_once('#')) {
            (Some(Symbol::Function(name)), _) => name.clone(),
            // The file is then a function's IR.
            (_, Some((_, name))) => name.to_owned(),
            _ => self.launch.kernel.name.to_string(),
        };
        let line = |text: &str| {
            Some(text.lines().nth(loc.line.checked_sub(1)? as usize)?.replace('\u{feff}', ""))
        };
        let source = self.program.text(&file).and_then(|text| line(&text));
        protocol::Frame {
            function,
            parameters: String::new(),
            file,
            line: loc.line,
            column: loc.column.into(),
            source,
        }
    }
}

impl<'a> Scope<'a> {
    /// Whether the braces around some earlier lines are still open, as far as the text shows.
    fn is_in_block_of(&self, [first, last]: [u32; 2]) -> bool {
        let file = self.view.launch.module.file_of(self.frame.loc);
        let Some(text) = file.and_then(|file| self.view.program.text(file)) else { return true };
        let (mut depth, mut least) = (0, 0);
        for (number, line) in
            (1..self.frame.loc.line).zip(text.lines()).filter(|line| line.0 >= first)
        {
            for mark in line.split("//").next().unwrap_or_default().chars() {
                depth += i32::from(mark == '{') - i32::from(mark == '}');
                if number < last {
                    least = least.min(depth);
                } else if depth < least {
                    return false;
                }
            }
        }
        true
    }

    /// Each variable that can be seen, with the pointer to it, in the order of their declarations.
    pub fn variables(&self) -> Vec<(&'a SourceVariable, u64)> {
        let (symbols, line) = (self.view.symbols(), self.frame.loc.line);
        let mut found: Vec<_> = (self.view.tracker.addresses.iter())
            .filter_map(|(number, pointers)| match symbols.get(number)? {
                Symbol::Variable(variable) => {
                    Some((*number, variable, pointers[self.index as usize]))
                }
                _ => None,
            })
            .filter(|&(_, variable, pointer)| {
                let [first, last] = variable.lines;
                pointer != 0
                    && variable.function.is_none_or(|function| function == self.frame.function)
                    && first <= line
                    && (line <= last || variable.has_guessed_scope)
            })
            .collect();
        // Of several with one name the innermost wins or, if all are past their last use, the one that
        // was used last in a block that is still open.
        let rank = |&(number, variable, _): &(u64, &SourceVariable, u64)| {
            let [first, last] = variable.lines;
            let place = if line <= last {
                (2, first)
            } else {
                (u8::from(self.is_in_block_of([first, last])), last)
            };
            (place, variable.function.is_some(), number)
        };
        found.sort_by(|one, other| {
            one.1.name.cmp(&other.1.name).then_with(|| rank(other).cmp(&rank(one)))
        });
        found.dedup_by_key(|&mut (_, variable, _)| &variable.name);
        found.sort_by_key(|&(number, variable, _)| {
            (!variable.is_parameter, variable.lines[0], number)
        });
        found.into_iter().map(|(_, variable, pointer)| (variable, pointer)).collect()
    }
}
