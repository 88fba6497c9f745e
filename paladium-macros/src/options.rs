//! The options of `#[differentiable(..)]`.

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Ident, Token};

use crate::rule::Rules;

/// What the attribute's arguments say.
pub struct Options {
    /// The active parameters, if they are listed.
    pub wrt: Option<Vec<Wrt>>,
    pub aux: bool,
    pub explain: bool,
    pub fast_math: bool,
    /// Whether what no GPU can run is an error.
    pub gpu: bool,
    pub is_kernel: bool,
    /// The closure parameters whose gradients its callees take.
    pub takes_grad: Vec<Ident>,
    /// The custom rules, with which the body is not read.
    pub rules: Option<Rules>,
    pub name: Option<Ident>,
    /// For the function that a `grad!` becomes, how many parameters after the first carry an outer derivative.
    pub carries: usize,
    /// The path of the `paladium` crate.
    pub krate: syn::Path,
}

/// A parameter in `wrt(..)`, or a field of one.
#[derive(PartialEq)]
pub struct Wrt {
    pub name: Ident,
    pub field: Option<syn::Member>,
}

impl Parse for Wrt {
    fn parse(input: ParseStream) -> syn::Result<Wrt> {
        let name = Ident::parse_any(input)?;
        let field = input.parse::<Option<Token![.]>>()?.map(|_| input.parse()).transpose()?;
        if input.peek(Token![.]) {
            return Err(input.error("`wrt(..)` picks the fields of a parameter, but not their parts"));
        }
        Ok(Wrt { name, field })
    }
}

impl ToTokens for Wrt {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (name, field) = (&self.name, self.field.iter());
        tokens.extend(quote::quote!(#name #(.#field)*));
    }
}

/// `path`, as if the macro had written it. Lints would take code that starts with it for the user's own.
fn as_generated(mut path: syn::Path) -> syn::Path {
    for segment in path.segments.iter_mut().filter(|segment| segment.ident != "$crate") {
        segment.ident.set_span(Span::call_site().located_at(segment.ident.span()));
    }
    path
}

impl Default for Options {
    fn default() -> Options {
        Options {
            wrt: None,
            aux: false,
            explain: false,
            fast_math: false,
            gpu: false,
            is_kernel: false,
            takes_grad: Vec::new(),
            rules: None,
            name: None,
            carries: 0,
            krate: syn::parse_quote!(::paladium),
        }
    }
}

impl Options {
    /// Whether none changes what the function's own derivatives are, or asks for more than them.
    pub fn asks_only_for_derivatives(&self) -> bool {
        let has_flag = self.aux || self.explain || self.fast_math || self.is_kernel;
        !has_flag && self.takes_grad.is_empty() && self.rules.is_none() && self.name.is_none()
    }

    /// The path of what generated code calls.
    pub fn runtime(&self) -> TokenStream {
        let krate = &self.krate;
        quote::quote!(#krate::__private)
    }

    /// Refuses, at `place`, the options that only a function has.
    pub fn check_only_crate(&self, place: &impl ToTokens) -> syn::Result<()> {
        let has_flags = self.aux || self.explain || self.fast_math || self.gpu || !self.takes_grad.is_empty();
        if self.wrt.is_none() && !has_flags && self.rules.is_none() && self.name.is_none() {
            return Ok(());
        }
        let message =
            "only `crate = ..` can be said of a whole block; put the other options on each function inside it";
        Err(syn::Error::new_spanned(place, message))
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
                    options.wrt = Some(list.parse_terminated(Wrt::parse, Token![,])?.into_iter().collect());
                }
                "wrt" => return Err(meta.error("list the parameters in parentheses: `wrt(a, b)`")),
                "explain" => options.explain = true,
                "fast_math" => options.fast_math = true,
                "gpu" => options.gpu = true,
                "__kernel" => options.is_kernel = true,
                "aux" => options.aux = true,
                "takes_grad" => {
                    let list;
                    syn::parenthesized!(list in meta.input);
                    options.takes_grad = list.parse_terminated(Ident::parse, Token![,])?.into_iter().collect();
                }
                _ if Rules::OPTIONS.contains(&option.as_str()) => rules.push(Rules::parse_option(&meta)?),
                "__carries" => options.carries = meta.value()?.parse::<syn::LitInt>()?.base10_parse()?,
                "name" => options.name = Some(meta.value()?.parse()?),
                "crate" => options.krate = as_generated(meta.value()?.call(syn::Path::parse_mod_style)?),

                _ => {
                    return Err(meta.error(
                        "unknown option; the options are `wrt(..)`, `aux`, `fast_math`, `explain`, `gpu`, \
                         `takes_grad(..)`, `name = ..`, `crate = ..`, and the rules `vjp`, `jvp`, `forward`, `backward`, \
                         `elementwise`, `linear` and `finite_differences`",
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
