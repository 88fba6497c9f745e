//! Host code: Rust that runs as it was written, and through which no derivative may flow.

use paladium_ir::{Effect, Expr, Foreign, Input, Kind, Mutability, Place, Step, Stmt, Storage, Ty, Var};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use super::origin::GIVEN_TO_HOST;
use super::scan::{Mention, Scan, Usage};
use super::value::Val;
use super::{Fail, Lowerer, Res, refuse_at};
use crate::host::{CLOSURE, INPUTS, MENTIONS, words};

/// What host code may do with differentiated values.
#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    /// Nothing.
    Blind,
    /// Look at them, as `println!` does.
    Looks,
    /// Take them, into something that has no derivative by definition, such as an error.
    Takes,
}

impl Lowerer {
    /// The part of its variable that a mention uses.
    fn mentioned_part(&mut self, mention: &Mention) -> Val {
        let part = |val: Val, member| match (self.peel(val.clone()), member) {
            (Val::Place(place), member) => Val::Place(self.member(place, member)),
            _ => val,
        };
        mention.fields.iter().fold(mention.val.clone(), part)
    }

    fn shows_derivative(&mut self, mention: &Mention) -> bool {
        let part = self.mentioned_part(mention);
        mention.usage != Usage::Shape && self.is_active(&part)
    }

    pub(super) fn is_passive(&mut self, scan: &Scan) -> bool {
        !scan.mentions.iter().any(|mention| self.shows_derivative(mention))
    }

    /// Whether the code would be passive if its opaque values turned out to be integers, and its fields passive.
    pub(super) fn may_be_passive(&mut self, scan: &Scan) -> bool {
        scan.mentions.iter().all(|mention| {
            let part = self.mentioned_part(mention);
            !self.shows_derivative(mention) || mention.usage == Usage::Length || self.place_for_rustc(&part).is_some()
        })
    }

    /// The place of `val`, if only rustc can tell whether it has a derivative.
    fn place_for_rustc(&mut self, val: &Val) -> Option<Place> {
        let place = match self.peel(val.clone()) {
            Val::Place(place) => place,
            Val::Atom(atom) => atom.var()?.into(),
            _ => return None,
        };
        let has_floats = self.vars.types.any(self.vars.place_ty(&place), &|kind| *kind == Kind::Float);
        (!has_floats || self.is_doubtful(&place)).then_some(place)
    }

    /// Refuses `expr` if it is passive, so that it is left whole rather than taken apart.
    pub(super) fn leave_if_passive(&mut self, expr: &syn::Expr) -> Res<()> {
        let scan = self.scan(expr);
        if !scan.jumps && self.is_passive(&scan) {
            self.refuse("Paladium cannot take this apart; bind its parts with `let`")
        } else {
            Ok(())
        }
    }

    /// Runs a scanned expression as it is.
    pub(super) fn verbatim(&mut self, expr: &syn::Expr, scan: Scan) -> Res<Val> {
        let ty = self.evident_type(expr);
        let foreign = self.render(scan, Sight::Blind)?;
        Ok(self.define_foreign(foreign, ty)?.into())
    }

    /// Runs an expression as it is, though it may see differentiated values.
    pub(super) fn sighted(&mut self, expr: &syn::Expr, sight: Sight) -> Res<Val> {
        let scan = self.scan(expr);
        let sees = !self.is_passive(&scan);
        if scan.is_stuck() {
            self.hindsight.host_iterators.extend(scan.iterators.into_iter().flatten());
            return refuse_at(expr, "this may not jump out or advance an iterator; bind its parts with `let` first");
        }
        if sees && scan.assigns {
            return refuse_at(
                expr,
                "an assignment in here would lose its derivative; move it to a statement of its own",
            );
        }
        let foreign = self.render(scan, sight)?;
        let written: Vec<Var> = foreign
            .inputs
            .iter()
            .filter_map(|input| if let Input::Writes(place) = input { Some(place.root) } else { None })
            .collect();
        let ty = self.fresh(Kind::Opaque);
        let var = self.define_foreign(foreign, ty)?;
        if sees && sight == Sight::Looks {
            self.activity.formatted.extend(written.into_iter().chain([var]));
        }
        Ok(var.into())
    }

    /// The type that an expression spells out.
    fn evident_type(&mut self, expr: &syn::Expr) -> Ty {
        if let syn::Expr::MethodCall(call) = expr
            && let syn::Expr::Path(receiver) = &*call.receiver
            && let Some(array) =
                receiver.path.get_ident().and_then(|name| self.scope.get(&super::scope::Key::of(name)).cloned())
            && let (true, Some(Kind::Seq(_, storage))) = (call.method == "map", self.kind_behind(&array))
        {
            let item = self.fresh(Kind::Opaque);
            return self.fresh(Kind::Seq(item, storage));
        }
        if let syn::Expr::Array(list) = expr {
            let (item, len) = (self.fresh(Kind::Opaque), proc_macro2::Literal::usize_unsuffixed(list.elems.len()));
            let storage = Storage::Array(Some(self.host.intern(len)));
            return self.fresh(Kind::Seq(item, storage));
        }
        let turbofish = match expr {
            syn::Expr::MethodCall(call) if ["collect", "sum", "product"].iter().any(|name| call.method == name) => {
                call.turbofish.as_ref()
            }
            _ => None,
        };
        match turbofish.and_then(|turbofish| turbofish.args.first()) {
            Some(syn::GenericArgument::Type(ty)) => self.written(ty),
            _ => self.fresh(Kind::Opaque),
        }
    }

    pub(super) fn render(&mut self, scan: Scan, sight: Sight) -> Res<Foreign> {
        let effect =
            if scan.calls || scan.has_methods && scan.is_foreign { Effect::Unknown } else { Effect::Contained };
        let mut inputs = Vec::new();
        let code = self.fill_mentions(scan, sight, &mut inputs)?;
        Ok(Foreign { code: self.host.add(code), inputs, effect })
    }

    fn fill_mentions(&mut self, scan: Scan, sight: Sight, inputs: &mut Vec<Input>) -> Res<TokenStream> {
        let (mut fillings, moves) = (Vec::new(), scan.moves);
        for mention in scan.mentions {
            let (span, shows) = (mention.ident.span(), self.shows_derivative(&mention));
            if shows && sight == Sight::Blind && mention.usage != Usage::Length {
                let part = self.mentioned_part(&mention);
                self.demand_discrete(&part, span)?;
            }
            let looks = shows && sight == Sight::Looks;
            let val = match mention.val {
                Val::Ref(place, _) if looks => Val::Ref(place, Mutability::Shared),
                // A `move` closure must take the reference, and not the variable that it stands for.
                Val::Ref(ref place, Mutability::Shared) if moves && !shows && self.is_owned_vec(place.root) => {
                    let reference = self.atom(mention.val)?;
                    reference.var().map_or(Val::Poison, |var| self.variable(var))
                }
                val => val,
            };
            let is_place = matches!(val, Val::Place(_));
            let tokens = self.splice(val, if looks { Usage::Read } else { mention.usage }, span, inputs)?;
            fillings.push(if looks && is_place { quote_spanned!(span=> (*&#tokens)) } else { tokens });
        }
        Ok(MENTIONS.fill(scan.code, &mut |number, _| fillings[number].clone()))
    }

    fn is_owned_vec(&self, var: Var) -> bool {
        matches!(self.kind(self.vars[var].ty), Kind::Seq(_, Storage::Vec))
    }

    /// Has rustc refuse an active value unless it holds no float. One that is known to is refused here.
    pub(super) fn demand_discrete(&mut self, val: &Val, span: Span) -> Res<()> {
        let place = self.place_for_rustc(val).ok_or_else(|| Fail::Refused(syn::Error::new(span, GIVEN_TO_HOST)))?;
        self.expect(place, None, span);
        Ok(())
    }

    /// Whether a method on `val`, or on a part of it, may be one of the user's that changes it.
    fn may_be_users(&self, val: &Val) -> bool {
        let (place, can_change) = match val {
            Val::Ref(place, mutability) => (place, *mutability == Mutability::Mutable),
            Val::Place(place) => (place, true),
            _ => return false,
        };
        can_change && self.vars.types.any(self.vars.place_ty(place), &|kind| *kind == Kind::Opaque)
    }

    /// Rust for `val`, with its places added to `inputs`.
    fn splice(&mut self, val: Val, usage: Usage, span: Span, inputs: &mut Vec<Input>) -> Res<TokenStream> {
        let usage = match usage {
            Usage::Method if self.may_be_users(&val) => Usage::Any,
            Usage::Method => Usage::Read,
            usage => usage,
        };
        let mut input = |place: Place, writes: bool| {
            inputs.push(match usage {
                _ if writes => Input::Writes(place),
                Usage::Shape => Input::Measures(place),
                _ => Input::Reads(place),
            });
            INPUTS.ident(inputs.len() - 1, span).into_token_stream()
        };
        Ok(match val {
            Val::Place(place) => {
                let root = &self.vars[place.root];
                let can_change = root.mutable || self.is_mutable_reference(root.ty);
                let writes = match usage {
                    Usage::Shape | Usage::Length | Usage::Read | Usage::Method => false,
                    Usage::Item => can_change || self.vars.types.is_opaque(root.ty),
                    Usage::Any => can_change || self.vars.may_move(&place),
                };
                input(place, writes)
            }
            Val::Ref(place, mutability) => {
                let writes = mutability == Mutability::Mutable && matches!(usage, Usage::Item | Usage::Any);
                let is_variable =
                    place.path == [Step::Deref] && self.reference_kind(&place.root.into()) == Some(mutability);
                match (is_variable, input(if is_variable { place.root.into() } else { place }, writes)) {
                    (true, variable) => variable,
                    (false, place) if writes => quote!((&mut #place)),
                    (false, place) => quote!((&#place)),
                }
            }
            Val::Shared(val) => {
                let val = self.splice(*val, Usage::Read, span, inputs)?;
                quote!((&#val))
            }
            Val::Tuple(parts) => {
                let parts =
                    parts.into_iter().map(|part| self.splice(part, usage, span, inputs)).collect::<Res<Vec<_>>>()?;
                quote!((#(#parts,)*))
            }
            Val::Range(range) => {
                let [start, end] = [range.start, range.end]
                    .map(|bound| bound.map(|bound| self.splice(Val::Atom(bound), usage, span, inputs)).transpose());
                let (start, end) = (start?, end?);
                if range.inclusive { quote!((#start..=#end)) } else { quote!((#start..#end)) }
            }
            Val::Closure(closure) => {
                let scan = self.scan_closure(&closure);
                self.hindsight.host_iterators.extend(scan.iterators.iter().flatten().cloned());
                self.fill_mentions(scan, Sight::Takes, inputs)?
            }
            Val::Callback(position, code) => {
                let variable = self.splice(self.callbacks[&position].var.into(), usage, span, inputs)?;
                CLOSURE.fill(code, &mut |_, _| variable.clone())
            }
            Val::Path(path) => path.to_token_stream(),
            Val::Iter(ref iter) => {
                if !self.is_active(&val) {
                    self.hindsight.host_iterators.extend(iter.origin.clone());
                }
                return self.atom(val).map(|_| TokenStream::new());
            }
            Val::Atom(_) | Val::Maybe(_) | Val::Native(_) | Val::Poison => {
                let place = self.place(val)?;
                self.splice(Val::Place(place), usage, span, inputs)?
            }
        })
    }

    /// Host code that `build` makes from Rust for each of `vals`. It is for the caller to refuse active ones.
    pub(super) fn host_code(
        &mut self,
        effect: Effect,
        vals: &[Val],
        build: impl FnOnce(&[TokenStream]) -> TokenStream,
    ) -> Res<Foreign> {
        let mut inputs = Vec::new();
        let parts = vals
            .iter()
            .map(|val| self.splice(val.clone(), Usage::Any, self.span, &mut inputs))
            .collect::<Res<Vec<_>>>()?;
        Ok(Foreign { code: self.host.add(build(&parts)), inputs, effect })
    }

    /// The value of [`Lowerer::host_code`].
    pub(super) fn host_value(
        &mut self,
        ty: Ty,
        effect: Effect,
        vals: &[Val],
        build: impl FnOnce(&[TokenStream]) -> TokenStream,
    ) -> Res<Var> {
        let foreign = self.host_code(effect, vals, build)?;
        self.define_foreign(foreign, ty)
    }

    /// Refuses those of `vals` that are differentiated, as far as that can be told here.
    pub(super) fn demand_passive(&mut self, vals: &[Val]) -> Res<()> {
        vals.iter().try_for_each(|val| if self.is_active(val) { self.demand_discrete(val, self.span) } else { Ok(()) })
    }

    fn define_foreign(&mut self, foreign: Foreign, ty: Ty) -> Res<Var> {
        let is_formatted = |input: &Input| matches!(input, Input::Reads(place) | Input::Measures(place) | Input::Writes(place) if self.activity.formatted.contains(&place.root));
        let has_text = foreign.inputs.iter().any(is_formatted);
        if has_text && words(self.host.get(foreign.code)).iter().any(|word| word == "parse" || word == "from_str") {
            return self.refuse("this parses text that was made from a differentiated value, whose derivative would be lost; use the value itself");
        }
        let var = self.define(ty, Expr::Foreign(foreign));
        self.activity.formatted.extend(has_text.then_some(var));
        Ok(var)
    }

    pub(super) fn foreign_value(&mut self, code: TokenStream, inputs: Vec<Input>, effect: Effect, ty: Ty) -> Var {
        let code = self.host.add(code);
        self.define(ty, Expr::Foreign(Foreign { code, inputs, effect }))
    }

    /// A cheap function of scalars, which `build` writes.
    pub(super) fn cheap(
        &mut self,
        ty: Ty,
        atoms: &[paladium_ir::Atom],
        build: impl FnOnce(&[syn::Ident]) -> TokenStream,
    ) -> Val {
        let holes: Vec<_> = (0..atoms.len()).map(|number| INPUTS.ident(number, self.span)).collect();
        self.foreign_value(build(&holes), atoms.iter().copied().map(Input::Value).collect(), Effect::Cheap, ty).into()
    }

    /// The value of a constant expression.
    pub(super) fn constant(&mut self, code: &impl ToTokens, ty: Ty) -> Var {
        let code = self.host.intern(code);
        self.define(ty, Expr::Foreign(Foreign { code, inputs: Vec::new(), effect: Effect::Cheap }))
    }

    /// Emits code with one hole, that is only there to fail: at compile time, or by a panic.
    pub(super) fn check(&mut self, code: TokenStream, place: Place) {
        self.foreign_value(code, vec![Input::Reads(place)], Effect::Cheap, Ty::UNIT);
    }

    /// Discards `val`. If it is the value of host code, that becomes a statement.
    pub(super) fn discard(&mut self, val: &Val) {
        if let (Val::Place(place), Some(Stmt::Let(var, Expr::Foreign(foreign)))) = (val, self.block.last())
            && place.whole() == Some(*var)
            && self.vars[*var].name.is_none()
        {
            let statement = (!foreign.is_constant()).then(|| Stmt::Run(foreign.clone(), Vec::new()));
            self.block.pop();
            self.block.extend(statement);
        }
    }
}
