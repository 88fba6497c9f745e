//! The methods of a user's traits that would hide one that is known by its name. `emit/printer/hiding.rs` rules them out.

use paladium_ir::rules::Prim;
use paladium_ir::{Kind, Mutability, Storage, Ty};

use super::Lowerer;
use super::value::Val;
use crate::host::{Rival, Subject};
use crate::written::is_one_of;

/// The type of a method's `self`.
type Taken = (Vec<Mutability>, Subject);

/// Methods of the prelude's traits. A namesake of one is ambiguous already.
const PRELUDE: &str = "clone clone_from to_owned into_iter into try_into as_ref as_mut";

/// Methods of a `Vec` itself, by how they take it. Any others are a slice's.
const VEC_READS: &str = "len is_empty as_slice capacity";
const VEC_WRITES: &str = "push pop insert remove swap_remove clear truncate resize resize_with extend extend_from_slice append \
    extend_from_within split_off drain retain retain_mut as_mut_slice reserve reserve_exact shrink_to_fit";

/// Methods that take a `&mut`, though their names do not say so.
const SLICE_WRITES: &str = "fill fill_with copy_from_slice clone_from_slice copy_within swap swap_with_slice reverse rotate_left \
    rotate_right";
const ITERATOR_WRITES: &str = "next nth find find_map position any all try_fold";
const OPTION_WRITES: &str = "take replace get_or_insert get_or_insert_with";

/// Whether `Vec::name` is the standard library's, if it compiles.
pub fn is_of_vec(name: &str) -> bool {
    [PRELUDE, VEC_READS, VEC_WRITES, "into_boxed_slice"].iter().any(|list| is_one_of(list, name))
}

/// What rustc tries for a receiver before `own`. It is a `reference` to the first of `subjects`, and leads to the others.
fn tried_before(own: &Taken, reference: Option<Mutability>, subjects: &[Subject]) -> Vec<Taken> {
    let steps = reference.map(|by| (vec![by], subjects[0])).into_iter();
    let steps = steps.chain(subjects.iter().map(|&subject| (Vec::new(), subject)));
    let borrows = |(references, subject): Taken| {
        let borrows = [None, Some(Mutability::Shared), Some(Mutability::Mutable)];
        borrows.map(|by| (by.into_iter().chain(references.clone()).collect(), subject))
    };
    // A slice has no size, and nothing takes a `&mut` to a reference.
    let is_plausible = |(references, subject): &Taken| {
        !matches!((references.as_slice(), subject), ([], Subject::Slice(_)) | ([Mutability::Mutable, _], _))
    };
    steps.flat_map(borrows).take_while(|tried| tried != own).filter(is_plausible).collect()
}

/// Those types for a method of a sequence, whichever kind it has.
fn before_sequence(name: &str, reference: Option<Mutability>, ty: Ty, is_slice: bool) -> Vec<Taken> {
    let writes = name.contains("_mut") || name.starts_with("sort") || is_one_of(SLICE_WRITES, name);
    let by = vec![if writes || is_one_of(VEC_WRITES, name) { Mutability::Mutable } else { Mutability::Shared }];
    let (vec, array, slice) = (Subject::Vec(ty), Subject::Array(ty), Subject::Slice(ty));
    if is_slice {
        return tried_before(&(by, slice), reference, &[slice]);
    }
    let (of_vec, of_array) = match name {
        "map" | "into_boxed_slice" | "into_vec" => ((Vec::new(), vec), (Vec::new(), array)),
        "as_slice" | "as_mut_slice" => ((by.clone(), vec), (by, array)),
        _ => ((by.clone(), if is_of_vec(name) { vec } else { slice }), (by, slice)),
    };
    let mut tried = tried_before(&of_vec, reference, &[vec, slice]);
    if name == "as_mut_slice" || !is_one_of(VEC_WRITES, name) {
        tried.extend(tried_before(&of_array, reference, &[array, slice]));
    }
    tried
}

impl Lowerer {
    /// Notes that a call of `method` on `receiver`, which is written as that kind of `reference`, is known by its name.
    pub(super) fn note_rivals(&mut self, method: &syn::Ident, receiver: &Val, reference: Option<Mutability>) {
        let (name, ty) = (method.to_string(), self.type_behind(receiver));
        // The library's own code means the standard methods.
        if is_one_of(PRELUDE, &name) || !self.facts.mentions(&name) {
            return;
        }
        let alone = |own: &[Mutability], subject| tried_before(&(own.to_vec(), subject), reference, &[subject]);
        let is_foreign = self.is_foreign(receiver) || name == "mapv";
        let tried = match (self.peel(receiver.clone()), self.kind(ty)) {
            (Val::Iter(_) | Val::Range(_), _) if is_one_of(ITERATOR_WRITES, &name) => {
                vec![(Vec::new(), Subject::Iterator)]
            }
            (Val::Iter(_) | Val::Range(_), _) => Vec::new(),
            (Val::Maybe(_), _) | (_, Kind::Maybe(..)) => match name.as_str() {
                _ if is_one_of(OPTION_WRITES, &name) || name.ends_with("_mut") => {
                    alone(&[Mutability::Mutable], Subject::Option)
                }
                "iter" | "as_deref" | "is_some" | "is_none" | "is_ok" | "is_err" => {
                    alone(&[Mutability::Shared], Subject::Option)
                }
                _ => alone(&[], Subject::Option),
            },
            (_, Kind::Float | Kind::Opaque) if Prim::from_method(&name).is_some() => alone(&[], Subject::Float(ty)),
            (_, Kind::Opaque) if is_foreign && is_one_of("iter iter_mut to_vec fill map mapv", &name) => {
                [&[][..], &[Mutability::Shared], &[Mutability::Mutable]].map(|by| (by.to_vec(), Subject::Tensor)).into()
            }
            (_, Kind::Seq(_, storage)) => {
                before_sequence(&name, reference, ty, storage == Storage::Slice || self.is_span(receiver))
            }
            (_, Kind::Opaque) if !is_foreign && super::sequence::is_sequence_method(&name, true) => {
                before_sequence(&name, reference, ty, false)
            }
            _ => Vec::new(),
        };
        let rival = |(references, subject)| Rival { name: method.clone(), references, subject };
        self.host.rivals.extend(tried.into_iter().map(rival));
    }

    fn is_span(&self, val: &Val) -> bool {
        matches!(self.peel(val.clone()), Val::Place(place) if matches!(place.path.last(), Some(paladium_ir::Step::Span { .. })))
    }
}
