//! The function that runs a work-group: a loop over its steps for each region, joined by a state
//! machine.

mod slots;

use trefoil_abi::Site;
use trefoil_nir::analysis::Divergence;
use trefoil_nir::{Axis, Function, Kernel, Slot, SystemValue, Terminator};

use super::frame::{Frame, Step};
use super::function::Translator;
use super::mask::Mask;
use super::{ENTRY, Unit};
use crate::Error;
use crate::analysis::possible_results;
use crate::llvm::{Ir, Label, Odds, Val};
use crate::plan::{Layout, Plan, Size};
use crate::runtime;
pub use slots::Slots;
use slots::{Shared, SlotLayout};

pub fn translate_kernel(unit: &Unit<'_>, kernel: &Kernel) -> Result<(), Error> {
    let ir = unit.ir;
    let function = ir.function(ENTRY, &[ir.pointer(), ir.int(64)], ir.void());
    let frame = &Frame::begin(unit, function);
    let regions: Vec<_> = kernel.functions().map(|id| &unit.module.functions[id]).collect();
    let layout = SlotLayout::new(&regions, unit.plan.width);
    let mut tables = unit.tables.borrow_mut();
    tables.saved_bytes = layout.step_bytes();
    // A region's number, less one, is that of the barrier before it.
    tables.sites.extend(kernel.regions.iter().map(|region| Site::from(region.loc)));
    drop(tables);

    let group = Group {
        ir,
        unit,
        frame,
        shared: layout.share(frame, unit.plan.size >= Size::Large),
        layout,
        vote: Vote { next: frame.variable(ir.int(32)), is_unanimous: frame.variable(ir.int(1)) },
        step_number: frame.variable(ir.int(64)),
        labels: regions.iter().map(|_| ir.label()).collect(),
        done: ir.label(),
        may_part: regions.iter().any(|region| may_part(region, unit.plan)),
    };
    let first = frame.system_value(SystemValue::GroupId(Axis::X)).expect("an id");
    let end = ir.add(first, function.params()[1]);
    ir.repeat(first, |id| {
        frame.enter_group(id);
        ir.jump(group.labels[0]);
        let outcome = regions.into_iter().enumerate().try_for_each(|(number, region)| {
            ir.go_to(group.labels[number]);
            if unit.plan.is_stoppable && number > 0 {
                frame.go_round(ir.int(32).int(number as u64 - 1), ir.int(32).zero());
            }
            group.region(region, number == 0)
        });
        ir.go_to(group.done);
        let next = ir.add(id, 1);
        (next, ir.ne(next, end), outcome)
    })?;
    ir.ret(None);
    Ok(())
}

/// Whether the analysis cannot show that all work-items go on to the same barrier.
fn may_part(region: &Function, plan: &Plan) -> bool {
    let results = region.blocks.values().filter_map(|block| match &block.terminator {
        Terminator::Return(results) => results.first().copied(),
        _ => None,
    });
    let divergence = Divergence::of_work_group_with(region, plan.are_buffers_disjoint);
    results.into_iter().any(|next| divergence.is_varying(next))
}

struct Group<'a> {
    ir: &'a Ir,
    unit: &'a Unit<'a>,
    frame: &'a Frame<'a>,
    layout: SlotLayout,
    shared: Shared,
    vote: Vote,
    step_number: Val,
    labels: Vec<Label>,
    done: Label,
    /// If so, each step remembers which of its lanes are still with the group. Those that finish
    /// early, or go to another barrier than the first to reach one did, are reported and dropped.
    may_part: bool,
}

/// Variables that gather where the steps of a region go next.
struct Vote {
    /// The region, or zero while none has been named.
    next: Val,
    is_unanimous: Val,
}

impl Group<'_> {
    fn region(&self, region: &Function, is_first: bool) -> Result<(), Error> {
        let Self { ir, ref vote, .. } = *self;
        ir.write(vote.next, 0);
        ir.write(vote.is_unanimous, 1);
        if self.unit.plan.are_steps_paired {
            return self.paired_region(region);
        }
        let before = self.layout.read_shared(ir, &self.shared, region);
        let mut known_next = None;
        self.for_each_step(|step, saved, present| {
            let slots = Slots::new(ir, &self.layout, &self.shared, &before, saved);
            let run = |mask| match self.shared {
                Shared::Words(words) => self.call_step(region, step, mask, [words, saved], &before),
                Shared::Variables(_) => self.run_step(self.frame, region, step, mask, &slots),
            };
            if self.may_part {
                let mask = if is_first { present } else { slots.lanes_with_group() };
                return self.run_parting(mask, &slots, vote, run);
            }
            let next = ir.lane(run(present)?, 0);
            known_next = next.as_const();
            // Only a race can make the steps disagree here.
            let agrees = ir.or(ir.eq(step.first_item, 0), ir.eq(next, ir.read(vote.next)));
            ir.write(vote.is_unanimous, ir.and(ir.read(vote.is_unanimous), agrees));
            ir.write(vote.next, next);
            Ok(())
        })?;
        match known_next {
            Some(0) => ir.jump(self.done),
            Some(number) => ir.jump(self.labels[number as usize]),
            None => self.follow(vote, region),
        }
        Ok(())
    }

    /// Two chains of dependent instructions fill each other's waits.
    fn paired_region(&self, region: &Function) -> Result<(), Error> {
        let Self { ir, unit, frame, .. } = *self;
        self.for_each_step(|first, _, mask| {
            let mut second = Step { first_item: ir.add(first.first_item, 1), ..first };
            if let Layout::Rows(axis) = unit.plan.layout {
                second.first_id[axis as usize] = ir.add(first.first_id[axis as usize], 1);
            }
            let mut pair =
                [first, second].map(|step| Translator::new(unit, frame, step, mask, region, &[]));
            for inst in region.insts() {
                pair.iter_mut().try_for_each(|one| one.instruction(inst))?;
                pair.iter_mut().for_each(Translator::release_stores);
                pair.iter_mut().for_each(Translator::finish_stray_store);
            }
            Ok(())
        })?;
        ir.jump(self.done);
        Ok(())
    }

    /// Gives the region that the lanes want next.
    fn run_step(
        &self,
        frame: &Frame<'_>,
        region: &Function,
        step: Step,
        mask: Mask,
        slots: &Slots<'_>,
    ) -> Result<Val, Error> {
        let mut translator = Translator::new(self.unit, frame, step, mask, region, &[]);
        translator.slots = Some(slots);
        Ok(translator.run()?.pop().unwrap_or(self.ir.int(32).zero()))
    }

    /// Like [`Self::run_step`], in a function of its own.
    fn call_step(
        &self,
        region: &Function,
        step: Step,
        mask: Mask,
        slots: [Val; 2],
        before: &[(Slot, Val)],
    ) -> Result<Val, Error> {
        let (ir, width) = (self.ir, self.unit.plan.width);
        let hidden = step.pass(self.frame, mask);
        let args: Vec<_> =
            hidden.into_iter().chain(slots).chain(before.iter().map(|read| read.1)).collect();
        let types: Vec<_> = args.iter().map(|arg| arg.ty()).collect();
        let function = ir.internal_function(c"step", &types, ir.int(32).vector(width));
        let next = ir.at(ir.here(), || {
            let (frame, params) = (Frame::begin(self.unit, function), function.params());
            let (step, lanes, rest) = Step::receive(&params);
            let (shared, saved) = (Shared::Words(rest[0]), rest[1]);
            let before: Vec<_> =
                before.iter().map(|read| read.0).zip(rest[2..].iter().copied()).collect();
            let slots = Slots::new(ir, &self.layout, &shared, &before, saved);
            let mask = if mask.is_full { mask } else { lanes };
            let next = self.run_step(&frame, region, step, mask, &slots)?;
            ir.ret(Some(ir.splat(next, width)));
            Ok::<_, Error>(next)
        })?;
        let result = ir.call(function, &args);
        if self.unit.plan.is_stoppable {
            self.frame.return_if_stopped();
        }
        Ok(if next.as_const().is_some() { next } else { result })
    }

    fn run_parting(
        &self,
        mask: Mask,
        slots: &Slots<'_>,
        vote: &Vote,
        run: impl FnOnce(Mask) -> Result<Val, Error>,
    ) -> Result<(), Error> {
        let ir = self.ir;
        let mut outcome = Ok(());
        ir.unless(ir.not(mask.any(ir)), Odds::Unknown, || {
            outcome = run(mask).map(|wanted| {
                let waiting = mask.and(ir, ir.ne(wanted, 0));
                let own = ir.select(waiting.any(ir), ir.lane(wanted, waiting.first(ir)), 0);
                let next = ir.select(ir.eq(ir.read(vote.next), 0), own, ir.read(vote.next));
                let staying = waiting.and(ir, ir.eq(wanted, next));
                ir.write(vote.next, next);
                ir.write(
                    vote.is_unanimous,
                    ir.and(ir.read(vote.is_unanimous), mask.implies(ir, staying.lanes)),
                );
                slots.set_lanes_with_group(staying);
            });
        });
        outcome
    }

    /// Goes on to the region that the steps chose.
    fn follow(&self, vote: &Vote, region: &Function) {
        let ir = self.ir;
        let (next, is_unanimous) = (ir.read(vote.next), ir.read(vote.is_unanimous));
        ir.unless(ir.or(is_unanimous, ir.eq(next, 0)), Odds::AlmostSure, || {
            self.frame.call_runtime(runtime::REPORT_BARRIER, ir.void(), &[ir.sub(next, 1)]);
        });
        let next = if self.may_part { next } else { ir.select(is_unanimous, next, 0) };
        let possible =
            possible_results(region).unwrap_or_else(|| (0..self.labels.len() as u64).collect());
        let targets = possible
            .into_iter()
            .filter_map(|number| Some((number, *self.labels.get(number as usize)?)));
        ir.switch(next, targets.filter(|&(number, _)| number != 0), self.done);
    }

    /// Builds the loops over the group. `body` is given the step, its saved values, and the lanes
    /// that have a work-item.
    fn for_each_step(
        &self,
        body: impl FnOnce(Step, Val, Mask) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Self { ir, frame, unit: Unit { plan, tables, .. }, .. } = *self;
        let (size, int) = (frame.group_size(), ir.int(32));
        let extents = match (plan.local_size, plan.layout) {
            (Some(size), _) => plan.extents(size).map(|extent| int.int(extent.into())),
            (None, Layout::Rows(_)) => size,
            (None, Layout::Packed) => {
                [ir.mul(ir.mul(size[0], size[1]), size[2]), int.int(1), int.int(1)]
            }
        };
        let (saved_bytes, private_bytes) = {
            let tables = tables.borrow();
            (
                tables.saved_bytes,
                usize::from(tables.has_regions) * plan.width as usize * tables.private_bytes,
            )
        };
        let number = self.step_number;
        ir.write(number, 0);
        count(ir, extents[2], 1, |layer| {
            count(ir, extents[1], 1, |row| {
                count(ir, extents[0], plan.width << u32::from(plan.are_steps_paired), |column| {
                    let mut first_id = [int.zero(); 3];
                    if let Layout::Rows(axis) = plan.layout {
                        first_id[axis as usize..]
                            .copy_from_slice(&[column, row, layer][..3 - axis as usize]);
                    }
                    let first_item =
                        ir.add(ir.mul(ir.add(ir.mul(layer, extents[1]), row), extents[0]), column);
                    let this = ir.read(number);
                    ir.write(number, ir.add(this, 1));
                    let private =
                        ir.offset(frame.private_memory(), ir.mul(this, private_bytes as u64));
                    let saved = ir.offset(frame.saved_memory(), ir.mul(this, saved_bytes as u64));
                    let present = if plan.fills_every_step() {
                        Mask::full(ir, plan.width)
                    } else {
                        Mask::of(ir.slt(int.ints(0..plan.width.into()), ir.sub(extents[0], column)))
                    };
                    body(Step { first_item, first_id, private }, saved, present)
                })
            })
        })
    }
}

/// Builds `body` for 0, `by`, and so on below `end`, which is at least one.
fn count<R>(ir: &Ir, end: Val, by: u32, body: impl FnOnce(Val) -> R) -> R {
    if end.as_const().is_some_and(|end| end <= by.into()) {
        return body(end.ty().zero());
    }
    ir.repeat(end.ty().zero(), |index| {
        let result = body(index);
        let next = ir.add(index, u64::from(by));
        (next, ir.ult(next, end), result)
    })
}
