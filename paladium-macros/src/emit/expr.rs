//! Expressions as Rust.

use paladium_ir::rules::Prim;
use paladium_ir::{
    Atom, Comparison, Expr, Foreign, Input, IntOp, Kind, Mutability, Place, Shape, Snippet, Step, Storage, Ty, Var,
    Wrapper,
};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use super::printer::{Code, Level, Printer};
use crate::host::{INPUTS, locate};

impl Printer<'_> {
    /// The value of `var`.
    pub fn expr(&mut self, var: Var, expr: &Expr) -> Code {
        let (rt, ty, vars) = (self.rt.clone(), self.vars[var].ty, self.vars);
        let tokens = match expr {
            Expr::Atom(atom) | Expr::Detach(atom) => return self.atom(*atom),
            Expr::Read(place) if vars[place.root].tangent.is_some() && self.may_be_sink(place) => {
                let place = self.borrow(place, Mutability::Mutable);
                quote!(#rt::peek(#place))
            }
            Expr::Extract(place) => {
                let (&step, path) = place.path.split_last().expect("it ends in a field");
                let whole = self.place(&Place { root: place.root, path: path.to_vec() }, false);
                self.matched(whole.0, step)
            }
            Expr::Spare(place) => {
                let place = self.place(place, false);
                quote!(#rt::Probe(&#place).spare())
            }
            Expr::Struct(name, fields, base) => self.record(*name, fields, base.as_ref()),
            Expr::Take(place) if self.may_be_sink(place) => {
                let place = self.borrow(place, Mutability::Mutable);
                quote!(#rt::take_part(#place))
            }
            Expr::Read(place) => {
                let code = self.place(place, false);
                if !vars.is_scalar(var)
                    || !vars.types.is_opaque(vars.place_ty(place))
                    || vars[place.root].tangent.is_some()
                {
                    return code;
                }
                let name = self.spell(ty);
                if vars.types.name(ty).is_some() {
                    quote!(#rt::copy::<#name>(&#code, &#code))
                } else {
                    quote!(#rt::bare(&#code))
                }
            }
            Expr::Clone(place) if vars[place.root].tangent.is_some() => self.copy_of_tangent(var, place),
            Expr::CloneIf(place, flag) => {
                let (flag, place, option) =
                    (self.atom(*flag), self.place(place, false), quote!(::core::option::Option));
                quote!((if #flag { #option::Some(#rt::ToOwned::to_owned(&#place)) } else { #option::None }))
            }
            Expr::Clone(place) => self.clone_of(var, place),
            Expr::Borrow(place, mutability) => return self.borrow(place, *mutability),
            Expr::View(place, mutability) => match place.path.split_last() {
                Some((&Step::Span { start, len }, path)) if vars[place.root].tangent.is_none() => {
                    let items = self.borrow(&Place { root: place.root, path: path.to_vec() }, *mutability);
                    let (start, len) = (self.index(start), self.index(len));
                    if *mutability == Mutability::Shared {
                        quote!(#rt::view(#items, #start, #len))
                    } else {
                        quote!(#rt::view_mut(#items, #start, #len))
                    }
                }
                _ => return self.borrow(place, *mutability),
            },
            Expr::Len(place) => {
                let place = self.place(place, false).within(Level::Primary);
                quote!(#place.len())
            }
            Expr::Unwrap(place) => {
                let place = self.place(place, false);
                quote!(#rt::unwrap(#place))
            }
            Expr::IsPresent(place) => {
                let place = self.place(place, false);
                quote!(#rt::is_present(&#place))
            }
            Expr::Take(place) | Expr::Total(place) => {
                let place = self.borrow(place, Mutability::Mutable);
                if matches!(expr, Expr::Take(_)) { quote!(#rt::take(#place)) } else { quote!(#rt::total(#place)) }
            }
            Expr::Prim(prim, args, via) => return self.prim(*prim, args, *via),
            Expr::Int(op, a, b) => return self.int(*op, *a, *b),
            Expr::Compare(comparison, a, b) => {
                let op = match comparison {
                    Comparison::Less => quote!(<),
                    Comparison::LessOrEqual => quote!(<=),
                    Comparison::Equal => quote!(==),
                    Comparison::NotEqual => quote!(!=),
                };
                // `a as T < b` would be read as generic arguments.
                let (a, b) = (self.atom(*a).within(Level::Prefix), self.atom(*b).within(Level::Sum));
                return Code(quote!(#a #op #b), Level::Comparison);
            }
            Expr::Not(atom) => {
                let operand = self.atom(*atom).within(Level::Prefix);
                return Code(quote!(!#operand), Level::Prefix);
            }
            Expr::Cast(atom) => return self.cast(*atom, var),
            Expr::Build(shape, parts) => {
                let parts: Vec<Code> = parts.iter().map(|&part| self.atom(part)).collect();
                match shape {
                    Shape::Tuple => quote!((#(#parts,)*)),
                    Shape::Array => quote!([#(#parts),*]),
                    Shape::Vec => quote!(#rt::vec![#(#parts),*]),
                    Shape::Present(Wrapper::Option) => quote!(::core::option::Option::Some(#(#parts)*)),
                    Shape::Present(Wrapper::Either) => quote!(#rt::OwnedMaybe::from_payload(#(#parts)*)),
                    Shape::Present(Wrapper::Result) => quote!(::core::result::Result::Ok(#(#parts)*)),
                }
            }
            Expr::Repeat(item, len) => match (self.atom(*item), len.map(|len| self.index(len)), vars.types.kind(ty)) {
                (item, Some(len), _) => self.repeated(var, quote!(#rt::vec![#item; #len])),
                (item, None, Kind::Seq(_, Storage::Array(Some(len)))) => {
                    let len = self.snippet(*len);
                    quote!([#item; #len])
                }
                (item, None, _) => quote!([#item; _]),
            },
            Expr::Foreign(foreign) => return Code(self.foreign(foreign), Level::Comparison),
            Expr::Zero if vars.types.is_float(ty) || vars[var].tangent.is_some_and(|tangent| !tangent.borrowed) => {
                quote!(#rt::empty())
            }
            Expr::Zero => quote!(::core::default::Default::default()),
            Expr::Scaled(tangent, factor) => {
                let (tangent, factor) = (self.atom(*tangent), self.atom(*factor));
                quote!(#rt::scaled(#tangent, #factor))
            }
            Expr::Digest(place) => {
                let floats = self.borrow(place, Mutability::Shared);
                quote!(#rt::Digest::digest(#floats, 0))
            }
            Expr::Lanes(op, inputs) => self.lane_op(op, inputs),
            Expr::PopSlice if vars[var].tangent.is_some() => {
                let (saved, item) = (self.fixed("saved_dots"), self.item_witness(var));
                quote!(#saved.pop_slice(#item))
            }
            Expr::PopSlice => {
                let saved = self.fixed("saved");
                quote!(#saved.pop_slice())
            }
        };
        Code(tokens, Level::Primary)
    }

    fn record(&mut self, name: Snippet, fields: &[(Step, Atom)], base: Option<&Place>) -> TokenStream {
        let name = self.snippet(name);
        let field = |&(step, value): &(Step, Atom)| match (step, self.atom(value)) {
            (Step::Variant { field, .. }, value) => {
                let field = self.snippet(field);
                quote!(#field: #value)
            }
            (_, value) => value.0,
        };
        let values: Vec<TokenStream> = fields.iter().map(field).collect();
        let base = base.map(|base| self.place(base, false)).into_iter();
        if let [(Step::Deref, _)] = fields {
            quote!(#name(#(#values)*))
        } else {
            quote!(#name { #(#values,)* #(..#base)* })
        }
    }

    fn binary(&mut self, a: Atom, op: TokenStream, b: Atom, level: Level) -> Code {
        let tighter = if level == Level::Sum { Level::Product } else { Level::Cast };
        let (a, b) = (self.atom(a).within(level), self.atom(b).within(tighter));
        Code(quote!(#a #op #b), level)
    }

    fn prim(&mut self, prim: Prim, args: &[Atom], via: Option<Snippet>) -> Code {
        let function = match (prim, via) {
            (_, Some(via)) => self.snippet(via).clone(),
            (Prim::Add, _) => return self.binary(args[0], quote!(+), args[1], Level::Sum),
            (Prim::Sub, _) => return self.binary(args[0], quote!(-), args[1], Level::Sum),
            (Prim::Mul, _) => return self.binary(args[0], quote!(*), args[1], Level::Product),
            (Prim::Div, _) => return self.binary(args[0], quote!(/), args[1], Level::Product),
            (Prim::Neg, _) => {
                let operand = self.atom(args[0]).within(Level::Primary);
                return Code(quote!(-#operand), Level::Prefix);
            }
            (Prim::Chain, _) if !self.may_vectorise => {
                let mode = self.fixed("mode");
                quote!(#mode.times)
            }
            (Prim::Chain | Prim::Quotient | Prim::Tanh, _) => {
                let (mode, name) = (self.fixed("mode"), Ident::new(prim.name(), Span::call_site()));
                quote!(#mode.#name)
            }
            _ => {
                let (rt, name) = (&self.rt, Ident::new(prim.name(), Span::call_site()));
                quote!(#rt::prim::#name)
            }
        };
        let args = args.iter().map(|&arg| self.atom(arg));
        Code(quote!(#function(#(#args),*)), Level::Primary)
    }

    fn int(&mut self, op: IntOp, a: Atom, b: Atom) -> Code {
        let (rt, ty) = (self.rt.clone(), self.spell(self.vars.atom_ty(a)));
        let function = match op {
            IntOp::Add => return self.binary(a, quote!(+), b, Level::Sum),
            IntOp::Sub => return self.binary(a, quote!(-), b, Level::Sum),
            IntOp::Mul => return self.binary(a, quote!(*), b, Level::Product),
            IntOp::Div => return self.binary(a, quote!(/), b, Level::Product),
            IntOp::Rem => return self.binary(a, quote!(%), b, Level::Product),
            IntOp::Min => quote!(::core::cmp::min),
            IntOp::SaturatingSub => quote!(<#ty>::saturating_sub),
            IntOp::DivCeil => quote!(<#ty>::div_ceil),
            IntOp::Steps => quote!(#rt::Counter::steps_to),
            IntOp::Offset => quote!(#rt::Counter::offset_by),
        };
        let (a, b) = (self.atom(a), self.atom(b));
        Code(quote!(#function(#a, #b)), Level::Primary)
    }

    /// Whether a cast from `source` to `target` is spelt `as`, and so gives its own type.
    pub fn casts_with_as(&self, source: Ty, target: Var) -> bool {
        let (types, ty) = (&self.vars.types, self.vars[target].ty);
        let is_generic = |ty| matches!(types.name(ty), Some(paladium_ir::Name::Host(name)) if self.host.type_parameters.contains(&name));
        let is_plain = !types.is_float(source) || self.primitive(source).is_some() || !types.is_float(ty);
        types.name(ty).is_some() && types.is_scalar(ty) && !is_generic(ty) && is_plain
    }

    fn cast(&mut self, atom: Atom, target: Var) -> Code {
        let (rt, source, name) = (self.rt.clone(), self.vars.atom_ty(atom), self.spell(self.vars[target].ty));
        let operand = self.atom(atom).within(Level::Cast);
        if atom.var().is_some_and(|var| self.vars[var].tangent.is_some() && !self.vars.is_float(var)) {
            return Code(quote!(#rt::NumberDot::cast_dot::<#name>(#operand)), Level::Primary);
        }
        if self.casts_with_as(source, target) {
            return Code(quote!(#operand as #name), Level::Cast);
        }
        let widen = (*self.vars.types.kind(source) == Kind::Int).then(|| quote!(as f64));
        Code(quote!(#rt::cast(#operand #widen)), Level::Primary)
    }

    pub fn foreign(&mut self, foreign: &Foreign) -> TokenStream {
        if let Some(check) = self.expectation(foreign.code) {
            return check;
        }
        let fill = |input: &Input| match input {
            Input::Value(atom) => self.atom(*atom).within(Level::Primary),
            Input::Reads(place) | Input::Measures(place) => self.place(place, false).within(Level::Primary),
            Input::Writes(place) => self.place(place, self.vars[place.root].mutable).within(Level::Primary),
        };
        let inputs: Vec<TokenStream> = foreign.inputs.iter().map(fill).collect();
        let probe = self.probes.get_mut(&foreign.code).map(super::sketch::Probe::replayed);
        INPUTS.fill(probe.unwrap_or_else(|| self.snippet(foreign.code).clone()), &mut |number, span| {
            locate(inputs[number].clone(), span)
        })
    }
}
