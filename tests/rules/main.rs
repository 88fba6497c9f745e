//! Every row of the rule table, against values from mpmath, and the dual numbers that are built from it.

mod dual;
#[path = "../reference/mod.rs"]
mod reference;

use std::fmt::Debug;

use paladium::Scalar;
use paladium_ir::rules::{Prim, Term};
use paladium_runtime::prim::apply;

fn evaluate<T: Scalar>(term: &Term, args: &[T], result: T) -> T {
    let inner = |term| evaluate(term, args, result);
    match term {
        Term::Arg(position) => args[*position],
        Term::Result => result,
        Term::Const(value) => T::narrowed(*value),
        Term::Apply(prim, terms) => apply(*prim, &terms.iter().map(inner).collect::<Vec<_>>()),
        Term::ToFloat(n) => inner(n),
        Term::Pred(n) => inner(n) - T::one(),
    }
}

fn check_every_row<T: Scalar + Debug>() {
    let mut errors = Vec::new();
    for &prim in Prim::ALL {
        for case in reference::cases::<T>(prim.name()) {
            let value = apply(prim, &case.args);
            let partial = |position| match prim.partial(position) {
                Some(term) => evaluate(&term, &case.args, value),
                None => T::zero(),
            };
            let partials: Vec<T> = (0..prim.arity()).map(partial).collect();
            errors.extend(case.errors(prim.name(), value, &partials));
        }
    }
    assert!(errors.is_empty(), "\n{}", errors.join("\n"));
}

#[test]
fn every_row_is_accurate_in_f64() {
    check_every_row::<f64>();
}

#[test]
fn every_row_is_accurate_in_f32() {
    check_every_row::<f32>();
}

#[test]
fn a_definition_equals_its_row() {
    for &prim in Prim::ALL {
        let Some(definition) = prim.definition() else {
            continue;
        };
        let mut cases = reference::cases::<f64>(prim.name());
        cases.retain(|case| case.args.iter().all(|x| (0.2..4.0).contains(&x.abs())));
        assert!(!cases.is_empty(), "{prim:?} has no ordinary point");
        for case in cases {
            let (got, want) = (evaluate(definition, &case.args, f64::NAN), apply(prim, &case.args));
            assert!((got - want).abs() < 1e-9, "{prim:?}{:?}: {got}, not {want}", case.args);
        }
    }
}

/// The macro emits typed code, so an integer may only go where a row takes one.
#[test]
fn every_formula_is_well_typed() {
    fn is_integer(row: Prim, term: &Term) -> bool {
        match term {
            Term::Arg(position) => row.takes_integer(*position),
            Term::Result | Term::Const(_) => false,
            Term::Apply(prim, terms) => {
                for (position, term) in terms.iter().enumerate() {
                    assert_eq!(is_integer(row, term), prim.takes_integer(position), "{row:?}");
                }
                false
            }
            Term::ToFloat(n) | Term::Pred(n) => {
                assert!(is_integer(row, n), "{row:?}");
                matches!(term, Term::Pred(_))
            }
        }
    }
    for &row in Prim::ALL {
        let partials = (0..row.arity()).filter_map(|position| row.partial_ref(position));
        for term in partials.chain(row.definition()) {
            assert!(!is_integer(row, term), "{row:?}");
        }
    }
}

#[test]
fn a_type_that_has_a_row_has_its_partials() {
    for &row in Prim::ALL {
        for partial in (0..row.arity()).filter_map(|position| row.partial_ref(position)) {
            assert!(partial.needs() <= row.needs(), "{row:?}");
        }
    }
}

#[test]
fn a_spelling_finds_its_own_row() {
    assert_eq!(Prim::from_method("log"), Some(Prim::Log));
    assert_eq!(Prim::from_libm("log"), Some(Prim::Ln));
    assert_eq!(Prim::from_name("sigmoid"), Some(Prim::Sigmoid));
    assert_eq!(Prim::from_method("sigmoid"), None);
    assert_eq!(Prim::from_libm("ln"), None);
}

#[test]
#[should_panic(expected = "min > max")]
fn clamp_panics_as_std_does() {
    paladium_runtime::prim::clamp(0.0, 2.0, 1.0);
}
