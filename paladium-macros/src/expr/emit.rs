//! Straight-line IR to closures over any number type.
//!
//! Every operation is a method of the closure's first argument, `n`. The run time passes one `n`
//! that computes numbers and another that builds a `Value`, so the same code serves both.

use std::collections::HashSet;

use paladium_ir::rules::{Needs, Prim};
use paladium_ir::{Atom, Expr, Foreign, Input, Sign, Stmt, Var, contains, reverse};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::lower::{Host, Lowered};
use super::runtime;
use super::tree::{Block, Number};

/// `|n, constants| [each variable's value]`.
pub fn start(block: &Block, lowered: &Lowered) -> TokenStream {
    let mut emitter = Emitter::new(block, lowered);
    let body = emitter.statements(&lowered.function.body);
    let values = lowered.steps.iter().map(|&step| emitter.atom(step));
    let (n, [_, constants]) = (n(), emitter.parameters());
    quote!(|#n, #constants| { #body [#(#values),*] })
}

/// `|n, variables, constants| result`.
pub fn value(block: &Block, lowered: &Lowered) -> TokenStream {
    let mut emitter = Emitter::new(block, lowered);
    let body = emitter.statements(&lowered.function.body);
    let result = emitter.read(lowered.function.result);
    let (n, [variables, constants]) = (n(), emitter.parameters());
    quote!(#[inline(always)] |#n, #variables, #constants| { #body #result })
}

/// `|n, variables, constants| (result, [each variable's gradient])`, and its `Guards`.
pub fn trace(block: &Block, mut lowered: Lowered) -> (TokenStream, TokenStream) {
    let mut sweeps = reverse(&mut lowered.function);
    drop_needless_guards(&mut sweeps.joint, sweeps.seed, &lowered.hosts);
    let has = |row| contains(&sweeps.joint, |stmt| matches!(stmt, Stmt::Let(_, Expr::Prim(prim, ..)) if *prim == row));
    let guards = match block.has_calls {
        false if has(Prim::Quotient) => quote!(AfterNonFinite),
        false if has(Prim::Chain) => quote!(AfterNan),
        _ => quote!(Always),
    };
    let mut emitter = Emitter::new(block, &lowered);
    let one = emitter.atom(Atom::float(1.0, paladium_ir::Ty::F64));
    let seed = emitter.bind(sweeps.seed, one);
    let body = emitter.statements(&sweeps.joint);
    let result = emitter.read(lowered.function.result);
    let grads = sweeps.params.iter().filter_map(|param| param.slot).map(|slot| emitter.read(slot));
    let (n, [variables, constants]) = (n(), emitter.parameters());
    let closure = quote!(#[inline(always)] |#n, #variables, #constants| { #seed #body (#result, [#(#grads),*]) });
    (closure, guards)
}

/// Turns `chain` into a plain product where one factor is the seed or a literal other than zero,
/// which the IR could not see.
fn drop_needless_guards(body: &mut [Stmt], seed: Var, hosts: &[Host]) {
    let mut ordinary = HashSet::from([Atom::Var(seed)]);
    for stmt in body {
        let Stmt::Let(var, expr) = stmt else { continue };
        let is_ordinary = match expr {
            Expr::Read(place) | Expr::Take(place) => place.root == seed,
            Expr::Foreign(foreign) => {
                matches!(hosts[foreign.code.0], Host::Number(number) if number.is_ordinary())
            }
            Expr::Prim(prim @ Prim::Chain, args, _) if args.iter().any(|arg| ordinary.contains(arg)) => {
                *prim = Prim::Mul;
                args.iter().all(|arg| ordinary.contains(arg))
            }
            _ => false,
        };
        ordinary.extend(is_ordinary.then_some(Atom::Var(*var)));
    }
}

fn n() -> Ident {
    Ident::new("_n", Span::mixed_site())
}

/// A write is a `let` that shadows, which is enough where there are no branches.
struct Emitter<'a> {
    block: &'a Block,
    lowered: &'a Lowered<'a>,
    /// The variables that hold a value. Any other is zero, and adding to it is no work.
    set: HashSet<Var>,
}

impl<'a> Emitter<'a> {
    fn new(block: &'a Block, lowered: &'a Lowered<'a>) -> Self {
        let set = lowered.function.params.iter().map(|param| param.var).collect();
        Emitter { block, lowered, set }
    }

    /// The patterns for the variables and for the constants.
    fn parameters(&self) -> [TokenStream; 2] {
        let (variables, constants) = self.lowered.function.params.split_at(self.block.variables.len());
        [variables, constants].map(|params| {
            let names = params.iter().map(|param| self.name(param.var));
            quote!([#(#names),*])
        })
    }

    fn statements(&mut self, body: &[Stmt]) -> TokenStream {
        body.iter().map(|stmt| self.statement(stmt)).collect()
    }

    fn statement(&mut self, stmt: &Stmt) -> TokenStream {
        let (var, value) = match stmt {
            Stmt::Let(var, expr) => (*var, self.expr(expr)),
            Stmt::Store(place, value) => (place.root, self.atom(*value)),
            Stmt::Accumulate(place, sign, value) => {
                let (total, value) = (self.read(place.root), self.atom(*value));
                let sum = match (self.set.contains(&place.root), sign) {
                    (false, Sign::Plus) => value,
                    (false, Sign::Minus) => self.row(Prim::Neg, &[value]),
                    (true, Sign::Plus) => self.row(Prim::Add, &[total, value]),
                    (true, Sign::Minus) => self.row(Prim::Sub, &[total, value]),
                };
                (place.root, sum)
            }
            _ => return unexpected(stmt),
        };
        self.bind(var, value)
    }

    fn bind(&mut self, var: Var, value: TokenStream) -> TokenStream {
        self.set.insert(var);
        let name = self.name(var);
        quote!(let #name = #value;)
    }

    fn expr(&mut self, expr: &Expr) -> TokenStream {
        let n = n();
        match expr {
            Expr::Atom(atom) => self.atom(*atom),
            Expr::Read(place) => self.read(place.root),
            Expr::Take(place) => {
                let value = self.read(place.root);
                self.set.remove(&place.root);
                value
            }
            Expr::Zero => quote!(#n.int(0)),
            Expr::Detach(atom) => {
                let value = self.atom(*atom);
                quote!(#n.stop_gradient(#value))
            }
            Expr::Prim(_, args, Some(_second_term)) => self.atom(args[1]),
            Expr::Prim(prim, args, None) => {
                self.row(*prim, &args.iter().map(|&arg| self.atom(arg)).collect::<Vec<_>>())
            }
            Expr::Foreign(foreign) => self.foreign(foreign),
            _ => unexpected(expr),
        }
    }

    fn row(&self, prim: Prim, args: &[TokenStream]) -> TokenStream {
        let (n, rt, variant) = (n(), runtime(), Ident::new(&format!("{prim:?}"), Span::call_site()));
        let routine = match prim.needs() {
            Needs::Arithmetic => "arithmetic",
            Needs::Transcendental => "transcendental",
            Needs::Float => "floating",
        };
        let routine = Ident::new(routine, self.blame(prim.needs()));
        quote!(#n.#routine(#rt::Prim::#variant, [#(#args),*]))
    }

    /// The first function that asks this much of the number type.
    fn blame(&self, needs: Needs) -> Span {
        let mut uses = self.block.needs.iter();
        uses.find(|(asked, _)| *asked >= needs).map_or(Span::call_site(), |&(_, span)| span)
    }

    fn foreign(&self, foreign: &Foreign) -> TokenStream {
        let n = n();
        let input = |input: &Input| match input {
            Input::Value(atom) => self.atom(*atom),
            Input::Reads(place) | Input::Measures(place) | Input::Writes(place) => self.read(place.root),
        };
        let args: Vec<_> = foreign.inputs.iter().map(input).collect();
        let symbol = |name| Ident::new(name, self.blame(Needs::Transcendental));
        match &self.lowered.hosts[foreign.code.0] {
            Host::Number(Number::Int(value)) => quote!(#n.int(#value)),
            Host::Number(Number::Float(value)) => quote!(#n.float(#value)),
            Host::Number(number) => {
                let symbol = symbol(if *number == Number::Pi { "pi" } else { "e" });
                quote!(#n.#symbol())
            }
            Host::Call(callee) => {
                let (path, name) = (callee.0, callee.0.segments.last().map(|last| last.ident.to_string()));
                let params: Vec<_> =
                    (0..args.len()).map(|at| format_ident!("_arg{at}", span = Span::mixed_site())).collect();
                let both = linearise(path, &params.iter().map(|param| quote!(#param)).collect::<Vec<_>>());
                let links = Ident::new("_links", Span::mixed_site());
                let link = crate::emit::namesake_link(&quote!(::paladium::__private), path, &links);
                let closures = quote!(|[#(#params),*]| #path(#(#params),*), |[#(#params),*]| #both.1, |#links| #link);
                quote!(#n.call(#name, [#(#args),*], #closures))
            }
            Host::Linearise(callee) => linearise(callee.0, &args),
            Host::ValuePart => quote!(#(#args)*.0),
            Host::PartialPart(position) => quote!(#(#args)*.1[#position].clone()),
            Host::SecondTerm => unexpected(foreign),
        }
    }

    fn atom(&self, atom: Atom) -> TokenStream {
        let n = n();
        match (atom.var(), atom.as_int(), atom.as_float()) {
            (Some(var), ..) => self.read(var),
            (_, Some(value), _) => {
                let value = value as i64;
                quote!(#n.int(#value))
            }
            (.., Some(value)) => quote!(#n.rule_constant(#value)),
            _ => unexpected(&atom),
        }
    }

    fn read(&self, var: Var) -> TokenStream {
        let (n, name) = (n(), self.name(var));
        if self.set.contains(&var) { quote!(#name.clone()) } else { quote!(#n.int(0)) }
    }

    fn name(&self, var: Var) -> Ident {
        let name = self.lowered.function.vars[var].name.as_deref().unwrap_or("t");
        Ident::new(&format!("_{name}_{}", var.index()).to_lowercase(), Span::mixed_site())
    }
}

/// `(value, [partials])` of a call. The stand-in is what `callee` means if the function has no derivative.
fn linearise(path: &syn::Path, args: &[TokenStream]) -> TokenStream {
    let (rt, arity) = (runtime(), args.len());
    let mut path = path.clone();
    path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    let floats = args.iter().map(|_| quote!(_: T));
    let callee = Ident::new("__callee", path.span());
    let call = quote_spanned!(path.span()=> #callee::value_and_grad(#(#args),*));
    let split = Ident::new("linearised", path.span());
    quote! {({
        #[allow(non_camel_case_types, dead_code)]
        enum #callee {}
        #[allow(dead_code)]
        impl #callee {
            fn value_and_grad<T: #rt::HasDerivative>(#(#floats),*) -> (T, [T; #arity]) {
                ::core::unreachable!()
            }
        }
        {
            #[allow(unused_imports)]
            use #path as #callee;
            #rt::#split::<_, _, #arity>(#call)
        }
    })}
}

fn unexpected(ir: &impl std::fmt::Debug) -> TokenStream {
    let message = format!("this is a bug in Paladium: `expr!` cannot emit {ir:?}");
    quote!({ ::core::compile_error!(#message) })
}
