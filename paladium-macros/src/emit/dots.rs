//! Dots as Rust: those that are wide, their tape, and the calls that pass them.

use paladium_ir::{Atom, Call, Dotted, Expr, Kind, Mutability, Place, Stmt, Sweep, TapeOp, Ty, Var};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

use super::printer::{Code, Level, Printer, Witnessed};

impl Printer<'_> {
    fn is_wide(&self, var: Var) -> bool {
        self.spread.is_some_and(|spread| spread.wide.contains(&var))
    }

    /// `var`, or its part for the current direction if it is wide.
    pub fn root(&mut self, var: Var) -> TokenStream {
        let name = self.name(var);
        match self.spread.filter(|_| self.is_wide(var)) {
            Some(_) if self.lending == Some(var) => quote!((*#name)),
            Some(spread) => {
                let direction = self.name(spread.direction);
                quote!(#name[#direction])
            }
            None => name.into_token_stream(),
        }
    }

    /// What `part` prints, for each direction of the wide `var`.
    fn for_each_direction(&mut self, var: Var, part: impl FnOnce(&mut Self) -> TokenStream) -> TokenStream {
        self.lending = Some(var);
        let (name, part) = (self.name(var), part(self));
        self.lending = None;
        quote!(#name.parts(|#name| #part))
    }

    /// A witness for the scalar type `ty`.
    pub fn type_witness(&mut self, ty: Ty) -> TokenStream {
        let (rt, name) = (self.rt.clone(), self.spell(ty));
        self.scalar_witness(ty).map_or(quote!(#rt::witness::<#name>()), |witness| quote!(#witness))
    }

    /// A statement that handles a wide variable whole, if `stmt` is one.
    pub fn wide(&mut self, stmt: &Stmt) -> Option<TokenStream> {
        let var = match stmt {
            Stmt::Let(var, _) | Stmt::Declare(var) => *var,
            Stmt::Store(place, _) => place.whole()?,
            _ => return None,
        };
        if !self.is_wide(var) {
            return None;
        }
        let (rt, name, along, info) = (self.rt.clone(), self.name(var), self.fixed("along"), &self.vars[var]);
        if info.tangent.is_some_and(|tangent| tangent.borrowed) {
            let value = match stmt {
                Stmt::Store(_, value) => {
                    let value = self.name(value.var()?);
                    return Some(quote!(#name = #value;));
                }
                Stmt::Let(_, Expr::View(place, _)) => {
                    self.for_each_direction(place.root, |this| this.borrow(place, Mutability::Mutable).0)
                }
                Stmt::Let(..) => quote!(#along.each(|_| ::core::default::Default::default())),
                _ => return Some(quote!(let mut #name: #rt::Dots<_, &mut [_]>;)),
            };
            return Some(quote!(let mut #name: #rt::Dots<_, &mut [_]> = #value;));
        }
        let witness = match (stmt, info.tangent, self.spell_tangent(info.ty)) {
            (Stmt::Store(..), ..) => return None,
            _ if self.vars.is_float(var) => self.type_witness(info.ty),
            (_, None, _) => return Some(quote!(let mut #name = #along.each(|_| ::core::option::Option::None);)),
            (_, _, Some(ty)) => quote!(#rt::witness::<#ty>()),
            (_, Some(tangent), None) => self.witness(Witnessed::Tangent(tangent.of)).into_token_stream(),
        };
        Some(quote!(let mut #name = #along.zeros(#witness);))
    }

    /// A copy of the tangent at `place`, as the value of `var`.
    pub fn copy_of_tangent(&mut self, var: Var, place: &Place) -> TokenStream {
        let types = &self.vars.types;
        let is_sequence = |ty| matches!(types.kind(types.referent(ty)), Kind::Seq(..));
        let (rt, has_items) =
            (self.rt.clone(), is_sequence(self.vars[var].ty) || is_sequence(self.vars.place_ty(place)));
        let place = self.borrow(place, Mutability::Mutable);
        if has_items { quote!(#rt::peek_items(#place)) } else { quote!(#rt::peek(#place)) }
    }

    /// The item type of `slice`, which refers to part of a tape.
    pub fn item_witness(&mut self, slice: Var) -> TokenStream {
        self.type_witness(self.vars.place_ty(&Place::from(slice).at(Atom::index(0))))
    }

    pub fn dot_tape(&mut self, op: &TapeOp) -> TokenStream {
        let (tapes, saved) = (self.fixed("dot_tape"), self.fixed("saved_dots"));
        let direction = self.spread.map_or(quote!(0), |spread| self.name(spread.direction).into_token_stream());
        match op {
            TapeOp::Turn => quote!(let #saved = &mut #tapes[#direction].saved_dots();),
            TapeOp::Columns(columns, lens) | TapeOp::PopColumns(columns, lens) => {
                let (item, source) =
                    (self.item_witness(columns[0]), if matches!(op, TapeOp::Columns(..)) { tapes } else { saved });
                let lens: Vec<Code> = lens.iter().map(|&len| self.index(len)).collect();
                let names: Vec<_> = columns.iter().map(|&column| self.name(column)).collect();
                let narrow = (self.spread.is_none() && matches!(op, TapeOp::Columns(..)))
                    .then(|| quote!(#(let #names = #names.only();)*));
                quote!(let [#(mut #names),*] = #source.columns(#item, [#(#lens),*]); #narrow)
            }
            _ => self.tape(op, quote!(#tapes[#direction]), saved),
        }
    }

    /// The slot through which a callee reaches the tangent at `place`: one for each direction, if it is wide.
    fn dot_slot(&mut self, place: &Place, takes_directions: bool) -> TokenStream {
        let (rt, tangent) = (self.rt.clone(), self.vars[place.root].tangent);
        let lend = |this: &mut Self| match (tangent, this.root(place.root)) {
            (Some(_), _) => this.borrow(place, Mutability::Mutable).0,
            (None, copy) => quote!(#copy.as_mut()),
        };
        let slot = match self.is_wide(place.root) {
            true if place.path.is_empty() && tangent.is_some_and(|tangent| !tangent.borrowed) => {
                let name = self.name(place.root);
                quote!(#name.lend())
            }
            true => self.for_each_direction(place.root, lend),
            false if takes_directions => {
                let slot = lend(self);
                quote!(#rt::one(#slot))
            }
            false => lend(self),
        };
        let Some(wanted) = tangent.and_then(|tangent| tangent.wanted) else { return slot };
        let wanted = self.name(wanted);
        quote!(if #wanted { ::core::option::Option::Some(#slot) } else { ::core::option::Option::None })
    }

    /// The same, or a slot of zeros where there is no place.
    pub fn optional_dot_slot(&mut self, place: &Option<Place>, takes_directions: bool) -> TokenStream {
        let rt = self.rt.clone();
        place.as_ref().map_or(quote!(#rt::Discard), |place| self.dot_slot(place, takes_directions))
    }

    /// What `call` passes to a sweep with dots, after what it passes to one without. `sweeps` is the callee.
    pub fn dot_arguments(&mut self, call: &Call, dotted: &Dotted, sweeps: &TokenStream) -> TokenStream {
        let (is_forward, closures) =
            (matches!(dotted.sweep, Sweep::Forward(_)), &self.host.callees[&call.callee].closures);
        let argument = |(at, place)| match closures.get(&at).filter(|_| is_forward) {
            Some(&passed) => self.closure_dots(passed, call, at),
            None => self.optional_dot_slot(place, is_forward),
        };
        let args: Vec<_> = dotted.args.iter().enumerate().map(argument).collect();
        let slots: Vec<_> = dotted.slots.iter().map(|place| self.optional_dot_slot(place, false)).collect();
        let result = self.optional_dot_slot(&dotted.result, true);
        let seed = dotted.seed.map_or(quote!(#sweeps.unused()), |seed| self.atom(seed).within(Level::Comparison));
        let [tapes, saved] = ["dot_tape", "saved_dots"].map(|part| self.fixed(part));
        match dotted.sweep {
            Sweep::Forward(_) => {
                let records = self.atom(dotted.records);
                quote!(#records, #tapes, (#(#args,)*), #result)
            }
            Sweep::Backward { .. } => quote!(#saved, (#(#args,)*), (#(#slots,)*), #seed),
            _ => quote!(#tapes, (#(#args,)*), (#(#slots,)*), #seed, #result),
        }
    }
}
