//! The code through which rustc resolves what a sketch refers to. `generated/sketch.rs` has what it calls.

use std::collections::BTreeMap;

use paladium_ir::Snippet;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::emit::printer::Printer;
use crate::host::private_ident;

/// Something that a sketch refers to.
pub enum Link {
    /// The callee of the call with this snippet.
    Callee(Snippet),
    /// The length of an array.
    Length(TokenStream),
    /// A type that may be an alias of a number.
    Number(TokenStream),
    /// A constant whose type needs no context.
    Constant(TokenStream),
    /// A free function that host code calls.
    Function(syn::Path),
    /// A `Probe` or a `HostCall` that is written with the witnesses of this snippet.
    Witnessed(Snippet, TokenStream),
}

/// Host code as a replay has it, where it gives types to witnesses.
#[derive(Clone)]
pub struct Probe {
    pub code: TokenStream,
    pub witnesses: Vec<Ident>,
    /// Whether the replay has the code at all. If not, its witnesses have no types.
    pub is_replayed: bool,
}

impl Probe {
    /// The code, for the replay.
    pub fn replayed(&mut self) -> TokenStream {
        self.is_replayed = true;
        self.code.clone()
    }
}

#[derive(Default)]
pub struct Links {
    list: Vec<Link>,
    pub probes: BTreeMap<Snippet, Probe>,
}

impl Links {
    /// Adds a link, and gives its position.
    pub fn add(&mut self, link: Link) -> String {
        let is_same = |other: &Link| match (other, &link) {
            (Link::Number(a), Link::Number(b)) | (Link::Constant(a), Link::Constant(b)) => {
                a.to_string() == b.to_string()
            }
            _ => false,
        };
        let position = self.list.iter().position(is_same).unwrap_or(self.list.len());
        self.list.extend((position == self.list.len()).then_some(link));
        position.to_string()
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Whether any link needs the types that a replay of the function gives.
    pub fn need_replay(&self) -> bool {
        self.list.iter().any(|link| matches!(link, Link::Callee(_) | Link::Witnessed(..)))
    }

    /// Code that answers `query` with the sketch `text` and returns, if that is what it asks for. It must follow the
    /// replay, for which `printer` has had the probes.
    pub fn answer(&self, text: &str, query: &Ident, printer: &mut Printer) -> TokenStream {
        if self.is_empty() {
            return quote!(#query.offer(#text););
        }
        let (rt, links) = (printer.rt.clone(), private_ident("__paladium_links"));
        let code = |link: &Link| match link {
            Link::Callee(callee) => printer.is_repeatable(*callee, quote!(#links.callee())),
            Link::Length(len) => quote!(#links.length(#len)),
            Link::Number(ty) => quote!(#links.number::<#ty>()),
            Link::Constant(value) => quote!(#rt::Probe(&#value).link(#links)),
            Link::Witnessed(snippet, code) if printer.probes[snippet].is_replayed => quote!(#code.link(#links)),
            Link::Witnessed(..) => quote!(#links.callee()),
            Link::Function(path) => namesake_link(&rt, path, &links),
        };
        let each: Vec<_> = self.list.iter().map(code).collect();
        quote!(if #query.wants_sketch() {
            use #rt::sketch::{LinksFloat as _, LinksNothing as _};
            if let ::core::option::Option::Some(#links) = #query.sketch(#text) { #(#each;)* #links.close(); }
            return false;
        })
    }
}

/// Code that adds the free function at `path` to `links`, whether or not it has a namesake.
///
/// A glob takes the namesake's variant, and is no error where the function shares its name with a module.
pub fn namesake_link(rt: &TokenStream, path: &syn::Path, links: &Ident) -> TokenStream {
    let mut path = path.clone();
    path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    quote!({
        use #rt::sketch::{LinksNothing as _, Unsketched as paladium_callee, Unsketched::PaladiumNamesake};
        {
            use #path as paladium_callee;
            { use paladium_callee::*; #rt::witness_of(&PaladiumNamesake).function().link(#links) }
        }
    })
}
