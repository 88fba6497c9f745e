//! Clones as Rust. Where one may run a `Clone` of the user's, its floats are checked (`generated/clones.rs`).

use paladium_ir::{Kind, Place, Storage, Var};
use proc_macro2::TokenStream;
use quote::quote;

use super::{Level, Printer};
use crate::host::{locate, private_ident};

impl Printer<'_> {
    /// The value of `var`, which is a clone of `place`.
    pub fn clone_of(&mut self, var: Var, place: &Place) -> TokenStream {
        let (rt, types) = (self.rt.clone(), &self.vars.types);
        let [original, copy] = ["paladium_original", "paladium_copy"].map(private_ident);
        let is_vec = matches!(types.kind(self.vars[var].ty), Kind::Seq(_, Storage::Vec));
        let is_standard = matches!(types.kind(types.referent(self.vars.place_ty(place))), Kind::Seq(..));
        let clone = |place: TokenStream| match (is_vec, is_standard) {
            // A trait of the user's could hide the method.
            (true, true) => quote!(<[_]>::to_vec(&#place)),
            (true, false) => quote!(#place.to_vec()),
            (false, _) => quote!(#place.clone()),
        };
        let place = self.place(place, false).within(Level::Primary);
        if !self.may_have_own_clone(var) {
            return clone(place);
        }
        let check = match (is_vec, is_standard) {
            (true, true) => quote!(#rt::Probe(&#copy[..]).expect_clone_of(&#original[..])),
            (true, false) => quote!(#rt::Probe(&#copy[..]).expect_clones_of(#original.iter())),
            (false, _) => quote!(#rt::Probe(&#copy).expect_clone_of(#original)),
        };
        let (clone, check) = (clone(quote!((*#original))), self.where_defined(var, check));
        quote!(({ let #original = &#place; let #copy = #clone; #check; #copy }))
    }

    /// The value of `var`, which `vec` fills with clones of one item.
    pub fn repeated(&self, var: Var, vec: TokenStream) -> TokenStream {
        if !self.may_have_own_clone(var) {
            return vec;
        }
        let (rt, copies, ty) = (&self.rt, private_ident("paladium_copies"), self.spell(self.vars[var].ty));
        let check = self.where_defined(var, quote!(#rt::Probe(&#copies[..]).expect_repeats()));
        quote!(({ let #copies: #ty = #vec; #check; #copies }))
    }

    fn may_have_own_clone(&self, var: Var) -> bool {
        self.vars[var].tangent.is_none() && self.vars.types.any(self.vars[var].ty, &|kind| *kind == Kind::Opaque)
    }

    fn where_defined(&self, var: Var, code: TokenStream) -> TokenStream {
        match self.host.spans.get(&var) {
            Some(&span) => locate(code, span),
            None => code,
        }
    }
}
