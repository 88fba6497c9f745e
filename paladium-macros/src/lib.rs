//! Paladium's procedural macros. Use them through the `paladium` crate.

mod configure;
mod differentiable;
mod emit;
mod expr;
mod host;
mod lower;
mod options;
mod signature;
#[cfg(test)]
mod tests;
mod written;

/// Gives a function its derivatives, as plain code generated at compile time.
///
/// The function stays as it is written. Beside it stands a type of the same name, with the calls `grad`,
/// `value_and_grad`, `value_and_grad_into`, `trace`, `vjp` and `pullback`.
///
/// | option | meaning |
/// |---|---|
/// | `wrt(a, b)` | the parameters to differentiate in; without it, all that may hold floats |
/// | `aux` | the result is `(loss, extra)`, and only `loss` is differentiated |
/// | `name = Ident` | another name for the type, if a module has the function's |
/// | `crate = path` | where `paladium` is, if the dependency is renamed |
#[proc_macro_attribute]
pub fn differentiable(arguments: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    differentiable::expand(arguments.into(), item.into()).into()
}

/// Mathematics with named variables, differentiated at compile time.
///
/// A `let` that uses no earlier `let` of the block declares a variable. `**` is a power. The result
/// is an `Expr`, with `eval`, `backward`, `trace` and `graph`. `docs/expr.md` has the whole syntax.
#[proc_macro]
pub fn expr(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expr::expand(input.into()).into()
}
