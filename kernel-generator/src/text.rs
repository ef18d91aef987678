//! Indented source text, and random choices, for the families of kernels.

use fastrand::Rng;

#[derive(Default)]
pub struct Text {
    text: String,
    indent: usize,
}

impl Text {
    pub fn line(&mut self, line: impl AsRef<str>) {
        for line in line.as_ref().lines() {
            self.text += &format!("{}{line}\n", "    ".repeat(self.indent));
        }
    }

    pub fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()).trim_start());
        self.indent += 1;
    }

    pub fn close(&mut self) {
        self.indent -= 1;
        self.line("}");
    }

    pub fn finish(self) -> String {
        self.text
    }
}

pub trait Choose {
    fn one_in(&mut self, count: u32) -> bool;
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T;
}

impl Choose for Rng {
    fn one_in(&mut self, count: u32) -> bool {
        self.u32(..count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.usize(..choices.len())]
    }
}
