//! Which rule a method or a constructor has, and where the tangent of a field is.

use crate::generated::Callee;

/// A shape whose types have a function with the [`key`](crate::generated::key) `NAME`. See
/// [`Known`](crate::generated::Known).
pub trait Has<const NAME: u64> {
    type By;
    type Sweeps<const ARITY: usize>: Callee;
}

/// Lists the functions of a shape's types, by how they take or give `Self`. Each has the rule of its own name, or the
/// one after its `=`. With `= passive`, no derivative can flow through it.
macro_rules! names {
    ($generics:tt $shape:ty { $($by:ident: $($name:ident $(= $rule:ident)?),*;)* }) => {
        $($(names!(@one $generics $shape, $by $name $($rule)? $name);)*)*
    };
    (@one [$($generics:tt)*] $shape:ty, $by:ident $name:ident $rule:ident $($own:ident)?) => {
        impl<$($generics)*> $crate::foreign::names::Has<{ $crate::generated::key(stringify!($name)) }> for $shape {
            type By = $crate::generated::$by;
            type Sweeps<const ARITY: usize> = names!(@sweeps $rule ARITY);
        }
    };
    (@sweeps passive $arity:tt) => { $crate::generated::Plain<$arity, false> };
    (@sweeps $rule:ident $arity:tt) => {
        $crate::foreign::calls::Ruled<$crate::generated::Name<{ $crate::generated::key(stringify!($rule)) }>, $arity>
    };
}
pub(crate) use names;

/// Gives a type that has a shape the functions and the operators of that shape. The type may have the lifetime `'view`.
macro_rules! foreign_type {
    ([$($generics:tt)*] $ty:ty: $shape:ty, of $float:ty) => {
        by_reference!([$($generics)*] $ty, of $float);
        foreign_type!(@known [$($generics)*] $ty: $shape);
        operator!(['view, Op, Right: Differentiable, Y: Differentiable, $($generics)*] Op, $ty, Right => Y, of $float);
        operator!(['view, Op, Right: Differentiable, Y: Differentiable, $($generics)*] Op, &$ty, Right => Y, of $float);
        operator!(['view, Op, Right: Differentiable, $($generics)*] Op, assigning $ty, Right, of $float);
    };
    (@known [$($generics:tt)*] $ty:ty: $shape:ty $(, where $($bounds:tt)*)?) => {
        impl<'view, const NAME: u64, $($generics)*> $crate::generated::Known<NAME> for $ty
        where
            $shape: $crate::foreign::names::Has<NAME>,
            $($($bounds)*)?
        {
            type By = <$shape as $crate::foreign::names::Has<NAME>>::By;
            type Sweeps<const ARITY: usize> = <$shape as $crate::foreign::names::Has<NAME>>::Sweeps<ARITY>;
        }
    };
}
pub(crate) use foreign_type;

/// Says where a tangent keeps that of each field. Unless it says otherwise, in the field of the same name.
macro_rules! fields {
    ($generics:tt $tangent:ty, |$own:ident| $($name:ident: $part:ty $(= $place:expr)?),*) => {
        $(fields!(@one $generics $tangent, $own, $name: $part, $($place,)? $own.$name);)*
    };
    (@one [$($generics:tt)*] $tangent:ty, $own:ident, $name:ident: $part:ty, $place:expr $(, $default:expr)?) => {
        impl<const VARIANT: u64, $($generics)*> $crate::generated::Field<VARIANT, { $crate::generated::key(stringify!($name)) }>
            for $tangent
        {
            type Part = $part;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn part(&mut self) -> &mut $part {
                let $own = self;
                &mut $place
            }
        }
    };
}
pub(crate) use fields;
