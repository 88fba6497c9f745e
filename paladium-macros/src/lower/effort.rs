//! Holds lowering to the limits, which inlining can exceed however short the source is.

use std::cell::{Cell, OnceCell};

use paladium_ir::Block;
use proc_macro2::Span;
use quote::ToTokens;

use super::{Fail, Lowerer, Res};
use crate::limits::{self, DEEPEST, DEEPEST_BRANCH, MOST_INLINED};

/// How far one attempt at lowering has gone.
pub struct Effort {
    depth: Cell<usize>,
    /// How many more expressions it may visit.
    left: Cell<usize>,
    excess: OnceCell<syn::Error>,
}

impl Effort {
    pub fn new(item: &syn::ItemFn) -> Effort {
        let left = MOST_INLINED + 4 * limits::count(item.block.to_token_stream());
        Effort { depth: Cell::new(0), left: Cell::new(left), excess: OnceCell::new() }
    }

    /// Goes `levels` deeper, unless a limit has been reached.
    pub fn enter(&self, levels: usize, span: Span) -> bool {
        if self.depth.get() + levels > DEEPEST {
            self.excess.get_or_init(|| limits::too_deep(span));
        } else if self.left.get() == 0 {
            let message = format!(
                "inlining the closures and iterators of this function adds more than {MOST_INLINED} expressions to it; \
                 make a closure that is called from several places a `#[differentiable]` function"
            );
            self.excess.get_or_init(|| syn::Error::new(span, message));
        } else if self.excess.get().is_none() {
            self.depth.update(|depth| depth + levels);
            self.left.update(|left| left - 1);
        }
        self.excess.get().is_none()
    }

    pub fn leave(&self, levels: usize) {
        self.depth.update(|depth| depth - levels);
    }
}

impl Lowerer {
    /// Runs `lower` this many `levels` deeper.
    pub(super) fn deeper<T>(&mut self, levels: usize, lower: impl FnOnce(&mut Self) -> Res<T>) -> Res<T> {
        if !self.effort.enter(levels, self.span) {
            return Err(Fail::Poisoned);
        }
        let result = lower(self);
        self.effort.leave(levels);
        result
    }

    /// Refuses the function that has been lowered, if it is past a limit.
    pub(super) fn check_effort(&mut self) -> syn::Result<()> {
        let message = format!(
            "this function has more than {DEEPEST_BRANCH} branches, `match` arms and early exits inside or after one \
             another; move some to a function of their own"
        );
        let too_branchy = || (branch_depth(&self.block) > DEEPEST_BRANCH).then(|| syn::Error::new(self.span, message));
        self.effort.excess.take().or_else(too_branchy).map_or(Ok(()), Err)
    }
}

/// How deep `block` nests once what follows each early exit has moved into a branch.
fn branch_depth(block: &Block) -> usize {
    block.iter().rfold(0, |rest, stmt| {
        let own = stmt.blocks().map(|inner| 1 + branch_depth(inner)).max().unwrap_or(0);
        own.max(rest + usize::from(own > 0 && stmt.may_exit()))
    })
}
