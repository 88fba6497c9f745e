//! The differentiable functions and structs that this crate has declared so far.
//!
//! A macro cannot resolve a name, so these are guesses by name alone. A wrong one does not compile; it never gives a wrong
//! derivative. What a struct's fields are makes code on them faster, and is not needed.
//!
//! A caller finds its callee by importing the name, since that also works for a plain function. But rustc refuses to
//! import a name that a macro has declared over another, from a glob or an outer scope. So where a name may be such a one,
//! the caller takes it for a differentiable function's and writes it as a type. If it is not, that does not compile.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use paladium_ir::Wrapper;

use crate::written::{Written, is_one_of};

/// What a glob may have brought in from `paladium::math`.
const LIBRARY: &str =
    "relu sigmoid softplus erf erfc normal_cdf gamma lgamma digamma ln_beta dot norm logsumexp softmax";

/// For each name, the answer of each function that has it.
static ANSWERS: Mutex<BTreeMap<String, Vec<String>>> = Mutex::new(BTreeMap::new());

/// Notes a function, and what it answers when it is asked about its closures.
pub fn note(name: &syn::Ident, answer: String) {
    ANSWERS.lock().unwrap_or_else(PoisonError::into_inner).entry(name.to_string()).or_default().push(answer);
}

/// Whether a function has this name.
pub fn has_function(name: &str) -> bool {
    ANSWERS.lock().unwrap_or_else(PoisonError::into_inner).contains_key(name)
}

/// The answers of the functions that `path` may be, if one of them may hide another.
fn namesakes(path: &syn::Path) -> Option<Vec<String>> {
    let name = path.segments.first().filter(|_| path.segments.len() == 1)?.ident.to_string();
    let answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner).get(&name)?.clone();
    (answers.len() > 1 || is_one_of(LIBRARY, &name)).then_some(answers)
}

/// Whether `path` may name a differentiable function that hides another.
pub fn may_hide(path: &syn::Path) -> bool {
    namesakes(path).is_some()
}

/// The answer of the function at `path`, if it may hide another and all of its name agree.
pub fn answer(path: &syn::Path) -> Option<String> {
    let mut answers = namesakes(path)?;
    answers.dedup();
    answers.pop().filter(|_| answers.is_empty())
}

/// The results that share the names of their methods: an array's `map` and `iter` are not those of an `Option`.
#[derive(Clone, Copy, PartialEq)]
pub enum Returned {
    Array,
    Maybe(Wrapper),
}

/// For each name, what every function that has it returns.
static RETURNED: Mutex<BTreeMap<String, Option<Returned>>> = Mutex::new(BTreeMap::new());

/// Notes what a function returns.
pub fn note_result(signature: &syn::Signature) {
    let returned = match &signature.output {
        syn::ReturnType::Type(_, ty) => match Written::of(ty) {
            Written::Array(..) => Some(Returned::Array),
            Written::Maybe(_, wrapper) => Some(Returned::Maybe(wrapper)),
            _ => None,
        },
        syn::ReturnType::Default => None,
    };
    let mut all = RETURNED.lock().unwrap_or_else(PoisonError::into_inner);
    all.entry(signature.ident.to_string()).or_insert(returned).take_if(|known| Some(*known) != returned);
}

/// What the function at `path` is known to return.
pub fn returned(path: &syn::Path) -> Option<Returned> {
    *RETURNED.lock().unwrap_or_else(PoisonError::into_inner).get(&path.get_ident()?.to_string())?
}

/// A struct with named fields, as text, since tokens do not outlive an expansion.
#[derive(Clone, PartialEq)]
pub struct Record {
    /// Its type parameters.
    pub generics: Vec<String>,
    /// The name and the type of each field that has a derivative or is discrete.
    pub fields: Vec<(String, String)>,
}

/// For each name, what all the derived types that have it agree on.
static RECORDS: Mutex<BTreeMap<String, Record>> = Mutex::new(BTreeMap::new());

/// Notes a derived type.
pub fn note_record(name: &syn::Ident, record: Record) {
    let mut records = RECORDS.lock().unwrap_or_else(PoisonError::into_inner);
    let known = records.entry(name.to_string()).or_insert_with(|| record.clone());
    let is_alike = known.generics == record.generics;
    known.fields.retain(|field| is_alike && record.fields.contains(field));
}

/// What is known of the derived type of this name.
pub fn record(name: &str) -> Option<Record> {
    RECORDS.lock().unwrap_or_else(PoisonError::into_inner).get(name).cloned()
}
