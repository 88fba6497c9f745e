//! Runs a strip of a kernel's items in three loops: one gathers their floats, one computes, and one adds to the gradient.
//!
//! The middle loop then reads only arrays of scalars, and is vectorised. The other two do not wait for its roots and
//! divisions. Each item's arithmetic stays as it was, and the items add to each sum in turn.
//!
//! It takes a kernel that has no loop, no call and no effect, and that adds to its slots outside any branch.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use paladium_ir::rules::Prim;
use paladium_ir::{
    Atom, Block, Effect, Expr, Function, IntOp, Kind, Place, Sign, Stmt, Storage, Ty, Use, Var, Vars, contains,
    use_counts,
};

/// What a root or a division costs, in light operations.
const SLOW: usize = 8;

/// What it costs to hand a scalar from one loop to another.
const HANDOVER: usize = 2;

/// The joint sweep of the item `start + at`, with a seed of one.
pub struct Strip {
    /// The kernel, with the variables of the loops.
    pub function: Function,
    /// The bodies of the three loops.
    pub phases: [Block; 3],
    pub start: Var,
    pub at: Var,
    /// The `f64` that the values are added to.
    pub total: Var,
    /// The arrays between the loops, which have a scalar for each item.
    pub columns: Vec<Var>,
    /// For each parameter, its slot if it is active.
    pub slots: Vec<Option<Var>>,
}

/// The sweep of a strip of the kernel's items, if it can have one and gains by it. An earlier reverse transform has left
/// the kernel's body simplified.
pub fn strip(mut function: Function) -> Option<Strip> {
    let is_fixed = |var: Var| !function.vars[var].mutable && function.vars.types.is_copy(function.vars[var].ty);
    let are_fixed = function.params.iter().all(|param| is_fixed(param.var));
    if !are_fixed || !function.vars.is_float(function.result) || contains(&function.body, |stmt| !is_light(stmt)) {
        return None;
    }
    read_in_place(&mut function);
    let sweeps = paladium_ir::reverse(&mut function);
    let slots: Vec<_> = sweeps.params.iter().map(|param| param.slot).collect();
    let joint = all_wanted(&function.vars, sweeps.joint, &slots);
    let [gather, mut compute, mut scatter] = split(&function, joint, &slots)?;

    let (vars, result) = (&mut function.vars, function.result);
    let seed = Stmt::Let(sweeps.seed, Expr::Atom(Atom::float(1.0, vars[result].ty)));
    compute.splice(..0, [seed, Stmt::Declare(result)]);
    let (total, term) =
        (vars.add_mutable("total", Ty::F64), vars.define(&mut scatter, Ty::F64, Expr::Cast(result.into())));
    scatter.push(Stmt::Accumulate(total.into(), Sign::Plus, term.into()));

    let (work, mut phases) = (compute.iter().map(cost).sum::<usize>(), [gather, compute, scatter]);
    let [start, at] = ["start", "at"].map(|name| {
        let var = vars.add(Ty::USIZE);
        vars[var].name = Some(name.into());
        var
    });
    let columns = hand_over(vars, &mut phases, at)?;
    let index = Stmt::Let(function.params[0].var, Expr::Int(IntOp::Offset, start.into(), at.into()));
    phases.iter_mut().for_each(|phase| phase.insert(0, index.clone()));
    (work >= HANDOVER * columns.len()).then_some(Strip { function, phases, start, at, total, columns, slots })
}

/// Whether `stmt` is one that can be vectorised, but for its indexing.
fn is_light(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Let(_, Expr::Foreign(foreign)) => foreign.effect == Effect::Cheap,
        Stmt::Let(_, Expr::Prim(prim, ..)) => !prim.is_costly(),
        Stmt::Let(..) | Stmt::Declare(_) | Stmt::Store(..) | Stmt::Accumulate(..) | Stmt::If(..) => true,
        _ => false,
    }
}

fn cost(stmt: &Stmt) -> usize {
    match stmt {
        Stmt::Let(_, Expr::Prim(Prim::Sqrt | Prim::Div | Prim::Quotient | Prim::Recip, ..)) => SLOW,
        Stmt::Let(_, Expr::Prim(..)) => 1,
        _ => stmt.blocks().flatten().map(cost).sum(),
    }
}

/// Reads the parts of a parameter's item from the parameter, and not from a copy of the item, so that each is a scalar
/// with an adjoint of its own. The copy stays, to check its bounds.
fn read_in_place(Function { vars, params, body, .. }: &mut Function) {
    fn redirect(stmt: &mut Stmt, copies: &HashMap<Var, Place>) {
        stmt.uses_mut(&mut |used| {
            if let Use::Place(place, _) = used
                && let Some(source) = copies.get(&place.root)
            {
                *place = Place { root: source.root, path: [&source.path[..], &place.path].concat() };
            }
        });
        stmt.blocks_mut().flatten().for_each(|inner| redirect(inner, copies));
    }

    let mut copies = HashMap::new();
    for stmt in body {
        if let Stmt::Let(_, expr) = stmt
            && let Expr::Atom(Atom::Var(copy)) = *expr
            && copies.contains_key(&copy)
        {
            *expr = Expr::Read(copy.into());
        }
        redirect(stmt, &copies);
        if let Stmt::Let(var, Expr::Read(place)) = stmt
            && !(vars.is_scalar(*var) || vars[*var].mutable)
            && params.iter().any(|param| param.var == place.root)
        {
            copies.insert(*var, place.clone());
        }
    }
}

/// `joint`, for a caller that wants every slot.
fn all_wanted(vars: &Vars, joint: Block, slots: &[Option<Var>]) -> Block {
    let flags: Vec<Var> = slots.iter().filter_map(|&slot| vars[slot?].tangent?.wanted).collect();
    let unguard = |stmt| match stmt {
        Stmt::If(Atom::Var(flag), then, _) if flags.contains(&flag) => then,
        stmt => vec![stmt],
    };
    joint.into_iter().flat_map(unguard).collect()
}

/// The statements of each loop.
fn split(Function { vars, params, .. }: &Function, joint: Block, slots: &[Option<Var>]) -> Option<[Block; 3]> {
    let (mut gathered, counts): (BTreeSet<Var>, _) =
        (params.iter().map(|param| param.var).collect(), use_counts(&joint));
    let is_slot = |var: Var| slots.contains(&Some(var));
    let [mut gather, mut compute, mut scatter] = [const { Block::new() }; 3];
    for stmt in joint {
        match &stmt {
            Stmt::Let(var, expr) if !vars[*var].mutable && gathers(expr, vars.is_float(*var), &gathered, &counts) => {
                gathered.insert(*var);
                gather.push(stmt);
            }
            Stmt::Accumulate(place, ..) if is_slot(place.root) => scatter.push(stmt),
            _ => {
                let mut reaches_out = false;
                stmt.places(&mut |place, _| {
                    reaches_out |= is_slot(place.root) || place.atoms().any(|index| index.var().is_some());
                });
                let is_opaque = |var: &Var| vars.types.any(vars[*var].ty, &|kind| *kind == Kind::Opaque);
                if reaches_out || stmt.any(&|inner| !is_light(inner)) || stmt.locals().iter().any(is_opaque) {
                    return None;
                }
                compute.push(stmt);
            }
        }
    }
    group_by_item(&mut scatter);
    scatter.splice(..0, indices(&gather, &scatter));
    Some([gather, compute, scatter])
}

/// Whether `expr` belongs in the first loop. A sum of two floats that nothing else uses does, since it saves a column.
fn gathers(expr: &Expr, is_float: bool, gathered: &BTreeSet<Var>, counts: &HashMap<Var, usize>) -> bool {
    let operands = expr.mentioned();
    let suits = match expr {
        Expr::Prim(Prim::Add | Prim::Sub | Prim::Mul, ..) => {
            operands.len() == 2 && operands.iter().all(|used| counts[used] == 1)
        }
        Expr::Prim(..) | Expr::Build(..) | Expr::Repeat(..) | Expr::Struct(..) => false,
        Expr::Foreign(_) if !is_float => true,
        _ => !operands.is_empty(),
    };
    suits && operands.iter().all(|used| gathered.contains(used))
}

/// Brings together the additions to one item of a slot, so that they can be made at once.
fn group_by_item(scatter: &mut Block) {
    let mut items = Vec::new();
    scatter.sort_by_cached_key(|stmt| {
        let Stmt::Accumulate(place, ..) = stmt else { unreachable!("it only adds") };
        let item = (place.root, place.atoms().filter_map(Atom::var).collect::<Vec<_>>());
        items.push(item.clone());
        items.iter().position(|other| *other == item)
    });
}

/// The part of `gather` that computes the indices of `scatter`. To do that again costs less than to store them.
fn indices(gather: &Block, scatter: &Block) -> Block {
    let mut wanted = BTreeSet::new();
    scatter.iter().for_each(|stmt| stmt.places(&mut |place, _| wanted.extend(place.atoms().filter_map(Atom::var))));
    let mut needed = Block::new();
    for stmt in gather.iter().rev() {
        if stmt.defined().iter().any(|var| wanted.contains(var)) {
            stmt.mentions(&mut |var| wanted.extend([var]));
            needed.insert(0, stmt.clone());
        }
    }
    needed
}

/// Has each loop store in columns what later ones use, and those load it. Gives the columns, if all are of scalars.
fn hand_over(vars: &mut Vars, phases: &mut [Block; 3], at: Var) -> Option<Vec<Var>> {
    let (mut homes, mut columns) = (BTreeMap::<Var, usize>::new(), BTreeMap::new());
    for phase in 0..phases.len() {
        let mut used = BTreeSet::new();
        phases[phase].iter().for_each(|stmt| stmt.mentions(&mut |var| used.extend([var])));
        let own: Vec<Var> = phases[phase].iter().flat_map(Stmt::defined).copied().collect();
        used.retain(|var| !own.contains(var));
        for (var, &home) in used.into_iter().filter_map(|var| Some((var, homes.get(&var)?))) {
            let ty = vars[var].ty;
            if !vars.is_scalar(var) || vars.types.name(ty).is_none() && *vars.types.kind(ty) != Kind::Bool {
                return None;
            }
            let column = *columns.entry(var).or_insert_with(|| {
                let ty = vars.types.add(Kind::Seq(ty, Storage::Array(None)));
                let column = vars.add_mutable("column", ty);
                phases[home].push(Stmt::Store(Place::from(column).at(at), var.into()));
                column
            });
            phases[phase].insert(0, Stmt::Let(var, Expr::Read(Place::from(column).at(at))));
        }
        homes.extend(own.into_iter().map(|var| (var, phase)));
    }
    Some(columns.into_values().collect())
}

#[cfg(test)]
mod tests {
    use syn::parse_quote;

    use crate::tests::lowered;

    /// How many columns a kernel has, if it runs in strips.
    fn columns(kernel: syn::ItemFn) -> Option<usize> {
        let mut function = lowered(kernel);
        paladium_ir::reverse(&mut function);
        super::strip(function).map(|strip| strip.columns.len())
    }

    #[test]
    fn a_spring_hands_on_its_differences_and_its_pulls() {
        let found = columns(parse_quote! {
            fn f(i: usize, pos: &[[f32; 2]], ends: &[[u32; 2]]) -> f32 {
                let (a, b) = (pos[ends[i][0] as usize], pos[ends[i][1] as usize]);
                let (x, y) = (b[0] - a[0], b[1] - a[1]);
                (x * x + y * y).sqrt()
            }
        });
        assert_eq!(found, Some(5));
    }

    #[test]
    fn light_work_a_library_call_and_a_guarded_read_stay_as_they_are() {
        let bodies: [syn::Expr; 3] = [
            parse_quote!(x[i] * x[i + 1]),
            parse_quote!(x[i].sqrt().sin()),
            parse_quote!(if i > 0 { x[i - 1].sqrt() } else { 0.0 }),
        ];
        for body in bodies {
            assert_eq!(columns(parse_quote!(fn f(i: usize, x: &[f64]) -> f64 { #body })), None);
        }
    }
}
