//! Host code in a sketch: the expressions of Rust that a GPU can have, whose meaning the runtime finds from their types.
//!
//! No call site names the sweeps of what host code calls. So each call is also *probed*: a copy of the code, which only a
//! replay has, gives the types of its operands to witnesses.

use paladium_ir::rules::Prim;
use paladium_ir::{Effect, Foreign, Input, Kind, Snippet, Ty};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{BinOp, Expr as E, UnOp, parse_quote};

use super::links::{Link, Probe};
use super::{Res, Sketcher, form, quoted, symbol};
use crate::host::{INPUTS, private_ident, words};
use crate::lower::FLOAT_CONSTANTS;
use crate::written::{self, is_one_of};

/// One piece of host code that is being sketched.
pub(super) struct Piece<'s, 'a> {
    pub sketcher: &'s mut Sketcher<'a>,
    snippet: Snippet,
    /// The sketch of each input, and whether it is a scalar.
    inputs: Vec<(String, bool)>,
    witnesses: Vec<Ident>,
    /// Whether the code may be rewritten. Inside a macro it cannot be, and under a `&` it may have to stay a constant.
    may_probe: bool,
    /// The variables that the code has declared itself, and the labels of its open loops.
    pub locals: Vec<(Ident, String)>,
    pub loops: Vec<String>,
}

impl Sketcher<'_> {
    /// Host code whose value is a `ty`.
    pub(super) fn foreign(&mut self, foreign: &Foreign, ty: Ty) -> Res {
        let (tokens, types) = (self.host.get(foreign.code), &self.function.vars.types);
        let mut input = |input: &Input| match input {
            Input::Value(atom) => (self.atom(*atom), types.is_scalar(self.function.vars.atom_ty(*atom))),
            Input::Reads(place) | Input::Measures(place) | Input::Writes(place) => {
                (self.place(place), types.is_scalar(types.referent(self.function.vars.place_ty(place))))
            }
        };
        let inputs: Vec<_> = foreign.inputs.iter().map(&mut input).collect();
        if let Some(sketch) = self.of_the_compiler(foreign, &inputs, ty)? {
            return Ok(sketch);
        }
        if let Some(known) = self.constants.get(&foreign.code) {
            return Ok(known.clone());
        }
        let Ok(mut expr) = syn::parse2::<E>(tokens.clone()) else {
            return self.refuse("Paladium cannot read this statement");
        };
        let mut piece = Piece {
            sketcher: self,
            snippet: foreign.code,
            inputs,
            witnesses: Vec::new(),
            may_probe: true,
            locals: Vec::new(),
            loops: Vec::new(),
        };
        let (sketch, witnesses) = (piece.value(&mut expr)?, piece.witnesses);
        if !witnesses.is_empty() {
            let probe = Probe { code: expr.into_token_stream(), witnesses, is_replayed: false };
            self.links.probes.insert(foreign.code, probe);
        }
        self.constants.extend(foreign.inputs.is_empty().then(|| (foreign.code, sketch.clone())));
        Ok(if foreign.inputs.is_empty() || types.is_discrete(ty) { sketch } else { form("detach", [sketch]) })
    }

    /// The sketch of host code that lowering has written itself, if this is such code.
    fn of_the_compiler(&mut self, foreign: &Foreign, inputs: &[(String, bool)], ty: Ty) -> Res<Option<String>> {
        let (tokens, types) = (self.host.get(foreign.code), &self.function.vars.types);
        let (words, first) = (words(tokens), inputs.first().map(|(input, _)| input.clone()).unwrap_or_default());
        let has = |word: &str| words.iter().any(|own| own == word);
        let is_cheap = foreign.effect == Effect::Cheap;
        Ok(Some(match types.kind(ty) {
            _ if self.host.expectations.contains_key(&foreign.code) => "(tuple)".into(),
            _ if has("__private") && has("IndexProbe") => "(number 0 usize)".into(),
            _ if has("__private") && has("blank_like") => format!("(blank (len {first}))"),
            _ if has("__private") && has("blank_array") => form("blank", [self.array_len(ty)?]),
            Kind::Maybe(..) if has("__private") && has("never") => "(none)".into(),
            // What is left of its checks looks at the bounds of a place, or at the size of a chunk.
            _ if is_cheap && ty == Ty::UNIT => match inputs {
                [(_, true)] if has("windows") || words.iter().any(|word| word.contains("chunks")) => {
                    format!("(assert (operator _ != {first} (number 0 usize)) {})", quoted("a chunk has no items"))
                }
                [_] if !has("__private") => first,
                _ => "(tuple)".into(),
            },
            Kind::Float
                if is_cheap
                    && inputs.is_empty()
                    && words.len() == 2
                    && (has("zero") || has("one"))
                    && tokens.to_string().ends_with("()") =>
            {
                format!("(number {} {})", u8::from(has("one")), self.ty(ty))
            }
            Kind::Float if is_cheap && inputs.len() == 1 => form("cast", [first, self.ty(ty)]),
            Kind::Float | Kind::Int
                if foreign.is_constant()
                    && let Some(name) = self.spelling(ty) =>
            {
                let link = self.links.add(Link::Constant(quote!(#name.pin(#tokens))));
                format!("(constant {link} {})", quoted(words.last().map_or("_", String::as_str)))
            }
            _ => return Ok(None),
        }))
    }

    /// A witness for `ty`, if it has a name.
    fn spelling(&self, ty: Ty) -> Option<TokenStream> {
        let (rt, vars) = (&self.rt, &self.function.vars);
        let name = crate::emit::spell(rt, vars, self.host, ty);
        vars.types.name(ty).map(|_| quote!(#rt::witness::<#name>()))
    }
}

fn is_place(expr: &E) -> bool {
    match expr {
        E::Paren(syn::ExprParen { expr, .. }) | E::Group(syn::ExprGroup { expr, .. }) => is_place(expr),
        _ => {
            matches!(expr, E::Path(_) | E::Field(_) | E::Index(_) | E::Unary(syn::ExprUnary { op: UnOp::Deref(_), .. }))
        }
    }
}

fn names(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|segment| segment.ident.unraw().to_string()).collect()
}

fn member(member: &syn::Member) -> String {
    member.to_token_stream().to_string().replace("r#", "")
}

impl Piece<'_, '_> {
    pub fn unsupported<T>(&self, code: &impl ToTokens) -> Res<T> {
        let code = INPUTS.fill(code.to_token_stream(), &mut |_, _| quote!(..)).to_string();
        let code: String = code.chars().take(60).collect();
        self.sketcher.refuse(format!("Paladium has no form there for `{code}`"))
    }

    /// The position of the input that `path` is the hole for.
    fn hole(&self, path: &syn::ExprPath) -> Option<usize> {
        (0..self.inputs.len()).find(|&at| path.path.is_ident(&INPUTS.ident(at, self.sketcher.span)))
    }

    /// Whether `expr` is plainly a number, whose operators and methods need no probe.
    fn is_scalar(&self, expr: &E) -> bool {
        match expr {
            E::Paren(syn::ExprParen { expr, .. }) | E::Group(syn::ExprGroup { expr, .. }) => self.is_scalar(expr),
            E::Unary(syn::ExprUnary { expr, .. }) | E::Reference(syn::ExprReference { expr, .. }) => {
                self.is_scalar(expr)
            }
            E::Binary(binary) => self.is_scalar(&binary.left) && self.is_scalar(&binary.right),
            E::MethodCall(call) => self.is_scalar(&call.receiver),
            E::Path(path) => self.hole(path).is_some_and(|at| self.inputs[at].1),
            _ => matches!(expr, E::Lit(_) | E::Cast(_)),
        }
    }

    fn witness(&mut self) -> Ident {
        self.witnesses.push(private_ident(&format!("__paladium_witness_{}_{}", self.snippet.0, self.witnesses.len())));
        self.witnesses[self.witnesses.len() - 1].clone()
    }

    /// A witness for the type of `expr`, which is a value.
    fn pin(&mut self, expr: &mut E) -> Ident {
        let witness = self.witness();
        *expr = parse_quote!(#witness.pin(#expr));
        witness
    }

    /// A witness for the type of `place`, which is a part of `whole`.
    fn notice(&mut self, place: &E, whole: &mut E) -> Ident {
        let witness = self.witness();
        // Whatever the copy of the place moves, it moves on a path that goes no further.
        *whole = parse_quote!((if false { #witness.notice(&#place); loop {} }, #whole).1);
        witness
    }

    fn witnessed(&mut self, code: TokenStream) -> String {
        self.sketcher.links.add(Link::Witnessed(self.snippet, code))
    }

    /// An expression that is used by value.
    pub fn value(&mut self, expr: &mut E) -> Res {
        match expr {
            E::Path(path) if self.may_probe && self.is_constant(path) => {
                let (name, rt) = (names(&path.path).pop().unwrap_or_default(), self.sketcher.rt.clone());
                self.pin(expr);
                Ok(format!("(constant {} {name})", self.witnessed(quote!(#rt::Probe(&#expr)))))
            }
            _ => self.place(expr),
        }
    }

    /// An expression that a replay has as it is written.
    pub fn unprobed(&mut self, mut expr: E) -> Res {
        let outer = std::mem::replace(&mut self.may_probe, false);
        let sketch = self.place(&mut expr);
        self.may_probe = outer;
        sketch
    }

    fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e mut E>) -> Res<Vec<String>> {
        exprs.into_iter().map(|expr| self.value(expr)).collect()
    }

    fn is_constant(&self, path: &syn::ExprPath) -> bool {
        let is_local = self.locals.iter().any(|(local, _)| path.path.is_ident(local));
        !is_local && names(&path.path).last().is_some_and(|name| !name.contains(char::is_lowercase))
    }

    /// An expression that may be a place, and then is not moved from.
    pub fn place(&mut self, expr: &mut E) -> Res {
        Ok(match expr {
            E::Paren(syn::ExprParen { expr, .. }) | E::Group(syn::ExprGroup { expr, .. }) => self.place(expr)?,
            E::Lit(literal) => self.literal(&literal.lit)?,
            E::Path(path) => self.path(path)?,
            E::Field(field) => form("field", [self.place(&mut field.base)?, member(&field.member)]),
            E::Index(index) => self.index(index)?,
            E::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr, .. }) => form("deref", [self.place(expr)?]),
            E::Reference(syn::ExprReference { mutability, expr, .. }) => {
                let is_constant = !words(expr).iter().any(|word| word.starts_with("__paladium_input"));
                let target = if is_constant { self.unprobed(E::clone(expr)) } else { self.place(expr) }?;
                form(if mutability.is_some() { "ref-mut" } else { "ref" }, [target])
            }
            E::Unary(_) | E::Binary(_) => self.operator(expr)?,
            E::Assign(assign) => form("set", [self.place(&mut assign.left)?, self.value(&mut assign.right)?]),
            E::Cast(cast) => form("cast", [self.value(&mut cast.expr)?, self.ty(&cast.ty)]),
            E::Tuple(tuple) => form("tuple", self.values(&mut tuple.elems)?),
            E::Array(array) => form("array", self.values(&mut array.elems)?),
            E::Repeat(repeat) if !matches!(*repeat.len, E::Infer(_)) && self.locals.is_empty() => {
                let len = self.sketcher.links.add(Link::Length(repeat.len.to_token_stream()));
                format!("(repeat {} (constant {len} len))", self.place(&mut repeat.expr)?)
            }
            E::Struct(literal) => {
                let mut fields = Vec::new();
                for field in &mut literal.fields {
                    field.colon_token.get_or_insert_default();
                    fields.push(form(&member(&field.member), [self.value(&mut field.expr)?]));
                }
                let base = literal.rest.as_mut().map(|base| self.place(base)).transpose()?;
                form("struct", fields.into_iter().chain(base.map(|base| form("..", [base]))))
            }
            E::MethodCall(_) => self.method_call(expr)?,
            E::Call(_) => self.call(expr)?,
            _ => self.control(expr)?,
        })
    }

    pub fn ty(&mut self, ty: &syn::Type) -> String {
        match written::Written::of(ty) {
            written::Written::Float(name) | written::Written::Int(name) => name.into(),
            written::Written::Array(item, _) => form("items", [self.ty(item)]),
            written::Written::Tuple(parts) => form("tuple", parts.into_iter().map(|part| self.ty(part))),
            written::Written::Other(syn::Type::Path(path))
                if path.path.segments.iter().all(|it| it.arguments.is_none()) =>
            {
                format!("(named {})", self.sketcher.links.add(Link::Number(path.to_token_stream())))
            }
            _ => "_".into(),
        }
    }

    pub fn literal(&mut self, literal: &syn::Lit) -> Res {
        let (digits, suffix, default) = match literal {
            syn::Lit::Bool(holds) => return Ok(holds.value.to_string()),
            syn::Lit::Int(value) => (value.base10_digits(), value.suffix(), "int"),
            syn::Lit::Float(value) => (value.base10_digits(), value.suffix(), "float"),
            _ => return self.unsupported(literal),
        };
        Ok(format!("(number {digits} {})", if suffix.is_empty() { default } else { suffix }))
    }

    pub fn path(&mut self, path: &syn::ExprPath) -> Res {
        let name = names(&path.path).pop().unwrap_or_default();
        let local = self.locals.iter().rfind(|(local, _)| path.path.is_ident(local));
        match local.map(|(_, local)| local).or(self.hole(path).map(|at| &self.inputs[at].0)) {
            Some(known) => Ok(known.clone()),
            None if name == "None" => Ok("(none)".into()),
            None if self.is_constant(path) => {
                Ok(format!("(constant {} {name})", self.sketcher.links.add(Link::Constant(path.to_token_stream()))))
            }
            None => self.unsupported(path),
        }
    }

    fn index(&mut self, index: &mut syn::ExprIndex) -> Res {
        let whole = self.place(&mut index.expr)?;
        let E::Range(range) = &mut *index.index else {
            return Ok(form("index", [whole, self.value(&mut index.index)?]));
        };
        let start = range.start.as_mut().map_or(Ok("(number 0 usize)".into()), |start| self.value(start))?;
        let end = range.end.as_mut().map_or(Ok(form("len", [&whole])), |end| self.value(end))?;
        let end = if let syn::RangeLimits::Closed(_) = range.limits {
            format!("(operator _ + {end} (number 1 usize))")
        } else {
            end
        };
        let (from, name) = (self.local(), self.local());
        Ok(format!(
            "(block (let {name} _ _ (ref {whole})) (let {from} _ usize {start}) (span {name} {from} (operator _ - {end} {from})))"
        ))
    }

    /// The name of a new variable or label.
    pub fn local(&mut self) -> String {
        self.sketcher.locals += 1;
        format!("h{}", self.sketcher.locals)
    }

    fn operator(&mut self, expr: &mut E) -> Res {
        let (rt, needs_probe) = (self.sketcher.rt.clone(), self.may_probe && !self.is_scalar(expr));
        let rows = [Prim::Add, Prim::Sub, Prim::Mul, Prim::Div, Prim::Rem];
        let (sign, operands, link) = match expr {
            E::Unary(unary) => {
                let operand = self.value(&mut unary.expr)?;
                let probed = (needs_probe && matches!(unary.op, UnOp::Neg(_))).then(|| self.pin(&mut unary.expr));
                let link = probed.map(|operand| quote!(#operand.operator::<#rt::rows::neg, ()>(#rt::witness())));
                (unary.op.to_token_stream().to_string(), vec![operand], link)
            }
            E::Binary(syn::ExprBinary { left, op, right, .. }) => {
                let sign = op.to_token_stream().to_string();
                let row = rows.into_iter().find(|&row| sign.trim_end_matches('=') == symbol(row));
                let operands = match (row, sign.ends_with('=')) {
                    (Some(_), false) => vec![self.value(left)?, self.value(right)?],
                    (Some(_), true) => vec![form("ref-mut", [self.place(left)?]), self.value(right)?],
                    (None, true) if sign.len() == 3 || "&= |= ^=".contains(&sign) => {
                        vec![form("ref-mut", [self.place(left)?]), self.value(right)?]
                    }
                    (None, _) => vec![self.place(left)?, self.place(right)?],
                };
                match op {
                    BinOp::And(_) => return Ok(format!("(when {} {} false)", operands[0], operands[1])),
                    BinOp::Or(_) => return Ok(format!("(when {} true {})", operands[0], operands[1])),
                    _ => {}
                }
                let link = row.filter(|_| needs_probe).map(|row| (format_ident!("{}", row.name()), self.pin(right)));
                let link = match link {
                    Some((row, right)) if sign.ends_with('=') => {
                        let left = self.notice(&left.clone(), expr);
                        Some(quote!(#left.operator::<#rt::Update<#rt::rows::#row>, _>(#right)))
                    }
                    Some((row, right)) => {
                        Some(self.pin(left)).map(|left| quote!(#left.operator::<#rt::rows::#row, _>(#right)))
                    }
                    None => None,
                };
                (sign, operands, link)
            }
            _ => unreachable!("it is an operator"),
        };
        let link = link.map_or("_".into(), |link| self.witnessed(link));
        Ok(form(&format!("operator {link} {sign}"), operands))
    }

    fn method_call(&mut self, expr: &mut E) -> Res {
        let E::MethodCall(call) = expr else { unreachable!("it is a method call") };
        let (name, rt) = (call.method.unraw().to_string(), self.sketcher.rt.clone());
        let (needs_probe, is_place) = (self.may_probe && !self.is_scalar(&call.receiver), is_place(&call.receiver));
        let operands = [vec![self.place(&mut call.receiver)?], self.values(&mut call.args)?].concat();
        let receiver = match (needs_probe, is_place) {
            (false, _) => None,
            (true, false) => Some(self.pin(&mut call.receiver)),
            (true, true) => Some(self.notice(&call.receiver.clone(), expr)),
        };
        let link = receiver.map_or("_".into(), |it| self.witnessed(quote!(#it.method::<{ #rt::key(#name) }>())));
        Ok(form(&format!("method {link} {name}"), operands))
    }

    fn call(&mut self, expr: &mut E) -> Res {
        let E::Call(call) = expr else { unreachable!("it is a call") };
        let path = match &*call.func {
            E::Path(path) if path.qself.is_none() && self.hole(path).is_none() => path.path.clone(),
            _ => return self.unsupported(expr),
        };
        let (names, rt) = (names(&path), self.sketcher.rt.clone());
        let (name, owner) = (names[names.len() - 1].as_str(), names.len().checked_sub(2).map_or("", |at| &names[at]));
        if name == "Err" {
            return Ok("(none)".into());
        }
        let args = self.values(&mut call.args)?;
        let host = self.sketcher.host;
        let is_generic_float = host.type_parameters.iter().any(|&float| host.get(float).to_string() == owner);
        let is_local = self.locals.iter().any(|(local, _)| path.is_ident(local));
        Ok(match (owner, name) {
            (_, "Some" | "Ok") => form("some", args),
            (_, "from") if is_generic_float => format!("(some (cast {} float))", args.concat()),
            (_, "from") if written::number(owner).is_some() => format!("(cast {} {owner})", args.concat()),
            ("f32" | "f64", "from_bits") => format!("(method _ {owner}_from_bits {})", args.concat()),
            _ if (written::number(owner).is_some() || is_generic_float) && !args.is_empty() => {
                let (ty, receiver) = (if is_generic_float { "float" } else { owner }, self.local());
                let call = form(&format!("method _ {name} {receiver}"), &args[1..]);
                format!("(block (let {receiver} _ {ty} {}) {call})", args[0])
            }
            (_, "zero" | "one") if is_generic_float => format!("(number {} float)", u8::from(name == "one")),
            _ if is_generic_float && is_one_of(FLOAT_CONSTANTS, name) => {
                format!("(constant {} {name})", self.sketcher.links.add(Link::Constant(expr.to_token_stream())))
            }
            _ if name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase) => {
                form("struct", args.iter().enumerate().map(|(at, arg)| format!("({at} {arg})")))
            }
            _ if owner.starts_with(char::is_uppercase) && self.may_probe => {
                let result = self.pin(expr);
                let link = self.witnessed(quote!(#result.constructor::<{ #rt::key(#name) }>(#owner)));
                form(&format!("call {link} {owner}::{name}"), args)
            }
            // Any other owner may be a type, from which nothing can be imported.
            _ if !is_local
                && !owner.starts_with(char::is_uppercase)
                && (names.len() == 1 || owner == "math" || is_one_of("crate self super", &names[0])) =>
            {
                form(&format!("call {} {name}", self.sketcher.links.add(Link::Function(path))), args)
            }
            _ => {
                return self
                    .sketcher
                    .refuse(format!("Paladium cannot follow `{}`; import it with `use`", names.join("::")));
            }
        })
    }
}
