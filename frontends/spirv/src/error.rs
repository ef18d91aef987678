use trefoil_nir::{BuiltinError, Diagnostic};

use crate::binary::Instruction;

/// Why a module could not be translated.
///
/// A place names the instruction and its offset in words, and where the module tells them, the
/// function and the source line.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The module breaks a rule of SPIR-V.
    #[error("{place}: invalid SPIR-V: {cause}")]
    Invalid {
        /// Where.
        place: String,
        /// Which rule.
        cause: String,
    },
    /// The module uses something that is not implemented.
    #[error("{place}: {cause}")]
    Unsupported {
        /// Where.
        place: String,
        /// What it uses.
        cause: String,
    },
    /// A value given as text does not fit the module's specialisation constants.
    #[error("{0}")]
    Specialization(String),
    /// Another error, at a line of the module's source. Only
    /// [`Options::locate_errors`](crate::Options::locate_errors) brings it about.
    #[error("{file}:{line}:{column}: {error}")]
    #[non_exhaustive]
    Located {
        /// The source file.
        file: String,
        /// The line, from one.
        line: u32,
        /// The column, from one. Zero is unknown.
        column: u32,
        /// The error, whose place is the function and the instruction.
        error: Box<Error>,
    },
}

impl Error {
    /// The error as data, with its place as the context. To get the source's file and line in
    /// their own fields, read with [`Options::locate_errors`](crate::Options::locate_errors).
    pub fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::Invalid { place, cause } => {
                Diagnostic::error(format!("invalid SPIR-V: {cause}")).within(place)
            }
            Self::Unsupported { place, cause } => Diagnostic::error(cause).within(place),
            Self::Specialization(cause) => Diagnostic::error(cause),
            Self::Located { file, line, column, error } => {
                error.diagnostic().at(file, *line, *column)
            }
        }
    }

    /// Whether the module may be valid, but uses something that is not implemented.
    pub fn is_unsupported(&self) -> bool {
        match self {
            Self::Located { error, .. } => error.is_unsupported(),
            _ => matches!(self, Self::Unsupported { .. }),
        }
    }

    /// The error inside a [`Self::Located`], with the line at the start of its place.
    pub(crate) fn with_line_in_place(self) -> Self {
        let Self::Located { file, line, column, mut error } = self else { return self };
        if let Self::Invalid { place, .. } | Self::Unsupported { place, .. } = &mut *error {
            *place = format!("{file}:{line}:{column}: {place}");
        }
        *error
    }
}

/// An [`Error`] that has no place yet.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    Invalid(String),
    Unsupported(String),
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

macro_rules! invalid {
    ($($cause:tt)*) => {
        $crate::error::Fault::Invalid(format!($($cause)*))
    };
}

macro_rules! unsupported {
    ($($what:tt)*) => {
        $crate::error::Fault::Unsupported(format!($($what)*) + " is not supported")
    };
}

pub(crate) use {invalid, unsupported};

impl Fault {
    pub fn at(self, inst: &Instruction) -> Error {
        self.within("", inst)
    }

    /// `context` comes before the instruction in the place.
    pub fn within(self, context: &str, inst: &Instruction) -> Error {
        self.at_place(format!("{context}Op{:?} at word {}", inst.op, inst.offset))
    }

    pub fn at_word(self, offset: usize) -> Error {
        self.at_place(format!("word {offset}"))
    }

    pub fn at_place(self, place: String) -> Error {
        match self {
            Self::Invalid(cause) => Error::Invalid { place, cause },
            Self::Unsupported(cause) => Error::Unsupported { place, cause },
        }
    }
}

impl From<BuiltinError> for Fault {
    fn from(error: BuiltinError) -> Self {
        match error {
            BuiltinError::Unsupported { .. } => Self::Unsupported(error.to_string()),
            _ => Self::Invalid(error.to_string()),
        }
    }
}
