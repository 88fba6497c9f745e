//! Blocks and their statements.

use std::collections::{HashMap, HashSet};

use paladium_ir::{Expr, Kind, Stmt, Ty};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

use super::control::Reach;
use super::pattern::{self, Refutable};
use super::scope::Key;
use super::value::Val;
use super::{Fail, Hint, Lowerer, Res};
use crate::host::words;

/// What is known of the whole function before it is lowered.
#[derive(Default)]
pub struct Facts {
    /// The names that are assigned to or borrowed mutably as a whole.
    pub reassigned: HashSet<String>,
    /// The names that patterns bind.
    pub bound: HashSet<String>,
    /// How often each word occurs in the body.
    occurrences: HashMap<String, usize>,
    /// For the text of each item in the body, how often each word occurs in the blocks that declare it.
    covered: HashMap<String, HashMap<String, usize>>,
}

fn count(words: Vec<String>, counts: &mut HashMap<String, usize>) {
    words.into_iter().for_each(|word| *counts.entry(word).or_default() += 1);
}

impl Facts {
    pub fn of(function: &syn::ItemFn) -> Facts {
        let mut facts = Facts::default();
        facts.learn(&function.block, &function.block);
        facts
    }

    /// Takes in a `body` that is lowered as a part of this one, inside `code`.
    pub fn learn(&mut self, body: &syn::Block, code: &impl ToTokens) {
        self.visit_block(body);
        count(words(code), &mut self.occurrences);
    }

    /// Whether the body has this word.
    pub fn mentions(&self, word: &str) -> bool {
        self.occurrences.contains_key(word)
    }
}

impl Visit<'_> for Facts {
    fn visit_expr(&mut self, expr: &syn::Expr) {
        match expr {
            syn::Expr::Assign(syn::ExprAssign { left: target, .. })
            | syn::Expr::Reference(syn::ExprReference { mutability: Some(_), expr: target, .. })
                if matches!(**target, syn::Expr::Path(_) | syn::Expr::Tuple(_) | syn::Expr::Array(_)) =>
            {
                self.reassigned.extend(words(target));
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        self.bound.extend(words(&binding.ident));
        visit::visit_pat_ident(self, binding);
    }

    fn visit_block(&mut self, block: &syn::Block) {
        let mut inside = None;
        for stmt in &block.stmts {
            match stmt {
                syn::Stmt::Item(item) => {
                    let inside = inside.get_or_insert_with(|| words(block)).clone();
                    count(inside, self.covered.entry(item.to_token_stream().to_string()).or_default());
                }
                _ => self.visit_stmt(stmt),
            }
        }
    }
}

/// The names that an item brings into scope. A glob has none that can be listed.
pub fn declared_names(item: &syn::Item) -> Vec<String> {
    fn imported(tree: &syn::UseTree) -> Vec<String> {
        match tree {
            syn::UseTree::Path(path) => imported(&path.tree),
            syn::UseTree::Name(syn::UseName { ident }) | syn::UseTree::Rename(syn::UseRename { rename: ident, .. }) => {
                vec![ident.to_string()]
            }
            syn::UseTree::Glob(_) => vec!["*".into()],
            syn::UseTree::Group(group) => group.items.iter().flat_map(imported).collect(),
        }
    }
    use syn::Item as I;
    match item {
        I::Use(item) => imported(&item.tree),
        I::Const(syn::ItemConst { ident, .. })
        | I::Static(syn::ItemStatic { ident, .. })
        | I::Struct(syn::ItemStruct { ident, .. })
        | I::Enum(syn::ItemEnum { ident, .. })
        | I::Type(syn::ItemType { ident, .. })
        | I::Mod(syn::ItemMod { ident, .. })
        | I::Macro(syn::ItemMacro { ident: Some(ident), .. })
        | I::Fn(syn::ItemFn { sig: syn::Signature { ident, .. }, .. }) => vec![ident.to_string()],
        _ => Vec::new(),
    }
}

impl Lowerer {
    /// Lowers the statements of a block into the current one.
    pub(super) fn statements(&mut self, block: &syn::Block, hint: Hint) -> Res<Val> {
        let mark = self.scope.mark();
        for stmt in &block.stmts {
            if let syn::Stmt::Item(item) = stmt {
                self.hoist(item);
            }
        }
        let mut result = Ok(Val::UNIT);
        for (at, stmt) in block.stmts.iter().enumerate() {
            let is_last = at + 1 == block.stmts.len();
            if let Some(forked) = self.fork(stmt, &block.stmts[at + 1..]) {
                result = self.expr(&forked, hint);
                break;
            }
            result = match stmt {
                syn::Stmt::Local(local) => self.local(local),
                syn::Stmt::Item(syn::Item::Macro(definition)) => self.check_macro(definition),
                syn::Stmt::Item(_) => Ok(Val::UNIT),
                syn::Stmt::Expr(expr, semi) => {
                    self.expression_statement(expr, (is_last && semi.is_none()).then_some(hint))
                }
                syn::Stmt::Macro(syn::StmtMacro { mac, semi_token, .. }) => self
                    .expression_statement(&syn::parse_quote!(#mac), (is_last && semi_token.is_none()).then_some(hint)),
            };
            result = self.recover(result);
            if result.is_err() {
                break;
            }
        }
        self.scope.rewind(mark);
        result
    }

    /// An expression as a statement, or with a hint as the value of its block.
    fn expression_statement(&mut self, expr: &syn::Expr, hint: Option<Hint>) -> Res<Val> {
        let hint = hint.filter(|&hint| self.hinted_kind(hint) != Some(Kind::Tuple(Vec::new())));
        let val = self.expr(expr, hint.unwrap_or(Hint::Type(Ty::UNIT)))?;
        if hint.is_some() {
            return self.settle(val);
        }
        self.discard(&val);
        Ok(Val::UNIT)
    }

    pub(super) fn block_expr(&mut self, label: Option<&syn::Label>, block: &syn::Block, hint: Hint) -> Res<Val> {
        if let Some(label) = label {
            return self
                .join(Reach::Break(Some(label.name.clone()), false), hint, |this, _| this.statements(block, hint));
        }
        let (statements, val) = self.nested(|this| this.statements(block, hint))?;
        let is_guard = |stmt: &Stmt| matches!(stmt, Stmt::Let(var, Expr::Foreign(_)) if self.vars[*var].name.is_some() && self.vars.types.is_opaque(self.vars[*var].ty));
        // A value of unknown type may be a guard, which must be dropped where the block ends.
        let needs_scope =
            statements.iter().any(is_guard) && matches!(val, Some(Val::Atom(_) | Val::Place(_) | Val::Tuple(_)));
        let finish = |this: &mut Self| {
            this.block.extend(statements);
            val.ok_or(Fail::Diverged)
        };
        if needs_scope { self.join(Reach::Hidden, hint, |this, _| finish(this)) } else { finish(self) }
    }

    fn local(&mut self, local: &syn::Local) -> Res<Val> {
        let bound = self.try_local(local);
        if matches!(bound, Err(Fail::Refused(_) | Fail::Poisoned)) {
            pattern::names(&local.pat).iter().for_each(|binding| self.scope.bind(Key::of(&binding.ident), Val::Poison));
        }
        bound.map(|()| Val::UNIT)
    }

    fn try_local(&mut self, local: &syn::Local) -> Res<()> {
        self.span = local.pat.span();
        let Some(init) = &local.init else { return self.declare(&local.pat, None) };
        let (pattern, hint) = match &local.pat {
            syn::Pat::Type(typed) => (&*typed.pat, Hint::Type(self.written(&typed.ty))),
            pattern => (pattern, Hint::None),
        };
        let is_host_iterator = matches!(pattern, syn::Pat::Ident(binding) if self.hindsight.host_iterators.contains(&Key::of(&binding.ident)));
        let is_foreign = self
            .hinted(hint)
            .is_some_and(|ty| !self.vars.types.is_opaque(ty) && self.vars.types.any(ty, &|kind| *kind == Kind::Opaque));
        let scan = (is_host_iterator || is_foreign).then(|| self.scan(&init.expr));
        let val = match scan
            .filter(|scan| !scan.is_stuck() && self.is_passive(scan) && (is_host_iterator || scan.is_foreign))
        {
            Some(scan) => self.verbatim(&init.expr, scan)?,
            None if matches!(pattern, syn::Pat::Ident(syn::PatIdent { by_ref: None, .. })) => {
                self.expr(&init.expr, hint)?
            }
            None => self.place_expr(&init.expr, hint)?,
        };
        let Some((_, otherwise)) = &init.diverge else {
            self.bind(&local.pat, val, Refutable::No)?;
            self.follow_boxed_floats(pattern);
            return Ok(());
        };
        let matches = self.test(pattern, &val)?;
        self.unless(matches, |this| {
            let val = this.expr(otherwise, Hint::Type(Ty::UNIT))?;
            this.discard(&val);
            this.unreachable::<()>()
        })?;
        self.bind(&local.pat, val, Refutable::Yes)
    }

    /// Takes a mutable `Box<[f64]>` for differentiated from the start, or else rustc would be left to lend out its items.
    fn follow_boxed_floats(&mut self, pattern: &syn::Pat) {
        if let syn::Pat::Ident(syn::PatIdent { ident, mutability: Some(_), .. }) = pattern
            && let Some(Val::Place(place)) = self.scope.get(&Key::of(ident))
            && self.is_boxed_slice(self.vars.place_ty(place))
        {
            self.activity.activate(place.root);
        }
    }

    /// A `let` whose value comes later.
    fn declare(&mut self, pattern: &syn::Pat, annotation: Option<&syn::Type>) -> Res<()> {
        match (pattern, annotation) {
            (syn::Pat::Type(typed), _) => self.declare(&typed.pat, Some(&typed.ty)),
            (syn::Pat::Tuple(tuple), Some(syn::Type::Tuple(types))) => {
                tuple.elems.iter().zip(&types.elems).try_for_each(|(part, ty)| self.declare(part, Some(ty)))
            }
            _ => {
                let annotation = annotation.filter(|_| matches!(pattern, syn::Pat::Ident(_)));
                for binding in pattern::names(pattern) {
                    let ty = annotation.map_or(Ty::OPAQUE, |ty| self.written(ty));
                    let (key, ty) = (Key::of(&binding.ident), self.learnable(ty));
                    let var = self.vars.add_mutable(&key.name, ty);
                    self.vars[var].annotation = annotation.map(|ty| self.host.add(ty));
                    self.emit(Stmt::Declare(var));
                    self.scope.bind(key, var.into());
                }
                Ok(())
            }
        }
    }

    /// The path that a `use` in the body gives `name`, if it is one of the standard library's or of `libm`.
    pub(super) fn imported(&self, name: &syn::Ident) -> Option<syn::ExprPath> {
        fn find(tree: &syn::UseTree, name: &syn::Ident) -> Option<Vec<syn::Ident>> {
            match tree {
                syn::UseTree::Path(path) => Some([vec![path.ident.clone()], find(&path.tree, name)?].concat()),
                syn::UseTree::Name(own) => (own.ident == *name).then(|| vec![own.ident.clone()]),
                syn::UseTree::Rename(renamed) => (renamed.rename == *name).then(|| vec![renamed.ident.clone()]),
                syn::UseTree::Group(group) => group.items.iter().find_map(|tree| find(tree, name)),
                syn::UseTree::Glob(_) => None,
            }
        }
        let path = self
            .host
            .items
            .iter()
            .find_map(|item| if let syn::Item::Use(item) = item { find(&item.tree, name) } else { None })?;
        ["std", "core", "libm"].iter().any(|known| path[0] == known).then(|| syn::parse_quote!(#(#path)::*))
    }

    /// Moves an item to the top of the generated functions.
    fn hoist(&mut self, item: &syn::Item) {
        let text = item.to_token_stream().to_string();
        if !self.host.items.iter().any(|hoisted| hoisted.to_token_stream().to_string() == text) {
            self.host.items.push(item.clone());
        }
    }

    /// Refuses hoisted items that would capture a name outside their own block.
    pub(super) fn check_items(&mut self) {
        let occurrences = &self.facts.occurrences;
        for item in &self.host.items {
            let Some(covered) = self.facts.covered.get(&item.to_token_stream().to_string()) else { continue };
            let escapes = |name: &String| {
                if name == "*" { covered != occurrences } else { covered.get(name) < occurrences.get(name) }
            };
            if declared_names(item).iter().any(escapes) {
                let message = if self.inlining.done.is_empty() {
                    "Paladium moves this item to the top of the function, where its name could mean something else; \
                     put it there yourself, or give it a name of its own"
                } else {
                    "a function is inlined here, so this item could change what a name means in it or in its caller; \
                     move the item out of the function, or give it a name of its own"
                };
                self.errors.push(syn::Error::new_spanned(item, message));
            }
        }
    }

    /// Refuses a local macro that reads a variable of the function, which no invocation would show.
    fn check_macro(&mut self, definition: &syn::ItemMacro) -> Res<Val> {
        let text = definition.mac.tokens.to_string();
        let is_captured = |word: &String| {
            self.scope.by_name(word).is_some()
                && !text.contains(&format!("${word}"))
                && !text.contains(&format!("$ {word}"))
        };
        match words(&definition.mac.tokens).into_iter().find(is_captured) {
            Some(name) => super::refuse_at(
                &definition.ident,
                format!(
                    "this macro uses the variable `{name}` where Paladium cannot see it; write a closure in its place"
                ),
            ),
            None => Ok(Val::UNIT),
        }
    }
}
