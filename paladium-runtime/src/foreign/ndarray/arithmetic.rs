//! The rules of an array's arithmetic, products and sums.

use ndarray::{ArrayD, ArrayViewD, Axis};

use super::shape::{Array, completed_floats, from_floats, gathered, into_gathered, map, spread, updated, zip};
use super::spare;
use crate::foreign::grid::{Grid, add_product};
use crate::foreign::prelude::*;

/// A matrix, or a vector as a row.
pub fn grid<'a, S: Scalar>(view: &ArrayViewD<'a, S>) -> Grid<'a, S> {
    let (size, strides) = match (view.shape(), view.strides()) {
        (&[rows, cols], &[down, across]) => ((rows, cols), (down, across)),
        (&[cols], &[across]) => ((1, cols), (0, across)),
        _ => unreachable!("only vectors and matrices are multiplied"),
    };
    // SAFETY: these are the view's own elements, which are borrowed for `'a`.
    unsafe { Grid::from_raw(view.as_ptr(), size, strides) }
}

/// The two factors of a `dot`, as matrices.
fn factors<'a, S: Scalar>(a: &ArrayViewD<'a, S>, b: &ArrayViewD<'a, S>) -> (Grid<'a, S>, Grid<'a, S>) {
    (grid(a), if b.ndim() == 1 { grid(b).t() } else { grid(b) })
}

/// The dot of the product `y` of `a` and `b`.
pub fn product_dot<S: Scalar>(mode: impl Mode, y: &[usize], [a, b, da, db]: [ArrayViewD<S>; 4]) -> ArrayD<S> {
    let mut dot = vec![S::zero(); y.iter().product()];
    for (left, right, changes) in [(&da, &b, &da), (&a, &db, &db)] {
        if !Array::is_zero(changes) {
            let (left, right) = factors(left, right);
            add_product(mode, &mut dot, left, right);
        }
    }
    from_floats(y, dot)
}

/// Adds the adjoints of the factors of a product.
pub fn product_back<S: Scalar>(
    mode: impl Mode,
    [a, b]: [ArrayViewD<S>; 2],
    adjoint: ArrayD<S>,
    da: Option<&mut ArrayD<S>>,
    db: Option<&mut ArrayD<S>>,
) {
    let view = adjoint.view();
    let ((left, right), floats) = (factors(&a, &b), super::shape::floats(&view));
    let dy = Grid::by_rows(&floats, left.rows(), right.cols());
    if let Some(da) = da {
        add_product(mode, completed_floats(da, a.shape()), dy, right.t());
    }
    if let Some(db) = db {
        add_product(mode, completed_floats(db, b.shape()), left.t(), dy);
    }
    spare::keep(adjoint);
}

/// `a * factor` in the chain rule.
fn times<S: Scalar>(mode: impl Mode, a: &ArrayViewD<S>, factor: S) -> ArrayD<S> {
    map(a, |float| mode.chain(float, factor))
}

/// The sum of the products of the floats, in the chain rule.
fn inner<S: Scalar>(mode: impl Mode, a: &ArrayViewD<S>, b: &ArrayViewD<S>) -> S {
    zip(a, b, |a, b| mode.chain(a, b)).sum()
}

/// The adjoint of an operand that has the `slopes`.
fn through<S: Scalar>(mode: impl Mode, dy: &ArrayD<S>, slopes: &ArrayViewD<S>, operand: &ArrayViewD<S>) -> ArrayD<S> {
    into_gathered(zip(&dy.view(), slopes, |dy, slope| mode.chain(dy, slope)), operand.shape())
}

fn count<S: Scalar>(len: usize) -> S {
    lit(len as f64)
}

/// The array like `a` that has `float` in each place.
fn everywhere<S: Scalar>(float: S, a: &ArrayViewD<S>) -> ArrayD<S> {
    from_floats(a.shape(), spare::filled(float, a.len()))
}

/// `dy`, repeated along an `axis` that it lacks, and divided.
fn repeated<S: Scalar>(dy: ArrayD<S>, axis: Axis, lengths: &[usize], divisor: usize) -> ArrayD<S> {
    map(&spread(&dy.insert_axis(axis).view(), lengths), |dy| dy / count(divisor))
}

/// The gradient of the variance: in the array, and in the number by which its degrees of freedom are `fewer`.
fn variance_gradient<S: Scalar>(a: &ArrayViewD<S>, fewer: S) -> (ArrayD<S>, S) {
    let (mean, freedom) = (a.sum() / count(a.len()), count::<S>(a.len()) - fewer);
    let gradient = map(a, |float| (float - mean) * lit(2.0) / freedom);
    (gradient, a.fold(S::zero(), |sum, &float| sum + (float - mean) * (float - mean)) / freedom / freedom)
}

rules! { |mode, y, dy|
    neg(a: Array, none: ()) -> Array { linear = map(&a, |a| -a); terms = dy.mapv_into(|dy| -dy), (); }
    add(a: Array, b: Array) -> Array {
        linear = zip(&spread(&a, y.shape()), &b, |a, b| a + b);
        sums(da, db) = {
            add_to::<Array, S>(db, || gathered(&dy.view(), b.shape()));
            add_to::<Array, S>(da, || into_gathered(dy, a.shape()));
        };
    }
    sub(a: Array, b: Array) -> Array {
        linear = zip(&spread(&a, y.shape()), &b, |a, b| a - b);
        sums(da, db) = {
            add_to::<Array, S>(db, || gathered(&dy.view(), b.shape()).mapv_into(|dy| -dy));
            add_to::<Array, S>(da, || into_gathered(dy, a.shape()));
        };
    }
    mul(a: Array, b: Array) -> Array {
        value = zip(&spread(&a, y.shape()), &b, |a, b| a * b);
        terms = through(mode, &dy, &b, &a), through(mode, &dy, &a, &b);
    }
    div(a: Array, b: Array) -> Array {
        value = zip(&spread(&a, y.shape()), &b, |a, b| a / b);
        terms = through(mode, &dy, &map(&b, S::recip).view(), &a),
            through(mode, &dy, &zip(&spread(&a, y.shape()), &b, |a, b| -(a / b) / b).view(), &b);
    }

    add(a: Array, k: Number) -> Array {
        linear = map(&a, |a| a + k);
        sums(da, dk) = { add_to::<Number, S>(dk, || dy.sum()); add_to::<Array, S>(da, || dy) };
    }
    sub(a: Array, k: Number) -> Array {
        linear = map(&a, |a| a - k);
        sums(da, dk) = { add_to::<Number, S>(dk, || -dy.sum()); add_to::<Array, S>(da, || dy) };
    }
    add(k: Number, a: Array) -> Array { linear = map(&a, |a| k + a); terms = dy.sum(), dy; }
    sub(k: Number, a: Array) -> Array { linear = map(&a, |a| k - a); terms = dy.sum(), dy.mapv_into(|dy| -dy); }
    mul(a: Array, k: Number) -> Array { value = map(&a, |a| a * k); terms = times(mode, &dy.view(), k), inner(mode, &dy.view(), &a); }
    mul(k: Number, a: Array) -> Array { value = map(&a, |a| a * k); terms = inner(mode, &dy.view(), &a), times(mode, &dy.view(), k); }
    div(a: Array, k: Number) -> Array {
        value = map(&a, |a| a / k);
        terms = times(mode, &dy.view(), k.recip()), inner(mode, &dy.view(), &map(&a, |a| -(a / k) / k).view());
    }
    div(k: Number, a: Array) -> Array {
        value = map(&a, |a| k / a);
        terms = inner(mode, &dy.view(), &map(&a, S::recip).view()), updated(dy, &a, |dy, a| mode.chain(dy, -(k / a) / a));
    }

    dot(a: Array, b: Array) -> Number {
        dot(da, db) = inner(mode, &da, &b) + inner(mode, &a, &db);
        terms = times(mode, &b, dy), times(mode, &a, dy);
    }
    dot(a: Array, b: Array) -> Array {
        dot(da, db) = product_dot(mode, y.shape(), [a.view(), b.view(), da.view(), db.view()]);
        sums(da, db) = product_back(mode, [a.view(), b.view()], dy, da, db);
    }

    sum(a: Array) -> Number { linear = a.sum(); terms = everywhere(dy, &a); }
    mean(a: Array) -> Number { linear = a.sum() / count(a.len()); terms = everywhere(dy / count(a.len()), &a); }
    sum_axis(a: Array, axis: Passive<Axis>) -> Array { linear = a.sum_axis(axis); terms = repeated(dy, axis, a.shape(), 1), None; }
    mean_axis(a: Array, axis: Passive<Axis>) -> Array {
        linear = a.sum_axis(axis).mapv_into(|sum| sum / count(a.len_of(axis)));
        terms = repeated(dy, axis, a.shape(), a.len_of(axis)), None;
    }
    var(a: Array, fewer: Number) -> Number {
        value = variance_gradient(&a, fewer).1 * (count::<S>(a.len()) - fewer);
        terms = times(mode, &variance_gradient(&a, fewer).0.view(), dy), mode.chain(dy, variance_gradient(&a, fewer).1);
    }
    #[reads(BOTH)]
    std(a: Array, fewer: Number) -> Number {
        value = (variance_gradient(&a, fewer).1 * (count::<S>(a.len()) - fewer)).sqrt();
        terms = times(mode, &variance_gradient(&a, fewer).0.view(), mode.chain(dy, (y + y).recip())),
            mode.chain(mode.chain(dy, (y + y).recip()), variance_gradient(&a, fewer).1);
    }

    #[reads(RESULT)]
    exp(a: Array) -> Array {
        dot(da) = zip(&da, &y, |da, y| mode.chain(da, y));
        terms = updated(dy, &y, |dy, y| mode.chain(dy, y));
    }
    pow2(a: Array) -> Array { value = map(&a, |a| a * a); terms = updated(dy, &a, |dy, a| mode.chain(dy, a + a)); }
    powi(a: Array, n: Passive<i32>) -> Array {
        value = map(&a, |a| a.powi(n));
        terms = updated(dy, &a, |dy, a| prim::powi(Dual::new(a, dy), n).slope), None;
    }
    powf(a: Array, p: Number) -> Array {
        value = map(&a, |a| a.powf(p));
        terms = zip(&a, &dy.view(), |a, dy| prim::powf(Dual::new(a, dy), Dual::constant(p)).slope),
            zip(&a, &dy.view(), |a, dy| prim::powf(Dual::constant(a), Dual::new(p, dy)).slope).sum();
    }
    clamp(a: Array, low: Number, high: Number) -> Array {
        value = map(&a, |a| prim::clamp(a, low, high));
        terms = zip(&a, &dy.view(), |a, dy| prim::clamp(Dual::new(a, dy), Dual::constant(low), Dual::constant(high)).slope),
            zip(&a, &dy.view(), |a, dy| if a < low { dy } else { S::zero() }).sum(),
            zip(&a, &dy.view(), |a, dy| if a > high { dy } else { S::zero() }).sum();
    }
}

/// The functions that apply a row of the rule table to each element.
macro_rules! elementwise {
    ($($row:ident)*) => {
        rules! { |mode, y, dy| $(
            $row(a: Array) -> Array {
                dot(da) = zip(&a, &da, |a, da| prim::$row(Dual::new(a, da)).slope);
                terms = updated(dy, &a, |dy, a| prim::$row(Dual::new(a, dy)).slope);
            }
        )*}
    };
}
elementwise!(abs recip sqrt cbrt exp_m1 ln ln_1p log2 log10 sin cos tan sinh cosh tanh relu sigmoid);
