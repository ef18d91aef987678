//! The parts of OpenGL's GLSL that glslang makes no SPIR-V of, rewritten as parts that it does.
//!
//! Each new word is as long as the old, so that columns stay as they are.

const FRAGMENT_COLOUR: &str = "gl_FragColor";
/// Stands for it while compiling, since a shader may not declare a name that starts with `gl_`.
const STAND_IN: &str = "gl0FragColor";

/// Old names of functions, and their overloaded successors.
const FUNCTIONS: [(&str, &str); 9] = [
    ("texture1D", "texture"),
    ("texture2D", "texture"),
    ("texture3D", "texture"),
    ("textureCube", "texture"),
    ("texture1DLod", "textureLod"),
    ("texture2DLod", "textureLod"),
    ("texture3DLod", "textureLod"),
    ("textureCubeLod", "textureLod"),
    ("texture2DProj", "textureProj"),
];

/// `code` has been preprocessed, and starts with its `#version`.
pub fn modernize(code: &str) -> String {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut result, mut rest) = (String::new(), code);
    let (mut is_in_layout, mut has_colour) = (false, false);
    while let Some(first) = rest.chars().next() {
        let end = rest.find(|c| is_in_word(c) != is_in_word(first)).unwrap_or(rest.len());
        let token;
        (token, rest) = rest.split_at(end);
        is_in_layout = token == "layout" || (is_in_layout && !token.contains(')'));
        has_colour |= token == FRAGMENT_COLOUR;
        let successor = FUNCTIONS.iter().find(|names| names.0 == token).map(|names| names.1);
        let new = match (token, successor) {
            // These leave the layout to the driver.
            ("shared" | "packed", _) if is_in_layout && !result.trim_end().ends_with('=') => {
                "std140"
            }
            (FRAGMENT_COLOUR, _) => STAND_IN,
            (_, Some(successor)) if rest.trim_start().starts_with('(') && !defines(code, token) => {
                successor
            }
            _ => token,
        };
        result += new;
        result.extend(std::iter::repeat_n(' ', token.len() - new.len()));
    }
    if let Some(start) = result.find("#line").filter(|_| has_colour) {
        result.insert_str(start, &format!("out highp vec4 {STAND_IN};\n"));
    }
    result
}

/// Whether the shader has a function of its own by this name.
fn defines(code: &str, name: &str) -> bool {
    code.contains(&format!("vec4 {name}("))
}

/// Gives the module's names back their own spelling.
pub fn restore_names(module: &mut [u8]) {
    let is_stand_in = |bytes: &[u8]| bytes == STAND_IN.as_bytes();
    while let Some(start) = module.windows(STAND_IN.len()).position(is_stand_in) {
        module[start..][..STAND_IN.len()].copy_from_slice(FRAGMENT_COLOUR.as_bytes());
    }
}
