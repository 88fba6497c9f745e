//! Reverse-mode differentiation, from IR to IR.
//!
//! The reverse sweep never looks at state that has changed since it was read. Each value that it needs is
//! still in scope, is recomputed, or was saved when its block ended (`recall`, `frame`). Where a statement's
//! adjoint is known before it runs, its reverse follows at once and nothing is kept (`fuse`, `seed`).

mod adjoint;
mod call;
mod checkpoint;
mod closure;
mod control;
mod fate;
mod frame;
mod fuse;
mod recall;
mod seed;

use std::collections::HashMap;

use crate::activity::Activity;
use crate::forward::{DottedSweeps, forward};
use crate::{
    Block, Expr, Function, Kind, Mutability, Stmt, TangentInfo, Ty, Var, VarInfo, Vars, Wrapper, simplify, tune,
};
pub use fate::{Fate, LoopId};
use frame::{Definition, Frame, Keeping};

/// A function's sweeps, as blocks over the variables of the function.
#[derive(Clone)]
pub struct Sweeps {
    /// The tangent of the result, which holds its adjoint when a reverse sweep starts.
    pub seed: Var,
    /// What each parameter comes with.
    pub params: Vec<Companions>,
    /// Computes the result and fills the tape. It has the parameters and their `given` flags.
    pub forward: Block,
    /// Empties the tape and adds to the slots. It has `again`, `given`, the slots and the seed.
    pub backward: Block,
    /// Does both. It has the parameters, the slots and the seed.
    pub joint: Block,
    /// When `joint` may stand in for the other two.
    pub conditions: Conditions,
    /// What has become of each loop in `joint`.
    pub fates: HashMap<LoopId, Fate>,
    /// If the function has `#[checkpoint]` loops, the same sweeps with those taped whole.
    pub(crate) without_checkpoints: Option<Box<Sweeps>>,
}

/// The variables that accompany a parameter in the sweeps.
#[derive(Clone, Copy)]
pub struct Companions {
    /// Whether the backward sweep gets the argument again.
    pub given: Var,
    /// That argument, in an `Option`.
    pub again: Var,
    /// The tangent that the derivative is added to, if the parameter is active.
    pub slot: Option<Var>,
}

/// What a joint sweep relies on.
#[derive(Clone, Copy, Default)]
pub struct Conditions {
    /// It spends time in proportion to the size of its arguments, so it must not be called from a loop.
    pub once: bool,
    /// It guesses that buffers carry nothing between iterations, so the caller must be able to start again.
    pub speculates: bool,
}

impl Sweeps {
    /// `forward`, `backward` and `joint`.
    pub(crate) fn blocks_mut(&mut self) -> [&mut Block; 3] {
        [&mut self.forward, &mut self.backward, &mut self.joint]
    }

    /// Runs the passes that serve scalars and lanes alike.
    pub(crate) fn tidy(&mut self, vars: &mut Vars) {
        let seed = self.seed;
        self.blocks_mut().into_iter().for_each(|block| tune::tidy(vars, block, seed));
    }
}

/// How a running maximum or minimum is differentiated.
#[derive(Clone, Copy, PartialEq)]
pub enum Extremes {
    /// Behind a branch, so that only its winners are reversed.
    SkipLosers,
    /// With no branch.
    AsWritten,
}

/// Differentiates `function`, adding the sweeps' variables to it.
pub fn reverse(function: &mut Function) -> Sweeps {
    let sweeps = untuned(function, Extremes::SkipLosers);
    tuned(function, sweeps)
}

/// The same, and those sweeps differentiated in forward mode.
pub fn reverse_with_dots(function: &mut Function) -> (Sweeps, DottedSweeps) {
    let sweeps = untuned(function, Extremes::SkipLosers);
    let dotted = forward(function, &sweeps, None);
    (tuned(function, sweeps), dotted)
}

/// The joint sweep alone, its seed, and each parameter's slot, for a target that cannot allocate. The sweep uses the tape
/// as a stack of scalars, and makes no tangent for a slice.
pub fn reverse_without_heap(function: &mut Function) -> (Block, Var, Vec<Option<Var>>) {
    simplify::prepare(&mut function.vars, &mut function.body);
    let (activity, vars) = (Activity::of(function), &mut function.vars);
    let seed = tangent_var(vars, function.result, false);
    let slots: Vec<_> = function.params.iter().map(|param| companions(vars, param.var, param.active).slot).collect();
    let mut reverser =
        Reverser { may_speculate: false, has_heap: false, ..Reverser::new(vars, &function.body, activity) };
    reverser.tangents.insert(function.result, seed);
    reverser.tangents.extend(function.params.iter().zip(&slots).filter_map(|(param, &slot)| Some((param.var, slot?))));
    (reverser.block(&function.body, Keeping::Scope, None).forward, seed, slots)
}

fn tuned(function: &mut Function, mut sweeps: Sweeps) -> Sweeps {
    sweeps.tidy(&mut function.vars);
    sweeps.blocks_mut().into_iter().for_each(|block| tune::shape(&mut function.vars, block));
    sweeps
}

/// The sweeps as the transform leaves them.
pub fn untuned(function: &mut Function, extremes: Extremes) -> Sweeps {
    let mut aborting = function.body.clone();
    simplify::abort_on_failure(&mut aborting);
    let (split_body, joint_body) = (function.body.clone(), aborting);

    let seed = tangent_var(&mut function.vars, function.result, false);
    let params: Vec<Companions> =
        function.params.clone().iter().map(|param| companions(&mut function.vars, param.var, param.active)).collect();

    let sweep = |function: &mut Function, body: Block, keeping: Keeping, checkpoints: bool| {
        function.body = body;
        simplify::prepare(&mut function.vars, &mut function.body);
        if extremes == Extremes::SkipLosers {
            simplify::skip_losers(&mut function.vars, &mut function.body);
        }
        let activity = Activity::of(function);
        let mut reverser = Reverser::new(&mut function.vars, &function.body, activity);
        reverser.may_speculate = function.may_repeat;
        reverser.checkpoints = checkpoints;
        reverser.tangents.insert(function.result, seed);
        for (param, companions) in function.params.iter().zip(&params) {
            reverser.tangents.extend(companions.slot.map(|slot| (param.var, slot)));
            if keeping == Keeping::Tape {
                reverser.supplied.insert(param.var, *companions);
            }
        }
        let pair = reverser.block(&function.body, keeping, None);
        (pair, reverser.conditions, reverser.fates)
    };
    let sweeps = |function: &mut Function, checkpoints: bool| {
        let (Pair { forward: joint, .. }, conditions, fates) =
            sweep(function, joint_body.clone(), Keeping::Scope, checkpoints);
        let (Pair { forward, backward }, ..) = sweep(function, split_body.clone(), Keeping::Tape, checkpoints);
        Sweeps { seed, params: params.clone(), forward, backward, joint, conditions, fates, without_checkpoints: None }
    };
    let without_checkpoints = (!function.vars.checkpoints.is_empty()).then(|| Box::new(sweeps(function, false)));
    Sweeps { without_checkpoints, ..sweeps(function, true) }
}

fn companions(vars: &mut Vars, param: Var, active: bool) -> Companions {
    let (name, ty) = (vars[param].name.clone().unwrap_or_default(), vars[param].ty);
    let named = |vars: &mut Vars, suffix: &str, ty: Ty| {
        let var = vars.add(ty);
        vars[var].name = Some(format!("{name}_{suffix}"));
        var
    };
    let optional = vars.types.add(Kind::Maybe(ty, Wrapper::Option));
    let slot = active.then(|| {
        let slot = tangent_var(vars, param, true);
        // A float always has somewhere to go, and an output is always wanted.
        if !vars.is_float(param) && !matches!(vars.types.kind(ty), Kind::Ref(_, Mutability::Mutable)) {
            let wanted = Some(named(vars, "wanted", Ty::BOOL));
            vars[slot].tangent = Some(TangentInfo { of: param, borrowed: true, wanted });
        }
        slot
    });
    Companions { given: named(vars, "given", Ty::BOOL), again: named(vars, "again", optional), slot }
}

/// A new variable for a tangent of `of`.
fn tangent_var(vars: &mut Vars, of: Var, borrowed: bool) -> Var {
    vars.push(VarInfo {
        name: vars[of].name.as_ref().map(|name| format!("d{name}")),
        ty: vars[of].ty,
        mutable: true,
        is_view: false,
        annotation: None,
        tangent: Some(TangentInfo { of, borrowed, wanted: None }),
    })
}

/// The two sweeps of some statements.
#[derive(Default)]
struct Pair {
    forward: Block,
    backward: Block,
}

/// The state of one transform. It visits statements from last to first.
struct Reverser<'a> {
    vars: &'a mut Vars,
    activity: Activity,
    /// The blocks that are open, outermost first.
    frames: Vec<Frame<'a>>,
    /// Where the variables of the open blocks are defined.
    definitions: HashMap<Var, Definition<'a>>,
    /// The variable that holds each variable's adjoint, once it has one.
    tangents: HashMap<Var, Var>,
    /// The parameters that the caller may supply again, in a split sweep.
    supplied: HashMap<Var, Companions>,
    /// For a variable that may hold a borrow, the variables that it may come from.
    lenders: HashMap<Var, Vec<Var>>,
    conditions: Conditions,
    may_speculate: bool,
    /// Whether the sweeps may keep sequences: columns and snapshots on the tape, and tangents of their own for slices.
    has_heap: bool,
    /// Whether statements may be fused, as they may not in the second run of a loop.
    fuses: bool,
    /// Whether `#[checkpoint]` is heeded.
    checkpoints: bool,
    fates: HashMap<LoopId, Fate>,
}

impl<'a> Reverser<'a> {
    fn new(vars: &'a mut Vars, body: &Block, activity: Activity) -> Self {
        let mut lenders: HashMap<Var, Vec<Var>> = HashMap::new();
        let may_borrow = |var: &Var| vars.types.may_borrow(vars[*var].ty);
        for stmt in body {
            stmt.walk(&mut |stmt| {
                let is_compound = stmt.blocks().next().is_some() && stmt.closures().is_empty();
                if is_compound || matches!(stmt, Stmt::Let(_, Expr::Clone(_))) {
                    return;
                }
                let mut sources = Vec::new();
                stmt.mentions(&mut |var| sources.push(var));
                for target in stmt.defined().iter().copied().chain(stmt.written(vars)).filter(may_borrow) {
                    lenders.entry(target).or_default().extend(sources.iter().filter(|&&source| source != target));
                }
            });
        }
        Reverser {
            vars,
            activity,
            frames: Vec::new(),
            definitions: HashMap::new(),
            tangents: HashMap::new(),
            supplied: HashMap::new(),
            lenders,
            conditions: Conditions::default(),
            may_speculate: true,
            has_heap: true,
            fuses: true,
            checkpoints: true,
            fates: HashMap::new(),
        }
    }
}
