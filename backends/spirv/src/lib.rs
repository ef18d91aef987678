//! Writes Trefoil's IR as a SPIR-V 1.0 module of the kernel dialect.
//!
//! The module must have been through `trefoil_lower::lower_for_export`, for the same target.
//!
//! ```
//! let mut module: trefoil_nir::Module = "nir 1
//!     kernel set = @set
//!         arg out [pointer=global]
//!     fn @set {
//!     b0(%out: 64x2):
//!         %place: deref = deref_ptr_as_array %out, 0:64 [stride=4]
//!         store_deref 7:32, %place [align=4]
//!         return
//!     }"
//! .parse()?;
//! let options = trefoil_lower::Options::default();
//! trefoil_lower::lower_for_export(&mut module, &options)?;
//! let bytes = trefoil_spirv_out::write(module, &options.target)?;
//! assert_eq!(bytes[..4], 0x0723_0203_u32.to_le_bytes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod error;
mod forms;
mod function;
mod kernels;
mod legalize;
mod variables;
mod writer;

use rspirv::binary::Assemble;
use trefoil_nir::{Module, Target};

use error::Cause;
pub use error::Error;
use forms::Forms;
use writer::Writer;

/// The bytes of a SPIR-V module that holds the kernels of `module`, little-endian.
pub fn write(mut module: Module, target: &Target) -> Result<Vec<u8>, Error> {
    let in_module = |cause: Cause| cause.at("the module".to_owned());
    module.validate().map_err(|error| in_module(Cause(error.to_string())))?;
    if module.kernels.is_empty() {
        return Err(in_module(Cause("it has no kernel".to_owned())));
    }
    module.functions.values_mut().for_each(legalize::legalize);

    let forms = Forms::new(&module, target)?;
    let mut writer = Writer::new(&module, target);
    for id in module.functions.keys() {
        function::write(&mut writer, &forms, id)?;
    }
    module.kernels.iter().for_each(|kernel| writer.entry_point(kernel));

    let written = writer.builder.module();
    if written.all_inst_iter().any(|inst| inst.assemble().len() > usize::from(u16::MAX)) {
        return Err(in_module(Cause("a name or a list is too long for an instruction".to_owned())));
    }
    Ok(written.assemble().into_iter().flat_map(u32::to_le_bytes).collect())
}
