//! Method calls. A method is chosen by its receiver's type, or is left for rustc to choose. Only those of sequences,
//! iterators and `Option` are told by their names, and generated code then compiles only if the guess was right.

use paladium_ir::rules::Prim;
use paladium_ir::{Effect, Kind, Place, Storage, Ty};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::spanned::Spanned;

use super::doubt::{Operation, Site};
use super::value::Val;
use super::verbatim::Sight;
use super::{Fail, Hint, Lowerer, Res, foreign, library, scalar, sequence};
use crate::census::Returned;
use crate::host::Op;
use crate::written::is_one_of;

/// A call of a method, apart from its receiver.
pub struct Method {
    pub ident: syn::Ident,
    pub name: String,
    pub args: Vec<Val>,
    pub hint: Hint,
}

/// A call of `method` on the first of `operands`, with the others as its arguments.
pub fn method_syntax(method: impl ToTokens, operands: &[impl ToTokens]) -> TokenStream {
    let (receiver, args) = (&operands[0], &operands[1..]);
    quote!(#receiver.#method(#(#args),*))
}

/// Methods that only an iterator has.
const ITERATOR_ONLY: &str = "all any chain collect count enumerate filter_map find find_map flat_map fold for_each map_while max_by max_by_key min_by \
    min_by_key next nth partition peekable position product reduce rev scan skip skip_while step_by sum take_while try_fold try_for_each unzip zip";

/// Methods that an iterator shares with `Option` or with arrays.
const SHARED: &str = "map filter take copied cloned flatten inspect last";

/// Methods of the standard types that have no derivative yet.
const UNSUPPORTED: &str = "as_chunks_mut as_flattened_mut as_mut_ptr as_ptr chunk_by_mut dedup_by dedup_by_key each_mut each_ref \
    first_chunk_mut get_disjoint_mut last_chunk_mut leak select_nth_unstable_by splice to_bits try_into into as_ref as_mut borrow borrow_mut parse";

/// Methods that are taken for the standard ones even on what looks like a struct, since a constructor may be fallible.
const NEVER_OWN: &str = "clone len into unwrap expect unwrap_or unwrap_or_else ok ok_or and_then map_or map_or_else map_err \
    is_some is_none is_ok is_err";

/// Methods of sequences whose names the user's types often have too.
const OFTEN_OWN: &str =
    "push pop insert remove clear extend append get first last fill swap reverse resize concat repeat";

impl Lowerer {
    pub(super) fn method_call(&mut self, call: &syn::ExprMethodCall, hint: Hint) -> Res<Val> {
        let name = call.method.to_string();
        // Written out, the reversal of a passive iterator is left to rustc.
        if name == "rfold" {
            let (receiver, args) = (&call.receiver, &call.args);
            return self.expr(&syn::parse_quote_spanned!(call.method.span()=> #receiver.rev().fold(#args)), hint);
        }
        if let Some(val) = self.write_through_view(call)? {
            return Ok(val);
        }
        let wants_iterator = is_one_of(ITERATOR_ONLY, &name) || hint == Hint::Iterator && is_one_of(SHARED, &name);
        let receiver_hint = match name.as_str() {
            _ if wants_iterator => Hint::Iterator,
            "unwrap" | "expect" if matches!(&*call.receiver, syn::Expr::MethodCall(inner) if inner.method == "try_into") => {
                hint
            }
            "iter" if matches!(&*call.receiver, syn::Expr::MethodCall(inner) if inner.method == "map") => {
                let item = self.fresh(Kind::Opaque);
                Hint::Type(self.fresh(Kind::Seq(item, Storage::Array(None))))
            }
            _ => Hint::None,
        };
        let span = self.span;
        let mut receiver = if wants_iterator {
            self.iterable(&call.receiver)
        } else {
            self.place_expr(&call.receiver, receiver_hint)
        }?;
        if is_one_of("iter into_iter", &name) {
            self.learn_if_optional(&receiver);
        }
        let reference = self.reference_kind(&receiver);
        if matches!(self.kind_behind(&receiver), Some(Kind::Float | Kind::Int)) && !name.ends_with("_assign") {
            receiver = self.settle(self.peel(receiver))?;
        }
        let args = self.method_arguments(&name, call)?;
        self.span = span;
        let written = call.turbofish.as_ref().and_then(|turbofish| turbofish.args.first());
        let hint = if let Some(syn::GenericArgument::Type(ty)) = written { Hint::Type(self.written(ty)) } else { hint };
        let (site, method) = (Site::of(span, call), Method { ident: call.method.clone(), name, args, hint });
        if let Some(val) = self.foreign_method(&receiver, &method)? {
            self.note_rivals(&call.method, &receiver, reference);
            return Ok(val);
        }
        if let Some(val) = self.array_method(&receiver, call)? {
            return Ok(val);
        }
        let ty = self.type_behind(&receiver);
        if self.is_collection(ty) && method.args.is_empty() {
            // This leaves the call to rustc, which checks that the collection has no derivative.
            return self.refuse("a map or a set cannot hold a derivative; keep the values in a `Vec`");
        }
        let operation = self.doubtful_method(&receiver, &method, &site);
        let is_own = operation.is_some() || self.is_own_method(&receiver, &method);
        if !is_own && let Some(val) = self.method(&receiver, &method)? {
            self.note_rivals(&call.method, &receiver, reference);
            return Ok(val);
        }

        self.leave_if_passive(&call.clone().into())?;
        let can_be_own = self
            .kind_behind(&receiver)
            .is_some_and(|kind| kind == Kind::Opaque || !is_one_of(UNSUPPORTED, &method.name));
        let vals: Vec<Val> = [receiver].into_iter().chain(method.args).collect();
        if can_be_own && self.any_active(&vals) {
            let spans = [call.receiver.span()].into_iter().chain(call.args.iter().map(Spanned::span)).collect();
            let only_reads = operation.is_some()
                || is_one_of("len get contains_key to_string", &method.name)
                || self.foreign_only_reads(&vals[0], &method.name, hint);
            let result =
                self.call_method((&call.method, call.turbofish.clone()), only_reads, spans, vals.clone(), hint)?;
            match operation {
                Some(operation) => self.doubt(site, operation, &vals, &result),
                None => self.note_methods(&vals[0]),
            }
            return Ok(result);
        }
        let is_known = |this: &mut Self, val: &Val| this.is_active(val) && this.kind_behind(val) != Some(Kind::Opaque);
        if vals.iter().any(|val| is_known(self, val)) {
            return self.refuse(format!(
                "Paladium has no derivative for the method `{}` here; write it as a loop or as a `#[differentiable]` function, \
                 or give it `stop_gradient(..)` of the differentiated value",
                method.name
            ));
        }
        self.demand_passive(&vals)?;
        let (ty, ident, turbofish) = (self.fresh(Kind::Opaque), &call.method, &call.turbofish);
        let effect = if is_one_of("unwrap reverse then is_lt is_le is_gt is_ge", &method.name) {
            Effect::Contained
        } else {
            Effect::Unknown
        };
        let result = self.host_value(ty, effect, &vals, |parts| method_syntax(quote!(#ident #turbofish), parts))?;
        Ok(result.into())
    }

    /// Whether `place` is differentiated, and may have a `len` that is a float.
    pub(super) fn may_have_own_len(&self, place: &Place) -> bool {
        self.activity.has(place.root) && self.vars.types.any(self.vars.place_ty(place), &|kind| *kind == Kind::Opaque)
    }

    /// What a method of a receiver of unknown type is, if the rest of the function may yet show it to be a standard one.
    fn doubtful_method(&mut self, receiver: &Val, method: &Method, site: &Site) -> Option<Operation> {
        let is_active = self.is_active(receiver) || self.any_active(&method.args);
        if !is_active || self.kind_behind(receiver) != Some(Kind::Opaque) || self.hindsight.numbers.contains_key(site) {
            return None;
        }
        if method.name == "len" && method.args.is_empty() {
            return Some(Operation::Length);
        }
        Prim::from_method(&method.name).map(|_| Operation::FloatMethod)
    }

    /// Whether a method is surely not the standard one of its name.
    fn is_own_method(&mut self, receiver: &Val, method: &Method) -> bool {
        if self.kind_behind(receiver) != Some(Kind::Opaque) {
            return false;
        }
        let is_lookup =
            method.name == "get" && !matches!(method.args.as_slice(), [index] if self.reference_kind(index).is_none());
        if self.is_foreign(receiver) && is_one_of(foreign::AS_STANDARD, &method.name) {
            return false;
        }
        if self.is_foreign(receiver) && is_one_of(foreign::NOT_STANDARD, &method.name) {
            return true;
        }
        let ty = self.type_behind(receiver);
        is_lookup
            || self.is_record(receiver) && !is_one_of(NEVER_OWN, &method.name)
            || is_one_of(OFTEN_OWN, &method.name) && self.is_no_sequence(ty)
    }

    fn method_arguments(&mut self, name: &str, call: &syn::ExprMethodCall) -> Res<Vec<Val>> {
        match name {
            "expect" | "ok_or" => call.args.iter().map(|arg| self.sighted(arg, Sight::Takes)).collect(),
            "zip" | "chain" | "extend" => call.args.iter().map(|arg| self.iterable(arg)).collect(),
            _ => {
                let is_count =
                    is_one_of("take skip step_by nth chunks chunks_exact windows split_at swap truncate", name);
                self.operands(&call.args, |_, _| if is_count { Hint::Type(Ty::USIZE) } else { Hint::None })
            }
        }
    }

    /// Calls a method that Paladium knows.
    pub(super) fn method(&mut self, receiver: &Val, method: &Method) -> Res<Option<Val>> {
        let name = method.name.as_str();
        match (self.peel(receiver.clone()), self.kind_behind(receiver)) {
            (Val::Poison, _) => Err(Fail::Poisoned),
            (val @ (Val::Range(_) | Val::Closure(_)), _) if name == "clone" => self.settle(val).map(Some),
            (val @ Val::Callback(..), _) if name == "clone" => Ok(Some(val.wrapped(|code| quote!(#code.clone())))),
            (Val::Range(_), _) | (_, Some(Kind::Opaque)) if name == "contains" && self.any_active(&method.args) => {
                self.observe(receiver, method, Ty::BOOL).map(Some)
            }
            (val @ (Val::Iter(_) | Val::Range(_)), _) => {
                self.iter_of(val).and_then(|iter| self.iterator_method(iter, method))
            }
            (val @ (Val::Tuple(_) | Val::Maybe(_)), _) if name == "clone" => Ok(Some(val)),
            (Val::Maybe(_), _) | (_, Some(Kind::Maybe(..))) if name != "clone" => self.maybe_method(receiver, method),
            (_, Some(Kind::Float | Kind::Seq(..) | Kind::Tuple(_))) | (Val::Tuple(_), _)
                if name == "into"
                    && self.hinted(method.hint).is_some_and(|ty| {
                        self.is_record_type(ty)
                            || self.vars.types.is_opaque(ty) && self.kind_behind(receiver) != Some(Kind::Float)
                    })
                    && self.is_active(receiver) =>
            {
                self.convert_into(receiver.clone(), method.hint).map(Some)
            }
            (_, Some(Kind::Float)) => self.float_method(receiver, method),
            (_, Some(Kind::Int)) => self.int_method(receiver, method),
            (_, Some(Kind::Bool)) => self.library_method(library::boolean(name), receiver, method),
            (_, Some(Kind::Seq(..))) => self.sequence_method(receiver, method),
            (Val::Place(place), _) if name == "clone" && self.place_is_active(&place) => {
                Ok(Some(self.cloned(place).into()))
            }
            (_, Some(Kind::Opaque)) if self.is_active(receiver) || self.any_active(&method.args) => {
                self.guess_method(receiver, method)
            }
            _ => Ok(None),
        }
    }

    fn guess_method(&mut self, receiver: &Val, method: &Method) -> Res<Option<Val>> {
        let (name, is_active) = (method.name.as_str(), self.is_active(receiver));
        let is_constant = matches!(receiver, Val::Path(_));
        let wants_array = matches!(self.hinted_kind(method.hint), Some(Kind::Seq(..)));
        let is_own = self.is_record(receiver) || self.hinted_kind(method.hint) == Some(Kind::Opaque);
        if name == "into" && is_active && is_own {
            self.convert_into(receiver.clone(), method.hint).map(Some)
        } else if name == "then_some" || name == "then" && matches!(method.args.as_slice(), [Val::Closure(_)]) {
            self.library_method(library::boolean(name), receiver, method)
        } else if is_one_of(scalar::PREDICATES, name) {
            self.observe(receiver, method, Ty::BOOL).map(Some)
        } else if scalar::is_float_method(name) || name == "into" && self.hinted_kind(method.hint) == Some(Kind::Float)
        {
            self.float_method(receiver, method)
        } else if !is_active
            && (is_one_of(ITERATOR_ONLY, name) || method.hint == Hint::Iterator && is_one_of(SHARED, name))
        {
            self.iter_of(receiver.clone()).and_then(|iter| self.iterator_method(iter, method))
        } else if name == "map" && (is_constant || wants_array || is_active && !self.may_be_optional_result(receiver))
            || sequence::is_sequence_method(name, is_active)
        {
            self.sequence_method(receiver, method)
        } else if name == "map" && method.hint == Hint::Iterator && is_active {
            Ok(None)
        } else {
            self.maybe_method(receiver, method)
        }
    }

    /// `val.into()`, through a `From` of the user's.
    fn convert_into(&mut self, val: Val, hint: Hint) -> Res<Val> {
        let result =
            self.call_operator(Op::Convert, quote!(|source, ()| ::core::convert::Into::into(source)), vec![val])?;
        let ty = self.type_behind(&result);
        self.hinted(hint).into_iter().for_each(|hinted| self.vars.types.unify(ty, hinted));
        Ok(result)
    }

    /// Whether `val` is what a call has returned, and may be an `Option`.
    fn may_be_optional_result(&self, val: &Val) -> bool {
        let Val::Place(place) = val else { return false };
        self.call_results.contains(&place.root) && self.returned(self.vars[place.root].ty) != Some(Returned::Array)
    }

    /// Inlines a method from the library, if it has one.
    pub(super) fn library_method(
        &mut self,
        code: Option<TokenStream>,
        receiver: &Val,
        method: &Method,
    ) -> Res<Option<Val>> {
        let args = [receiver].into_iter().chain(&method.args).cloned().collect();
        code.map(|code| self.inline_library(code, args, method.hint)).transpose()
    }

    /// Has rustc call a method of a standard type whose result is discrete.
    pub(super) fn observe(&mut self, receiver: &Val, method: &Method, ty: Ty) -> Res<Val> {
        let receiver = match self.peel(receiver.clone()) {
            Val::Place(place) => Val::Ref(place, paladium_ir::Mutability::Shared),
            other => other,
        };
        let (ident, vals): (_, Vec<Val>) = (&method.ident, [receiver].into_iter().chain(method.args.clone()).collect());
        let mut effect = Effect::Contained;
        for val in &vals {
            let scan = if let Val::Closure(closure) = val { self.scan_closure(closure) } else { continue };
            if scan.assigns {
                return self.refuse(
                    "this closure sees differentiated values, so it may not assign; move the assignment out of it",
                );
            }
            effect = if scan.calls { Effect::Unknown } else { effect };
        }
        let result = self.host_value(ty, effect, &vals, |parts| method_syntax(ident, parts))?;
        Ok(result.into())
    }
}
