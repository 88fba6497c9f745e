//! Forward-mode differentiation, from IR to IR.
//!
//! The transform gives each variable that needs one a *dot*: its derivative along one direction. It is applied to the
//! sweeps that [`reverse`](crate::reverse()) makes. The dotted forward sweep is forward mode when it records nothing, and
//! the three together are second order.
//!
//! A dot is a tangent, which grows lazily, or for a float that is set once just another float. The dots of what a
//! sweep saves go on a tape of their own, in the same order.

mod activity;
mod call;
mod closure;
mod place;
mod spread;
mod stmt;
mod tape;

use std::collections::{HashMap, HashSet};

use crate::activity::Activity;
use crate::partial::Signed;
use crate::{
    Block, Function, Kind, Mutability, Stmt, Sweep, Sweeps, TangentInfo, Ty, Var, VarInfo, Vars, contains, tune,
};

/// A sweep that computes dots too.
pub struct DottedSweep {
    /// Its statements.
    pub block: Block,
    /// The dots of the parameters, the slots, the seed and the result, which the sweep does not declare.
    pub dots: HashMap<Var, Var>,
}

/// A function's sweeps, differentiated in forward mode.
pub struct DottedSweeps {
    /// The forward sweep, along any number of directions.
    pub forward: DottedSweep,
    /// The backward sweep, along one.
    pub backward: DottedSweep,
    /// The joint sweep, along one, unless it would be no faster than the other two.
    pub joint: Option<DottedSweep>,
    /// The variables that `forward` has besides.
    pub spread: Spread,
}

/// How the forward sweep goes along several directions.
pub struct Spread {
    /// Whether a backward sweep will follow. If not, every `given` flag must be set.
    pub records: Var,
    /// The number of directions.
    pub count: Var,
    /// The counter of every loop over them.
    pub direction: Var,
    /// The variables that hold a value for each.
    pub wide: HashSet<Var>,
}

/// Differentiates the sweeps of `function`, which have not been tuned yet. An optimised build has a pass to `add_lanes` to
/// the joint one, and has that one even where it only saves a little.
pub fn forward(function: &mut Function, sweeps: &Sweeps, add_lanes: Option<fn(&mut Vars, &mut Block)>) -> DottedSweeps {
    let sweeps = sweeps.without_checkpoints.as_deref().unwrap_or(sweeps);
    let [records, count, direction] =
        [("records", Ty::BOOL), ("directions", Ty::USIZE), ("k", Ty::USIZE)].map(|(name, ty)| {
            let var = function.vars.add(ty);
            function.vars[var].name = Some(name.into());
            var
        });
    let mut forward = dotted(function, sweeps, &sweeps.forward, Some(records));
    tune::shape(&mut function.vars, &mut forward.block);
    let outer = forward.dots.values().copied();
    let wide = spread::spread(&mut function.vars, &mut forward.block, outer, (direction, count));
    let gains =
        |stmt: &Stmt| stmt.is_loop() || matches!(stmt, Stmt::Call(call) if matches!(call.sweep, Sweep::Fused { .. }));
    // A closure can only share the dots that it captures if they are wide.
    let has_closures = |stmt: &Stmt| matches!(stmt, Stmt::Call(call) if call.varies || !call.closures.is_empty());
    let mut backward = dotted(function, sweeps, &sweeps.backward, None);
    tune::shape(&mut function.vars, &mut backward.block);
    let pays = add_lanes.is_some() || contains(&sweeps.joint, gains);
    let joint = (pays && !contains(&sweeps.joint, has_closures)).then(|| {
        let mut joint = dotted(function, sweeps, &sweeps.joint, None);
        add_lanes.inspect(|pass| pass(&mut function.vars, &mut joint.block));
        tune::shape(&mut function.vars, &mut joint.block);
        joint
    });
    DottedSweeps { forward, backward, joint, spread: Spread { records, count, direction, wide } }
}

/// One of the `sweeps` along one direction, and tidy. Without the flag `records`, a forward sweep always does.
pub fn dotted(function: &mut Function, sweeps: &Sweeps, sweep: &Block, records: Option<Var>) -> DottedSweep {
    let activity = activity::of_sweep(function, sweeps, sweep);
    let mut dotter = Dotter {
        vars: &mut function.vars,
        activity,
        floats: HashMap::new(),
        cells: HashMap::new(),
        spares: HashSet::new(),
        spent: place::spent(sweep),
        again: HashMap::new(),
        given: sweeps.params.iter().map(|param| param.given).collect(),
        wanted: HashSet::new(),
        columns: HashSet::new(),
        marks: HashMap::new(),
        records,
    };
    for (param, companions) in function.params.iter().zip(&sweeps.params) {
        let Some(slot) = companions.slot else { continue };
        dotter.lend(param.var);
        dotter.lend(slot);
        dotter.again.insert(companions.again, param.var);
        dotter.wanted.extend(dotter.wanted_flag(slot));
    }
    dotter.new_cell(sweeps.seed);
    dotter.new_cell(function.result);
    let dots = dotter.cells.clone();
    let mut block = dotter.block(sweep);
    tune::tidy(&mut function.vars, &mut block, sweeps.seed);

    DottedSweep { block, dots }
}

/// The state of one transform. It visits statements in order.
struct Dotter<'a> {
    vars: &'a mut Vars,
    activity: Activity,
    /// The dots of the floats that are set once, unless they are zero.
    floats: HashMap<Var, Signed>,
    /// The variables that hold all other dots.
    cells: HashMap<Var, Var>,
    /// The dots of the copies that may not be there. Each is an `Option`.
    spares: HashSet<Var>,
    /// The variables that are used once, so that their dots can be moved.
    spent: HashSet<Var>,
    /// The parameter that each argument of a backward sweep stands for.
    again: HashMap<Var, Var>,
    /// The flags that say which arguments those are.
    given: HashSet<Var>,
    /// The flags that say which slots are wanted.
    wanted: HashSet<Var>,
    /// The slices of the tape that a loop fills.
    columns: HashSet<Var>,
    /// For each height of the tape, that of the tape of dots.
    marks: HashMap<Var, Var>,
    /// The flag without which nothing is saved, where the code does not test for that already.
    records: Option<Var>,
}

impl Dotter<'_> {
    /// A new variable for a dot of `var`.
    fn dot_var(&mut self, var: Var) -> Var {
        let info = &self.vars[var];
        let of = info.tangent.map_or(var, |tangent| tangent.of);
        self.vars.push(VarInfo {
            name: info.name.as_ref().map(|name| format!("{name}_dot")),
            ty: info.ty,
            mutable: true,
            is_view: false,
            annotation: None,
            tangent: Some(TangentInfo { of, borrowed: false, wanted: None }),
        })
    }

    /// Makes the variable that holds the dot of `var`.
    fn new_cell(&mut self, var: Var) -> Var {
        let cell = self.dot_var(var);
        self.cells.insert(var, cell);
        cell
    }

    /// Makes that variable a reference to a dot that lives elsewhere.
    fn borrowed_cell(&mut self, var: Var) -> Var {
        let cell = self.new_cell(var);
        self.vars[cell].tangent.iter_mut().for_each(|tangent| tangent.borrowed = true);
        cell
    }

    /// Makes the dot of a parameter or a slot, which the caller lends. Only a float and an output always have one.
    fn lend(&mut self, var: Var) {
        let cell = self.borrowed_cell(var);
        if !self.vars.is_float(var)
            && !matches!(self.vars.types.kind(self.vars[var].ty), Kind::Ref(_, Mutability::Mutable))
        {
            let wanted = self.vars.add(Ty::BOOL);
            self.vars[wanted].name = self.vars[cell].name.as_ref().map(|name| format!("has_{name}"));
            self.vars[cell].tangent.iter_mut().for_each(|tangent| tangent.wanted = Some(wanted));
        }
    }

    fn wanted_flag(&self, tangent: Var) -> Option<Var> {
        self.vars[tangent].tangent?.wanted
    }
}
