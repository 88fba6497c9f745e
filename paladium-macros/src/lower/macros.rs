//! Macro invocations.

use paladium_ir::{Effect, Shape, Wrapper};
use quote::quote;
use syn::parse::{Parse, ParseStream, Parser};

use super::value::Val;
use super::verbatim::Sight;
use super::{Hint, Lowerer, Res, refuse_at};
use crate::written::is_one_of;

/// Macros that may look at differentiated values.
pub const OBSERVERS: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne panic unreachable todo unimplemented \
    print println eprint eprintln write writeln format format_args trace debug info warn error";

/// Those of them that do nothing unless they panic.
pub const ASSERTIONS: &str =
    "assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne panic unreachable todo unimplemented";

pub fn name(mac: &syn::Macro) -> String {
    mac.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// Whether the macro is one of the `OBSERVERS`.
pub fn is_observer(mac: &syn::Macro) -> bool {
    is_one_of(OBSERVERS, &name(mac))
}

/// Whether the macro is one of those that error crates offer, to return an error.
pub fn returns_errors(mac: &syn::Macro) -> bool {
    is_one_of("bail ensure", &name(mac))
}

/// The `match` that a `matches!` stands for.
pub fn as_match(mac: &syn::Macro) -> Option<syn::Expr> {
    let parse = |input: ParseStream| {
        let value = syn::Expr::parse(input)?;
        input.parse::<syn::Token![,]>()?;
        let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
        let guard =
            input.parse::<Option<syn::Token![if]>>()?.map(|_| input.parse::<syn::Expr>()).transpose()?.into_iter();
        input.parse::<Option<syn::Token![,]>>()?;
        Ok(syn::parse_quote!(match (#value) { #pattern #(if #guard)* => true, _ => false }))
    };
    parse.parse2(mac.tokens.clone()).ok().filter(|_| name(mac) == "matches")
}

impl Lowerer {
    pub(super) fn macro_call(&mut self, mac: &syn::Macro, hint: Hint) -> Res<Val> {
        let (name, tokens, whole): (_, _, syn::Expr) = (name(mac), &mac.tokens, syn::parse_quote!(#mac));
        if let Some(matched) = as_match(mac) {
            return self.expr(&matched, hint);
        }
        if let Some(built) = self.foreign_macro(mac) {
            self.leave_if_passive(&whole)?;
            return self.expr(&built, hint);
        }
        match (name.as_str(), syn::parse2(quote!([#tokens]))) {
            ("vec", Ok(syn::Expr::Array(list))) => self.list(Shape::Vec, &list.elems, hint),
            ("vec", Ok(syn::Expr::Repeat(repeat))) => self.repeat(&repeat, Shape::Vec, hint),
            ("dbg", Ok(syn::Expr::Array(list))) if list.elems.len() == 1 => {
                let (val, text) = (self.operand(&list.elems[0], hint)?, &list.elems[0]);
                let print = self.host_code(Effect::Unknown, &[Val::Shared(val.clone().into())], |value| {
                    quote!(::std::eprintln!("[{}:{}] {} = {:#?}", file!(), line!(), stringify!(#text), #(#value)*))
                })?;
                self.emit(paladium_ir::Stmt::Run(print, Vec::new()));
                Ok(val)
            }
            ("grad", _) => self.gradient(mac, hint),
            _ if returns_errors(mac) && self.outcome.wrapper == Some(Wrapper::Result) => {
                // Inside a closure, the macro's hidden `return` gives a value that `?` can pass on.
                let (ty, marker) = (self.outcome.unit_type.clone(), syn::Ident::new("assert", self.span));
                let scan = self.scan(&syn::parse_quote!(#marker!(#tokens,)));
                let mut foreign = self.render(scan, Sight::Takes)?;
                let path = &mac.path;
                let invocation = self.host.get(foreign.code).clone();
                let rename = |token: proc_macro2::TokenTree| {
                    if token.to_string() == "assert" { quote!(#path) } else { token.into() }
                };
                let invocation = crate::host::map_leaves(invocation, &mut { rename });
                foreign.code = self.host.add(quote!((|| -> #ty { #invocation; ::core::result::Result::Ok(()) })()));
                let ty = self.fresh(paladium_ir::Kind::Maybe(paladium_ir::Ty::UNIT, Wrapper::Result));
                let outcome = self.define(ty, paladium_ir::Expr::Foreign(foreign));
                let val = self.try_value(outcome.into())?;
                if name == "bail" { self.unreachable() } else { Ok(val) }
            }
            _ if is_observer(mac) => {
                let val = self.sighted(&whole, Sight::Looks)?;
                if is_one_of("panic unreachable todo unimplemented", &name) {
                    self.discard(&val);
                    return self.unreachable();
                }
                Ok(val)
            }
            _ => refuse_at(
                &mac.path,
                format!(
                    "Paladium cannot see what `{name}!` does with a differentiated value; write it out, or make it a `#[differentiable]` function"
                ),
            ),
        }
    }
}
