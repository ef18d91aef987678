//! Query pools, which hold timestamps.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use ash::vk::{self, QueryResultFlags as Flags};

use crate::buffer::Buffer;
use crate::commands::{Op, record};
use crate::device::Device;
use crate::error::{Error, Result, guarded, status};
use crate::ffi::Allocator;
use crate::object::{Kind, created};
use crate::sync::{FOREVER, Monitor};

const UNAVAILABLE: u64 = u64::MAX;

/// Nanoseconds on the device's clock.
pub struct QueryPool(Vec<AtomicU64>);

impl Kind for QueryPool {
    type Handle = vk::QueryPool;
}

/// Which results a program wants, and how they are to lie.
#[derive(Clone, Copy)]
struct Wanted {
    first: u32,
    count: u32,
    stride: usize,
    flags: Flags,
}

impl QueryPool {
    fn queries(&self, first: u32, count: u32) -> Result<&[AtomicU64]> {
        self.0.get(first as usize..first as usize + count as usize).ok_or_else(|| {
            Error::refused(format!(
                "a pool of {} has no {count} queries from {first} on",
                self.0.len()
            ))
        })
    }

    fn reset(&self, first: u32, count: u32) -> Result {
        for query in self.queries(first, count)? {
            query.store(UNAVAILABLE, SeqCst);
        }
        Ok(())
    }

    /// Says whether all were available.
    fn read(&self, wanted: Wanted, monitor: &Monitor, out: &mut [u8]) -> Result<bool> {
        let queries = self.queries(wanted.first, wanted.count)?;
        let is_available = |query: &AtomicU64| query.load(SeqCst) != UNAVAILABLE;
        if wanted.flags.contains(Flags::WAIT) {
            monitor.wait_until(FOREVER, || queries.iter().all(is_available))?;
        }
        let width = if wanted.flags.contains(Flags::TYPE_64) { 8 } else { 4 };
        let mut put = |at: usize, number: u64| {
            let place = out.get_mut(at..).and_then(|rest| rest.get_mut(..width));
            let place =
                place.ok_or_else(|| Error::refused("the results of some queries do not fit"))?;
            place.copy_from_slice(&number.to_le_bytes()[..width]);
            Result::Ok(())
        };
        let mut are_available = true;
        for (index, query) in queries.iter().enumerate() {
            let (at, time) = (index.saturating_mul(wanted.stride), query.load(SeqCst));
            are_available &= time != UNAVAILABLE;
            if time != UNAVAILABLE {
                put(at, time)?;
            }
            if wanted.flags.contains(Flags::WITH_AVAILABILITY) {
                put(at.saturating_add(width), (time != UNAVAILABLE).into())?;
            }
        }
        Ok(are_available)
    }
}

pub unsafe extern "system" fn create_query_pool(
    _: vk::Device,
    info: *const vk::QueryPoolCreateInfo,
    _: Allocator,
    out: *mut vk::QueryPool,
) -> vk::Result {
    created(out, || {
        if (*info).query_type != vk::QueryType::TIMESTAMP {
            return Err(Error::refused("the only queries are timestamps"));
        }
        let (mut queries, count) = (Vec::new(), (*info).query_count as usize);
        queries.try_reserve_exact(count).map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)?;
        queries.resize_with(count, || UNAVAILABLE.into());
        Ok(QueryPool(queries))
    })
}

pub unsafe extern "system" fn reset_query_pool(
    _: vk::Device,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
) {
    guarded(|| QueryPool::get(pool).reset(first, count));
}

pub unsafe extern "system" fn get_query_pool_results(
    device: vk::Device,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    size: usize,
    data: *mut c_void,
    stride: u64,
    flags: Flags,
) -> vk::Result {
    status(|| {
        let (monitor, out) =
            (&Device::get(device).monitor, std::slice::from_raw_parts_mut(data.cast(), size));
        let wanted = Wanted { first, count, stride: stride as usize, flags };
        if !QueryPool::get(pool).read(wanted, monitor, out)? {
            return Err(vk::Result::NOT_READY.into());
        }
        monitor.note_sighting();
        Ok(())
    })
}

pub unsafe extern "system" fn cmd_reset_query_pool(
    commands: vk::CommandBuffer,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
) {
    record(commands, |recording| {
        let pool = QueryPool::keep(pool);
        recording.push(Op::on_host(move |_| pool.reset(first, count)))
    });
}

/// The time is taken when all earlier commands have finished, whatever the stage.
pub unsafe extern "system" fn cmd_write_timestamp<Stage>(
    commands: vk::CommandBuffer,
    _: Stage,
    pool: vk::QueryPool,
    query: u32,
) {
    record(commands, |recording| {
        let pool = QueryPool::keep(pool);
        recording.push(Op::on_host(move |monitor| {
            pool.queries(query, 1)?[0].store(trefoil::clock().as_nanos() as u64, SeqCst);
            monitor.notify();
            Ok(())
        }))
    });
}

pub unsafe extern "system" fn cmd_copy_query_pool_results(
    commands: vk::CommandBuffer,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    buffer: vk::Buffer,
    offset: u64,
    stride: u64,
    flags: Flags,
) {
    record(commands, |recording| {
        let (pool, bytes) =
            (QueryPool::keep(pool), Buffer::get(buffer).part(offset, vk::WHOLE_SIZE)?);
        let wanted = Wanted { first, count, stride: stride as usize, flags };
        recording.push(Op::on_host(move |monitor| {
            bytes.assume_written();
            pool.read(wanted, monitor, std::slice::from_raw_parts_mut(bytes.as_ptr(), bytes.len()))
                .map(drop)
        }))
    });
}
