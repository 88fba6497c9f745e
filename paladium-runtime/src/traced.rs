//! A value together with its gradient.

/// A value, and its gradient under the names of the inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Traced<V, G> {
    /// What the function or expression computed.
    pub value: V,
    /// The derivative of `value` in each input.
    pub grads: G,
}
