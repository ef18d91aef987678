//! A [`Tree`] as OpenCL C.

use super::{Condition, Form, Id, Operation, Statement, Tree, locks};
use crate::text::Text;

const SHARED_PARAMETERS: &str = "global uint *totals, global atomic_uint *lock";

impl Tree {
    pub(super) fn source(&self, kernel: &str) -> String {
        let mut printer = Printer {
            kernel,
            text: Text::default(),
            lock_functions: Text::default(),
            leave: "return v;",
        };
        if let Some(helper) = &self.helper {
            let mark = if helper.is_noinline { "NOINLINE " } else { "" };
            printer.text.open(format!(
                "{mark}uint {kernel}_helper({SHARED_PARAMETERS}, uint n, uint key, uint v)"
            ));
            printer.function_body(&helper.body);
        }
        printer.leave = "out[get_global_id(0)] = v; return;";
        printer.text.open(format!(
            "kernel void {kernel}(global uint *out, {SHARED_PARAMETERS}, global const uint *in, uint n)"
        ));
        printer.text.line("uint v = in[get_global_id(0)];\nconst uint key = v & 3;");
        if self.draws_tickets {
            printer.text.line(locks::tickets());
        }
        printer.function_body(&self.body);
        printer.lock_functions.finish() + &printer.text.finish()
    }
}

struct Printer<'a> {
    kernel: &'a str,
    text: Text,
    lock_functions: Text,
    /// How the current function returns.
    leave: &'static str,
}

impl Printer<'_> {
    fn function_body(&mut self, body: &[Statement]) {
        self.statements(body);
        self.text.line(self.leave);
        self.text.close();
    }

    fn block(&mut self, head: impl AsRef<str>, body: &[Statement]) {
        self.text.open(head);
        self.statements(body);
        self.text.close();
    }

    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        let kernel = self.kernel;
        match statement {
            Statement::Mix(constant) => self.text.line(format!("v = v * 5 + {constant};")),
            Statement::Across(op) => self.text.line(format!("v = v * 5 + {};", operation(*op))),
            Statement::Locked(id, lock) => {
                if let Some(function) = lock.function(kernel, *id) {
                    self.lock_functions.line(function);
                }
                self.text.line(lock.statement(kernel, *id));
            }
            Statement::Call => {
                self.text.line(format!("v = {kernel}_helper(totals, lock, n, key, v);"));
            }
            Statement::If(test, then, otherwise) => {
                self.block(format!("if ({})", condition(*test)), then);
                if !otherwise.is_empty() {
                    self.block("else", otherwise);
                }
            }
            Statement::Loop(id, form, body) => self.any_loop(*id, *form, body),
            Statement::Labelled(id, body) => {
                self.block("", body);
                self.text.line(format!("past{id}:;"));
            }
            Statement::Break => self.text.line("break;"),
            Statement::Continue => self.text.line("continue;"),
            Statement::Return => self.text.line(self.leave),
            Statement::Goto(id) => self.text.line(format!("goto past{id};")),
            Statement::SetFlag(id) => self.text.line(format!("done{id} = true;")),
        }
    }

    fn any_loop(&mut self, id: Id, form: Form, body: &[Statement]) {
        let test = match form {
            Form::Counted { rounds, asks_to_unroll } => {
                if asks_to_unroll {
                    self.text.line("#pragma unroll");
                }
                format!("i{id} < {rounds}")
            }
            Form::WhileBelowKey => format!("i{id} < key"),
            Form::Endless => String::new(),
            Form::UntilFlag => {
                self.text.line(format!("bool done{id} = false;"));
                format!("!done{id}")
            }
            Form::Bare(head) => {
                self.text.line(format!("uint next{id} = 0;"));
                self.text.open(head);
                self.text.line(format!("const uint i{id} = next{id}++;"));
                self.statements(body);
                self.text.close();
                return;
            }
            Form::DoWhileBelowKey => {
                self.text.line(format!("uint i{id} = 0;"));
                self.block("do", body);
                self.text.line(format!("while (++i{id} < key);"));
                return;
            }
        };
        self.block(format!("for (uint i{id} = 0; {test}; i{id}++)"), body);
    }
}

fn operation(operation: Operation) -> &'static str {
    match operation {
        Operation::Count => "sub_group_non_uniform_reduce_add(1u)",
        Operation::Sum => "sub_group_non_uniform_reduce_add(v)",
        Operation::Maximum => "sub_group_non_uniform_reduce_max(v)",
        Operation::InclusiveSum => "sub_group_non_uniform_scan_inclusive_add(v)",
        Operation::First => "sub_group_broadcast_first(v)",
        Operation::Ballot => "sub_group_ballot(1).x",
    }
}

fn condition(condition: Condition) -> String {
    match condition {
        Condition::Bit(bit) => format!("v >> {bit} & 1"),
        Condition::UniformBit(bit) => format!("n >> {bit} & 1"),
        Condition::RoundIsKey(id) => format!("i{id} == key"),
        Condition::EarlyAndOdd(id) => format!("i{id} < 2 && (v & 1)"),
        Condition::Elected => "sub_group_elect()".to_owned(),
        Condition::HasFirstKey => "sub_group_broadcast_first(key) == key".to_owned(),
        Condition::LacksFirstKey => "sub_group_broadcast_first(key) != key".to_owned(),
    }
}
