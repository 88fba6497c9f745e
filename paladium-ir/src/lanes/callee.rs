//! A function's sweeps for a caller that runs in lanes.
//!
//! The caller gives floats in lanes, and integers that all lanes share. It holds each slice of floats as it likes,
//! unless the function writes to it.

use std::collections::HashMap;

use super::forms::{Form, Forms, is_named};
use super::widen::Widener;
use super::{LaneCall, Obstacle, batches};
use crate::tune::take_plain_views;
use crate::{Block, Companions, Function, Kind, Mutability, Storage, Sweeps, Ty, Var, Vars, contains};

/// The sweeps of a function in lanes.
pub struct LaneSweeps {
    /// The parameters.
    pub params: Vec<Var>,
    /// The variable that holds the result, which the sweeps do not define.
    pub result: Var,
    /// The sweeps. If `joint` has conditions, it is empty.
    pub sweeps: Sweeps,
    /// The calls that they make.
    pub calls: Vec<LaneCall>,
}

/// Refuses a function whose signature has no form in lanes.
pub fn may_take_lanes(function: &Function) -> Result<(), Obstacle> {
    let (vars, result) = (&function.vars, function.vars[function.result].ty);
    let gives_float = vars.types.is_float(result) && is_named(&vars.types, result);
    let is_unit = *vars.types.kind(result) == Kind::Tuple(Vec::new());
    let takes = |(position, param): (usize, &crate::Param)| form_of(vars, position, vars[param.var].ty).is_some();
    match function.params.iter().enumerate().all(takes) {
        true if gives_float || is_unit => Ok(()),
        true => Err("it returns more than one float"),
        false => Err("it takes more than floats, integers and slices of them"),
    }
}

fn form_of(vars: &Vars, position: usize, ty: Ty) -> Option<Form> {
    let types = &vars.types;
    let (scalar, form) = match *types.kind(ty) {
        Kind::Ref(target, mutability) => match (types.kind(target), mutability) {
            (&Kind::Seq(item, Storage::Slice | Storage::Vec), Mutability::Shared) => (item, Form::Like(position)),
            (&Kind::Seq(item, Storage::Slice), Mutability::Mutable) if types.is_float(item) => (item, Form::Lanes),
            _ => return None,
        },
        _ => (ty, Form::Lanes),
    };
    is_named(types, scalar).then_some(if types.is_float(scalar) { form } else { Form::Shared })
}

/// `sweeps` in lanes. They are those of `function`, without views, and it [`may_take_lanes`].
pub fn in_lanes(function: &mut Function, mut sweeps: Sweeps) -> Result<LaneSweeps, Obstacle> {
    let (vars, mut forms, mut renamed) = (&mut function.vars, Forms::default(), HashMap::new());
    let mut own = |vars: &mut Vars, var: Var, form: Form| {
        let twin = *renamed.entry(var).or_insert(vars.twin(var));
        forms.raise(twin, form);
        twin
    };
    let mut params = Vec::new();
    for (position, (param, Companions { again, slot, .. })) in
        function.params.iter().zip(&mut sweeps.params).enumerate()
    {
        let form = form_of(vars, position, vars[param.var].ty).unwrap_or_default();
        params.push(own(vars, param.var, form));
        (*again, *slot) = (own(vars, *again, form), slot.map(|slot| own(vars, slot, form)));
    }
    let form = if vars.is_float(function.result) { Form::Lanes } else { Form::Shared };
    let result = own(vars, function.result, form);
    sweeps.seed = own(vars, sweeps.seed, form);
    if sweeps.conditions.once || sweeps.conditions.speculates {
        sweeps.joint.clear();
    }

    let first_local = vars.count();
    let mut blocks = sweeps.blocks_mut();
    for block in &mut blocks {
        **block = vars.duplicate(block, &mut renamed.clone());
        take_plain_views(vars, block);
        check_types(vars, block)?;
        forms.infer(vars, block);
    }
    let is_reassigned = |var: &Var| {
        matches!(forms.of(*var), Form::Like(_)) && blocks[0].iter().any(|stmt| stmt.written(vars).contains(var))
    };
    let keeps_form = |(position, (param, own)): (usize, (&crate::Param, &Var))| {
        form_of(vars, position, vars[param.var].ty) == Some(forms.of(*own)) && !is_reassigned(own)
    };
    if !function.params.iter().zip(&params).enumerate().all(keeps_form) {
        return Err("it assigns to a parameter");
    }
    let mut widener = Widener::new(vars, forms, first_local)?;
    for block in blocks.into_iter().filter(|block| !block.is_empty()) {
        *block = [widener.header.clone(), widener.block(std::mem::take(block))?].concat();
        batches::batch(widener.vars, block);
    }
    Ok(LaneSweeps { params, result, sweeps, calls: widener.calls.into_iter().map(|(call, _)| call).collect() })
}

/// Refuses a sweep whose types only the scalar sweeps' witnesses carry.
fn check_types(vars: &Vars, block: &Block) -> Result<(), Obstacle> {
    let is_unnamed = |ty: Ty| vars.types.is_scalar(ty) && !is_named(&vars.types, ty);
    let has_unnamed = contains(block, |stmt| {
        let mut found = stmt.defined().iter().any(|&var| is_unnamed(vars[var].ty));
        if matches!(stmt, crate::Stmt::Call(_)) {
            return found;
        }
        stmt.uses(&mut |used| found |= matches!(used, crate::Use::Atom(&atom) if is_unnamed(vars.atom_ty(atom))));
        found
    });
    if has_unnamed { Err("it has a number whose type is written nowhere") } else { Ok(()) }
}
