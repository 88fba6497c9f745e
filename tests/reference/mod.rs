//! The high-precision values and partials that `rules.py` writes to `rules.txt`.

use std::fmt::Debug;

use num_traits::Float;

/// One row of the rule table at one point.
pub struct Case<T> {
    pub args: Vec<T>,
    value: f64,
    partials: Vec<f64>,
}

/// The points of the row called `name` that `T` holds exactly. There is at least one.
pub fn cases<T: Float>(name: &str) -> Vec<Case<T>> {
    let numbers = |text: &str| -> Vec<f64> {
        let words = text.split_whitespace();
        words.map(|word| word.parse().unwrap()).collect()
    };
    let exactly = |x: f64| T::from(x).filter(|near| x.is_nan() || near.to_f64() == Some(x));
    let cases: Vec<_> = include_str!("rules.txt")
        .lines()
        .filter_map(|line| {
            let (args, results) = line.strip_prefix(name)?.strip_prefix(' ')?.split_once("->")?;
            let mut partials = numbers(results);
            Some(Case {
                args: numbers(args).into_iter().map(exactly).collect::<Option<_>>()?,
                value: partials.remove(0),
                partials,
            })
        })
        .collect();
    assert!(!cases.is_empty(), "rules.py has no point for `{name}`");
    cases
}

impl<T: Float + Debug> Case<T> {
    /// Describes each way in which a computed value and its partials are off.
    pub fn errors(&self, name: &str, value: T, partials: &[T]) -> Vec<String> {
        assert_eq!(partials.len(), self.partials.len(), "arity of `{name}`");
        let slopes = partials.iter().zip(&self.partials).enumerate();
        let slopes = slopes.map(|(i, (&got, &want))| (format!("partial {i}"), got, want));
        std::iter::once(("value".to_owned(), value, self.value))
            .chain(slopes)
            .filter(|&(_, got, want)| !is_close(got, want))
            .map(|(what, got, want)| format!("{name}{:?}: {what} is {got:?}, not {want:e}", self.args))
            .collect()
    }
}

/// Whether all but the last eight bits agree. Below the normal range, zero is close enough.
fn is_close<T: Float>(got: T, want: f64) -> bool {
    let want = T::from(want).unwrap();
    if !want.is_finite() {
        return got == want || (got.is_nan() && want.is_nan());
    }
    (got - want).abs() <= want.abs() * (T::epsilon() * T::from(256).unwrap()) + T::min_positive_value()
}
