//! Writes through a mutable view, as in `a.row_mut(i).assign(&b)`. They become stores by index.

use paladium_ir::Mutability;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Expr, ExprMethodCall};

use super::IS_ENABLED;
use crate::lower::value::Val;
use crate::lower::{Hint, Lowerer, Res};
use crate::written::is_one_of;

impl Lowerer {
    /// Lowers `call` if it is such a write.
    pub(in crate::lower) fn write_through_view(&mut self, call: &ExprMethodCall) -> Res<Option<Val>> {
        let (Expr::MethodCall(view), true) = (&*call.receiver, IS_ENABLED && call.args.len() == 1) else {
            return Ok(None);
        };
        let Some(code) = through(&self.rt, view, &call.method.to_string()) else { return Ok(None) };
        self.leave_if_passive(&call.clone().into())?;
        let whole = self.place_expr(&view.receiver, Hint::None).and_then(|whole| self.place(self.peel(whole)))?;
        self.demand_array(&Val::Place(whole.clone()))?;
        self.note_record(self.vars.place_ty(&whole));
        let mut args = vec![self.borrow(whole, Mutability::Mutable)];
        for operands in [&view.args, &call.args] {
            args.extend(self.operands(operands, |_, _| Hint::None)?);
        }
        self.inline_library(code, args, Hint::None).map(Some)
    }
}

/// A closure that takes the whole, the arguments of `view` and that of `write`.
fn through(rt: &TokenStream, view: &ExprMethodCall, write: &str) -> Option<TokenStream> {
    let name = view.method.to_string();
    let (name, turbofish) = (name.strip_suffix("_mut")?, &view.turbofish);
    let (reader, args): (_, Vec<_>) =
        (format_ident!("{name}"), (0..view.args.len()).map(|at| format_ident!("arg{at}")).collect());
    let part = quote!(#reader #turbofish(#(#args),*));
    let body = match write {
        "assign" if is_one_of("slice index_axis row column", name) => in_array(rt, &part, true),
        "fill" if is_one_of("slice index_axis", name) => in_array(rt, &part, false),
        // This serves both crates.
        "fill" if name == "row" => quote!(for col in 0..whole.ncols() {
            whole[(arg0, col)] = source;
        }),
        "fill" if name == "column" => quote!(for row in 0..whole.nrows() {
            whole[(row, arg0)] = source;
        }),
        "fill" | "copy_from" => in_matrix(rt, &part, corner(name)?, write == "copy_from"),
        _ => return None,
    };
    Some(quote!(|whole, #(#args,)* source| { #body }))
}

/// Writes `source` to that `part` of an array of `ndarray`. Unless it `is_array`, it is one float.
pub fn in_array(rt: &TokenStream, part: &TokenStream, is_array: bool) -> TokenStream {
    let (items, item) = if is_array {
        let items = quote! {
            let items: Vec<_> = source.broadcast(shape).expect("the array does not fit the part it is assigned to").paladium_items();
        };
        (items, quote!(items[at]))
    } else {
        (quote!(), quote!(source))
    };
    quote! {
        let (places, shape): (Vec<_>, _) = #rt::places(#rt::stop_gradient(&*whole), |all| all.#part.to_owned());
        #items
        for at in 0..places.len() {
            whole[places[at]] = #item;
        }
    }
}

/// The first row and column of a view of `nalgebra`'s.
fn corner(view: &str) -> Option<TokenStream> {
    Some(match view {
        "row" | "rows" | "fixed_rows" => quote!((arg0, 0)),
        "column" | "columns" | "fixed_columns" => quote!((0, arg0)),
        "view" => quote!(arg0),
        "fixed_view" => quote!((arg0, arg1)),
        _ => return None,
    })
}

/// The same as [`in_array`], for a matrix of `nalgebra`.
fn in_matrix(rt: &TokenStream, part: &TokenStream, corner: TokenStream, is_matrix: bool) -> TokenStream {
    let check = quote! {
        let given: (usize, usize) = source.shape();
        assert!(given == (rows, cols), "a matrix of the shape {given:?} does not fit {rows} rows and {cols} columns");
    };
    let (check, entry) = if is_matrix { (check, quote!(source[(row, col)])) } else { (quote!(), quote!(source)) };
    quote! {
        let (rows, cols): (usize, usize) = #rt::stop_gradient(&*whole).#part.shape();
        let (top, left): (usize, usize) = #corner;
        #check
        for col in 0..cols {
            for row in 0..rows {
                whole[(top + row, left + col)] = #entry;
            }
        }
    }
}
