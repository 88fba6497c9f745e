//! Paladium's procedural macros. Use them through the `paladium` crate.

mod expr;

/// Mathematics with named variables, differentiated at compile time.
///
/// A `let` that uses no earlier `let` of the block declares a variable. `**` is a power. The result
/// is an `Expr`, with `eval`, `backward`, `trace` and `graph`. `docs/expr.md` has the whole syntax.
#[proc_macro]
pub fn expr(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    expr::expand(input.into()).into()
}
