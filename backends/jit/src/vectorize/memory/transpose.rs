//! Between vectors in memory order, where each lane's components lie together, and a vector for
//! each component. There are three vectors, or a power of two.

use crate::llvm::{Ir, Val};

fn width(vector: Val) -> u32 {
    vector.ty().lanes().unwrap_or(1)
}

/// The chosen elements of three vectors laid end to end.
fn pick(ir: &Ir, [a, b, c]: [Val; 3], element: impl Fn(u32) -> u32) -> Val {
    let width = width(a);
    let early = ir.shuffle(a, b, (0..width).map(|lane| element(lane) % (2 * width)));
    let from = |lane| if element(lane) < 2 * width { lane } else { element(lane) - width };
    ir.shuffle(early, c, (0..width).map(from))
}

pub fn deinterleave(ir: &Ir, vectors: Vec<Val>) -> Vec<Val> {
    match vectors[..] {
        [_] => vectors,
        [a, b, c] => {
            (0..3).map(|component| pick(ir, [a, b, c], |lane| 3 * lane + component)).collect()
        }
        _ => {
            let [even, odd] = [0, 1].map(|parity| {
                let half = |pair: &[Val]| {
                    ir.shuffle(pair[0], pair[1], (0..width(pair[0])).map(|lane| 2 * lane + parity))
                };
                deinterleave(ir, vectors.chunks(2).map(half).collect())
            });
            even.into_iter().zip(odd).flat_map(<[Val; 2]>::from).collect()
        }
    }
}

pub fn interleave(ir: &Ir, components: Vec<Val>) -> Vec<Val> {
    let width = width(components[0]);
    // Where the element at `position` in memory is, among `count` components laid end to end.
    let source = move |count: u32, position: u32| position % count * width + position / count;
    match components[..] {
        [_] => components,
        [a, b, c] => (0..3)
            .map(|index| pick(ir, [a, b, c], |lane| source(3, index * width + lane)))
            .collect(),
        _ => {
            let [even, odd] = [0, 1].map(|parity| {
                interleave(ir, components.iter().copied().skip(parity).step_by(2).collect())
            });
            let zip = |(a, b)| {
                [0, width]
                    .map(|start| ir.shuffle(a, b, (0..width).map(|lane| source(2, start + lane))))
            };
            even.into_iter().zip(odd).flat_map(zip).collect()
        }
    }
}
