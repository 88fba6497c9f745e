//! Floats in a register, and the portable stand-ins for one.
//!
//! A vector is only ever made on a CPU that has its instructions, so each operation starts from one that exists.

use core::ops::{Add, Div, Mul, Neg, Sub};

#[cfg(not(feature = "std"))]
#[allow(unused_imports, reason = "another crate may bring in `std`")]
use crate::methods::*;

/// Floats that are worked on together.
pub trait Vector:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    /// One of them.
    type Item: Copy;

    /// The sum of the items, added by halves.
    fn total(self) -> Self::Item;

    /// The total of each of four vectors.
    fn totals(vectors: [Self; 4]) -> [Self::Item; 4];

    /// This vector, with as many of `items` as fit in place of its first ones.
    fn filled(self, items: &[Self::Item]) -> Self;

    /// Writes as many of its first items as fit.
    fn spill(self, items: &mut [Self::Item]);
}

/// What the elementary functions need of `f64`s. The operations from `and` on are on their bits.
pub trait Doubles: Vector<Item = f64> {
    /// A vector of this kind, full of `value`.
    fn splat(self, value: f64) -> Self;

    /// `self * b + c`, rounded once if the CPU can do that.
    fn mul_add(self, b: Self, c: Self) -> Self;

    /// Whether no item is above its `bound`, and none is NaN.
    fn is_at_most(self, bound: Self) -> bool;

    /// `then` where the sign bit is set, and `otherwise` elsewhere.
    fn if_negative(self, then: Self, otherwise: Self) -> Self;

    /// `&`.
    fn and(self, other: Self) -> Self;

    /// `^`.
    fn xor(self, other: Self) -> Self;

    /// `+`, wrapping.
    fn add_bits(self, other: Self) -> Self;

    /// `<<`.
    fn shift_left(self, count: i32) -> Self;

    /// `>>`, bringing in zeros.
    fn shift_right(self, count: i32) -> Self;
}

/// Implements the operators for a type, from a formula for each.
macro_rules! operators {
    ([$($generics:tt)*] $vector:ty, |$a:ident, $b:ident| $add:expr, $sub:expr, $mul:expr, $div:expr, $neg:expr) => {
        operators!(@binary [$($generics)*] $vector, $a $b Add add $add);
        operators!(@binary [$($generics)*] $vector, $a $b Sub sub $sub);
        operators!(@binary [$($generics)*] $vector, $a $b Mul mul $mul);
        operators!(@binary [$($generics)*] $vector, $a $b Div div $div);

        impl<$($generics)*> core::ops::Neg for $vector {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                let Self($a) = self;
                Self($neg)
            }
        }
    };
    (@binary [$($generics:tt)*] $vector:ty, $a:ident $b:ident $operator:ident $name:ident $result:expr) => {
        impl<$($generics)*> core::ops::$operator for $vector {
            type Output = Self;

            #[inline(always)]
            fn $name(self, Self($b): Self) -> Self {
                let Self($a) = self;
                Self($result)
            }
        }
    };
}
#[cfg(target_arch = "x86_64")]
pub(super) use operators;

/// One float. `FUSES` says that the code is compiled for a CPU on which `mul_add` is an instruction.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct One<T, const FUSES: bool>(pub(super) T);

operators!([T: num_traits::Float, const FUSES: bool] One<T, FUSES>, |a, b| a + b, a - b, a * b, a / b, -a);

impl<T: num_traits::Float, const FUSES: bool> Vector for One<T, FUSES> {
    type Item = T;

    #[inline(always)]
    fn total(self) -> T {
        self.0
    }

    #[inline(always)]
    fn totals([a, b, c, d]: [Self; 4]) -> [T; 4] {
        [a.0, b.0, c.0, d.0]
    }

    #[inline(always)]
    fn filled(self, items: &[T]) -> Self {
        if let [first, ..] = items { One(*first) } else { self }
    }

    #[inline(always)]
    fn spill(self, items: &mut [T]) {
        if let [first, ..] = items {
            *first = self.0;
        }
    }
}

/// Defines methods that each have one expression for a body, and are always inlined.
macro_rules! methods {
    ($($name:ident($($parameters:tt)*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name($($parameters)*) -> $result {
            $body
        }
    )*};
}
#[cfg(target_arch = "x86_64")]
pub(super) use methods;

impl<const FUSES: bool> Doubles for One<f64, FUSES> {
    methods! {
        splat(self, value: f64) -> Self = One(value);
        mul_add(self, b: Self, c: Self) -> Self = if FUSES { One(self.0.mul_add(b.0, c.0)) } else { self * b + c };
        is_at_most(self, bound: Self) -> bool = self.0 <= bound.0;
        if_negative(self, then: Self, otherwise: Self) -> Self =
            core::hint::select_unpredictable(self.0.is_sign_negative(), then, otherwise);
        and(self, other: Self) -> Self = One(f64::from_bits(self.0.to_bits() & other.0.to_bits()));
        xor(self, other: Self) -> Self = One(f64::from_bits(self.0.to_bits() ^ other.0.to_bits()));
        add_bits(self, other: Self) -> Self = One(f64::from_bits(self.0.to_bits().wrapping_add(other.0.to_bits())));
        shift_left(self, count: i32) -> Self = One(f64::from_bits(self.0.to_bits() << count));
        shift_right(self, count: i32) -> Self = One(f64::from_bits(self.0.to_bits() >> count));
    }
}

/// Two vectors as one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Two<V>([V; 2]);

/// The pair of the results of a method on each half.
macro_rules! halves {
    ($method:ident($first:expr $(, $other:expr)* $(; $shared:expr)?)) => {
        [$first[0].$method($($other[0],)* $($shared)?), $first[1].$method($($other[1],)* $($shared)?)]
    };
}

operators!(
    [V: Vector] Two<V>,
    |a, b| halves!(add(a, b)),
    halves!(sub(a, b)),
    halves!(mul(a, b)),
    halves!(div(a, b)),
    halves!(neg(a))
);

impl<V: Vector> Two<V> {
    /// How many items a half holds.
    const HALF: usize = size_of::<V>() / size_of::<V::Item>();
}

impl<V: Vector> Vector for Two<V> {
    type Item = V::Item;

    #[inline(always)]
    fn total(self) -> V::Item {
        (self.0[0] + self.0[1]).total()
    }

    #[inline(always)]
    fn totals([Two(a), Two(b), Two(c), Two(d)]: [Self; 4]) -> [V::Item; 4] {
        V::totals([a[0] + a[1], b[0] + b[1], c[0] + c[1], d[0] + d[1]])
    }

    #[inline(always)]
    fn filled(self, items: &[V::Item]) -> Self {
        let Two([low, high]) = self;
        Two(match items.split_at_checked(Self::HALF) {
            Some((first, rest)) => [low.filled(first), high.filled(rest)],
            None => [low.filled(items), high],
        })
    }

    #[inline(always)]
    fn spill(self, items: &mut [V::Item]) {
        self.0[0].spill(items);
        if let Some(rest) = items.get_mut(Self::HALF..) {
            self.0[1].spill(rest);
        }
    }
}

impl<V: Doubles> Doubles for Two<V> {
    methods! {
        splat(self, value: f64) -> Self = Two(halves!(splat(self.0; value)));
        mul_add(self, b: Self, c: Self) -> Self = Two(halves!(mul_add(self.0, b.0, c.0)));
        is_at_most(self, bound: Self) -> bool = self.0[0].is_at_most(bound.0[0]) & self.0[1].is_at_most(bound.0[1]);
        if_negative(self, then: Self, otherwise: Self) -> Self = Two(halves!(if_negative(self.0, then.0, otherwise.0)));
        and(self, other: Self) -> Self = Two(halves!(and(self.0, other.0)));
        xor(self, other: Self) -> Self = Two(halves!(xor(self.0, other.0)));
        add_bits(self, other: Self) -> Self = Two(halves!(add_bits(self.0, other.0)));
        shift_left(self, count: i32) -> Self = Two(halves!(shift_left(self.0; count)));
        shift_right(self, count: i32) -> Self = Two(halves!(shift_right(self.0; count)));
    }
}
