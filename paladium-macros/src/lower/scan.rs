//! Finds what a piece of Rust does with the variables around it, without understanding it.

use paladium_ir::rules::Prim;
use proc_macro2::{Ident, Literal, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse_quote;
use syn::visit_mut::{self, VisitMut};

use super::Lowerer;
use super::closure::Closure;
use super::macros::{ASSERTIONS, OBSERVERS};
use super::scope::{Key, Scope};
use super::value::Val;
use crate::host::{MENTIONS, map_leaves, words};
use crate::written::is_one_of;

/// Methods of the standard types that only read their receiver.
const READERS: &str = "abs as_ref as_slice ceil chunks chunks_exact clone contains contains_key cos exp first floor get is_finite is_nan is_none \
    is_some iter last ln powf powi round sin sqrt starts_with tanh to_owned to_string to_vec windows";

/// Further methods of the standard types that touch nothing but their receiver and their arguments.
const CONTAINED: &str = "all any chain clear cloned collect copied copy_from_slice copy_within count enumerate extend_from_slice fill filter \
    find fold insert into_iter is_empty iter_mut len map max min pop position pow product push remove retain rev reverse rotate_left \
    rotate_right skip sort sort_unstable step_by sum swap swap_remove take then_some truncate unwrap unwrap_or zip \
    as_mut_slice chunks_exact_mut chunks_mut first_mut get_mut last_mut split_at split_at_mut split_first_mut split_last_mut";

/// Those of them that change their receiver.
const WRITERS: &str = "clear copy_from_slice copy_within extend_from_slice fill insert pop push remove retain reverse rotate_left \
    rotate_right sort sort_unstable swap swap_remove truncate";

/// How code uses a variable.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    /// It asks for its length.
    Shape,
    /// It calls `len` on a differentiated value of unknown type, and compiles only if that gives a `usize`.
    Length,
    Read,
    /// It calls a method that only reads, if the type is a standard one.
    Method,
    /// It takes an item by value.
    Item,
    /// It may move or change it.
    Any,
}

pub struct Mention {
    pub ident: Ident,
    pub val: Val,
    pub usage: Usage,
    /// The fields that lead from the variable to the part that is used.
    pub fields: Vec<syn::Member>,
}

#[derive(Default)]
pub struct Scan {
    /// The code, with a placeholder for each mention.
    pub code: TokenStream,
    pub mentions: Vec<Mention>,
    /// The iterator variables that it uses, where they have a `let` of their own.
    pub iterators: Vec<Option<Key>>,
    /// Whether it can jump out.
    pub jumps: bool,
    pub assigns: bool,
    /// Whether it surely changes a variable from outside.
    pub changes: bool,
    /// Whether it has a `move` closure.
    pub moves: bool,
    /// Whether it calls anything that may have effects.
    pub calls: bool,
    pub has_methods: bool,
    /// Whether any part of it has a type or a meaning that cannot be seen.
    pub is_foreign: bool,
}

impl Scan {
    /// Whether the code cannot be left as it is.
    pub fn is_stuck(&self) -> bool {
        self.jumps || !self.iterators.is_empty()
    }
}

impl Lowerer {
    pub(super) fn scan(&self, expr: &syn::Expr) -> Scan {
        self.scan_in(&self.scope, expr.clone())
    }

    pub(super) fn scan_closure(&self, closure: &Closure) -> Scan {
        self.scan_in(&closure.scope, closure.as_host_code())
    }

    fn scan_in(&self, scope: &Scope, mut expr: syn::Expr) -> Scan {
        let mut scanner = Scanner {
            lowerer: self,
            scope,
            inner: Vec::new(),
            labels: Vec::new(),
            in_closure: false,
            scan: Scan::default(),
        };
        scanner.visit_expr_mut(&mut expr);
        let mut scan = Scan { code: expr.into_token_stream(), ..scanner.scan };
        let is_opaque = |mention: &Mention| match self.peel(mention.val.clone()) {
            Val::Place(place) if mention.usage == Usage::Shape => self.vars.types.is_opaque(self.vars.place_ty(&place)),
            Val::Place(place) => {
                self.vars.types.any(self.vars.place_ty(&place), &|kind| *kind == paladium_ir::Kind::Opaque)
            }
            val => matches!(val, Val::Path(_) | Val::Callback(..)),
        };
        scan.is_foreign |= scan.calls || scan.mentions.iter().any(is_opaque);
        scan
    }
}

struct Scanner<'a> {
    lowerer: &'a Lowerer,
    scope: &'a Scope,
    /// The names that the code itself has bound so far.
    inner: Vec<Key>,
    /// The loops and labelled blocks of the code itself that are open, and whether each is a loop.
    labels: Vec<(Option<syn::Lifetime>, bool)>,
    in_closure: bool,
    scan: Scan,
}

impl Scanner<'_> {
    /// What stands for `ident`, if it is a variable from outside.
    fn mention(&mut self, ident: &Ident, usage: Usage) -> Option<TokenStream> {
        let key = Key::of(ident);
        let is_inner = self.inner.contains(&key)
            || self.scope.exact(&key).is_none() && self.inner.iter().any(|inner| inner.name == key.name);
        match self.scope.get(&key).filter(|_| !is_inner)? {
            Val::Closure(_) if !self.lowerer.effort.enter(4, ident.span()) => return None,
            Val::Closure(closure) => {
                let mut code = closure.as_host_code();
                let scan = std::mem::take(&mut self.scan);
                let mut scanner = Scanner {
                    lowerer: self.lowerer,
                    scope: &closure.scope,
                    inner: Vec::new(),
                    labels: Vec::new(),
                    in_closure: false,
                    scan,
                };
                scanner.visit_expr_mut(&mut code);
                self.lowerer.effort.leave(4);
                self.scan = scanner.scan;
                self.scan.jumps |= closure.is_loop_body();
                return Some(quote!((#code)));
            }
            Val::Native(_) => self.scan.jumps = true,
            Val::Iter(iter) => self.scan.iterators.push(iter.origin.clone()),
            _ => {}
        }
        let val = self.scope.get(&key)?.clone();
        let is_unknown =
            matches!(self.lowerer.peel(val.clone()), Val::Place(place) if self.lowerer.may_have_own_len(&place));
        let usage = if usage == Usage::Length && !is_unknown { Usage::Shape } else { usage };
        self.scan.mentions.push(Mention { ident: ident.clone(), val, usage, fields: Vec::new() });
        Some(MENTIONS.ident(self.scan.mentions.len() - 1, ident.span()).into_token_stream())
    }

    /// Visits an expression that may be a place, whose root is used in the given way.
    fn place(&mut self, expr: &mut syn::Expr, usage: Usage) {
        self.part(expr, usage, Vec::new());
    }

    /// The same, for the part of the place that `fields` lead to.
    fn part(&mut self, expr: &mut syn::Expr, usage: Usage, mut fields: Vec<syn::Member>) {
        match expr {
            syn::Expr::Paren(syn::ExprParen { expr, .. })
            | syn::Expr::Group(syn::ExprGroup { expr, .. })
            | syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => self.part(expr, usage, fields),
            syn::Expr::Field(field) => {
                fields.insert(0, field.member.clone());
                self.part(&mut field.base, usage, fields);
            }
            syn::Expr::Index(index) => {
                self.place(&mut index.expr, if usage == Usage::Any { Usage::Item } else { usage });
                self.visit_expr_mut(&mut index.index);
            }
            syn::Expr::Path(path) => {
                if let Some(tokens) = path.path.get_ident().and_then(|ident| self.mention(ident, usage)) {
                    if !fields.is_empty() {
                        self.scan
                            .mentions
                            .last_mut()
                            .into_iter()
                            .for_each(|mention| mention.fields.clone_from(&fields));
                    }
                    *expr = syn::Expr::Verbatim(tokens);
                } else if !path
                    .path
                    .get_ident()
                    .is_some_and(|ident| self.inner.iter().any(|key| key.name == Key::of(ident).name))
                {
                    let names: Vec<String> =
                        path.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
                    let is_standard = matches!(names[0].as_str(), "Some" | "None" | "Vec")
                        || crate::written::number(&names[0]).is_some();
                    self.scan.is_foreign |= !is_standard;
                    self.scan.calls |= !is_standard && names[names.len() - 1].starts_with(|c: char| !c.is_uppercase());
                }
            }
            _ => self.visit_expr_mut(expr),
        }
    }

    /// Notes a write to the place `target`.
    fn assign(&mut self, target: &syn::Expr) {
        self.scan.assigns = true;
        self.scan.changes |= self.is_from_outside(target);
    }

    fn is_from_outside(&self, place: &syn::Expr) -> bool {
        let root = words(place).into_iter().next().unwrap_or_default();
        self.scope.by_name(&root).is_some() && self.inner.iter().all(|key| key.name != root)
    }

    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let mark = self.inner.len();
        visit(self);
        self.inner.truncate(mark);
    }

    fn labelled(&mut self, expr: &mut syn::Expr, label: Option<syn::Label>, is_loop: bool) {
        self.labels.push((label.map(|label| label.name), is_loop));
        self.scoped(|this| match expr {
            syn::Expr::ForLoop(each) => {
                this.visit_expr_mut(&mut each.expr);
                this.visit_pat_mut(&mut each.pat);
                this.visit_block_mut(&mut each.body);
            }
            _ => visit_mut::visit_expr_mut(this, expr),
        });
        self.labels.pop();
    }

    fn jump(&mut self, label: Option<&syn::Lifetime>) {
        let is_target = |(name, is_loop): &(Option<syn::Lifetime>, bool)| {
            label.map_or(*is_loop, |label| name.as_ref() == Some(label))
        };
        self.scan.jumps |= !self.labels.iter().any(is_target);
    }

    /// The invocation with its mentions replaced.
    fn invocation(&mut self, mut mac: syn::Macro) -> TokenStream {
        let name = super::macros::name(&mac);
        let is_standard = is_one_of(OBSERVERS, &name)
            || is_one_of("vec matches dbg cfg concat stringify line file env include_str", &name);
        self.scan.calls |= !is_one_of(ASSERTIONS, &name) && !is_one_of("vec matches", &name);
        if name == "stringify" || name == "cfg" {
            return mac.into_token_stream();
        }
        if let Some(mut matched) = super::macros::as_match(&mac) {
            self.visit_expr_mut(&mut matched);
            return quote!((#matched));
        }
        let mut captures = TokenStream::new();
        let bind = |token| match token {
            TokenTree::Literal(literal) if name != "vec" => self.format_string(literal, &mut captures).into(),
            token => token,
        };
        let tokens: TokenStream = mac.tokens.clone().into_iter().map(bind).collect();
        mac.tokens = match syn::parse2(quote!([#tokens])) {
            Ok(syn::Expr::Array(mut list)) => {
                let is_bare_assertion = list.elems.len() == 1 && is_one_of("assert debug_assert", &name);
                for argument in &mut list.elems {
                    match argument {
                        syn::Expr::Assign(named) if name != "vec" => self.place(&mut named.right, Usage::Read),
                        _ => self.place(
                            argument,
                            if is_one_of(OBSERVERS, &name) && !is_one_of("write writeln", &name) {
                                Usage::Read
                            } else {
                                Usage::Any
                            },
                        ),
                    }
                }
                if is_bare_assertion {
                    list.elems.extend(
                        [parse_quote!("assertion failed: {}"), parse_quote!(stringify!(#tokens))] as [syn::Expr; 2]
                    );
                }
                list.elems.into_token_stream()
            }
            Ok(syn::Expr::Repeat(mut repeat)) => {
                self.visit_expr_repeat_mut(&mut repeat);
                let (item, len) = (&repeat.expr, &repeat.len);
                quote!(#item; #len)
            }
            _ => self.unparsed(tokens),
        };
        let rt = &self.lowerer.rt;
        let invocation = if is_standard { quote!(#mac) } else { quote!((|| #rt::MacroMustNotJump(#mac))().0) };
        if captures.is_empty() { invocation } else { quote!(({ #captures #invocation })) }
    }

    /// Appends a `let` for each variable that `literal` names. `self` cannot be bound, so the literal gets another name.
    fn format_string(&mut self, mut literal: Literal, captures: &mut TokenStream) -> Literal {
        let (text, span) = (literal.to_string(), literal.span());
        for captured in format_captures(&text) {
            let Some(value) = self.mention(&Ident::new(captured, span), Usage::Read) else { continue };
            let name = Ident::new(if captured == "self" { "__self" } else { captured }, span);
            captures.extend(quote!(let #name = &#value;));
            if captured == "self" {
                let rename = |part: &str| part.replace("{self}", "{__self}").replace("{self:", "{__self:");
                literal = text.split("{{").map(rename).collect::<Vec<_>>().join("{{").parse().unwrap_or(literal);
                literal.set_span(span);
            }
        }
        literal
    }

    /// Replaces every word that may be a variable.
    fn unparsed(&mut self, tokens: TokenStream) -> TokenStream {
        let mut is_member = false;
        let mut dots = 0;
        map_leaves(tokens, &mut |token| {
            let replaced = if let (TokenTree::Ident(ident), false) = (&token, is_member) {
                self.mention(ident, Usage::Any)
            } else {
                None
            };
            dots = if token.to_string() == "." { dots + 1 } else { 0 };
            is_member = dots == 1;
            replaced.unwrap_or(token.into())
        })
    }
}

/// The variables that a format string names, as values or as widths.
fn format_captures(literal: &str) -> impl Iterator<Item = &str> {
    let is_name = |word: &&str| {
        word.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && word.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    let fields =
        literal.split("{{").flat_map(|text| text.split('{').skip(1)).filter_map(|field| Some(field.split_once('}')?.0));
    let names = fields.flat_map(|field| {
        let (name, spec) = field.split_once(':').unwrap_or((field, ""));
        let widths = spec
            .split_inclusive('$')
            .filter_map(|part| part.strip_suffix('$')?.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
        widths.chain([name.trim()])
    });
    names.filter(is_name)
}

impl VisitMut for Scanner<'_> {
    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        use syn::Expr as E;
        match expr {
            E::Path(_) | E::Field(_) | E::Index(_) | E::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), .. }) => {
                self.place(expr, Usage::Any)
            }
            E::Reference(reference) if reference.mutability.is_none() => self.place(&mut reference.expr, Usage::Read),
            E::MethodCall(call) => {
                let method = call.method.to_string();
                let reads = is_one_of(READERS, &method);
                self.scan.has_methods = true;
                self.scan.changes |= is_one_of(WRITERS, &method) && self.is_from_outside(&call.receiver);
                self.scan.calls |= !reads && !is_one_of(CONTAINED, &method) && Prim::from_method(&method).is_none();
                let usage = match method.as_str() {
                    "len" => Usage::Length,
                    "is_empty" => Usage::Shape,
                    _ if reads => Usage::Method,
                    _ => Usage::Any,
                };
                let first = self.scan.mentions.len();
                self.place(&mut call.receiver, usage);
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
                if usage == Usage::Length && self.scan.mentions.get(first).is_some_and(|mention| mention.usage == usage)
                {
                    *expr = E::Verbatim(quote!(::core::convert::identity::<usize>(#call)));
                }
            }
            E::Call(call) => {
                self.scan.calls |= !matches!(&*call.func, E::Path(path) if path.path.get_ident().is_none_or(|ident| self.scope.get(&Key::of(ident)).is_none()));
                self.visit_expr_call_mut(call);
                // A closure whose parameters have no types must see its arguments first.
                if let E::Verbatim(function) = &*call.func
                    && let Ok(E::Paren(syn::ExprParen { expr: inner, .. })) = syn::parse2(function.clone())
                    && let E::Closure(syn::ExprClosure { inputs, output, body, .. }) = *inner
                    && !inputs.iter().any(|input| matches!(input, syn::Pat::Type(_)))
                {
                    let (rt, args, inputs) = (&self.lowerer.rt, call.args.iter(), inputs.iter());
                    *expr = E::Verbatim(quote!(#rt::apply((#(#args,)*), |(#(#inputs,)*)| #output #body)));
                }
            }
            E::Binary(binary) if super::operator::comparison(&binary.op).is_some() => {
                self.place(&mut binary.left, Usage::Read);
                self.place(&mut binary.right, Usage::Read);
            }
            E::Macro(invocation) => *expr = E::Verbatim(self.invocation(invocation.mac.clone())),
            E::Closure(closure) => {
                self.scan.moves |= closure.capture.is_some();
                let outer = (std::mem::take(&mut self.labels), std::mem::replace(&mut self.in_closure, true));
                self.scoped(|this| this.visit_expr_closure_mut(closure));
                (self.labels, self.in_closure) = outer;
            }
            E::If(branch) => {
                self.scoped(|this| {
                    this.visit_expr_mut(&mut branch.cond);
                    this.visit_block_mut(&mut branch.then_branch);
                });
                branch.else_branch.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
            }
            E::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                self.visit_pat_mut(&mut test.pat);
            }
            E::ForLoop(syn::ExprForLoop { label, .. })
            | E::While(syn::ExprWhile { label, .. })
            | E::Loop(syn::ExprLoop { label, .. }) => {
                let label = label.clone();
                self.labelled(expr, label, true);
            }
            E::Block(block) => {
                let label = block.label.clone();
                self.labelled(expr, label, false);
            }
            _ => {
                match expr {
                    E::Break(syn::ExprBreak { label, .. }) | E::Continue(syn::ExprContinue { label, .. }) => {
                        self.jump(label.as_ref())
                    }
                    E::Return(_) | E::Try(_) => self.scan.jumps |= !self.in_closure,
                    E::Assign(syn::ExprAssign { left: target, .. })
                    | E::Reference(syn::ExprReference { expr: target, .. }) => self.assign(target),
                    E::Binary(binary) if super::operator::is_compound(&binary.op) => self.assign(&binary.left),
                    E::Unsafe(_) | E::Struct(_) => self.scan.calls = true,
                    _ => {}
                }
                visit_mut::visit_expr_mut(self, expr);
            }
        }
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.scoped(|this| {
            for stmt in &mut block.stmts {
                match stmt {
                    syn::Stmt::Local(local) => {
                        local.init.iter_mut().for_each(|init| this.visit_local_init_mut(init));
                        this.visit_pat_mut(&mut local.pat);
                    }
                    syn::Stmt::Macro(invocation) => {
                        this.scan.jumps |= super::macros::returns_errors(&invocation.mac);
                        *stmt = syn::Stmt::Expr(
                            syn::Expr::Verbatim(this.invocation(invocation.mac.clone())),
                            invocation.semi_token,
                        );
                    }
                    syn::Stmt::Expr(expr, _) => this.visit_expr_mut(expr),
                    syn::Stmt::Item(_) => {}
                }
            }
        });
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|this| visit_mut::visit_arm_mut(this, arm));
    }

    fn visit_pat_mut(&mut self, pat: &mut syn::Pat) {
        self.inner.extend(super::pattern::names(pat).iter().map(|binding| Key::of(&binding.ident)));
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token.get_or_insert_default();
        self.visit_expr_mut(&mut field.expr);
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}
}
