//! The options of `#[differentiable(..)]`.

use proc_macro2::TokenStream;
use syn::parse::{Parse, Parser};
use syn::{Ident, Token};

use crate::rule::Rules;

/// What the attribute's arguments say.
pub struct Options {
    /// The active parameters, if they are listed.
    pub wrt: Option<Vec<Ident>>,
    pub aux: bool,
    /// The custom rules, with which the body is not read.
    pub rules: Option<Rules>,
    pub name: Option<Ident>,
    /// The path of the `paladium` crate.
    pub krate: syn::Path,
    /// Set when the macro invokes itself again, having emitted the function already.
    pub derivatives_only: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            wrt: None,
            aux: false,
            rules: None,
            name: None,
            krate: syn::parse_quote!(::paladium),
            derivatives_only: false,
        }
    }
}

impl Options {
    /// The path of what generated code calls.
    pub fn runtime(&self) -> TokenStream {
        let krate = &self.krate;
        quote::quote!(#krate::__private)
    }

    pub fn parse(tokens: TokenStream) -> syn::Result<Options> {
        let mut options = Options::default();
        let (mut seen, mut rules) = (Vec::new(), Vec::new());
        syn::meta::parser(|meta| {
            let option = meta.path.get_ident().map(Ident::to_string).unwrap_or_default();
            if seen.contains(&option) {
                return Err(meta.error(format!("`{option}` is given twice")));
            }
            match option.as_str() {
                "wrt" if meta.input.peek(syn::token::Paren) => {
                    let list;
                    syn::parenthesized!(list in meta.input);
                    options.wrt = Some(list.parse_terminated(Ident::parse, Token![,])?.into_iter().collect());
                }
                "wrt" => return Err(meta.error("list the parameters in parentheses: `wrt(a, b)`")),
                "aux" => options.aux = true,
                _ if Rules::OPTIONS.contains(&option.as_str()) => rules.push(Rules::parse_option(&meta)?),
                "name" => options.name = Some(meta.value()?.parse()?),
                "crate" => options.krate = meta.value()?.call(syn::Path::parse_mod_style)?,
                "__derivatives_only" => options.derivatives_only = true,
                _ => {
                    return Err(meta.error(
                        "unknown option; the options are `wrt(..)`, `aux`, `name = ..`, `crate = ..`, and the rules \
                         `vjp`, `jvp`, `forward`, `backward`, `elementwise`, `linear` and `finite_differences`",
                    ));
                }
            }
            seen.push(option);
            Ok(())
        })
        .parse2(tokens)?;
        options.rules = Rules::new(rules)?;
        Ok(options)
    }
}
