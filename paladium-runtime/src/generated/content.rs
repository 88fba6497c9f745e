//! Whether a tangent has room for a derivative, as a type, so that rustc can refuse what would lose one.

use super::Sink;
use crate::Tangent;

/// [`Floats`] or [`Empty`].
pub trait Content {
    /// The content of two tangents together.
    type Or<C: Content>: Content;
    /// What is left where both must have floats.
    type And<C: Content>: Content;
}

/// The content of a tangent that may hold a derivative.
pub enum Floats {}

/// The content of a tangent that cannot.
pub enum Empty {}

impl Content for Floats {
    type Or<C: Content> = Floats;
    type And<C: Content> = C;
}

impl Content for Empty {
    type Or<C: Content> = C;
    type And<C: Content> = Empty;
}

/// A tangent, or what stands for a part of one.
pub trait Holds {
    /// Whether it has room for a derivative.
    type Content: Content;
}

impl<D: Tangent> Holds for D {
    type Content = D::Content;
}

impl<D: Holds> Holds for [D] {
    type Content = D::Content;
}

impl Holds for Sink {
    type Content = Empty;
}

/// The content of all of these tangents together.
macro_rules! content_of {
    () => { $crate::generated::Empty };
    ($first:ident $($other:ident)*) => {
        <$first::Content as $crate::generated::Content>::Or<$crate::generated::content_of!($($other)*)>
    };
}
pub(crate) use content_of;
