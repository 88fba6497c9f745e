//! Reaching the tangent of a field, whose struct the macro cannot see.

use alloc::boxed::Box;

/// The number that stands for the name of a field or a variant.
pub const fn key(name: &str) -> u64 {
    let (mut hash, mut rest) = (0xcbf2_9ce4_8422_2325_u64, name.as_bytes());
    while let [byte, others @ ..] = rest {
        hash = (hash ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
        rest = others;
    }
    hash
}

/// The tangent of a passive field and of every part of one. It takes any adjoint, and keeps none.
#[derive(Clone, Copy)]
pub struct Sink;

impl<T> core::ops::AddAssign<T> for Sink {
    #[inline(always)]
    fn add_assign(&mut self, _: T) {}
}

impl<T> core::ops::SubAssign<T> for Sink {
    #[inline(always)]
    fn sub_assign(&mut self, _: T) {}
}

/// A [`Sink`], which needs no memory.
#[inline(always)]
pub fn sink<'a>() -> &'a mut Sink {
    Box::leak(Box::new(Sink))
}

/// A tangent with a part for the field whose [`key`] is `NAME`. Only an enum's looks at `VARIANT`.
#[diagnostic::on_unimplemented(
    message = "Paladium cannot find this field in the tangent `{Self}`",
    note = "the field must belong to a type with `#[derive(Differentiable)]`, and not be reached through `Deref`"
)]
pub trait Field<const VARIANT: u64, const NAME: u64> {
    /// The field's tangent, or [`Sink`].
    type Part;

    /// That part. An enum's tangent first turns to `VARIANT`, with zeros, if it is at another.
    fn part(&mut self) -> &mut Self::Part;
}

/// One field's tangent.
#[inline(always)]
pub fn field<const VARIANT: u64, const NAME: u64, D: Field<VARIANT, NAME>>(tangent: &mut D) -> &mut D::Part {
    tangent.part()
}

macro_rules! sinks {
    ($($empty:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<const VARIANT: u64, const NAME: u64> Field<VARIANT, NAME> for $empty {
            type Part = Sink;

            #[inline(always)]
            fn part(&mut self) -> &mut Sink {
                sink()
            }
        }
    )*};
}
sinks!(Sink, ());

macro_rules! tuple {
    ($($part:ident $at:tt)+) => {
        tuple!(@each [$($part)+] $($part $at)+);
    };
    (@each $all:tt $($part:ident $at:tt)+) => {
        $(tuple!(@one $all $part $at);)+
    };
    (@one [$($all:ident)+] $part:ident $at:tt) => {
        #[diagnostic::do_not_recommend]
        impl<const VARIANT: u64, $($all),+> Field<VARIANT, { key(stringify!($at)) }> for ($($all,)+) {
            type Part = $part;

            #[inline(always)]
            fn part(&mut self) -> &mut $part {
                &mut self.$at
            }
        }
    };
}
super::for_tuples!(tuple);
