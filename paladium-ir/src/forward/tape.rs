//! The dots of what a sweep saves, which go on a tape of their own.
//!
//! The dots of a slice are pushed and popped straight after the slice, by which lanes tell whose they are.

use super::Dotter;
use crate::partial::Signed;
use crate::{Atom, Block, Expr, IntOp, Place, Sign, Step, Stmt, TapeOp, Ty, Var};

impl Dotter<'_> {
    /// Appends what `write` does, in a branch if there may be no backward sweep to save for.
    pub(super) fn recorded(&mut self, out: &mut Block, write: impl FnOnce(&mut Self, &mut Block)) {
        let Some(records) = self.records else { return write(self, out) };
        let mut saves = Block::new();
        write(self, &mut saves);
        out.push(Stmt::If(records.into(), saves, Block::new()));
    }

    /// Appends an operation on the tape, and the same one on the tape of dots.
    pub(super) fn tape(&mut self, op: &TapeOp, out: &mut Block) {
        match op {
            TapeOp::Push(_) | TapeOp::PushSlice(_) => self.recorded(out, |this, out| this.on_both_tapes(op, out)),
            TapeOp::Columns(columns, lens) => {
                self.columns.extend(columns);
                let lens = lens.iter().map(|&len| self.recorded_len(len, out)).collect();
                self.on_both_tapes(&TapeOp::Columns(columns.clone(), lens), out);
            }
            TapeOp::ExpectZero(place) => {
                let dot = self.dot_place(place, out);
                out.extend([place.clone()].into_iter().chain(dot).map(|place| Stmt::Tape(TapeOp::ExpectZero(place))));
            }
            _ => self.on_both_tapes(op, out),
        }
    }

    /// `len`, or zero if there is no backward sweep.
    fn recorded_len(&mut self, len: Atom, out: &mut Block) -> Atom {
        let Some(records) = self.records else { return len };
        let factor = self.vars.define(out, Ty::USIZE, Expr::Cast(records.into()));
        self.vars.define(out, Ty::USIZE, Expr::Int(IntOp::Mul, len, factor.into())).into()
    }

    fn on_both_tapes(&mut self, op: &TapeOp, out: &mut Block) {
        out.push(Stmt::Tape(op.clone()));
        let dots = match op {
            TapeOp::Push(values) => {
                let mut dots = Vec::new();
                for &value in values {
                    let ty = self.vars.atom_ty(value);
                    if self.vars.types.is_float(ty) {
                        dots.push(self.settled_dot(value, out).unwrap_or(Atom::float(0.0, ty)));
                    }
                }
                (!dots.is_empty()).then_some(TapeOp::Push(dots))
            }
            TapeOp::Pop(vars) => {
                let floats: Vec<Var> = vars.iter().copied().filter(|&var| self.vars.is_float(var)).collect();
                let dots: Vec<Var> = floats.iter().map(|&var| self.vars.add(self.vars[var].ty)).collect();
                self.floats.extend(floats.into_iter().zip(dots.iter().map(|&dot| Signed(Sign::Plus, dot.into()))));
                (!dots.is_empty()).then_some(TapeOp::Pop(dots))
            }
            TapeOp::PushSlice(place) => return self.push_slice(place, out),
            TapeOp::Columns(columns, lens) => self.column_dots(columns).map(|dots| TapeOp::Columns(dots, lens.clone())),
            TapeOp::PopColumns(columns, lens) => {
                self.column_dots(columns).map(|dots| TapeOp::PopColumns(dots, lens.clone()))
            }
            TapeOp::Mark(mark) => {
                let twin = self.vars.twin(*mark);
                self.marks.insert(*mark, twin);
                Some(TapeOp::Mark(twin))
            }
            TapeOp::Rewind(mark) => Some(TapeOp::Rewind(self.marks[mark])),
            TapeOp::Turn => Some(TapeOp::Turn),
            TapeOp::PushZeros(..) | TapeOp::ExpectZero(_) => None,
            TapeOp::PushBoxed(_) | TapeOp::PopBoxed(..) | TapeOp::Fresh | TapeOp::ExpectSame(_) => {
                unreachable!("the sweeps that get dots have no checkpoints")
            }
        };
        out.extend(dots.map(Stmt::DotTape));
    }

    fn column_dots(&mut self, columns: &[Var]) -> Option<Vec<Var>> {
        self.activity.has(columns[0]).then(|| columns.iter().map(|&column| self.borrowed_cell(column)).collect())
    }

    /// Saves a dot for every item of a sequence, however far its own dot has grown.
    fn push_slice(&mut self, sequence: &Place, out: &mut Block) {
        let len = self.vars.define(out, Ty::USIZE, Expr::Len(sequence.clone()));
        let items = Step::Span { start: Atom::index(0), len: len.into() };
        let push = |dot: Place| Stmt::DotTape(TapeOp::PushSlice(dot.then(items)));
        let item = self.vars.place_ty(&sequence.at(Atom::index(0)));
        let zeros = vec![Stmt::DotTape(TapeOp::PushZeros(item, len.into()))];
        match self.dot_place(sequence, out) {
            Some(dot) => out.push(match self.wanted_flag(dot.root) {
                Some(wanted) => Stmt::If(wanted.into(), vec![push(dot)], zeros),
                None => push(dot),
            }),
            None => out.extend(zeros),
        }
    }
}
