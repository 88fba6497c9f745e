//! The macros, constructors and methods of those crates that no rule can stand for, written in ones that have rules.
//!
//! Each is a closure that visits entries in the same order as the original.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Expr, Token};

use crate::lower::macros;

/// What a macro that lists the entries of an array or a matrix stands for.
///
/// Only its name says that it is theirs, so the code first tries it on constants.
pub fn expansion(rt: &TokenStream, mac: &syn::Macro) -> Option<Expr> {
    let (name, path) = (macros::name(mac), &mac.path);
    let (lengths, entries) = match name.as_str() {
        "array" => nested(&syn::parse2(bracketed(&mac.tokens)).ok()?)?,
        "vector" | "dvector" | "point" | "matrix" | "dmatrix" => by_rows.parse2(mac.tokens.clone()).ok()?,
        _ => return None,
    };
    let build = |entries: &[Expr]| match (name.as_str(), &lengths[..]) {
        ("array", [_]) => Some(quote!(#rt::ndarray::Array1::from_vec(vec![#(#entries),*]))),
        ("array", lengths) => {
            let owner = format_ident!("Array{}", lengths.len());
            Some(quote!(#rt::ndarray::#owner::from_shape_vec((#(#lengths),*), vec![#(#entries),*]).unwrap()))
        }
        (name, &[rows, cols]) => {
            let by_columns: Vec<_> = (0..rows * cols).map(|at| &entries[at % rows * cols + at / rows]).collect();
            let (all, column) = (quote!(&[#(#by_columns),*]), quote!(#rt::nalgebra::SVector::<_, #cols>));
            match (name, rows) {
                ("vector", 1) => Some(quote!(#column::from_column_slice(#all))),
                ("point", 1) => Some(quote!(#rt::nalgebra::Point::<_, #cols>::from(#column::from_column_slice(#all)))),
                ("dvector", 1) => Some(quote!(#rt::nalgebra::DVector::from_column_slice(#all))),
                ("matrix", _) => Some(quote!(#rt::nalgebra::SMatrix::<_, #rows, #cols>::from_column_slice(#all))),
                ("dmatrix", _) => Some(quote!(#rt::nalgebra::DMatrix::from_column_slice(#rows, #cols, #all))),
                _ => None,
            }
        }
        _ => None,
    };
    let constant = |at: usize| Expr::Verbatim(Literal::f64_suffixed(at as f64).into_token_stream());
    let constants: Vec<Expr> = (1..=entries.len()).map(constant).collect();
    let theirs = if name == "array" { in_brackets(&lengths, &constants) } else { in_rows(lengths[1], &constants) };
    let (expected, built) = (build(&constants)?, build(&entries)?);
    let message = format!("Paladium has taken `{name}!` for that of `ndarray` or `nalgebra`; write yours out");
    syn::parse2(quote!({ assert!(#path![#theirs] == #expected, #message); #built })).ok()
}

fn bracketed(tokens: &TokenStream) -> TokenStream {
    quote!([#tokens])
}

/// The lengths and the entries of arrays in arrays.
fn nested(expr: &Expr) -> Option<(Vec<usize>, Vec<Expr>)> {
    let Expr::Array(array) = expr else { return Some((Vec::new(), vec![expr.clone()])) };
    let (lengths, entries): (Vec<_>, Vec<_>) = array.elems.iter().map(nested).collect::<Option<_>>()?;
    let inner = lengths.first().filter(|&first| lengths.iter().all(|other| other == first))?;
    Some(([&[lengths.len()], &inner[..]].concat(), entries.concat()))
}

/// Those of `a, b; c, d`.
fn by_rows(input: ParseStream) -> syn::Result<(Vec<usize>, Vec<Expr>)> {
    let mut rows: Vec<Vec<Expr>> = Vec::new();
    while !input.is_empty() {
        let mut row = Punctuated::<Expr, Token![,]>::new();
        while !input.is_empty() && input.parse::<Option<Token![;]>>()?.is_none() {
            row.push(input.parse()?);
            input.parse::<Option<Token![,]>>()?;
        }
        rows.push(row.into_iter().collect());
    }
    let cols = rows.first().map(Vec::len).filter(|&cols| cols > 0 && rows.iter().all(|row| row.len() == cols));
    Ok((vec![rows.len(), cols.ok_or_else(|| input.error("these are no rows"))?], rows.concat()))
}

fn in_brackets(lengths: &[usize], entries: &[Expr]) -> TokenStream {
    let [outer, inner @ ..] = lengths else { return quote!(#(#entries)*) };
    let parts = entries.chunks(entries.len() / outer).map(|part| in_brackets(inner, part));
    if inner.is_empty() { quote!(#(#parts),*) } else { quote!(#([#parts]),*) }
}

fn in_rows(cols: usize, entries: &[Expr]) -> TokenStream {
    let rows = entries.chunks(cols).map(|row| quote!(#(#row),*));
    quote!(#(#rows);*)
}

/// The constructor at `path`, whose last name is `name`. All but the last of its arguments are lengths.
pub fn constructor(rt: &TokenStream, path: &syn::ExprPath, name: &str, arity: usize) -> Option<TokenStream> {
    let sibling = |name: &str| {
        let mut sibling = path.clone();
        sibling.path.segments.last_mut().into_iter().for_each(|last| *last = format_ident!("{name}").into());
        sibling
    };
    let lengths: Vec<_> = (1..arity).map(|at| format_ident!("length{at}")).collect();
    let zeros = sibling("zeros");
    Some(match (name, arity) {
        ("from_shape_fn", 2) => quote!(|shape, f| #rt::ndarray::Array::from_shape_fn(shape, |index| index).mapv(f)),
        ("arr1", 1) => quote!(|items| {
            #rt::same_function(#path::<u8>, #rt::ndarray::arr1::<u8>);
            #rt::ndarray::Array1::from_vec(items.to_vec())
        }),
        ("arr2", 1) => quote!(|rows| {
            #rt::same_function(#path::<u8, 1>, #rt::ndarray::arr2::<u8, 1>);
            let shape = #path(#rt::stop_gradient(&rows[..])).raw_dim();
            #rt::ndarray::Array2::from_shape_vec(shape, rows.concat()).unwrap()
        }),
        ("from_iter", 1) => {
            let from_vec = sibling("from_vec");
            quote!(|items| #from_vec(items.into_iter().collect::<Vec<_>>()))
        }
        ("from_fn", _) => quote!(|#(#lengths: usize,)* f| {
            let mut matrix = #zeros(#(#lengths),*);
            let (rows, cols): (usize, usize) = matrix.shape();
            for col in 0..cols {
                for row in 0..rows {
                    matrix[(row, col)] = f(row, col);
                }
            }
            matrix
        }),
        ("from_iterator" | "from_row_iterator", _) => {
            let index =
                if name == "from_iterator" { quote!((at % rows, at / rows)) } else { quote!((at / cols, at % cols)) };
            // A matrix of a fixed size leaves any further items, and another panics at them.
            let limit = lengths.is_empty().then(|| quote!(.take(rows * cols)));
            quote!(|#(#lengths: usize,)* items| {
                let (mut matrix, mut at) = (#zeros(#(#lengths),*), 0usize);
                let (rows, cols): (usize, usize) = matrix.shape();
                for item in items.into_iter() #limit {
                    matrix[#index] = item;
                    at += 1;
                }
                assert!(at == rows * cols, "the iterator has too few items for the matrix");
                matrix
            })
        }
        ("from_columns" | "from_rows", 1) => {
            let index = if name == "from_columns" { quote!((inner, outer)) } else { quote!((outer, inner)) };
            quote!(|parts| {
                let mut matrix = #path(#rt::stop_gradient(&parts[..]));
                for outer in 0..parts.len() {
                    for inner in 0..parts[outer].len() {
                        matrix[#index] = parts[outer][inner];
                    }
                }
                matrix
            })
        }
        _ => return None,
    })
}

/// A method with `arity` arguments after its receiver.
pub fn method(rt: &TokenStream, name: &str, arity: usize) -> Option<TokenStream> {
    let along = |axis: TokenStream| {
        quote!({
            let len: usize = array.len_of(#axis);
            (0..len).map(|at| array.index_axis(#axis, at))
        })
    };
    let each = |count: TokenStream, part: TokenStream| {
        quote!(|ref array| {
            let len: usize = array.#count();
            (0..len).map(|at| array.#part(at))
        })
    };
    let set = |count: TokenStream, index: TokenStream| {
        quote!(|ref mut matrix, outer: usize, part| {
            let (len, given): (usize, usize) = (matrix.#count(), part.len());
            assert!(len == given, "the matrix has room for {len} entries there, and is given {given}");
            for inner in 0..len {
                matrix[#index] = part[inner];
            }
        })
    };
    Some(match (name, arity) {
        ("outer_iter", 0) => {
            let parts = along(quote!(#rt::ndarray::Axis(0)));
            quote!(|ref array| #parts)
        }
        ("axis_iter", 1) => {
            let parts = along(quote!(axis));
            quote!(|ref array, axis| #parts)
        }
        ("indexed_iter", 0) => quote!(|ref array| {
            let indices = #rt::ndarray::indices(#rt::stop_gradient(array.raw_dim()));
            let items: Vec<_> = array.paladium_items();
            indices.into_iter().zip(items.iter())
        }),
        ("rows" | "row_iter", 0) => each(quote!(nrows), quote!(row)),
        ("columns" | "column_iter", 0) => each(quote!(ncols), quote!(column)),
        ("set_column", 2) => set(quote!(nrows), quote!((inner, outer))),
        ("set_row", 2) => set(quote!(ncols), quote!((outer, inner))),
        ("assign", 1) => {
            let body = super::writes::in_array(rt, &quote!(view()), true);
            quote!(|ref mut whole, source| { #body })
        }
        ("mapv_inplace", 1) => quote!(|ref mut array, f| *array = array.mapv(f)),
        _ => return None,
    })
}
