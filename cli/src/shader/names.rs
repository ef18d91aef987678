//! From a name such as `lights[1].colour` or `0.2` to a place in a shader's bindings.

use anyhow::{Context, Result, bail, ensure};
use trefoil::interface::{Binding, DataType, Interface};

use crate::data::Place;

/// Names one buffer: a binding's, or one that references lead to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Home {
    /// The first binding that shares the buffer.
    pub binding: usize,
    /// The offset of each reference on the way.
    pub references: Vec<usize>,
}

impl Home {
    pub fn of(interface: &Interface, binding: &Binding) -> Self {
        let shares = |other: &Binding| {
            other.name == binding.name
                || (other.argument.is_some() && other.argument == binding.argument)
        };
        Self {
            binding: interface.bindings.iter().position(shares).unwrap_or(0),
            references: Vec::new(),
        }
    }
}

/// A place in one of the buffers.
pub struct Found<'i> {
    pub binding: &'i Binding,
    pub home: Home,
    pub place: Place<'i>,
}

pub fn resolve<'i>(interface: &'i Interface, name: &str) -> Result<Found<'i>> {
    let (binding, path) = find_binding(interface, name)?;
    // `gl_TexCoord[1]` is that element for every invocation, as it is in the source.
    let is_per_unit = matches!(&*binding.name, "gl_TexCoord" | "gl_FragData");
    let path = if is_per_unit && path.starts_with('[') { &format!("[]{path}") } else { path };
    let place = Place::find(&binding.ty, path).with_context(|| format!("there is no `{name}`"))?;
    let home = Home { references: place.references.clone(), ..Home::of(interface, binding) };
    Ok(Found { binding, home, place: Place { kind: Some(binding.kind), ..place } })
}

/// The binding that a name starts with, and the rest of the name.
fn find_binding<'i, 'n>(interface: &'i Interface, name: &'n str) -> Result<(&'i Binding, &'n str)> {
    let after = |start: &str| {
        let rest = name.strip_prefix(start).filter(|_| !start.is_empty());
        rest.filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    let block = |binding: &'i Binding| match &binding.ty {
        DataType::Struct { name, members } => Some((name, members)),
        _ => None,
    };
    let ways: [&dyn Fn(&'i Binding) -> Option<&'n str>; 4] = [
        &|binding| after(&binding.name),
        &|binding| after(block(binding)?.0),
        &|binding| binding.descriptor.and_then(|(set, number)| after(&format!("{set}.{number}"))),
        &|binding| block(binding)?.1.iter().find_map(|member| after(&member.name)).map(|_| name),
    ];
    for way in ways {
        let mut found: Vec<_> =
            interface.bindings.iter().filter_map(|it| Some((it, way(it)?))).collect();
        if found.iter().any(|(binding, _)| binding.is_used) {
            found.retain(|(binding, _)| binding.is_used);
        }
        let Some(&first) = found.first() else { continue };
        let is_same =
            |other: &(&Binding, _)| Home::of(interface, other.0) == Home::of(interface, first.0);
        let names = || found.iter().map(|(it, _)| format!("`{}`", it.name)).collect::<Vec<_>>();
        ensure!(found.iter().all(is_same), "`{name}` could be in any of {}", names().join(", "));
        return Ok(first);
    }
    let all: String = interface.bindings.iter().map(|binding| format!("\n    {binding}")).collect();
    bail!(
        "the shader has no binding or member `{name}`; it has:{}",
        if all.is_empty() { " none" } else { &all }
    )
}
