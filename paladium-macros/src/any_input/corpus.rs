//! Every use of a macro in the repository's tests and examples.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::visit::{self, Visit};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Macro {
    Differentiable,
    Derive,
    Expr,
    Grad,
}

#[derive(Clone)]
pub struct Invocation {
    pub called: Macro,
    pub arguments: TokenStream,
    pub input: TokenStream,
}

impl Display for Invocation {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{:?}({}) {}", self.called, self.arguments, self.input)
    }
}

pub fn read() -> Vec<Invocation> {
    let mut collector = Collector(Vec::new());
    for folder in ["../tests", "../examples"] {
        collector.read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    }
    collector.0
}

struct Collector(Vec<Invocation>);

impl Collector {
    fn read(&mut self, path: &Path) {
        if path.is_dir() {
            let mut entries: Vec<_> = path.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
            entries.sort();
            entries.iter().filter(|entry| !entry.ends_with("target")).for_each(|entry| self.read(entry));
        } else if path.extension().is_some_and(|extension| extension == "rs")
            && let Ok(file) = syn::parse_file(&std::fs::read_to_string(path).unwrap())
        {
            self.visit_file(&file);
        }
    }
}

impl Visit<'_> for Collector {
    fn visit_item(&mut self, item: &syn::Item) {
        let mut bare = item.clone();
        if let syn::Item::Fn(syn::ItemFn { attrs, .. })
        | syn::Item::Impl(syn::ItemImpl { attrs, .. })
        | syn::Item::Trait(syn::ItemTrait { attrs, .. })
        | syn::Item::Mod(syn::ItemMod { attrs, .. }) = &mut bare
        {
            let arguments = crate::item::take_attribute(attrs, "differentiable");
            let invocation =
                |arguments| Invocation { called: Macro::Differentiable, arguments, input: bare.into_token_stream() };
            self.0.extend(arguments.map(invocation));
        } else if let syn::Item::Struct(_) | syn::Item::Enum(_) = item {
            self.0.push(Invocation {
                called: Macro::Derive,
                arguments: TokenStream::new(),
                input: item.to_token_stream(),
            });
        }
        visit::visit_item(self, item);
    }

    fn visit_macro(&mut self, mac: &syn::Macro) {
        let called =
            [("expr", Macro::Expr), ("grad", Macro::Grad)].into_iter().find(|(name, _)| mac.path.is_ident(name));
        let invocation = |(_, called)| Invocation { called, arguments: TokenStream::new(), input: mac.tokens.clone() };
        self.0.extend(called.map(invocation));
    }
}
