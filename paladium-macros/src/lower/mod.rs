//! Rust to IR.
//!
//! Lowering evaluates the source symbolically. References, closures and iterators exist only while it runs
//! ([`Val`]), and leave places, inlined bodies and loops behind. Whatever it does not understand stays host
//! code if no differentiated value flows through it (`verbatim`), and is refused if one does.

mod activity;
mod block;
mod call;
mod callback;
mod closure;
mod contract;
mod control;
mod doubt;
mod effort;
mod expr;
mod fields;
mod foreign;
mod fork;
mod inlining;
mod iterator;
mod library;
mod macros;
mod maybe;
mod method;
mod nested;
mod operator;
mod origin;
mod passing;
mod pattern;
mod place;
mod record;
mod result;
mod rivals;
mod scalar;
mod scan;
mod scope;
mod sequence;
mod standard;
mod types;
mod value;
mod verbatim;

use std::collections::{BTreeMap, HashMap, HashSet};

use paladium_ir::{Atom, Block, Expr, Function, Kind, Mutability, Param, Place, Stmt, Ty, Var, Vars};
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;

use crate::host::{self, Callee, Host};
use crate::item::Answers;
use crate::options::Options;
use crate::siblings;
use crate::signature::Signature;
use activity::Activity;
pub use block::declared_names;
use control::Target;
pub use foreign::is_glam_function;
use inlining::Inlining;
pub use macros::as_match;
pub use macros::is_observer;
pub use nested::is_same_variable;
pub use operator::is_compound;
use result::Outcome;
use scope::{Key, Scope};
pub use standard::{FLOAT_CONSTANTS, libm_function};
use value::Val;

/// A function in the IR, with the Rust that goes with it.
pub struct Lowered {
    pub function: Function,
    pub host: Host,
    /// The generic parameters that are floats.
    pub generic_floats: Vec<syn::Ident>,
    /// For each parameter, whether it has fields that were read without their derivatives.
    pub is_partial: Vec<bool>,
    /// The fingerprint of each function that has been inlined.
    pub inlined: BTreeMap<String, u64>,
}

/// Why an expression gave no value.
enum Fail {
    /// It cannot be differentiated.
    Refused(syn::Error),
    /// It depends on something that was refused already.
    Poisoned,
    /// Control never gets past it.
    Diverged,
}

type Res<T> = Result<T, Fail>;

/// What the surroundings expect of an expression.
#[derive(Clone, Copy, PartialEq)]
enum Hint {
    None,
    Type(Ty),
    Iterator,
    /// It is the function's result.
    Return,
}

/// What one attempt at lowering finds out too late, and tells the next.
#[derive(Clone, Default, PartialEq)]
struct Hindsight {
    /// Parameters outside `wrt` that have slots: `&mut` ones that are given differentiated values, and captures.
    outputs: HashSet<usize>,
    /// Iterator variables that host code uses.
    host_iterators: HashSet<Key>,
    /// Operations on values of unknown types that are on numbers of this kind.
    numbers: HashMap<doubt::Site, Kind>,
    /// The indexings and the methods of values that are no sequences.
    own_indices: HashSet<doubt::Site>,
    /// The sums and products whose items are structs or enums.
    own_totals: HashSet<doubt::Site>,
    /// Closure parameters outside `wrt` that are given differentiated values.
    callbacks: HashSet<usize>,
    /// Whether the other closure parameters are passive, as they must be if they go to host code.
    has_plain_closures: bool,
    /// Whether a closure's body is needed that was left to rustc. Closures are then followed into boxes and branches.
    follows_closures: bool,
    /// The names of types that are structs or enums.
    records: HashSet<String>,
    /// The siblings that are better called than inlined.
    called: HashSet<String>,
}

struct Lowerer {
    vars: Vars,
    host: Host,
    /// The path of the runtime.
    rt: TokenStream,
    krate: syn::Path,
    own_generics: syn::Generics,
    /// Whether the function is meant for a GPU, where rustc cannot run a passive iterator for it.
    is_for_gpu: bool,
    /// The statements of the innermost open block.
    block: Block,
    scope: Scope,
    targets: Vec<Target>,
    /// Tells the function's own jumps from those of each closure that is being inlined.
    context: usize,
    contexts: usize,
    activity: Activity,
    outcome: Outcome,
    params: Vec<Var>,
    /// Opaque types by their spelling, and const generic parameters by name.
    named_types: HashMap<String, Ty>,
    constants: HashMap<String, Ty>,
    /// The results of calls, whose types are whatever their first use needs.
    call_results: HashSet<Var>,
    /// Copies of items, where the user's code may have references to them, with their sequences.
    copied_items: HashMap<Var, Place>,
    picks: HashMap<Var, record::Picks>,
    /// The closure parameters, by position.
    callbacks: HashMap<usize, callback::Parameter>,
    /// Stands for whatever their closures capture.
    unseen: Var,
    answers: Answers,
    /// The traits that the signature names.
    traits: HashSet<String>,
    evidence: doubt::Evidence,
    facts: block::Facts,
    effort: effort::Effort,
    inlining: Inlining,
    hindsight: Hindsight,
    /// The expression that is being lowered.
    span: Span,
    errors: Vec<syn::Error>,
}

/// Lowers a function, or gives all the reasons that it cannot be.
pub fn function(item: &syn::ItemFn, signature: &Signature, options: &Options) -> Result<Lowered, Vec<syn::Error>> {
    let inlining = Inlining::of_templates(siblings::with_templates(&item.sig.ident).unwrap_or_default());
    with(&inlining, item, signature, options).map(|(lowered, _)| lowered)
}

/// The function that has been lowered as `written`, with its callees inlined, if any can be.
pub fn inlined(item: &syn::ItemFn, signature: &Signature, options: &Options, written: &Lowered) -> Option<Lowered> {
    let Host { items, hoisted, callbacks, callees, .. } = &written.host;
    let is_local =
        |callee: &Callee| matches!(&callee.target, host::Target::Function(path) if path.get_ident().is_some());
    if !items.is_empty() || !hoisted.is_empty() || !callbacks.is_empty() || !callees.values().any(is_local) {
        return None;
    }
    let contract = |Lowered { function, generic_floats, is_partial, .. }: &Lowered| {
        let active: Vec<bool> = function.params.iter().map(|param| param.active).collect();
        (active, generic_floats.clone(), is_partial.clone())
    };
    let siblings = siblings::of(&item.sig.ident)?;
    let lower = |takes_loops| with(&Inlining::among(siblings.clone(), takes_loops), item, signature, options).ok();
    let (lowered, _) = lower(true)
        .filter(|(lowered, has_loops)| !has_loops || paladium_ir::reshape::merges(&lowered.function))
        .or_else(|| lower(false))?;
    (lowered.inlined.len() > written.inlined.len() && contract(&lowered) == contract(written)).then_some(lowered)
}

/// Also says whether a loop has been inlined.
fn with(
    inlining: &Inlining,
    item: &syn::ItemFn,
    signature: &Signature,
    options: &Options,
) -> Result<(Lowered, bool), Vec<syn::Error>> {
    let mut hindsight = Hindsight { outputs: (1..=options.carries).collect(), ..Hindsight::default() };
    hindsight.records.extend(
        signature.owner.iter().filter(|owner| owner.is_record()).map(|owner| owner.ty.to_token_stream().to_string()),
    );
    let mut refusals = None;
    loop {
        let mut lowerer = Lowerer::new(item, signature, options, hindsight.clone());
        lowerer.inlining = inlining.clone();
        let generics = lowerer.generics(signature);
        let params = lowerer.body(item, signature);
        lowerer.check_effort().map_err(|error| vec![error])?;
        lowerer.settle_doubts();
        if lowerer.hindsight != hindsight {
            hindsight = lowerer.hindsight;
            continue;
        }
        lowerer.trace_origins();
        if !lowerer.errors.is_empty() {
            let may_be_plain = !lowerer.host.callbacks.is_empty() && options.wrt.is_none() && !signature.is_declared;
            if refusals.is_some() || !may_be_plain {
                return Err(refusals.unwrap_or(lowerer.errors));
            }
            (refusals, hindsight.has_plain_closures) = (Some(lowerer.errors), true);
            continue;
        }
        let is_partial =
            params.iter().map(|param| lowerer.picks.get(&param.var).is_some_and(|picks| picks.skips)).collect();
        let function = Function {
            vars: lowerer.vars,
            params,
            result: lowerer.outcome.result,
            body: lowerer.block,
            may_repeat: true,
        };
        let is_float = |(name, ty): (syn::Ident, Ty)| function.vars.types.is_float(ty).then_some(name);
        let generic_floats = generics.into_iter().filter_map(is_float).collect();
        let Inlining { done: inlined, has_loops, .. } = lowerer.inlining;
        return Ok((Lowered { function, host: lowerer.host, generic_floats, is_partial, inlined }, has_loops));
    }
}

impl Lowerer {
    fn new(item: &syn::ItemFn, signature: &Signature, options: &Options, hindsight: Hindsight) -> Lowerer {
        let mut vars = Vars::default();
        Lowerer {
            outcome: Outcome::new(&mut vars),
            unseen: vars.add(Ty::F64),
            callbacks: HashMap::new(),
            answers: signature.answers.clone(),
            vars,
            host: Host::default(),
            rt: options.runtime(),
            krate: options.krate.clone(),
            is_for_gpu: options.gpu || options.is_kernel,
            own_generics: signature.generics.clone(),
            block: Block::new(),
            scope: Scope::default(),
            targets: Vec::new(),
            context: 0,
            contexts: 0,
            activity: Activity::default(),
            params: Vec::new(),
            named_types: HashMap::new(),
            constants: HashMap::new(),
            call_results: HashSet::new(),
            copied_items: HashMap::new(),
            picks: HashMap::new(),
            traits: signature.traits(),
            evidence: doubt::Evidence::default(),
            facts: block::Facts::of(item),
            effort: effort::Effort::new(item),
            inlining: Inlining::default(),
            hindsight,
            span: item.sig.ident.span(),
            errors: Vec::new(),
        }
    }

    fn body(&mut self, item: &syn::ItemFn, signature: &Signature) -> Vec<Param> {
        let mut params = Vec::new();
        for (position, parameter) in signature.parameters.iter().enumerate() {
            let ty = if parameter.closure.is_some() { self.fresh(Kind::Opaque) } else { self.written(&parameter.ty) };
            let var = self.vars.add(ty);
            self.vars[var].name = Some(parameter.name.unraw().to_string());
            let active = parameter.is_active || self.hindsight.outputs.contains(&position);
            if active {
                self.activity.mark(var);
                self.learn_fields(&parameter.ty);
            }
            if !parameter.picks.is_empty() && self.vars.types.is_copy(ty) {
                let passive = self.define(ty, Expr::Detach(var.into()));
                self.picks.insert(var, record::Picks { fields: parameter.picks.clone(), passive, skips: false });
            }
            self.params.push(var);
            params.push(Param { var, active });
        }
        let lowered = self.returning(signature, |this| {
            for (position, (parameter, param)) in signature.parameters.iter().zip(&params).enumerate() {
                let val = this.closure_parameter(signature, position).unwrap_or_else(|| this.variable(param.var));
                this.bind(&parameter.pattern, val, pattern::Refutable::No)?;
            }
            this.statements(&item.block, Hint::Return)
        });
        self.recover(lowered).ok();
        self.check_items();
        params
    }

    /// The value of an immutable variable. A reference is a name for its target.
    fn variable(&self, var: Var) -> Val {
        match self.kind(self.vars[var].ty) {
            Kind::Ref(_, mutability) => Val::Ref(Place::from(var).then(paladium_ir::Step::Deref), mutability),
            _ => Val::Place(var.into()),
        }
    }

    fn emit(&mut self, stmt: Stmt) {
        self.block.push(stmt);
    }

    /// Defines a new immutable variable.
    fn define(&mut self, ty: Ty, expr: Expr) -> Var {
        let var = self.vars.add(ty);
        self.initialise(var, expr);
        var
    }

    fn initialise(&mut self, var: Var, expr: Expr) {
        self.host.spans.insert(var, self.span);
        if !matches!(expr, Expr::Foreign(_) | Expr::Detach(_)) && self.reads_active(&expr) {
            self.activity.mark(var);
            let stmt = Stmt::Let(var, expr);
            self.note_doubtful(var, &stmt);
            return self.emit(stmt);
        }
        self.emit(Stmt::Let(var, expr));
    }

    /// Defines a mutable variable of the compiler's own.
    fn cell(&mut self, name: &str, initial: Atom) -> Place {
        let var = self.vars.add_mutable(name, self.vars.atom_ty(initial));
        self.initialise(var, Expr::Atom(initial));
        var.into()
    }

    /// The statements that `lower` emits, as a block of their own, and its result unless it diverges.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Res<T>) -> Res<(Block, Option<T>)> {
        let outer = std::mem::take(&mut self.block);
        let mark = self.scope.mark();
        let result = self.deeper(1, lower);
        self.scope.rewind(mark);
        let block = std::mem::replace(&mut self.block, outer);
        match result {
            Ok(value) => Ok((block, Some(value))),
            Err(Fail::Diverged) => Ok((block, None)),
            Err(fail) => Err(fail),
        }
    }

    /// Records a refusal and carries on, so that all of a function's errors are reported together.
    fn recover(&mut self, result: Res<Val>) -> Res<Val> {
        match result {
            Err(Fail::Refused(error)) => self.errors.push(error),
            Err(Fail::Poisoned) => {}
            result => return result,
        }
        Ok(Val::Poison)
    }

    /// Refuses the expression that is being lowered.
    fn refuse<T>(&self, message: impl std::fmt::Display) -> Res<T> {
        Err(Fail::Refused(syn::Error::new(self.span, message)))
    }

    fn is_mutable_reference(&self, ty: Ty) -> bool {
        self.vars.types.any(ty, &|kind| matches!(kind, Kind::Ref(_, Mutability::Mutable)))
    }
}

fn refuse_at<T>(tokens: impl quote::ToTokens, message: impl std::fmt::Display) -> Res<T> {
    Err(Fail::Refused(syn::Error::new_spanned(tokens, message)))
}
