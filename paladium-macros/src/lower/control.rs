//! Branches, loops and jumps. All of them become scopes that are left by a jump, with a value.

use paladium_ir::{Atom, Block, Exit, Expr, Kind, Label, LoopId, Stmt, Ty, Var};
use proc_macro2::Span;

use super::closure::Role;
use super::pattern::Refutable;
use super::value::Val;
use super::{Fail, Hint, Lowerer, Res};

/// What can jump to a [`Target`].
#[derive(Clone, PartialEq)]
pub enum Reach {
    /// Only the compiler's own code.
    Hidden,
    /// `break` with this label; without one too, if it is a loop.
    Break(Option<syn::Lifetime>, bool),
    Continue(Option<syn::Lifetime>),
    Return,
}

/// An open scope.
pub struct Target {
    pub label: Label,
    reach: Reach,
    context: usize,
    pub hint: Hint,
    /// Where its value goes, once a path has given one.
    cell: Option<Val>,
    declared: Vec<Var>,
}

impl Lowerer {
    /// A scope whose value is that of `body`, or of any jump to it. `body` gets its position in the targets.
    pub(super) fn join(
        &mut self,
        reach: Reach,
        hint: Hint,
        body: impl FnOnce(&mut Self, usize) -> Res<Val>,
    ) -> Res<Val> {
        let (label, at) = (self.vars.label(), self.targets.len());
        self.targets.push(Target { label, reach, context: self.context, hint, cell: None, declared: Vec::new() });
        let block = self.nested(|this| body(this, at).and_then(|val| this.leave(at, val)));
        let target = self.targets.pop().expect("it was pushed above");
        self.block.extend(target.declared.into_iter().map(Stmt::Declare));
        self.emit(Stmt::Scope(label, block?.0));
        target.cell.map_or(Err(Fail::Diverged), |cell| self.read_cell(cell))
    }

    /// Jumps to the end of a scope with a value.
    pub(super) fn leave(&mut self, at: usize, val: Val) -> Res<Val> {
        let hint = self.targets[at].hint;
        if hint == Hint::Return {
            return self.return_value(val);
        }
        let cell = match self.targets[at].cell.take() {
            _ if hint == Hint::Type(Ty::UNIT) => {
                self.discard(&val);
                Val::UNIT
            }
            _ if matches!(val, Val::Poison) => Val::Poison,
            cell => {
                let (cell, val) = match cell {
                    Some(cell) => (cell, val),
                    None => self.cell_like(at, val, self.hinted(hint))?,
                };
                self.fill_cell(&cell, val)?;
                cell
            }
        };
        self.targets[at].cell = Some(cell);
        self.emit(Stmt::Break(self.targets[at].label, Exit::Normal));
        Err(Fail::Diverged)
    }

    /// Variables that can hold values like `val`, and `val` ready to be put in them.
    fn cell_like(&mut self, at: usize, val: Val, hint: Option<Ty>) -> Res<(Val, Val)> {
        match val {
            Val::Tuple(parts) => {
                let pairs = parts.into_iter().map(|part| self.cell_like(at, part, None)).collect::<Res<Vec<_>>>()?;
                let (cells, parts) = pairs.into_iter().unzip();
                Ok((Val::Tuple(cells), Val::Tuple(parts)))
            }
            _ => {
                let atom = self.atom(val)?;
                let coerces = |ty: &Ty| matches!(self.kind(*ty), Kind::Ref(..) | Kind::Maybe(..));
                let var = self.vars.add_mutable("result", hint.filter(coerces).unwrap_or(self.vars.atom_ty(atom)));
                self.targets[at].declared.push(var);
                Ok((var.into(), atom.var().map_or(Val::Atom(atom), Val::from)))
            }
        }
    }

    fn fill_cell(&mut self, cell: &Val, val: Val) -> Res<()> {
        match cell {
            Val::Tuple(cells) => {
                let val = if let Val::Tuple(_) = val { val } else { Val::Place(self.place(val)?) };
                cells.iter().enumerate().try_for_each(|(at, cell)| {
                    let part = self.field(val.clone(), &at.into())?;
                    self.fill_cell(cell, part)
                })
            }
            Val::Place(place) => self.store(place, val),
            _ => Ok(()),
        }
    }

    fn read_cell(&mut self, cell: Val) -> Res<Val> {
        match cell {
            Val::Tuple(cells) => cells.into_iter().map(|cell| self.read_cell(cell)).collect::<Res<_>>().map(Val::Tuple),
            Val::Place(place) => Ok(self.atom(Val::Place(place))?.var().map_or(Val::Poison, Val::from)),
            cell => Ok(cell),
        }
    }

    /// Runs `then` if `condition` holds.
    pub(super) fn when<T>(&mut self, condition: Atom, then: impl FnOnce(&mut Self) -> Res<T>) -> Res<()> {
        if condition == Atom::Bool(true) {
            let mark = self.scope.mark();
            let result = then(self);
            self.scope.rewind(mark);
            return result.map(drop);
        }
        let (block, _) = self.nested(then)?;
        self.emit(Stmt::If(condition, block, Block::new()));
        Ok(())
    }

    /// Runs `then` unless `condition` holds.
    pub(super) fn unless<T>(&mut self, condition: Atom, then: impl FnOnce(&mut Self) -> Res<T>) -> Res<()> {
        if condition != Atom::Bool(true) {
            let (block, _) = self.nested(then)?;
            self.emit(Stmt::If(condition, Block::new(), block));
        }
        Ok(())
    }

    /// `first && second`, or `first || second`.
    pub(super) fn short_circuit(
        &mut self,
        first: Atom,
        is_and: bool,
        second: impl FnOnce(&mut Self) -> Res<Atom>,
    ) -> Res<Atom> {
        if first == Atom::Bool(is_and) {
            return second(self);
        }
        let cell = self.cell("holds", first);
        let store = |this: &mut Self| second(this).and_then(|second| this.store(&cell, Val::Atom(second)));
        if is_and { self.when(first, store) } else { self.unless(first, store) }?;
        self.atom(Val::Place(cell))
    }

    /// A condition. One that is refused counts as unknown, so that the branches are still checked.
    pub(super) fn condition(&mut self, expr: &syn::Expr) -> Res<Atom> {
        match self.expr(expr, Hint::Type(Ty::BOOL))? {
            Val::Poison => Ok(self.define(Ty::BOOL, Expr::Zero).into()),
            val => self.scalar(val, Ty::BOOL),
        }
    }

    /// Runs `then` if `condition`, which may bind names, holds.
    fn guarded(&mut self, condition: &syn::Expr, then: &mut dyn FnMut(&mut Self) -> Res<Val>) -> Res<()> {
        fn binds(expr: &syn::Expr) -> bool {
            matches!(expr, syn::Expr::Let(_))
                || matches!(expr, syn::Expr::Binary(both) if binds(&both.left) || binds(&both.right))
        }
        match condition {
            syn::Expr::Binary(both) if binds(condition) => {
                self.guarded(&both.left, &mut |this| this.guarded(&both.right, then).map(|()| Val::UNIT))
            }
            syn::Expr::Let(test) => {
                let val = self.scrutinee(&test.expr)?;
                let matches = self.test(&test.pat, &val)?;
                self.when(matches, |this| this.bind(&test.pat, val, Refutable::Yes).and_then(|()| then(this)))
            }
            _ => {
                let holds = self.condition(condition)?;
                self.when(holds, then)
            }
        }
    }

    pub(super) fn branch(&mut self, branch: &syn::ExprIf, hint: Hint) -> Res<Val> {
        let hint = if branch.else_branch.is_some() { hint } else { Hint::Type(Ty::UNIT) };
        self.join(Reach::Hidden, hint, |this, end| {
            this.guarded(&branch.cond, &mut |this| {
                this.statements(&branch.then_branch, hint).and_then(|val| this.leave(end, val))
            })?;
            branch.else_branch.as_ref().map_or(Ok(Val::UNIT), |(_, otherwise)| this.expr(otherwise, hint))
        })
    }

    pub(super) fn matched<'a>(&mut self, matched: &'a syn::ExprMatch, hint: Hint) -> Res<Val> {
        self.join(Reach::Hidden, hint, |this, end| {
            let val = this.scrutinee(&matched.expr)?;
            let cases = |arm: &'a syn::Arm| {
                super::pattern::alternatives(&arm.pat).into_iter().map(move |pattern| (arm, pattern))
            };
            let mut cases = matched.arms.iter().flat_map(cases).peekable();
            while let Some((arm, pattern)) = cases.next() {
                let is_last = cases.peek().is_none() && arm.guard.is_none();
                let matches = if is_last { Atom::Bool(true) } else { this.test(pattern, &val)? };
                let mut body = |this: &mut Self| this.expr(&arm.body, hint).and_then(|val| this.leave(end, val));
                this.when(matches, |this| {
                    this.bind(pattern, val.clone(), Refutable::Yes)?;
                    match &arm.guard {
                        Some((_, guard)) => this.guarded(guard, &mut body),
                        None => body(this).map(drop),
                    }
                })?;
            }

            this.unreachable()
        })
    }

    pub(super) fn unreachable<T>(&mut self) -> Res<T> {
        self.emit(Stmt::Unreachable);
        Err(Fail::Diverged)
    }

    /// A `while` loop, or with no condition a `loop`.
    pub(super) fn repeat_while(
        &mut self,
        label: Option<&syn::Label>,
        condition: Option<&syn::Expr>,
        body: &syn::Block,
        hint: Hint,
    ) -> Res<Val> {
        let name = label.map(|label| label.name.clone());
        self.join(Reach::Break(name.clone(), true), hint, |this, end| {
            this.host.loops.insert(LoopId::Exit(this.targets[end].label), this.span);
            let body = this.loop_body(|this| {
                let iteration = this.join(Reach::Continue(name.clone()), Hint::Type(Ty::UNIT), |this, next| {
                    let mut body = |this: &mut Self| {
                        this.statements(body, Hint::Type(Ty::UNIT)).and_then(|val| this.leave(next, val))
                    };
                    let Some(condition) = condition else { return body(this) };
                    this.guarded(condition, &mut body)?;
                    this.leave(end, Val::UNIT)
                });
                iteration.map(drop)
            })?;
            this.emit(Stmt::Loop(body));
            Err(Fail::Diverged)
        })
    }

    pub(super) fn for_loop(&mut self, each: &syn::ExprForLoop) -> Res<Val> {
        let name = each.label.as_ref().map(|label| label.name.clone());
        self.join(Reach::Break(name.clone(), true), Hint::Type(Ty::UNIT), |this, _| {
            let source = this.iterable(&each.expr)?;
            let (pattern, body) = (&each.pat, &each.body);
            let sink = this.capture(syn::parse_quote!(|#pattern| #body), Role::LoopBody(name, this.context));
            match source {
                Val::Poison => this.apply(&sink, vec![Val::Poison], Hint::None),
                source => {
                    let iter = this.iter_of(source)?;
                    this.drive(&iter, &sink)?;
                    crate::checkpoint::find(&each.attrs).map_or(Ok(Val::UNIT), |_| this.checkpoint(each.for_token.span))
                }
            }
        })
    }

    /// Cuts the loop that has just been emitted into segments.
    fn checkpoint(&mut self, span: Span) -> Res<Val> {
        let Some(Stmt::For(counted)) = self.block.pop_if(|last| matches!(last, Stmt::For(_))) else {
            return self.refuse(crate::checkpoint::NO_COUNT);
        };
        let segment = self.vars.checkpoint(counted, &mut self.block);
        self.host.loops.insert(LoopId::Counter(segment), span);
        Ok(Val::UNIT)
    }

    /// The innermost scope that a jump written here can reach.
    pub(super) fn target_of(&self, accepts: impl Fn(&Reach) -> bool) -> Res<usize> {
        let found = self.targets.iter().rposition(|target| target.context == self.context && accepts(&target.reach));
        found.map_or_else(|| self.refuse("this jumps to nothing that Paladium can see"), Ok)
    }

    pub(super) fn break_loop(&mut self, jump: &syn::ExprBreak) -> Res<Val> {
        let at = self.target_of(|reach| matches!(reach, Reach::Break(name, is_loop) if if jump.label.is_some() { *name == jump.label } else { *is_loop }))?;
        self.leave_with(at, jump.expr.as_deref())
    }

    pub(super) fn continue_loop(&mut self, jump: &syn::ExprContinue) -> Res<Val> {
        let at = self
            .target_of(|reach| matches!(reach, Reach::Continue(name) if jump.label.is_none() || *name == jump.label))?;
        self.leave(at, Val::UNIT)
    }

    pub(super) fn early_return(&mut self, value: Option<&syn::Expr>) -> Res<Val> {
        let at = self.target_of(|reach| *reach == Reach::Return)?;
        self.leave_with(at, value)
    }

    fn leave_with(&mut self, at: usize, value: Option<&syn::Expr>) -> Res<Val> {
        let val = value.map_or(Ok(Val::UNIT), |value| self.expr(value, self.targets[at].hint))?;
        self.leave(at, val)
    }
}
