//! Turns each short local array whose indices are all constants into a variable for each item.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use paladium_ir::{Block, Expr, Stmt, Use, Var};

use crate::shader::program::Program;

const LONGEST: usize = 256;

pub fn run(program: &mut Program) {
    let (mut body, mut indexed) = (take(&mut program.body), HashSet::new());
    for stmt in &body {
        stmt.places(&mut |place, _| {
            let len = program.array_len(place.root).unwrap_or_default() as i128;
            let is_fixed = place.atoms().all(|index| index.as_int().is_some_and(|index| (0..len).contains(&index)));
            indexed.extend((!is_fixed).then_some(place.root));
        });
    }
    split(program, &mut body, &indexed, &mut HashMap::new());
    program.body = body;
}

fn split(program: &mut Program, block: &mut Block, indexed: &HashSet<Var>, items: &mut HashMap<Var, Vec<Var>>) {
    for mut stmt in take(block) {
        if let Stmt::Let(array, Expr::Zero) = stmt
            && let Some(len) = program.array_len(array).filter(|&len| len <= LONGEST && !indexed.contains(&array))
        {
            let item = |at: usize| {
                let item = program.vars.twin(array);
                program.vars[item].ty = program.item(program.vars[array].ty);
                program.vars[item].name = program.vars[array].name.as_ref().map(|name| format!("{name}_{at}"));
                block.push(Stmt::Let(item, Expr::Zero));
                item
            };
            items.insert(array, (0..len).map(item).collect());
            continue;
        }
        stmt.uses_mut(&mut |used| {
            if let Use::Place(place, _) = used
                && let Some((items, at)) = items.get(&place.root).zip(place.as_item().and_then(|(_, at)| at.as_int()))
            {
                *place = items[at as usize].into();
            }
        });
        stmt.blocks_mut().for_each(|inner| split(program, inner, indexed, items));
        block.push(stmt);
    }
}
