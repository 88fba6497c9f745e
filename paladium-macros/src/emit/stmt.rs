//! Statements as Rust.

use paladium_ir::{
    Atom, Block, Expr, For, Kind, Label, Mutability, Place, Sign, Step, Stmt, Storage, Sweep, TapeOp, Use, Var,
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use super::printer::{Code, Level, Printer, Witnessed};

/// How many operations one printed expression may hold.
const MOST_INLINED: usize = 8;

fn lifetime(label: Label) -> syn::Lifetime {
    syn::Lifetime::new(&format!("'exit{}", label.0), Span::mixed_site())
}

/// A tuple of any length, as nested tuples that the runtime's traits cover.
pub fn record(parts: Vec<TokenStream>) -> TokenStream {
    if parts.len() <= 12 {
        return quote!((#(#parts,)*));
    }
    record(parts.chunks(12).map(|chunk| record(chunk.to_vec())).collect())
}

impl Printer<'_> {
    /// Notes what must be known of a sweep before any is printed.
    pub fn survey(&mut self, sweep: &Block) {
        sweep.iter().for_each(|stmt| {
            stmt.walk(&mut |stmt| {
                self.mirrored
                    .extend(stmt.closures().iter().flat_map(|closure| closure.params.iter().chain([&closure.result])));
                if let Stmt::Let(var, Expr::Zero | Expr::Cast(_) | Expr::Clone(_)) = stmt
                    && let Some(tangent) = self.vars[*var].tangent
                    && !tangent.borrowed
                    && !self.vars.is_scalar(*var)
                    && self.spell_tangent(self.vars[*var].ty).is_none()
                {
                    self.mirrored.insert(tangent.of);
                }
            });
        });
    }

    pub fn sweep(&mut self, sweep: &Block) -> TokenStream {
        self.use_counts.clear();
        for stmt in sweep {
            stmt.walk(&mut |stmt| {
                // What is printed twice, or may not be evaluated where it is printed, counts twice.
                let is_host = matches!(stmt, Stmt::Let(_, Expr::Foreign(_)) | Stmt::Run(..) | Stmt::Call(_) | Stmt::Tape(_) | Stmt::DotTape(_) | Stmt::Let(_, Expr::CloneIf(..)));
                stmt.uses(&mut |used| {
                    let is_span = matches!(used, Use::Place(place, _) if place.path.iter().any(|step| matches!(step, Step::Span { .. } | Step::Keyed { .. })));
                    used.vars(&mut |var| *self.use_counts.entry(var).or_default() += 1 + usize::from(is_host || is_span));
                    if let Use::Place(place, _) = used {
                        *self.use_counts.entry(place.root).or_default() += 1;
                    }
                });
            });
        }
        self.block(sweep)
    }

    pub fn block(&mut self, block: &Block) -> TokenStream {
        let mut tokens = TokenStream::new();
        for stmt in block {
            if let Stmt::Let(var, expr) = stmt
                && let Some(size) = self.inlined_size(*var, expr)
            {
                let code = self.expr(*var, expr);
                self.pending.push((*var, code, size));
                continue;
            }
            // Whatever the statement does not use itself must be computed before it.
            let mut used = Vec::new();
            stmt.uses(&mut |found| found.vars(&mut |var| used.push(var)));
            for (var, code, _) in self.pending.extract_if(.., |(var, ..)| !used.contains(var)).collect::<Vec<_>>() {
                tokens.extend(self.define(var, code));
            }
            tokens.extend(self.watching(stmt, |this| this.stmt(stmt)));
        }
        for (var, code, _) in std::mem::take(&mut self.pending) {
            tokens.extend(self.define(var, code));
        }
        tokens
    }

    /// The size of an expression that reads better in the one place where it is used.
    fn inlined_size(&self, var: Var, expr: &Expr) -> Option<usize> {
        let (vars, info) = (self.vars, &self.vars[var]);
        let is_constant = |place: &Place| {
            let root = &vars[place.root];
            !root.mutable
                && root.tangent.is_none()
                && !vars.types.any(root.ty, &|kind| matches!(kind, Kind::Opaque | Kind::Ref(_, Mutability::Mutable)))
        };
        let is_movable = match expr {
            Expr::Prim(..) | Expr::Compare(..) | Expr::Not(_) | Expr::Int(..) => true,
            Expr::Cast(source) => self.casts_with_as(vars.atom_ty(*source), var),
            Expr::Read(place) | Expr::Len(place) => is_constant(place),
            _ => false,
        };
        let operands = expr.mentioned();
        let size = 1 + self
            .pending
            .iter()
            .filter(|(pending, ..)| operands.contains(pending))
            .map(|(.., size)| size)
            .sum::<usize>();
        let is_temporary =
            info.name.is_none() && !info.mutable && vars.is_scalar(var) && vars.types.name(info.ty).is_some();
        (is_movable
            && is_temporary
            && self.use_counts.get(&var) == Some(&1)
            && size <= MOST_INLINED
            && self.pending.len() < 16)
            .then_some(size)
    }

    /// `mut name`, and the type to write after it.
    pub fn binding(&mut self, var: Var) -> (TokenStream, TokenStream) {
        let (name, info) = (self.name(var), &self.vars[var]);
        let mutability = (info.mutable || info.tangent.is_some()).then(|| quote!(mut));
        let ty = match (info.annotation, info.tangent) {
            (_, Some(tangent)) if tangent.borrowed => quote!(&mut [_]),
            (_, Some(_)) => self.spell_tangent(info.ty).unwrap_or(quote!(_)),
            (Some(annotation), None) => self.snippet(annotation).clone(),
            (None, None) => self.spell(info.ty),
        };
        (quote!(#mutability #name), ty)
    }

    pub fn define(&mut self, var: Var, value: Code) -> TokenStream {
        let ((binding, ty), mirror) = (self.binding(var), self.mirror(var));
        match self.scalar_witness(self.vars[var].ty) {
            Some(witness) => quote!(let #binding = #witness.pin(#value); #mirror),
            None if ty.to_string() == "_" => quote!(let #binding = #value; #mirror),
            None => quote!(let #binding: #ty = #value; #mirror),
        }
    }

    /// Ties the witnesses of a variable that a pattern has bound to it.
    pub fn tie(&mut self, var: Var) -> TokenStream {
        let (name, mirror) = (self.name(var), self.mirror(var));
        let pin = self.scalar_witness(self.vars[var].ty).map(|witness| quote!(#witness.pin(#name);));
        quote!(#pin #mirror)
    }

    /// Defines several variables from a tuple.
    fn destructure(
        &mut self,
        vars: &[Var],
        shape: fn(Vec<TokenStream>) -> TokenStream,
        value: TokenStream,
    ) -> TokenStream {
        let (bindings, types): (Vec<_>, Vec<_>) = vars.iter().map(|&var| self.binding(var)).unzip();
        let (pattern, ty) = (shape(bindings), shape(types));
        let ties: TokenStream = vars.iter().map(|&var| self.tie(var)).collect();
        quote!(let #pattern: #ty = #value; #ties)
    }

    fn stmt(&mut self, stmt: &Stmt) -> TokenStream {
        let rt = self.rt.clone();
        match stmt {
            _ if let Some(code) = self.wide(stmt) => code,
            Stmt::Let(var, Expr::Take(place)) if self.may_be_sink(place) && !self.use_counts.contains_key(var) => {
                let place = self.borrow(place, Mutability::Mutable);
                quote!(#rt::Clear::clear_part(#place);)
            }
            Stmt::Let(var, expr) => {
                let (mut value, of) = (
                    self.expr(*var, expr),
                    self.vars[*var].tangent.filter(|tangent| !tangent.borrowed).map(|tangent| tangent.of),
                );
                if let Some(of) = of.filter(|of| {
                    self.mirrored.contains(of) && matches!(expr, Expr::Zero | Expr::Cast(_) | Expr::Clone(_))
                }) {
                    let witness = self.witness(Witnessed::Tangent(of));
                    value = Code(quote!(#witness.pin(#value)), Level::Primary);
                }
                self.define(*var, value)
            }
            Stmt::Declare(var) => {
                let (binding, ty) = self.binding(*var);
                quote!(let #binding: #ty;)
            }
            Stmt::Store(place, value) => {
                let value = self.atom(*value);
                match place.whole() {
                    Some(var) => {
                        let (name, mirror) = (self.root(var), self.mirror(var));
                        quote!(#name = #value; #mirror)
                    }
                    None if self.vars[place.root].tangent.is_some() && self.may_be_sink(place) => {
                        let target = self.borrow(place, Mutability::Mutable);
                        quote!(#rt::put(#target, #value);)
                    }
                    None => {
                        let target = self.place(place, true);
                        quote!(#target = #value;)
                    }
                }
            }
            Stmt::Accumulate(place, sign, value) => self.accumulate(place, *sign, *value),
            Stmt::Append(place, value, len) => {
                let (value, len, vec) = (self.atom(*value), self.index(*len), self.borrow(place, Mutability::Mutable));
                if self.vars[place.root].tangent.is_some() {
                    quote!(#rt::Appends::append_dot(#vec, #len, #value);)
                } else {
                    quote!(#rt::Vec::push(#vec, #value);)
                }
            }
            Stmt::Truncate(place, len) => {
                let (len, vec) = (self.index(*len), self.borrow(place, Mutability::Mutable));
                if self.vars[place.root].tangent.is_some() {
                    quote!(#rt::Items::at_most(#vec, #len);)
                } else {
                    quote!(#rt::Vec::truncate(#vec, #len);)
                }
            }
            Stmt::Swap(a, b) => match a.as_item().zip(b.as_item()).filter(|((a, _), (b, _))| a == b) {
                Some(((sequence, first), (_, second))) => {
                    let is_standard = self.vars[sequence.root].tangent.is_none()
                        && matches!(self.vars.types.kind(self.vars.place_ty(&sequence)), Kind::Seq(..));
                    let (first, second, sequence) =
                        (self.index(first), self.index(second), self.place(&sequence, true).within(Level::Primary));
                    // A trait of the user's could hide the method.
                    if is_standard {
                        quote!(<[_]>::swap(&mut #sequence, #first, #second);)
                    } else {
                        quote!(#sequence.swap(#first, #second);)
                    }
                }
                None => {
                    let (a, b) = (self.borrow(a, Mutability::Mutable), self.borrow(b, Mutability::Mutable));
                    quote!(::core::mem::swap(#a, #b);)
                }
            },
            Stmt::Run(foreign, vars) => match self.foreign(foreign) {
                code if vars.is_empty() => quote!((#code);),
                code => self.destructure(vars, |parts| quote!((#(#parts,)*)), code),
            },
            Stmt::Call(call) if let Some(signature) = call.lanes => self.call_in_lanes(call, signature),
            Stmt::Call(call) => self.call(call),
            Stmt::If(condition, then, _) if let Some(need) = paladium_ir::lanes::need_of(stmt) => {
                let (condition, then) = (self.atom(*condition), self.block(then));
                let lanes = self.only_with(need, then);
                quote!(if #condition { #lanes })
            }
            Stmt::If(condition, then, otherwise) => {
                let condition = self.atom(*condition);
                match (self.block(then), self.block(otherwise)) {
                    (then, otherwise) if otherwise.is_empty() => quote!(if #condition { #then }),
                    (then, otherwise) if then.is_empty() => {
                        let condition = condition.within(Level::Prefix);
                        quote!(if !#condition { #otherwise })
                    }
                    (then, otherwise) => quote!(if #condition { #then } else { #otherwise }),
                }
            }
            Stmt::For(counted) => self.counted(counted),
            Stmt::Loop(body) => {
                let body = self.iteration(body);
                quote!(loop { #body })
            }
            Stmt::Scope(label, body) => {
                let (label, body) = (lifetime(*label), self.block(body));
                quote!(#label: { #body })
            }
            Stmt::Break(label, _) => {
                let label = lifetime(*label);
                quote!(break #label;)
            }
            Stmt::Unreachable => quote!(::core::unreachable!();),
            Stmt::Abort(failure) => {
                let (failure, finish) = (self.atom(*failure), self.fixed("finish"));
                let extra = super::extra_ident();
                quote!(return #finish(#failure, #extra);)
            }
            Stmt::Tape(op) => {
                let (tape, saved) = (self.fixed("tape"), self.fixed("saved"));
                self.tape(op, quote!(#tape), saved)
            }
            Stmt::DotTape(op) => self.dot_tape(op),
        }
    }

    /// A loop's body. If its callees record on the tape, one check for room serves all their pushes.
    fn iteration(&mut self, body: &Block) -> TokenStream {
        let records = |stmt: &&Stmt| matches!(stmt, Stmt::Call(call) if matches!(call.sweep, Sweep::Forward(_)));
        let is_fused = body.iter().any(|stmt| matches!(stmt, Stmt::Tape(TapeOp::Mark(_))));
        let tape = (!is_fused && body.iter().filter(records).count() > 1).then(|| self.fixed("tape")).into_iter();
        let is_scalar = |stmt: &Stmt| stmt.is_loop() || stmt.uses_tape();
        let outer = std::mem::replace(&mut self.may_vectorise, !paladium_ir::contains(body, is_scalar));
        let body = self.block(body);
        self.may_vectorise = outer;
        quote!(#(#tape.make_room();)* #body)
    }

    fn counted(&mut self, For { counter, count, descending, disjoint, body }: &For) -> TokenStream {
        let (count, counter, body) = (self.atom(*count), self.name(*counter), self.iteration(body));
        let range = if *descending { quote!((0..#count).rev()) } else { quote!(0..#count) };
        let is_mutable =
            |view: &Var| matches!(self.vars.types.kind(self.vars[*view].ty), Kind::Ref(_, Mutability::Mutable));
        if !(2..=12).contains(&disjoint.len()) || !disjoint.iter().any(is_mutable) {
            return quote!(for #counter in #range { #body });
        }
        let arity = disjoint.len();
        // Only of a function's parameters does LLVM learn that they do not overlap.
        let borrows: Vec<_> =
            disjoint.iter().map(|view| if is_mutable(view) { quote!(&mut) } else { quote!(&) }).collect();
        let (names, rt): (Vec<_>, _) = (disjoint.iter().map(|&view| self.name(view)).collect(), &self.rt);
        quote!(#rt::Disjoint::<#arity>::call(#(#borrows *#names,)* #[inline(always)] |#(#names),*| for #counter in #range { #body });)
    }

    fn accumulate(&mut self, place: &Place, sign: Sign, value: Atom) -> TokenStream {
        let (rt, types) = (self.rt.clone(), &self.vars.types);
        let kind_of = |ty| types.kind(types.referent(ty));
        let (term_kind, place_kind) = (kind_of(self.vars.atom_ty(value)), kind_of(self.vars.place_ty(place)));
        let is_span = matches!(place.path.last(), Some(Step::Span { .. }))
            || place.whole().is_some_and(|var| self.is_slice_slot(var));
        let (term, sum) = (self.atom(value), self.place(place, true));
        match (term_kind, place_kind, sign) {
            (Kind::Float, _, Sign::Plus) => quote!(#sum += #term;),
            (Kind::Float, _, Sign::Minus) => quote!(#sum -= #term;),
            (Kind::Seq(_, Storage::Vec), Kind::Seq(_, Storage::Vec), _) if !is_span => {
                quote!(#rt::add(&mut #sum, #term);)
            }
            (Kind::Seq(..), ..) | (_, Kind::Seq(..), _) => quote!(#rt::add_items(&mut #sum, #term);),
            _ => quote!(#rt::add(&mut #sum, #term);),
        }
    }

    /// An operation on `tape`, or on the part of it that is `saved`.
    pub fn tape(&mut self, op: &TapeOp, tape: TokenStream, saved: Ident) -> TokenStream {
        let rt = self.rt.clone();
        match op {
            TapeOp::Push(values) => {
                let values = record(values.iter().map(|&value| self.atom(value).0).collect());
                quote!(#tape.push(#values);)
            }
            TapeOp::Pop(vars) => self.destructure(vars, record, quote!(#saved.pop())),
            TapeOp::PushSlice(place) => {
                let items = self.place(place, false).within(Level::Primary);
                quote!(#tape.push_slice(&#items[..]);)
            }
            TapeOp::Columns(columns, lens) | TapeOp::PopColumns(columns, lens) => {
                let (ty, source) = (
                    self.spell(self.vars[columns[0]].ty),
                    if matches!(op, TapeOp::Columns(..)) { tape } else { quote!(#saved) },
                );
                let lens: Vec<Code> = lens.iter().map(|&len| self.index(len)).collect();
                let names = columns.iter().map(|&column| self.name(column));
                quote!(let [#(#names),*]: [#ty; _] = #source.columns([#(#lens),*]);)
            }
            TapeOp::PushZeros(item, len) => {
                let (item, len) = (self.type_witness(*item), self.index(*len));
                quote!(#tape.push_zeros(#item, #len);)
            }
            TapeOp::PushBoxed(value) => {
                let witness = value.var().map(|var| self.witness(Witnessed::Boxed(var)));
                let value = self.atom(*value);
                quote!(#tape.push_boxed(#witness.pin(#value));)
            }
            TapeOp::PopBoxed(var, pushed) => {
                let witness = self.witness(Witnessed::Boxed(*pushed));
                self.define(*var, Code(quote!(::core::clone::Clone::clone(#saved.pop_boxed(#witness))), Level::Primary))
            }
            TapeOp::Fresh => quote!(let #tape = &mut #rt::Tape::default();),
            TapeOp::ExpectSame(digests) => {
                let [first, second] = digests.map(|digest| self.atom(digest));
                quote!(#rt::expect_same_run(#first, #second);)
            }
            TapeOp::Mark(mark) => {
                let mark = self.name(*mark);
                quote!(let #mark = #tape.mark();)
            }
            TapeOp::Turn => quote!(let #saved = &mut #tape.saved();),
            TapeOp::Rewind(mark) => {
                let mark = self.name(*mark);
                quote!(#tape.rewind(#mark);)
            }
            TapeOp::ExpectZero(place) => {
                let (ty, tangent) = (self.vars.types.referent(self.vars.place_ty(place)), self.place(place, false));
                if matches!(self.vars.types.kind(ty), Kind::Seq(..)) {
                    quote!(#tape.expect_zero(#rt::Items::at_least(&mut #tangent, 0));)
                } else {
                    quote!(#tape.expect_zero(::core::slice::from_ref(&#tangent));)
                }
            }
        }
    }
}
