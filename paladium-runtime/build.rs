//! Writes every row of the rule table as a function on dual numbers, for `src/dual/rows.rs` to include.

use std::path::PathBuf;
use std::{env, fs, io};

use paladium_ir::lanes::{BATCH, WIDTH};
use paladium_ir::rules::{Prim, Term};

/// A formula of `row` as Rust, in the values of its arguments and in its `result`.
fn spell(row: Prim, term: &Term) -> String {
    match term {
        Term::Arg(at) if row.takes_integer(*at) => row.parameter_name(*at).to_owned(),
        Term::Arg(at) => format!("{}.value", row.parameter_name(*at)),
        Term::Result => "result".to_owned(),
        Term::Const(value) => format!("T::narrowed({value:?})"),
        Term::Apply(prim, terms) => {
            let args: Vec<String> = terms.iter().map(|term| spell(row, term)).collect();
            format!("prim::{}::<T>({})", prim.name(), args.join(", "))
        }
        Term::ToFloat(n) => format!("T::narrowed({}.into())", spell(row, n)),
        Term::Pred(n) => format!("{}.checked_sub(1).unwrap_or(i32::MIN + 1)", spell(row, n)),
    }
}

/// What the argument at `at` adds to the result's slope, unless its partial is zero everywhere.
fn contribution(row: Prim, at: usize) -> Option<String> {
    let slope = format!("{}.slope", row.parameter_name(at));
    Some(match row.partial_ref(at)? {
        Term::Const(1.0) => slope,
        Term::Const(-1.0) => format!("-{slope}"),
        partial if row.is_costly() => format!("chain_lazily({slope}, || {})", spell(row, partial)),
        partial => format!("prim::chain({slope}, {})", spell(row, partial)),
    })
}

fn function(row: Prim) -> String {
    let positions = 0..row.arity();
    let declare = |at| format!("{}: {}", row.parameter_name(at), if row.takes_integer(at) { "i32" } else { "Dual<T>" });
    let parameters: Vec<String> = positions.clone().map(declare).collect();
    let value = spell(row, &Term::Apply(row, positions.clone().map(Term::Arg).collect()));
    let slope = positions.filter_map(|at| contribution(row, at)).reduce(|sum, term| format!("{sum} + {term}"));
    format!(
        "
    #[inline]
    fn {name}({parameters}) -> Dual<T> {{
        let result = {value};
        Dual::new(result, {slope})
    }}
",
        name = row.name(),
        parameters = parameters.join(", "),
        slope = slope.as_deref().unwrap_or("T::zero()"),
    )
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let functions: String = Prim::ALL.iter().copied().map(function).collect();
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    // Without `std` the runtime does not depend on the IR.
    let counts = format!("pub(super) const WIDTH: usize = {WIDTH}; pub(super) const BATCH: usize = {BATCH};");
    fs::write(folder.join("lane_counts.rs"), counts)?;
    fs::write(folder.join("dual_rows.rs"), format!("impl<T: Scalar> Functions<Dual<T>> for Lifted {{{functions}}}\n"))
}
