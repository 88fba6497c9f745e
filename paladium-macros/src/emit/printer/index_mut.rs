//! The check that a write through a user's `IndexMut` lands where its derivative does (`generated/index_mut.rs`).

use paladium_ir::{Access, Arg, Mutability, Place, Step, Stmt};
use proc_macro2::TokenStream;
use quote::quote;

use super::Printer;
use crate::host::{locate, private_ident};

/// The places that `stmt` borrows mutably, and has done with when it ends.
fn written(stmt: &Stmt) -> Vec<Place> {
    match stmt {
        Stmt::Swap(a, b) => match a.as_item().zip(b.as_item()) {
            Some(((sequence, _), (other, _))) if sequence == other => vec![sequence],
            _ => vec![a.clone(), b.clone()],
        },
        Stmt::Store(place, _) | Stmt::Accumulate(place, ..) | Stmt::Append(place, ..) | Stmt::Truncate(place, _) => {
            vec![place.clone()]
        }
        Stmt::Call(call) => {
            let lent = |arg: &Arg| match arg {
                Arg::Ref(place, Mutability::Mutable) | Arg::Receiver(place, Access::Modify) => Some(place.clone()),
                _ => None,
            };
            call.args.iter().filter_map(lent).collect()
        }
        _ => Vec::new(),
    }
}

impl Printer<'_> {
    /// The code that `print` gives for `stmt`, with a check after it for each place that it writes through a key.
    pub fn watching(&mut self, stmt: &Stmt, print: impl FnOnce(&mut Self) -> TokenStream) -> TokenStream {
        let (rt, outer) = (self.rt.clone(), self.watches.len());
        let (mut before, mut after) = (TokenStream::new(), TokenStream::new());
        for place in written(stmt).into_iter().filter(|place| self.vars[place.root].tangent.is_none()) {
            let keyed = |step: &Step| if let Step::Keyed { index, key } = *step { Some((index, key)) } else { None };
            let steps: Vec<_> = place.path.iter().filter_map(keyed).collect();
            let Some(&(index, key)) = steps.last() else { continue };
            let [watch, again] =
                ["watch", "index"].map(|part| private_ident(&format!("paladium_{part}{}", self.watches.len())));
            let (keys, read): (Vec<_>, _) =
                (steps.iter().map(|&(_, key)| self.atom(key)).collect(), self.place(&place, false));
            let mut check = quote!(if #(#rt::Probe(&#keys).is_route())||* { #watch.expect(&#read); });
            // The statement uses up an index that is not `Copy`.
            if let Some(index) = index.var().filter(|&index| !self.vars.types.is_copy(self.vars[index].ty)) {
                let index = self.name(index);
                before.extend(quote!(let #again = #rt::Probe(&#index).second_index();));
                check = quote!(if let ::core::option::Option::Some(#index) = #again { #check });
            }
            before.extend(quote!(let mut #watch = <#rt::Watch as ::core::default::Default>::default();));
            after.extend(locate(check, self.key_span(key)));
            self.watches.push((place, watch));
        }
        let code = print(self);
        self.watches.truncate(outer);
        quote!(#before #code #after)
    }

    /// `reached`, which is what the statement gets from `place`, if that is being watched.
    pub fn watched(&self, place: &Place, reached: &TokenStream) -> Option<TokenStream> {
        let (rt, (_, watch)) = (&self.rt, self.watches.iter().rfind(|(watched, _)| watched == place)?);
        Some(quote!(#rt::Reached(#reached).watched(&mut #watch)))
    }
}
