//! Cuts parts out of a faulty program for as long as the fault stays.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io;

use crate::batch::{Fault, Package};
use crate::generate::Recipe;

/// Tries the largest parts first. Once they are small, it tries several at a time.
pub fn shrink(package: &Package, calls: &[&str], mut recipe: Recipe, mut fault: Fault) -> io::Result<(Recipe, Fault)> {
    let calls: Vec<&str> = calls.iter().copied().filter(|call| fault.kind == *call || fault.kind == "crash").collect();
    let (mut needed, mut stride) = (HashSet::new(), 1);
    loop {
        let mut program = recipe.program();
        program.parts.retain(|(part, _)| !needed.contains(part));
        program.parts.sort_by_key(|&(_, length)| Reverse(length));
        let Some(&(largest, _)) = program.parts.first() else { return Ok((recipe, fault)) };
        let mut smaller = recipe.clone();
        smaller.cuts.extend(program.parts.iter().take(stride).map(|&(part, _)| part));
        match package.try_all(&[smaller.program()], &calls)?.remove(0) {
            Err(found) if found.kind == fault.kind => (recipe, fault, stride) = (smaller, found, 2 * stride),
            _ if stride > 1 => stride = 1,
            _ => drop(needed.insert(largest)),
        }
    }
}
