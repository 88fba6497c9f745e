//! A closure as the argument of a function that may take its gradient.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{Expr, Type, parse_quote, parse_quote_spanned};

use crate::callback::{Callback, Shape};
use crate::host::{locate, private_ident, words};
use crate::item::ask::question;

/// An expression that is the error `message`, at `place`.
pub fn refusal(place: &impl ToTokens, message: &str) -> Expr {
    parse_quote_spanned!(place.span()=> ::core::compile_error!(#message))
}

/// The refusals that stand in `block`.
pub fn refusals(block: &syn::Block) -> Vec<syn::Error> {
    struct Found(Vec<syn::Error>);
    impl syn::visit::Visit<'_> for Found {
        fn visit_expr_macro(&mut self, syn::ExprMacro { mac, .. }: &syn::ExprMacro) {
            let message =
                mac.parse_body::<syn::LitStr>().ok().filter(|_| words(&mac.path) == ["core", "compile_error"]);
            self.0.extend(message.map(|message| syn::Error::new_spanned(mac, message.value())));
        }
    }
    let mut found = Found(Vec::new());
    syn::visit::visit_block(&mut found, block);
    found.0
}

/// `closure` with the types that its callee `expected`, unless its parameter's is not known.
pub fn typed(closure: &syn::ExprClosure, expected: &Callback) -> Option<syn::ExprClosure> {
    let known = |ty: &Type| (!words(ty).contains(&"_".into())).then(|| locate(ty.to_token_stream(), closure.span()));
    let parameter = match Vec::from_iter(&closure.inputs)[..] {
        [syn::Pat::Type(typed)] if known(&typed.ty).is_some() => typed.to_token_stream(),
        [syn::Pat::Type(syn::PatType { pat, .. })] => known(&expected.inputs[0]).map(|ty| quote!(#pat: #ty))?,
        [pat] => known(&expected.inputs[0]).map(|ty| quote!(#pat: #ty))?,
        _ => return None,
    };
    let (body, output) = (&closure.body, &closure.output);
    Some(match (output, known(&expected.output)) {
        (syn::ReturnType::Default, Some(output)) => parse_quote!(|#parameter| -> #output { #body }),
        _ => parse_quote!(|#parameter| #output #body),
    })
}

/// The closure that gives the gradient of `closure`.
pub fn slope(closure: &syn::ExprClosure, expected: &Callback, krate: &syn::Path) -> Expr {
    let Some(closure) = typed(closure, expected) else {
        return refusal(
            closure,
            "the callee takes this closure's gradient, so write its parameter's type: `|x: T| ..`",
        );
    };
    let (point, syn::Pat::Type(syn::PatType { ty, .. })) = (private_ident("point"), &closure.inputs[0]) else {
        unreachable!("it has been given a type")
    };
    parse_quote!(|#point: #ty| #krate::grad!(#closure, #point))
}

/// An argument in a plain body, once its callee has said what it takes.
pub struct Argument {
    shape: Option<Shape>,
    position: usize,
    krate: syn::Path,
    written: Expr,
    /// The code of the closure that it names or is.
    closure: syn::ExprClosure,
}

impl Argument {
    /// The expression that asks `callee`, and then stands for `written`.
    pub fn ask(
        callee: &syn::Path,
        position: usize,
        krate: &syn::Path,
        written: &Expr,
        code: &syn::ExprClosure,
    ) -> Expr {
        let (rt, rest) = (quote!(#krate::__private), quote!(#position, #krate, #written, #code));
        Expr::Verbatim(question(callee, (&rt, "argument"), quote!(), rest, |inner| quote!({ #inner })))
    }

    /// The argument as it was written, beside its slope if the callee takes that.
    pub fn expand(self) -> TokenStream {
        let Argument { position, krate, written, closure, .. } = &self;
        let Some(expected) = self.shape.as_ref().and_then(|shape| shape.sloped(*position)) else {
            return written.to_token_stream();
        };
        let typed = typed(closure, expected).filter(|_| matches!(written, Expr::Closure(_)));
        let (value, slope) = (typed.map_or(written.clone(), Expr::Closure), slope(closure, expected, krate));
        quote!(#krate::__private::WithSlope(#value, #slope))
    }
}

impl Parse for Argument {
    fn parse(input: ParseStream) -> syn::Result<Argument> {
        fn next<T: Parse>(input: ParseStream) -> syn::Result<T> {
            input.parse::<syn::Token![,]>()?;
            input.parse()
        }
        let answer;
        syn::bracketed!(answer in input);
        Ok(Argument {
            shape: Shape::from_text(&answer.parse::<syn::LitStr>()?.value()),
            position: input.parse::<syn::LitInt>()?.base10_parse()?,
            krate: next(input)?,
            written: next(input)?,
            closure: next(input)?,
        })
    }
}
