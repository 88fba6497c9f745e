//! A function's IR as a *sketch*: text that the runtime links into WGSL or CUDA, once it knows the types.
//!
//! | form | is |
//! |---|---|
//! | `(fn NAME LINE (params (v NAME TYPE) ..) (v TYPE) stmt ..)` | a function, its parameters and its result |
//! | `(refused NAME LINE "why")` | one that no GPU can run |
//! | `(let v NAME TYPE e)`, `mut`, `(declare v NAME)`, `declare-mut` | a variable; `_` is no name |
//! | `(set place e)`, `add`, `subtract`, `swap` | a change to a place |
//! | `(if e (do ..) (do ..))`, `(for v NAME count ..)`, `loop`, `(scope l ..)`, `(break l)` | control flow |
//! | `(fail "why")`, `(assert e "why")`, `(line N)` | a panic, and where the next statements are |
//! | `(number 1.5 TYPE)`, `true`, `(constant LINK NAME)`, `tuple`, `array`, `struct`, `some`, `none` | a value |
//! | `(repeat e len)`, `(blank len)` | an array of copies, and one that is yet to be filled |
//! | `field`, `bound`, `index`, `span`, `len`, `payload`, `is-some`, `deref`, `ref`, `ref-mut` | a part or a reference |
//! | `(prim NAME e ..)`, `(cast e TYPE)`, `(detach e)`, `(when e a b)`, `(block stmt .. e)` | a computation |
//! | `(call LINK NAME e ..)`, `method`, `operator` | a callee's sketch, or else what `std` has by that name |
//!
//! A `TYPE` is a primitive's name, `float`, `int`, `(named LINK)`, `items`, `tuple`, `option` or `ref` of others, or `_`.

mod host;
mod host_blocks;
mod links;

use std::collections::HashMap;

use paladium_ir::rules::Prim;
use paladium_ir::{
    Arg, Atom, Call, Comparison, Expr, Function, IntOp, Kind, Mutability, Name, Place, Shape, Sign, Snippet, Step,
    Stmt, Storage, Ty, Var,
};
use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;

pub use links::{Links, Probe, namesake_link};

use crate::host::{Host, Op, Target};
use crate::lower::Lowered;
use links::Link;

/// A function's sketch.
pub struct Sketch {
    pub text: String,
    pub links: Links,
    /// Why no GPU can run the function, if the macro can see that.
    pub refusal: Option<syn::Error>,
}

type Res<T = String> = Result<T, syn::Error>;

const ALLOCATES: &str = "it allocates; use an array in place of the `Vec`";

struct Sketcher<'a> {
    function: &'a Function,
    host: &'a Host,
    /// The path of the runtime.
    rt: TokenStream,
    /// The name of a free function, by which it would call itself.
    own_name: Option<&'a syn::Ident>,
    links: Links,
    /// What is being sketched, and the line that the text last gave.
    span: Span,
    line: usize,
    first_line: usize,
    /// How many variables and labels host code has declared.
    locals: usize,
    /// The sketches of the host code that has no inputs, whose snippets may be shared.
    constants: HashMap<Snippet, String>,
}

fn line_of(span: Span) -> usize {
    if proc_macro::is_available() { span.unwrap().line() } else { 0 }
}

/// `(head part part ..)`.
fn form(head: &str, parts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    parts.into_iter().fold(format!("({head}"), |text, part| text + " " + part.as_ref()) + ")"
}

fn quoted(text: impl ToString) -> String {
    format!("\"{}\"", text.to_string().replace('"', "'"))
}

fn symbol(prim: Prim) -> &'static str {
    match prim {
        Prim::Add => "+",
        Prim::Sub | Prim::Neg => "-",
        Prim::Mul => "*",
        Prim::Div => "/",
        _ => "%",
    }
}

impl Sketch {
    pub fn new(name: &syn::Ident, is_free: bool, rt: TokenStream, Lowered { function, host, .. }: &Lowered) -> Sketch {
        let (span, own_name) = (name.span(), is_free.then_some(name));
        let (name, line) = (name.unraw(), line_of(span));
        let mut sketcher = Sketcher {
            function,
            host,
            rt,
            own_name,
            links: Links::default(),
            span,
            line,
            first_line: line,
            locals: 0,
            constants: HashMap::new(),
        };
        match sketcher.function() {
            Ok(parts) => Sketch { text: format!("(fn {name} {line} {parts})"), links: sketcher.links, refusal: None },
            Err(error) => {
                let text = format!("(refused {name} {} {})", line_of(error.span()).max(line), quoted(&error));
                let refusal = syn::Error::new(error.span(), format!("a GPU cannot run this: {error}"));
                Sketch { text, links: Links::default(), refusal: Some(refusal) }
            }
        }
    }
}

impl Sketcher<'_> {
    fn refuse<T>(&self, why: impl std::fmt::Display) -> Res<T> {
        Err(syn::Error::new(self.span, why))
    }

    fn function(&mut self) -> Res {
        let function = self.function;
        let params: Vec<_> = function.params.iter().map(|param| format!("({})", self.declared(param.var))).collect();
        let result = format!("({} {})", var(function.result), self.ty(function.vars[function.result].ty));
        Ok([form("params", params), result]
            .into_iter()
            .chain(self.block(&function.body)?)
            .collect::<Vec<_>>()
            .join(" "))
    }

    fn name(&self, declared: Var) -> String {
        format!("{} {}", var(declared), self.function.vars[declared].name.as_deref().unwrap_or("_"))
    }

    fn declared(&mut self, declared: Var) -> String {
        format!("{} {}", self.name(declared), self.ty(self.function.vars[declared].ty))
    }

    fn ty(&mut self, ty: Ty) -> String {
        let types = &self.function.vars.types;
        match (types.kind(ty), types.name(ty)) {
            (Kind::Bool, _) => "bool".into(),
            (_, Some(Name::Primitive(name))) => name.into(),
            (Kind::Float | Kind::Int, Some(Name::Host(name))) if !self.host.type_parameters.contains(&name) => {
                format!("(named {})", self.links.add(Link::Number(self.host.get(name).clone())))
            }
            (Kind::Float, _) => "float".into(),
            (Kind::Int, _) => "int".into(),
            (Kind::Seq(item, _), _) => form("items", [self.ty(*item)]),
            (Kind::Tuple(parts), _) => form("tuple", parts.iter().map(|&part| self.ty(part))),
            (Kind::Maybe(payload, _), _) => form("option", [self.ty(*payload)]),
            (Kind::Ref(target, _), _) => form("ref", [self.ty(*target)]),
            (Kind::Opaque, _) => "_".into(),
        }
    }

    fn block(&mut self, block: &[Stmt]) -> Res<Vec<String>> {
        let mut stmts = Vec::new();
        for (at, stmt) in block.iter().enumerate() {
            let span = match stmt {
                Stmt::Call(call) => Some(self.host.callees[&call.callee].span),
                Stmt::Run(foreign, _) => {
                    self.host.get(foreign.code).clone().into_iter().next().map(|first| first.span())
                }
                _ => stmt.defined().first().and_then(|defined| self.host.spans.get(defined)).copied(),
            };
            // The library's code is at the attribute, above the function.
            self.span = span.filter(|&span| line_of(span) >= self.first_line).unwrap_or(self.span);
            if std::mem::replace(&mut self.line, line_of(self.span)) != self.line {
                stmts.push(format!("(line {})", self.line));
            }
            stmts.push(match (stmt, block.get(at + 1)) {
                (Stmt::Run(..), Some(Stmt::Unreachable)) => form("fail", [quoted("it panics")]),
                _ => self.stmt(stmt)?,
            });
        }
        Ok(stmts)
    }

    fn stmt(&mut self, stmt: &Stmt) -> Res {
        let vars = &self.function.vars;
        if stmt.defined().iter().any(|&defined| matches!(vars.types.kind(vars[defined].ty), Kind::Seq(_, Storage::Vec)))
        {
            return self.refuse(ALLOCATES);
        }
        Ok(match stmt {
            Stmt::Let(defined, expr) => self.expr(*defined, expr).map(|value| self.definition(*defined, value))?,
            Stmt::Declare(declared) => {
                form(if vars[*declared].mutable { "declare-mut" } else { "declare" }, [self.name(*declared)])
            }
            Stmt::Store(place, value) => form("set", [self.place(place), self.atom(*value)]),
            Stmt::Accumulate(place, sign, term) => {
                form(if *sign == Sign::Plus { "add" } else { "subtract" }, [self.place(place), self.atom(*term)])
            }
            Stmt::Swap(a, b) => form("swap", [self.place(a), self.place(b)]),
            Stmt::Run(foreign, defined) if defined.is_empty() => self.foreign(foreign, Ty::OPAQUE)?,
            Stmt::Run(..) => {
                return self.refuse("Paladium cannot take this pattern apart there; read the fields by name");
            }
            Stmt::Call(call) => {
                let value = self.call(call)?;
                call.result.map_or(value.clone(), |result| self.definition(result, value))
            }
            Stmt::If(condition, then, otherwise) => {
                form("if", [self.atom(*condition), form("do", self.block(then)?), form("do", self.block(otherwise)?)])
            }
            Stmt::For(counted) => {
                let head = format!("for {} {}", self.name(counted.counter), self.atom(counted.count));
                form(&head, self.block(&counted.body)?)
            }
            Stmt::Loop(body) => form("loop", self.block(body)?),
            Stmt::Scope(label, body) => form(&format!("scope l{}", label.0), self.block(body)?),
            Stmt::Break(label, _) => format!("(break l{})", label.0),
            Stmt::Unreachable => form("fail", [quoted("it panics")]),
            _ => return self.refuse(ALLOCATES),
        })
    }

    fn definition(&mut self, defined: Var, value: String) -> String {
        form(if self.function.vars[defined].mutable { "mut" } else { "let" }, [self.declared(defined), value])
    }

    fn atom(&mut self, atom: Atom) -> String {
        match atom {
            Atom::Var(own) => var(own),
            Atom::Bool(holds) => holds.to_string(),
            Atom::Int(value, ty) => format!("(number {value} {})", self.ty(ty)),
            Atom::Float(bits, ty) => format!("(number {:?} {})", f64::from_bits(bits), self.ty(ty)),
        }
    }

    fn atoms(&mut self, head: &str, atoms: &[Atom]) -> String {
        form(head, atoms.iter().map(|&atom| self.atom(atom)))
    }

    /// The name of the field that `step` leads to.
    fn field(&self, step: Step) -> Option<String> {
        match step {
            Step::Field(at) => Some(at.to_string()),
            Step::Member(field) | Step::Variant { field, .. } => {
                Some(self.host.get(field).to_string().replace("r#", ""))
            }
            _ => None,
        }
    }

    fn place(&mut self, place: &Place) -> String {
        place.path.iter().fold(var(place.root), |whole, &step| match step {
            Step::Deref => form("deref", [whole]),
            Step::Payload => form("payload", [whole]),
            Step::Index(index) | Step::Keyed { index, .. } => form("index", [whole, self.atom(index)]),
            Step::Span { start, len } => form("span", [whole, self.atom(start), self.atom(len)]),
            _ => form("field", [whole, self.field(step).unwrap_or_default()]),
        })
    }

    fn borrow(&mut self, place: &Place, mutability: Mutability) -> String {
        form(if mutability == Mutability::Mutable { "ref-mut" } else { "ref" }, [self.place(place)])
    }

    /// The length of an array of type `ty`.
    fn array_len(&mut self, ty: Ty) -> Res {
        let Kind::Seq(_, Storage::Array(Some(len))) = *self.function.vars.types.kind(ty) else {
            return self.refuse("Paladium cannot tell the length of this array; write its type on the `let`");
        };
        Ok(self.length(len))
    }

    fn length(&mut self, len: Snippet) -> String {
        let len = self.host.get(len);
        match len.to_string().parse::<usize>() {
            Ok(len) => format!("(number {len} usize)"),
            Err(_) => format!("(constant {} len)", self.links.add(Link::Length(len.clone()))),
        }
    }

    fn expr(&mut self, defined: Var, expr: &Expr) -> Res {
        let ty = self.function.vars[defined].ty;
        Ok(match expr {
            Expr::Atom(atom) => self.atom(*atom),
            Expr::Read(place) | Expr::Clone(place) => self.place(place),
            Expr::Borrow(place, mutability) => self.borrow(place, *mutability),
            Expr::Unwrap(place) => self.place(&place.then(Step::Payload)),
            Expr::Extract(place) => {
                let (&step, path) = place.path.split_last().expect("it ends in a field");
                let whole = self.place(&Place { root: place.root, path: path.to_vec() });
                form("bound", [whole, self.field(step).unwrap_or_default()])
            }
            Expr::Len(place) => form("len", [self.place(place)]),
            Expr::IsPresent(place) => form("is-some", [self.place(place)]),
            Expr::Prim(prim, args, _) => self.atoms(&format!("prim {}", prim.name()), args),
            Expr::Int(op, a, b) => {
                let head = match op {
                    IntOp::Add => "operator _ +",
                    IntOp::Sub => "operator _ -",
                    IntOp::Mul => "operator _ *",
                    IntOp::Div => "operator _ /",
                    IntOp::Rem => "operator _ %",
                    IntOp::Min => "method _ min",
                    IntOp::SaturatingSub => "method _ saturating_sub",
                    IntOp::DivCeil => "method _ div_ceil",
                    IntOp::Steps => "method _ steps_to",
                    IntOp::Offset => "method _ offset_by",
                };
                self.atoms(head, &[*a, *b])
            }
            Expr::Compare(comparison, a, b) => {
                let head = match comparison {
                    Comparison::Less => "operator _ <",
                    Comparison::LessOrEqual => "operator _ <=",
                    Comparison::Equal => "operator _ ==",
                    Comparison::NotEqual => "operator _ !=",
                };
                self.atoms(head, &[*a, *b])
            }
            Expr::Not(atom) => self.atoms("operator _ !", &[*atom]),
            Expr::Cast(atom) => form("cast", [self.atom(*atom), self.ty(ty)]),
            Expr::Detach(atom) => self.atoms("detach", &[*atom]),
            Expr::Build(Shape::Tuple, parts) => self.atoms("tuple", parts),
            Expr::Build(Shape::Array, parts) => self.atoms("array", parts),
            Expr::Build(Shape::Present(_), parts) => self.atoms("some", parts),
            Expr::Repeat(item, None) => form("repeat", [self.atom(*item), self.array_len(ty)?]),
            Expr::Struct(_, fields, base) => {
                let mut listed = Vec::new();
                for &(step, value) in fields {
                    let Some(name) = self.field(step) else { return self.refuse("it allocates") };
                    listed.push(self.atoms(&name, &[value]));
                }
                form("struct", listed.into_iter().chain(base.as_ref().map(|base| form("..", [self.place(base)]))))
            }
            Expr::Foreign(foreign) => self.foreign(foreign, ty)?,
            _ => return self.refuse(ALLOCATES),
        })
    }

    fn call(&mut self, call: &Call) -> Res {
        let target = &self.host.callees[&call.callee].target;
        let (head, arity) = match target {
            Target::Function(path) if self.own_name.is_some_and(|own| path.is_ident(own)) => {
                return self.refuse("it calls itself; write it as a loop");
            }
            _ if !call.closures.is_empty() => return self.refuse("it passes a closure; call the closure here instead"),
            Target::Function(_) | Target::Associated { .. } => (format!("call # {}", target.name()), call.args.len()),
            Target::Method { .. } => (format!("method # {}", target.name()), call.args.len()),
            Target::Operator { op: Op::Convert, .. } => ("call # from".into(), 1),
            Target::Operator { op: Op::Sum | Op::Product, .. } => {
                return self.refuse("it collects items to sum or multiply them; write a loop");
            }
            &Target::Operator { op: Op::Row(row), assigns, .. } => {
                (format!("operator # {}{}", symbol(row), if assigns { "=" } else { "" }), row.arity())
            }
            _ => return self.refuse("it takes a derivative, or calls a closure that it is given"),
        };
        let head = head.replace('#', &self.links.add(Link::Callee(call.callee)));
        let arg = |arg: &Arg| match arg {
            Arg::Value(atom) => Ok(self.atom(*atom)),
            Arg::Place(place) | Arg::Receiver(place, _) => Ok(self.place(place)),
            Arg::Ref(place, mutability) => Ok(self.borrow(place, *mutability)),
            Arg::Inline(foreign) => self.foreign(foreign, Ty::OPAQUE),
        };
        Ok(form(&head, call.args[..arity].iter().map(arg).collect::<Res<Vec<_>>>()?))
    }
}

fn var(var: Var) -> String {
    format!("v{}", var.index())
}
