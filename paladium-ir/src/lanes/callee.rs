//! A function's sweeps for a caller that runs in lanes.
//!
//! The caller gives floats in lanes, and integers that all lanes share. It holds each slice of floats as it likes,
//! unless the function writes to it.

use std::collections::{BTreeMap, HashMap};

use super::forms::{Form, Forms, is_named};
use super::widen::Widener;
use super::{LaneCall, Obstacle, batches};
use crate::forward::dotted;
use crate::reverse::{Extremes, untuned};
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
    /// For each of the three, the dots of the parameters, the slots, the seed and the result, if it has dots.
    pub dots: Option<[HashMap<Var, Var>; 3]>,
    /// The calls that they make.
    pub calls: Vec<LaneCall>,
}

/// The sweeps of `function` in lanes, without dots and with them.
pub fn sweeps(function: &mut Function) -> (Result<LaneSweeps, Obstacle>, Option<LaneSweeps>) {
    if let Err(obstacle) = may_take_lanes(function) {
        return (Err(obstacle), None);
    }
    let body = function.body.clone();
    let untidy = untuned(function, Extremes::AsWritten);
    let mut sweeps = untidy.clone();
    sweeps.tidy(&mut function.vars);
    let plain = in_lanes(function, sweeps, None);
    let with_dots = (plain.is_ok() && untidy.without_checkpoints.is_none()).then(|| {
        let [forward, backward, joint] =
            [&untidy.forward, &untidy.backward, &untidy.joint].map(|sweep| dotted(function, &untidy, sweep, None));
        let sweeps = Sweeps { forward: forward.block, backward: backward.block, joint: joint.block, ..untidy };
        in_lanes(function, sweeps, Some([forward.dots, backward.dots, joint.dots])).ok()
    });
    function.body = body;
    (plain, with_dots.flatten())
}

/// Refuses a function whose signature has no form in lanes.
fn may_take_lanes(function: &Function) -> Result<(), Obstacle> {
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
fn in_lanes(
    function: &mut Function,
    mut sweeps: Sweeps,
    dots: Option<[HashMap<Var, Var>; 3]>,
) -> Result<LaneSweeps, Obstacle> {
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
    let dots = dots.map(|all| {
        all.map(|dots| {
            let in_lanes = |(var, dot): (Var, Var)| {
                let (own, twin) = (renamed[&var], vars.twin(dot));
                forms.raise(twin, forms.of(own));
                renamed.insert(dot, twin);
                (own, twin)
            };
            dots.into_iter().collect::<BTreeMap<_, _>>().into_iter().map(in_lanes).collect()
        })
    });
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
    Ok(LaneSweeps { params, result, sweeps, dots, calls: widener.calls.into_iter().map(|(call, _)| call).collect() })
}

/// Refuses a sweep whose types only the scalar sweeps' witnesses carry.
pub fn check_types(vars: &Vars, block: &Block) -> Result<(), Obstacle> {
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
