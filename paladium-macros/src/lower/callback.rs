//! The function's own closure parameters. One that has a derivative is called under the contract, and its slot
//! reverses each of those calls.

use paladium_ir::{Expr, Kind, Var};
use quote::ToTokens;

use super::value::Val;
use super::{Hint, Lowerer, Res};
use crate::callback::Callback;
use crate::host::{CLOSURE, Target};
use crate::signature::Signature;
use crate::written::is_plainly_discrete;

/// A closure parameter.
pub struct Parameter {
    /// The variable that holds the closure, which is passive to the IR.
    pub var: Var,
    name: syn::Ident,
    signature: Callback,
}

impl Lowerer {
    /// The value of the parameter at `position`, if it is a closure.
    pub(super) fn closure_parameter(&mut self, signature: &Signature, position: usize) -> Option<Val> {
        let parameter = &signature.parameters[position];
        let (closure, name) = (parameter.closure.clone()?, parameter.name.clone());
        let is_wanted = parameter.wants_captures && !self.hindsight.has_plain_closures;
        if is_wanted || self.hindsight.callbacks.contains(&position) {
            self.host.callbacks.insert(position, vec![false; closure.inputs.len()]);
        }
        let ty = self.fresh(Kind::Opaque);
        let var = self.vars.add_mutable(&name.to_string(), ty);
        self.initialise(var, Expr::Atom(self.params[position].into()));
        self.callbacks.insert(position, Parameter { var, name, signature: closure });
        if signature.is_declared {
            self.pass_on(position);
        }
        Some(Val::Callback(position, CLOSURE.ident(0, parameter.name.span()).into_token_stream()))
    }

    /// Notes that code which cannot be seen may give the closure at `position` any differentiated values.
    pub(super) fn pass_on(&mut self, position: usize) {
        let active = self.callbacks[&position].signature.inputs.iter().map(|input| !is_plainly_discrete(input));
        self.host.callbacks.entry(position).and_modify(|args| *args = active.collect());
    }

    /// Calls `function`, which is the parameter at `position`.
    pub(super) fn call_back(&mut self, position: usize, function: Val, args: Vec<Val>, hint: Hint) -> Res<Val> {
        let Parameter { name, signature, .. } = &self.callbacks[&position];
        let (target, Callback { inputs, output, .. }) = (Target::Callback(position, name.clone()), signature.clone());
        if inputs.len() != args.len() {
            return self.refuse(format!("this takes {} arguments, but is given {}", inputs.len(), args.len()));
        }
        let mut vals = vec![function];
        for (arg, input) in args.into_iter().zip(&inputs) {
            let ty = self.written(input);
            vals.push(if self.vars.types.is_scalar(ty) { Val::Atom(self.scalar(arg, ty)?) } else { self.settle(arg)? });
        }
        let result = if self.host.callbacks.contains_key(&position) {
            self.call_function(target, vec![self.span; vals.len()], vals, hint)?
        } else {
            let is_needed = self.any_active(&vals);
            self.hindsight.callbacks.extend(is_needed.then_some(position));
            self.plain_call(vals.remove(0), vals)?
        };
        let (found, written) = (self.type_behind(&result), self.written(&output));
        self.vars.types.unify(found, written);
        Ok(result)
    }

    /// Notes which arguments of one call of the parameter at `position` are differentiated.
    pub(super) fn note_callback_arguments(&mut self, position: usize, active: &[bool]) {
        let args = self.host.callbacks.get_mut(&position).into_iter().flatten();
        args.zip(active).for_each(|(ever, now)| *ever |= now);
    }
}
