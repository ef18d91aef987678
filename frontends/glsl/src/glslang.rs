//! The calls into glslang. Its safe wrapper has no source lines and drops a good shader's
//! warnings, so only its table of limits is used.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::{PoisonError, RwLock};
use std::{ptr, slice};

use glslang::limits::ResourceLimits;
use glslang_sys as sys;

use crate::includes::Includes;
use crate::legacy::StandIns;
use crate::options::Options;
use crate::stage::Stage;
use crate::text::{Body, quotable};
use crate::version::{Profile, Version};
use crate::{Error, Source, legacy};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    Vulkan,
    OpenGl,
}

/// One try at compiling a shader.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub source: &'a Source<'a>,
    pub options: &'a Options,
    pub body: &'a Body,
    pub version: Version,
    pub flavour: Flavour,
}

pub struct Outcome {
    /// Empty if there was an error.
    pub spirv: Vec<u8>,
    pub log: String,
    pub dependencies: Vec<PathBuf>,
}

/// The dialects whose built-ins this process has parsed. A fork holds the lock for reading, so no
/// child inherits one of glslang's own locks.
static PRIMED: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());

impl Job<'_> {
    /// glslang can crash on bad input, so the shader is compiled in a child process.
    pub fn run(self) -> Result<Outcome, Error> {
        self.prime();
        let _forking = PRIMED.read().unwrap_or_else(PoisonError::into_inner);
        let text =
            self.body.prepared(self.source, self.options, self.version, self.stated_version());
        let work = AssertUnwindSafe(|| self.compile(&text).encode());
        let refused = |cause| self.source.error_at(0, cause);
        let answer = trefoil_quarantine::in_child(text.len(), work);
        let answer = answer.map_err(|error| refused(format!("cannot start glslang: {error}")))?;
        let gave_up = || refused("glslang crashed on it, or ran out of time or memory".to_owned());
        Outcome::decode(&answer).ok_or_else(gave_up)
    }

    /// Whether it is preprocessed as the version that it is, which has no SPIR-V but the right macros.
    fn is_preprocessed_apart(self) -> bool {
        let is_legacy = self.version.is_old() || self.version.profile == Profile::Compatibility;
        is_legacy && self.flavour == Flavour::OpenGl && self.body.stage != Stage::Compute
    }

    fn stated_version(self) -> Version {
        if self.is_preprocessed_apart() {
            self.version
        } else {
            self.version.compiled_as(self.body.stage)
        }
    }

    /// Parsing the built-ins takes far longer than most shaders, so it is done once, before forking.
    fn prime(self) {
        let dialect = format!("{:?} {}", self.flavour, self.stated_version());
        if PRIMED.read().unwrap_or_else(PoisonError::into_inner).contains(&dialect) {
            return;
        }
        let mut primed = PRIMED.write().unwrap_or_else(PoisonError::into_inner);
        glslang::Compiler::acquire();
        self.compile(&self.stated_version().to_string());
        primed.insert(dialect);
    }

    fn compile(self, text: &str) -> Outcome {
        let (code, limits) = (c_string(text), limits());
        let mut includes = Includes::new(self.source, self.options, self.body.version.is_none());
        let input = self.input(&code, &limits, &mut includes);
        let mut log = String::new();
        // SAFETY: all that `input` points to outlives the call.
        let Some(mut code) = (unsafe { self.preprocess(&input, &mut log) }) else {
            return Outcome { spirv: Vec::new(), log, dependencies: includes.tried };
        };
        let mut stand_ins = StandIns::default();
        if self.flavour == Flavour::OpenGl {
            (code, stand_ins) = legacy::modernize(&code, self.body.stage, self.version);
        }
        // SAFETY: all that `input` points to outlives the handles, and the program goes first.
        let spirv = unsafe {
            let (shader, program) =
                (sys::glslang_shader_create(&input), sys::glslang_program_create());
            let spirv = self.build(shader, program, &input, &c_string(&code));
            log += &rust_string(sys::glslang_shader_get_info_log(shader));
            log += &rust_string(sys::glslang_program_get_info_log(program));
            let unfinished = rust_string(sys::glslang_program_SPIRV_get_messages(program));
            log.extend(unfinished.lines().map(|line| format!("WARNING: {line}\n")));
            sys::glslang_program_delete(program);
            sys::glslang_shader_delete(shader);
            spirv
        };
        let mut spirv = spirv.unwrap_or_default();
        stand_ins.restore_module(&mut spirv);
        Outcome { spirv, log: stand_ins.restore_text(&log), dependencies: includes.tried }
    }

    /// # Safety
    /// All that `input` points to must be alive.
    unsafe fn preprocess(self, input: &sys::glslang_input_t, log: &mut String) -> Option<String> {
        // SAFETY: the input is only numbers and pointers, so it can be copied. The shader is
        // deleted after its strings have been copied.
        unsafe {
            let mut input = ptr::read(input);
            if self.is_preprocessed_apart() {
                input.client = sys::glslang_client_t::None;
                input.target_language = sys::glslang_target_language_t::None;
                // Drivers always took `1.0f`, which GLSL 110 does not have.
                input.messages = sys::glslang_messages_t::DISPLAY_ERROR_COLUMN
                    | sys::glslang_messages_t::RELAXED_ERRORS;
            }
            let shader = sys::glslang_shader_create(&input);
            let succeeded = sys::glslang_shader_preprocess(shader, &input) != 0;
            let code = rust_string(sys::glslang_shader_get_preprocessed_code(shader));
            *log += &rust_string(sys::glslang_shader_get_info_log(shader));
            sys::glslang_shader_delete(shader);
            succeeded.then_some(code)
        }
    }

    /// # Safety
    /// The handles must be new, and the shader made from `input`.
    unsafe fn build(
        self,
        shader: *mut sys::glslang_shader_t,
        program: *mut sys::glslang_program_t,
        input: &sys::glslang_input_t,
        code: &CStr,
    ) -> Option<Vec<u8>> {
        use sys::glslang_shader_options_t as Wish;
        let succeeded = |status: c_int| (status != 0).then_some(());
        let name = c_string(&quotable(self.source.name));
        // SAFETY: the calls come in the order that glslang's C interface asks for, and it copies
        // the strings. The options are only flags and pointers, so zero is a value for each.
        unsafe {
            sys::glslang_shader_set_options(
                shader,
                (Wish::AUTO_MAP_BINDINGS | Wish::AUTO_MAP_LOCATIONS).0,
            );
            sys::glslang_shader_set_preprocessed_code(shader, code.as_ptr());
            succeeded(sys::glslang_shader_parse(shader, input))?;
            sys::glslang_program_add_shader(program, shader);
            succeeded(sys::glslang_program_link(program, input.messages.0))?;
            succeeded(sys::glslang_program_map_io(program))?;
            sys::glslang_program_set_source_file(program, input.stage, name.as_ptr());

            let mut options: sys::glslang_spv_options_t = std::mem::zeroed();
            (options.generate_debug_info, options.disable_optimizer) = (true, true);
            sys::glslang_program_SPIRV_generate_with_options(program, input.stage, &mut options);
            let count =
                Some(sys::glslang_program_SPIRV_get_size(program)).filter(|&count| count > 0)?;
            let words = slice::from_raw_parts(sys::glslang_program_SPIRV_get_ptr(program), count);
            Some(words.iter().flat_map(|word| word.to_le_bytes()).collect())
        }
    }

    fn input(
        self,
        code: &CStr,
        limits: &ResourceLimits,
        includes: &mut Includes,
    ) -> sys::glslang_input_t {
        use sys::{glslang_client_t as Client, glslang_messages_t as Rules};
        use sys::{glslang_stage_t as Kind, glslang_target_client_version_t as Api};
        let (client, client_version, rules) = match self.flavour {
            Flavour::Vulkan => (Client::Vulkan, Api::Vulkan1_2, Rules::VULKAN_RULES),
            Flavour::OpenGl => (Client::OpenGL, Api::OpenGL450, Rules::DEFAULT),
        };
        sys::glslang_input_t {
            language: sys::glslang_source_t::GLSL,
            stage: match self.body.stage {
                Stage::Compute => Kind::Compute,
                Stage::Vertex => Kind::Vertex,
                Stage::Fragment => Kind::Fragment,
            },
            client,
            client_version,
            target_language: sys::glslang_target_language_t::SPIRV,
            target_language_version: sys::glslang_target_language_version_t::SPIRV1_5,
            code: code.as_ptr(),
            // The value of `VULKAN` and `GL_SPIRV`. The text always has a `#version`.
            default_version: 100,
            default_profile: sys::glslang_profile_t::None,
            force_default_version_and_profile: 0,
            forward_compatible: 0,
            messages: rules
                | Rules::SPV_RULES
                | Rules::DISPLAY_ERROR_COLUMN
                | Rules::RELAX_SET_BINDING_LIMITS,
            // It is a transparent wrapper.
            resource: ptr::from_ref(limits).cast(),
            callbacks: sys::glsl_include_callbacks_t {
                include_system: Some(include::<false>),
                include_local: Some(include::<true>),
                free_include_result: Some(release),
            },
            callbacks_ctx: ptr::from_mut(includes).cast(),
        }
    }
}

impl Outcome {
    fn encode(self) -> Vec<u8> {
        // Zeros end the fields, since a path may hold any other byte. An empty one ends the paths.
        let paths: Vec<_> = self.dependencies.iter().map(|path| path.to_string_lossy()).collect();
        let mut fields = vec![self.log.as_bytes()];
        fields.extend(paths.iter().map(|path| path.as_bytes()).filter(|path| !path.is_empty()));
        fields.extend([&[], &self.spirv[..]]);
        fields.join(&0)
    }

    fn decode(mut answer: &[u8]) -> Option<Self> {
        let mut take_field = || {
            let field = CStr::from_bytes_until_nul(answer).ok()?;
            answer = &answer[field.count_bytes() + 1..];
            Some(field.to_string_lossy().into_owned())
        };
        let (log, mut dependencies) = (take_field()?, Vec::new());
        while let path = take_field()?
            && !path.is_empty()
        {
            dependencies.push(path.into());
        }
        Some(Self { log, dependencies, spirv: answer.to_vec() })
    }
}

/// glslang's defaults are those of a small GPU, which the device need not keep to.
fn limits() -> ResourceLimits {
    let mut limits = ResourceLimits::default();
    limits.set_max_compute_work_group_size_z(1024);
    limits.set_max_combined_texture_image_units(4096);
    limits.set_max_atomic_counter_bindings(64);
    limits.set_max_program_texel_offset(31);
    limits.set_min_program_texel_offset(-32);
    limits
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

/// # Safety
/// `text` must be null, or end in a zero.
unsafe fn rust_string(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    text.unwrap_or_default().to_string_lossy().into_owned()
}

/// A file that glslang is reading. It holds a pointer to the first field.
#[repr(C)]
struct Included {
    result: sys::glsl_include_result_t,
    _texts: [CString; 2],
}

unsafe extern "C" fn include<const IS_QUOTED: bool>(
    context: *mut c_void,
    name: *const c_char,
    includer: *const c_char,
    depth: usize,
) -> *mut sys::glsl_include_result_t {
    // SAFETY: the context is the `Includes` of `Job::compile`, and glslang passes C strings.
    let (includes, name, includer) =
        unsafe { (&mut *context.cast::<Includes>(), rust_string(name), rust_string(includer)) };
    let Some((name, text)) = includes.find(&name, IS_QUOTED.then_some(&includer), depth) else {
        return ptr::null_mut();
    };
    let texts = [c_string(&name), c_string(&text)];
    let result = sys::glsl_include_result_t {
        header_name: texts[0].as_ptr(),
        header_data: texts[1].as_ptr(),
        header_length: texts[1].count_bytes(),
    };
    Box::into_raw(Box::new(Included { result, _texts: texts })).cast()
}

unsafe extern "C" fn release(_: *mut c_void, result: *mut sys::glsl_include_result_t) -> c_int {
    // SAFETY: glslang gives back each result of `include` once.
    drop(unsafe { Box::from_raw(result.cast::<Included>()) });
    0
}
