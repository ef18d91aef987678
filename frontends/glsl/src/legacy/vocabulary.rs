//! The words whose meaning differs between versions.

use super::tokens::words;

/// The desktop version that made each word a keyword, or reserved it. ES 100 has none of them but
/// those of precision and `invariant`.
const KEYWORDS: [(u32, &str); 4] = [
    (
        120,
        "centroid highp invariant lowp mediump precision mat2x2 mat2x3 mat2x4 mat3x2 mat3x3 mat3x4 \
         mat4x2 mat4x3 mat4x4",
    ),
    (130, "case flat noperspective smooth uint uvec2 uvec3 uvec4"),
    (140, "layout"),
    // Some of these were reserved before, but none had a use.
    (
        400,
        "active atomic_uint buffer coherent common devicecoherent filter nonprivate packed partition \
         patch precise queuefamilycoherent readonly resource restrict row_major sample \
         shadercallcoherent shared subgroupcoherent subroutine superp volatile workgroupcoherent \
         writeonly",
    ),
];

/// The desktop version that brought each built-in function that 110 lacks.
const FUNCTIONS: [(u32, &str); 5] = [
    (120, "outerProduct transpose"),
    (
        130,
        "acosh asinh atanh cosh isinf isnan modf round roundEven sinh tanh texelFetch \
         texelFetchOffset texture textureGrad textureGradOffset textureLod textureLodOffset \
         textureOffset textureProj textureProjGrad textureProjGradOffset textureProjLod \
         textureProjLodOffset textureProjOffset textureSize trunc",
    ),
    (140, "inverse"),
    (150, "determinant"),
    (
        330,
        "barrier bitCount bitfieldExtract bitfieldInsert bitfieldReverse findLSB findMSB \
         floatBitsToInt floatBitsToUint fma frexp imageLoad imageSize imageStore imulExtended \
         intBitsToFloat ldexp max3 memoryBarrier mid3 min3 packDouble2x32 packHalf2x16 \
         packSnorm2x16 packSnorm4x8 packUnorm2x16 packUnorm4x8 textureGather textureGatherOffset \
         textureQueryLevels textureQueryLod uaddCarry uintBitsToFloat umulExtended \
         unpackDouble2x32 unpackHalf2x16 unpackSnorm2x16 unpackSnorm4x8 unpackUnorm2x16 \
         unpackUnorm4x8 usubBorrow",
    ),
];

fn version_in(table: &[(u32, &str)], word: &str) -> Option<u32> {
    table.iter().find(|(_, all)| words(all).any(|it| it == word)).map(|(version, _)| *version)
}

pub fn keyword_since(word: &str) -> Option<u32> {
    let unsigned = word.strip_prefix(['i', 'u']).unwrap_or(word);
    let has_shape = |start: &str, word: &str| {
        let shapes = ["1D", "2D", "3D", "Cube", "Buffer"];
        word.strip_prefix(start).is_some_and(|rest| shapes.iter().any(|it| rest.starts_with(it)))
    };
    if has_shape("image", word) || has_shape("image", unsigned) || word.starts_with("dmat") {
        return Some(400);
    }
    let is_first_sampler =
        word == unsigned && !["Array", "Buffer", "MS"].iter().any(|it| word.contains(it));
    if has_shape("sampler", unsigned) && !is_first_sampler {
        return Some(if word.contains("MS") { 150 } else { 140 });
    }
    version_in(&KEYWORDS, word)
}

pub fn function_since(word: &str) -> Option<u32> {
    version_in(&FUNCTIONS, word)
}

/// The overloaded function that took the place of one that names a kind of texture.
pub struct Successor {
    pub name: String,
    /// The old one gave a comparison's outcome as a grey colour.
    pub makes_colour: bool,
}

/// `shadow2DRectProjGradARB` is `shadow`, a shape, what it does, and an extension's mark.
pub fn successor(word: &str) -> Option<Successor> {
    const SHAPES: [&str; 8] = ["1DArray", "2DArray", "2DRect", "1D", "2D", "3D", "Cube", "Buffer"];
    const STARTS: [&str; 4] = ["textureSize", "texelFetch", "texture", "shadow"];
    let (start, rest) = STARTS.iter().find_map(|it| Some((*it, word.strip_prefix(it)?)))?;
    let rest = SHAPES.iter().find_map(|shape| rest.strip_prefix(shape))?;
    let form = ["ARB", "EXT", "OES"].iter().find_map(|it| rest.strip_suffix(it)).unwrap_or(rest);
    let compares = start == "shadow";
    let name = format!("{}{form}", if compares { "texture" } else { start });
    function_since(&name)?;
    // Those of ES give a float.
    Some(Successor { name, makes_colour: compares && !word.ends_with("EXT") })
}

/// What an extension's word became.
pub fn core_name(word: &str) -> Option<&'static str> {
    Some(match word {
        "gl_FragDepthEXT" => "gl_FragDepth",
        "gl_InstanceIDARB" | "gl_InstanceIDEXT" => "gl_InstanceID",
        "samplerExternalOES" => "sampler2D",
        _ => return None,
    })
}

/// Whether an extension that glslang does not know has become part of every later version.
pub fn is_absorbed(extension: &str) -> bool {
    const ABSORBED: &str =
        "GL_ARB_compatibility GL_ARB_draw_buffers GL_EXT_draw_buffers GL_EXT_gpu_shader4";
    words(ABSORBED).any(|it| it == extension)
}
