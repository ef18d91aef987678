//! A shader's version of GLSL, and the one that it is compiled as.

use std::fmt;

use crate::stage::Stage;

/// The first desktop version from which glslang makes SPIR-V.
const FIRST_MODERN: u32 = 330;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    Core,
    /// With the fixed-function built-ins.
    Compatibility,
    Es,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub number: u32,
    pub profile: Profile,
}

impl Version {
    pub const NEWEST: Self = Self { number: 460, profile: Profile::Core };
    pub const OLDEST: Self = Self { number: 110, profile: Profile::Compatibility };
    pub const OLDEST_ES: Self = Self { number: 100, profile: Profile::Es };

    pub fn parse(directive: &str, stage: Stage) -> Result<Self, String> {
        let mut words = directive.split_once("version").unwrap_or_default().1.split_whitespace();
        let number = words.next().and_then(|word| word.parse().ok()).unwrap_or(0);
        let is_modern = matches!(number, 330 | 400 | 410 | 420 | 430 | 440 | 450 | 460);
        let has_profiles = is_modern || number == 150;
        let refused = |cause| Err(format!("`{}` {cause}", directive.trim_end()));
        let profile = match (number, &words.collect::<Vec<_>>()[..]) {
            (100, []) | (300 | 310 | 320, ["es"]) => Profile::Es,
            // A plain 150 is core by the book, but drivers let it have the old built-ins.
            (110 | 120 | 130 | 140 | 150, []) => Profile::Compatibility,
            (_, [] | ["core"]) if has_profiles => Profile::Core,
            (_, ["compatibility"]) if has_profiles => Profile::Compatibility,
            _ => {
                return refused(
                    "is not supported: the versions are 110 to 150, 330 to 460, 100, and 300 es to \
                     320 es, and a profile may follow from 150 on",
                );
            }
        };
        let version = Self { number, profile };
        if version.is_old() && stage == Stage::Compute {
            return refused("has no compute shaders: use 430 or later, or 310 es");
        }
        Ok(version)
    }

    /// Whether it is 150 or less, or ES 100.
    pub fn is_old(self) -> bool {
        self.number <= 150
    }

    /// Whether `#line N` gives its own line that number, and not the next.
    pub fn numbers_own_line(self) -> bool {
        self.is_old() && self.profile != Profile::Es
    }

    /// The nearest version from which glslang makes SPIR-V. ES 100 is nearer to the desktop's than
    /// to a later ES, which forbids what it allows.
    pub fn compiled_as(self, stage: Stage) -> Self {
        if self.profile == Profile::Es && !self.is_old() {
            return Self { number: self.number.max(310), ..self };
        }
        let lowest = if stage == Stage::Compute { 420 } else { FIRST_MODERN };
        Self { number: self.number.max(lowest), profile: Profile::Core }
    }
}

/// The whole `#version` line.
impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let profile = match self.profile {
            Profile::Es if !self.is_old() => " es",
            Profile::Compatibility if self.number >= 150 => " compatibility",
            _ => "",
        };
        writeln!(f, "#version {}{profile}", self.number)
    }
}
