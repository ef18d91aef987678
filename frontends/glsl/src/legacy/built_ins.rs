//! Declarations for the built-in variables that SPIR-V has no place for.

use super::tokens::words;
use crate::stage::Stage;
use crate::version::{Profile, Version};

/// The elements of an array that has one for each light, texture, plane or colour buffer.
pub const UNITS: u32 = 8;

/// OpenGL's state: a type, and the uniforms that have it. `[]` stands for [`UNITS`] elements.
const UNIFORMS: [(&str, &str); 10] = [
    ("mat3", "gl_NormalMatrix"),
    ("float", "gl_NormalScale"),
    (
        "vec4[]",
        "gl_ClipPlane gl_TextureEnvColor gl_EyePlaneS gl_EyePlaneT gl_EyePlaneR gl_EyePlaneQ \
         gl_ObjectPlaneS gl_ObjectPlaneT gl_ObjectPlaneR gl_ObjectPlaneQ",
    ),
    ("gl_PointParameters", "gl_Point"),
    ("gl_MaterialParameters", "gl_FrontMaterial gl_BackMaterial"),
    ("gl_LightSourceParameters[]", "gl_LightSource"),
    ("gl_LightModelParameters", "gl_LightModel"),
    ("gl_LightModelProducts", "gl_FrontLightModelProduct gl_BackLightModelProduct"),
    ("gl_LightProducts[]", "gl_FrontLightProduct gl_BackLightProduct"),
    ("gl_FogParameters", "gl_Fog"),
];

const STRUCTS: [(&str, &str); 7] = [
    (
        "gl_PointParameters",
        "float size, sizeMin, sizeMax, fadeThresholdSize, distanceConstantAttenuation, \
         distanceLinearAttenuation, distanceQuadraticAttenuation;",
    ),
    ("gl_MaterialParameters", "vec4 emission, ambient, diffuse, specular; float shininess;"),
    (
        "gl_LightSourceParameters",
        "vec4 ambient, diffuse, specular, position, halfVector; vec3 spotDirection; \
         float spotExponent, spotCutoff, spotCosCutoff, constantAttenuation, linearAttenuation, \
         quadraticAttenuation;",
    ),
    ("gl_LightModelParameters", "vec4 ambient;"),
    ("gl_LightModelProducts", "vec4 sceneColor;"),
    ("gl_LightProducts", "vec4 ambient, diffuse, specular;"),
    ("gl_FogParameters", "vec4 color; float density, start, end, scale;"),
];

/// The declaration of `name`, which may use other built-ins. `length` is for `gl_TexCoord` and
/// `gl_FragData`, whose size follows from their use.
pub fn declaration(name: &str, length: u32, stage: Stage, version: Version) -> Option<String> {
    let constant = |value: u32| format!("const int {name} = {value};");
    Some(match name {
        "gl_FragColor" if stage == Stage::Fragment => format!("out highp vec4 {name};"),
        "gl_FragData" if stage == Stage::Fragment => format!("out highp vec4 {name}[{length}];"),
        "gl_DepthRangeParameters" => format!("struct {name} {{ highp float near, far, diff; }};"),
        "gl_DepthRange" => format!("uniform gl_DepthRangeParameters {name};"),
        "gl_MaxDrawBuffers" if version.is_old() => constant(UNITS),
        "gl_MaxVaryingVectors" if version.is_old() => constant(16),
        "gl_MaxVertexUniformVectors" | "gl_MaxFragmentUniformVectors" if version.is_old() => {
            constant(1024)
        }
        _ if version.profile != Profile::Compatibility => return None,
        "gl_MaxLights" | "gl_MaxClipPlanes" | "gl_MaxTextureUnits" | "gl_MaxTextureCoords" => {
            constant(UNITS)
        }
        "gl_MaxVaryingFloats" => constant(64),
        _ => return state(name).or_else(|| stage_variable(name, length, stage)),
    })
}

fn state(name: &str) -> Option<String> {
    if let Some((_, members)) = STRUCTS.iter().find(|it| it.0 == name) {
        return Some(format!("struct {name} {{ {members} }};"));
    }
    let forms = ["InverseTranspose", "Inverse", "Transpose"];
    let ty = match forms.iter().find_map(|form| name.strip_suffix(form)).unwrap_or(name) {
        "gl_ModelViewMatrix" | "gl_ProjectionMatrix" | "gl_ModelViewProjectionMatrix" => "mat4",
        "gl_TextureMatrix" => "mat4[]",
        _ => UNIFORMS.iter().find(|(_, names)| words(names).any(|it| it == name))?.0,
    };
    Some(format!("uniform {} {name};", ty.replace("[]", &format!("[{UNITS}]"))))
}

fn stage_variable(name: &str, length: u32, stage: Stage) -> Option<String> {
    let is_texture_attribute = (0..UNITS).any(|unit| name == format!("gl_MultiTexCoord{unit}"));
    let kind = match (stage, name) {
        (Stage::Compute, _) => return None,
        (_, "gl_Color" | "gl_SecondaryColor") | (Stage::Vertex, "gl_Vertex") => "in vec4",
        (Stage::Vertex, _) if is_texture_attribute => "in vec4",
        (Stage::Vertex, "gl_Normal") => "in vec3",
        (Stage::Vertex, "gl_FogCoord") | (Stage::Fragment, "gl_FogFragCoord") => "in float",
        (Stage::Vertex, "gl_FogFragCoord") => "out float",
        (
            Stage::Vertex,
            "gl_FrontColor"
            | "gl_BackColor"
            | "gl_FrontSecondaryColor"
            | "gl_BackSecondaryColor"
            | "gl_ClipVertex",
        ) => "out vec4",
        (Stage::Vertex, "gl_TexCoord") => &format!("out vec4[{length}]"),
        (Stage::Fragment, "gl_TexCoord") => &format!("in vec4[{length}]"),
        _ => return None,
    };
    Some(format!("{kind} {name};"))
}
