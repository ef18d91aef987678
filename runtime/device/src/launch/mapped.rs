//! Finding the launches that the `mapped` check has to watch.

use trefoil_abi::MappedBox;

use super::KernelRun;
use crate::mapped::boxes_in;
use crate::{Argument, ReportClass};

impl KernelRun {
    /// What the host had mapped of the arguments when the launch began.
    pub(super) fn mapped(&self) -> &[MappedBox] {
        if !self.kernel.entry().checks.contains(ReportClass::Mapped) {
            return &[];
        }
        self.mapped.get_or_init(|| {
            let mut boxes = Vec::new();
            for (_, object) in &self.objects {
                match object {
                    Argument::Buffer(buffer) => {
                        boxes.extend(boxes_in(buffer, !buffer.is_read_only()));
                    }
                    Argument::Image(image) => boxes.extend(boxes_in(image.texels(), true)),
                    _ => {}
                }
            }
            boxes.into()
        })
    }
}
