//! A closure beside its gradient: what a function takes in place of a closure that it puts in `grad!`.

/// A closure that has a gradient.
#[diagnostic::on_unimplemented(
    message = "the function takes the gradient of this closure, and a plain closure has none",
    label = "Paladium cannot see this closure's code",
    note = "make the call inside a `#[differentiable]` function, and write the closure there"
)]
pub trait Sloped {
    /// The closure.
    type Value;
    /// The closure that gives its gradient.
    type Slope;

    /// Both of them.
    fn parts(&self) -> (&Self::Value, &Self::Slope);
}

/// A closure and the closure that gives its gradient.
#[derive(Clone, Copy)]
pub struct WithSlope<Value, Slope>(pub Value, pub Slope);

#[diagnostic::do_not_recommend]
impl<Value, Slope> Sloped for WithSlope<Value, Slope> {
    type Value = Value;
    type Slope = Slope;

    #[inline(always)]
    fn parts(&self) -> (&Value, &Slope) {
        (&self.0, &self.1)
    }
}

#[diagnostic::do_not_recommend]
impl<S: Sloped> Sloped for &S {
    type Value = S::Value;
    type Slope = S::Slope;

    #[inline(always)]
    fn parts(&self) -> (&S::Value, &S::Slope) {
        S::parts(self)
    }
}
