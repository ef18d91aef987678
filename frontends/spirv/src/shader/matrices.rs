//! Products of matrices and vectors, determinants and inverses.

use spirv::Op;
use trefoil_nir::{AluOp, Builder, Operand, Value, Values};

use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid};
use crate::function::Body;

/// Arithmetic on floats that is relaxed, or exact where the instruction is `precise`.
#[derive(Clone, Copy)]
pub struct Math<'b, 'f> {
    pub b: &'b Builder<'f>,
    pub is_relaxed: bool,
}

impl Math<'_, '_> {
    fn either(self, [exact, relaxed]: [AluOp; 2], x: Operand, y: Operand) -> Value {
        self.b.alu(if self.is_relaxed { relaxed } else { exact }, &[x, y])
    }

    pub fn add(self, x: Value, y: Value) -> Value {
        self.either([AluOp::FAdd, AluOp::RelaxedAdd], x.into(), y.into())
    }

    pub fn sub(self, x: impl Into<Operand>, y: Value) -> Value {
        self.either([AluOp::FSub, AluOp::RelaxedSub], x.into(), y.into())
    }

    pub fn mul(self, x: Value, y: impl Into<Operand>) -> Value {
        self.either([AluOp::FMul, AluOp::RelaxedMul], x.into(), y.into())
    }

    /// The sum of `terms`, each times its component of `weights`.
    fn combine(self, terms: &[Value], weights: Value) -> Result<Value> {
        let weights = self.b.components(weights);
        let products = terms.iter().zip(&weights).map(|(&term, &weight)| self.mul(term, weight));
        let sum = products.reduce(|sum, product| self.add(sum, product));
        sum.filter(|_| terms.len() == weights.len())
            .ok_or_else(|| invalid!("its operands differ in size"))
    }

    pub fn dot(self, x: Value, y: Value) -> Result<Value> {
        self.combine(&self.b.components(x), y)
    }

    /// The determinant of what is left of a square matrix in these columns and rows.
    fn minor(self, matrix: &[Values], columns: &[usize], rows: &[usize]) -> Value {
        let term = |(position, &row): (usize, &usize)| {
            let entry = matrix[columns[0]][row];
            let others = without(rows, position);
            if others.is_empty() {
                entry
            } else {
                self.mul(entry, self.minor(matrix, &columns[1..], &others))
            }
        };
        let terms: Values = rows.iter().enumerate().map(term).collect();
        let alternate = |sum, (position, &term): (usize, &Value)| {
            if position % 2 == 1 { self.sub(sum, term) } else { self.add(sum, term) }
        };
        terms.iter().enumerate().skip(1).fold(terms[0], alternate)
    }
}

fn without(indices: &[usize], position: usize) -> Vec<usize> {
    [&indices[..position], &indices[position + 1..]].concat()
}

impl<'u, 'f> Body<'u, 'f, '_> {
    pub(super) fn math(&self, inst: &Instruction) -> Math<'u, 'f> {
        Math { b: self.b, is_relaxed: self.is_relaxed(inst) }
    }

    fn columns(&self, matrix: Id) -> Result<Values> {
        if !self.unit.types.get(self.type_of(matrix)?)?.is_matrix {
            return Err(invalid!("%{matrix} is not a matrix"));
        }
        self.parts(matrix)
    }

    /// Gives `None` for an instruction of another family.
    pub(super) fn matrix_operation(&self, inst: &Instruction) -> Result<Option<Values>> {
        let (b, math) = (self.b, self.math(inst));
        let float = |id| self.floats(&[id]).map(|[value]| value);
        let result: Result<Values> = match (inst.op, inst.operands) {
            (Op::Dot, &[x, y]) if !math.is_relaxed => {
                [math.dot(float(x)?, float(y)?)].into_iter().collect()
            }
            (Op::MatrixTimesScalar, &[matrix, scalar]) => {
                let scalar = float(scalar)?;
                Ok(self.columns(matrix)?.iter().map(|&column| math.mul(column, scalar)).collect())
            }
            (Op::MatrixTimesVector, &[matrix, vector]) => {
                [math.combine(&self.columns(matrix)?, float(vector)?)].into_iter().collect()
            }
            (Op::VectorTimesMatrix, &[vector, matrix]) => {
                [math.combine(&self.rows(matrix)?, float(vector)?)].into_iter().collect()
            }
            (Op::MatrixTimesMatrix, &[left, right]) => {
                let left = self.columns(left)?;
                self.columns(right)?.iter().map(|&column| math.combine(&left, column)).collect()
            }
            (Op::OuterProduct, &[left, right]) => {
                let left = float(left)?;
                Ok(b.components(float(right)?)
                    .iter()
                    .map(|&factor| math.mul(left, factor))
                    .collect())
            }
            (Op::Transpose, &[matrix]) => self.rows(matrix),
            _ => return Ok(None),
        };
        result.map(Some)
    }

    fn entries(&self, matrix: Id) -> Result<Vec<Values>> {
        Ok(self.columns(matrix)?.iter().map(|&column| self.b.components(column)).collect())
    }

    fn rows(&self, matrix: Id) -> Result<Values> {
        let entries = self.entries(matrix)?;
        let row = |row| self.b.vec(&entries.iter().map(|column| column[row]).collect::<Values>());
        Ok((0..entries[0].len()).map(row).collect())
    }

    /// A square matrix's entries, and the numbers of its rows.
    fn square(&self, inst: &Instruction) -> Result<(Vec<Values>, Vec<usize>)> {
        let entries = self.entries(inst.words::<3>()?[2])?;
        let all: Vec<_> = (0..entries.len()).collect();
        (entries[0].len() == all.len())
            .then_some((entries, all))
            .ok_or_else(|| invalid!("the matrix is not square"))
    }

    pub(super) fn determinant(&self, inst: &Instruction) -> Result<Value> {
        let (entries, all) = self.square(inst)?;
        Ok(self.math(inst).minor(&entries, &all, &all))
    }

    /// The adjugate, over the determinant.
    pub(super) fn inverse(&self, inst: &Instruction) -> Result<Values> {
        let (b, math, (entries, all)) = (self.b, self.math(inst), self.square(inst)?);
        let scale = b.fdiv(1.0, math.minor(&entries, &all, &all));
        let entry = |column: usize, row: usize| {
            let minor = math.minor(&entries, &without(&all, row), &without(&all, column));
            if (column + row) % 2 == 1 { b.fneg(minor) } else { minor }
        };
        let column =
            |&column| b.vec(&all.iter().map(|&row| entry(column, row)).collect::<Values>());
        Ok(all.iter().map(|index| math.mul(column(index), scale)).collect())
    }
}
