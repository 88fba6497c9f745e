//! The rule table as Rust, for floats that a caller could not tell from a type of the user's.

use paladium_ir::rules::{Prim, Term};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::hidden;

const OPERATORS: [Prim; 6] = [Prim::Add, Prim::Sub, Prim::Mul, Prim::Div, Prim::Rem, Prim::Neg];

/// `term` in the arguments `args` and the `result`. Those that it reads are noted in `reads`.
fn term(of: &Term, reads: &mut [bool; 4]) -> TokenStream {
    match of {
        Term::Arg(at) => {
            reads[*at] = true;
            let at = syn::Index::from(*at);
            quote!(args.#at)
        }
        Term::Result => {
            reads[3] = true;
            quote!(result)
        }
        Term::Const(value) => quote!(lit::<T>(#value)),
        Term::Apply(prim, terms) => {
            let (name, terms) = (format_ident!("{}", prim.name()), terms.iter().map(|inner| term(inner, reads)));
            quote!(prim::#name::<T>(#(#terms),*))
        }
        Term::ToFloat(inner) => {
            let inner = term(inner, reads);
            quote!(lit::<T>(f64::from(#inner)))
        }
        Term::Pred(inner) => {
            let inner = term(inner, reads);
            quote!(#inner.checked_sub(1).unwrap_or(i32::MIN + 1))
        }
    }
}

/// `formula`, a partial of a row, where that row's arguments are `args` and its result is `result`.
fn substituted(formula: &Term, args: &[Term], result: &Term) -> Term {
    let inner = |formula: &Term| substituted(formula, args, result);
    match formula {
        Term::Arg(at) => args[*at].clone(),
        Term::Result => result.clone(),
        Term::Const(_) => formula.clone(),
        Term::Apply(prim, terms) => Term::Apply(*prim, terms.iter().map(inner).collect()),
        Term::ToFloat(formula) => Term::ToFloat(inner(formula).into()),
        Term::Pred(formula) => Term::Pred(inner(formula).into()),
    }
}

/// The dot of a formula in the arguments of `row`, from their `dots`, unless it is zero.
fn dot(of: &Term, row: Prim) -> Option<TokenStream> {
    let own: Vec<Term> = (0..row.arity()).map(Term::Arg).collect();
    let (prim, args) = match of {
        Term::Arg(at) => {
            let at = syn::Index::from(*at);
            return Some(quote!(dots.#at));
        }
        Term::Result => (row, &own),
        Term::Apply(prim, args) => (*prim, args),
        Term::Const(_) | Term::ToFloat(_) | Term::Pred(_) => return None,
    };
    let through = |(at, arg): (usize, &Term)| {
        let partial = term(&substituted(&prim.partial(at)?, args, of), &mut [false; 4]);
        dot(arg, row).map(|dot| quote!(mode.times(#dot, #partial)))
    };
    args.iter().enumerate().filter_map(through).reduce(|sum, term| quote!(#sum + #term))
}

fn row(prim: Prim) -> TokenStream {
    let (name, mut reads) = (format_ident!("{}", prim.name()), [false; 4]);
    let is_float = |at: usize| at < prim.arity() && !prim.takes_integer(at);
    let [second, third] = [1, 2].map(|at| {
        if is_float(at) {
            quote!(T)
        } else if at < prim.arity() {
            quote!(i32)
        } else {
            quote!(())
        }
    });
    let partials = [0, 1, 2].map(|at| match is_float(at).then(|| prim.partial(at)) {
        None => quote!(()),
        Some(None) => quote!(empty()),
        Some(Some(Term::Const(value))) => quote!(factor * lit::<T>(#value)),
        Some(Some(partial)) => {
            let partial = term(&partial, &mut reads);
            quote!(mode.times(factor, #partial))
        }
    });
    let repeat = if matches!(prim, Prim::Sqrt | Prim::Recip) { quote!(Some(prim::#name::<T>)) } else { quote!(None) };
    let result_dot = dot(&Term::Result, prim).unwrap_or(quote!(empty()));
    let partial_dots = [0, 1, 2].map(|at| match is_float(at).then(|| dot(&prim.partial(at)?, prim)) {
        None => quote!(()),
        Some(dot) => dot.map_or(quote!(empty()), |dot| quote!(mode.times(factor, #dot))),
    });
    quote! {
        pub enum #name {}

        impl Named for #name {
            type Name = Name<{ key(::core::stringify!(#name)) }>;
        }

        impl<T: Scalar> Row<T> for #name {
            type Second = #second;
            type Third = #third;
            const READS: [bool; 4] = [#(#reads),*];
            const REPEAT: Option<fn(T) -> T> = #repeat;

            #[inline(always)]
            fn partials(mode: impl Mode, args: Arguments<Self, T>, result: T, factor: T) -> Tangents<Self, T> {
                (#(#partials),*)
            }

            #[inline(always)]
            fn dot(mode: impl Mode, args: Arguments<Self, T>, result: T, dots: Tangents<Self, T>) -> T {
                #result_dot
            }

            #[inline(always)]
            fn partial_dots(mode: impl Mode, args: Arguments<Self, T>, result: T, dots: Tangents<Self, T>, factor: T) -> Tangents<Self, T> {
                (#(#partial_dots),*)
            }
        }
    }
}

/// A type for each row that is an operator or a method, and the resolvers of those methods. The runtime's items must be
/// in scope.
pub fn expand() -> TokenStream {
    let methods: Vec<Prim> =
        Prim::ALL.iter().copied().filter(|prim| Prim::from_method(prim.name()).is_some()).collect();
    let rows = OPERATORS.iter().chain(methods.iter().filter(|prim| !OPERATORS.contains(prim))).map(|&prim| row(prim));
    let resolvers = methods.iter().map(|prim| {
        let (resolver, row, arity) = (hidden::resolver(prim.name()), format_ident!("{}", prim.name()), prim.arity());
        quote!(fn #resolver(&self) -> Method<ByValue, Self, RowMethod<#row, #arity>> { Callee::NEW })
    });
    quote! {
        #(#rows)*

        pub trait FloatMethods: Scalar { #(#resolvers)* }

        impl<T: Scalar> FloatMethods for T {}
    }
}
