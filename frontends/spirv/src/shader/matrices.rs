//! Products of matrices and vectors, determinants and inverses.

use spirv::Op;
use trefoil_nir::{Value, Values};

use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid};
use crate::function::{Body, Math};

impl Math<'_, '_> {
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

impl Body<'_, '_, '_> {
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
