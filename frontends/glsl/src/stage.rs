//! Telling what kind of shader a file holds.

use crate::{Error, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Compute,
    Vertex,
    Fragment,
}

impl Stage {
    /// By `#pragma shader_stage`, or else by the name, as in `blur.comp` or `blur.comp.glsl`.
    pub fn of(source: &Source) -> Result<Self, Error> {
        let (text, name) = (String::from_utf8_lossy(source.text), source.name.to_lowercase());
        let stated = text.lines().find_map(|line| {
            let pragma = line.trim_start().strip_prefix("#pragma")?.trim_start();
            Some(pragma.strip_prefix("shader_stage")?.split(['(', ')']).nth(1)?.trim())
        });
        let ending = name.strip_suffix(".glsl").unwrap_or(&name).rsplit(['.', '_']).next();
        let refused = |cause| source.error_at(0, cause);
        let kind = match stated.or(ending).unwrap_or_default() {
            "comp" | "compute" | "cs" => return Ok(Self::Compute),
            "vert" | "vertex" | "vs" | "vsh" => return Ok(Self::Vertex),
            "frag" | "fragment" | "fs" | "fsh" => return Ok(Self::Fragment),
            "geom" | "geometry" => "geometry",
            "tesc" | "tesscontrol" => "tessellation control",
            "tese" | "tesseval" => "tessellation evaluation",
            "mesh" => "mesh",
            "task" => "task",
            "rgen" | "rint" | "rahit" | "rchit" | "rmiss" | "rcall" => "ray-tracing",
            _ if text.contains("local_size_") => return Ok(Self::Compute),
            _ => {
                let advice = "end its name in .comp, .vert or .frag, or use `#pragma shader_stage`";
                return Err(refused(format!("its stage is not known: {advice}")));
            }
        };
        Err(refused(format!(
            "{kind} shaders are not supported: only compute, vertex and fragment shaders are"
        )))
    }
}
