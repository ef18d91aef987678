//! Functions that choose among bits and components.

use trefoil_nir::{Builder, Builtin, Value, Values};

pub fn expand(b: &Builder, builtin: Builtin, args: &[Value]) -> Option<Value> {
    Some(match (builtin, args) {
        (Builtin::Any | Builtin::All, &[truths]) => vote(b, builtin, truths),
        (Builtin::Bitselect, &[x, y, mask]) => b.ixor(x, b.iand(b.ixor(x, y), mask)),
        (Builtin::Select, &[x, y, choice]) if b.ty(choice).is_vector() => {
            b.select(b.ilt(choice, 0), y, x)
        }
        (Builtin::Select, &[x, y, choice]) => b.select(b.ine(choice, 0), y, x),
        (Builtin::Shuffle | Builtin::Shuffle2, &[ref sources @ .., mask]) => {
            shuffle(b, sources, mask)
        }
        _ => return None,
    })
}

/// Combines the components of a vector of truth values, for [`Builtin::Any`] or [`Builtin::All`].
pub fn vote(b: &Builder, builtin: Builtin, truths: Value) -> Value {
    let combine = |x, &y| if builtin == Builtin::Any { b.ior(x, y) } else { b.iand(x, y) };
    let truths = b.components(truths);
    truths[1..].iter().fold(truths[0], combine)
}

/// Each bit of the mask halves the candidates, for all components of the result at once.
fn shuffle(b: &Builder, sources: &[Value], mask: Value) -> Value {
    let mut candidates: Values = sources.iter().flat_map(|&source| b.components(source)).collect();
    let mut bit = 1u64;
    while candidates.len() > 1 {
        let odd = b.ine(b.iand(mask, bit), 0);
        candidates = candidates.chunks(2).map(|pair| b.select(odd, pair[1], pair[0])).collect();
        bit *= 2;
    }
    b.splat(candidates[0], b.ty(mask).components())
}
