//! The names and attributes of probes.

use super::attributes::{AttributeWriter, Attributes};
use super::lexer::Parsed;
use crate::{Probe, Span, Watch};

pub(super) fn name(probe: Probe) -> &'static str {
    match probe {
        Probe::Fault(..) => "fault",
        Probe::Access(..) => "access",
        Probe::LoadShadow(_) => "load_shadow",
        Probe::StoreShadow(_) => "store_shadow",
        Probe::Use(_) => "use",
        Probe::Uninitialized(_) => "uninitialized",
        Probe::UninitializedFrom(_) => "uninitialized_from",
        Probe::Copy(_) => "copy",
        Probe::Barrier(..) => "barrier",
        Probe::Release(_) => "release",
        Probe::Acquire(_) => "acquire",
        Probe::Publish(..) => "publish",
        Probe::Observe(..) => "observe",
        Probe::Watch(_) => "watch",
        Probe::Misaligned(_) => "misaligned",
        Probe::Debug(_) => "debug",
    }
}

pub(super) fn write(probe: Probe, list: AttributeWriter) -> AttributeWriter {
    let with_span =
        |list: AttributeWriter, span: Span| list.put("space", span.space).put("bytes", span.bytes);
    match probe {
        Probe::Fault(fault, formula) => list.put("kind", fault).put_unusual("of", &formula),
        Probe::Access(touch, span, align) => {
            with_span(list.put("touch", touch), span).put("align", align)
        }
        Probe::Debug(progress) => list.put("at", progress),
        Probe::LoadShadow(span) | Probe::StoreShadow(span) => with_span(list, span),
        Probe::Use(usage) | Probe::Uninitialized(usage) | Probe::UninitializedFrom(usage) => {
            list.put("as", usage)
        }
        Probe::Copy(step) => list.put("step", step),
        Probe::Barrier(waiting, spaces) => list.put("wait", waiting).flags(spaces),
        Probe::Release(scope) | Probe::Acquire(scope) => list.put("scope", scope),
        Probe::Publish(space, scope) | Probe::Observe(space, scope) => {
            list.put("space", space).put_some("scope", scope)
        }
        Probe::Watch(watch) | Probe::Misaligned(watch) => {
            let Watch { touch, span, align, scope, updates } = watch;
            let list = with_span(list.put("touch", touch), span).put("align", align);
            list.put_some("scope", touch.is_atomic().then_some(scope)).flag("updates", updates)
        }
    }
}

pub(super) fn read(name: &str, list: &mut Attributes<'_>) -> Parsed<Option<Probe>> {
    let span = |list: &mut Attributes<'_>| {
        Ok(Span { space: list.get("space")?, bytes: list.get("bytes")? })
    };
    let watch = |list: &mut Attributes<'_>| {
        let usual = Watch::new(list.get("touch")?, span(list)?, list.get("align")?);
        let scope = list.optional("scope")?.unwrap_or(usual.scope);
        Parsed::Ok(Watch { scope, updates: list.flag("updates"), ..usual })
    };
    Ok(Some(match name {
        "fault" => Probe::Fault(list.get("kind")?, list.or_default("of")?),
        "access" => Probe::Access(list.get("touch")?, span(list)?, list.get("align")?),
        "load_shadow" => Probe::LoadShadow(span(list)?),
        "store_shadow" => Probe::StoreShadow(span(list)?),
        "use" => Probe::Use(list.get("as")?),
        "uninitialized" => Probe::Uninitialized(list.get("as")?),
        "uninitialized_from" => Probe::UninitializedFrom(list.get("as")?),
        "copy" => Probe::Copy(list.get("step")?),
        "barrier" => Probe::Barrier(list.get("wait")?, list.flags()),
        "release" => Probe::Release(list.get("scope")?),
        "acquire" => Probe::Acquire(list.get("scope")?),
        "publish" => Probe::Publish(list.get("space")?, list.optional("scope")?),
        "observe" => Probe::Observe(list.get("space")?, list.optional("scope")?),
        "debug" => Probe::Debug(list.get("at")?),
        "watch" => Probe::Watch(watch(list)?),
        "misaligned" => Probe::Misaligned(watch(list)?),
        _ => return Ok(None),
    }))
}
