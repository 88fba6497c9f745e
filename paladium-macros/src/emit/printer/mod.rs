//! Names, types, operands and places as Rust.

mod clones;
mod hiding;
mod index_mut;

use std::collections::{BTreeMap, HashMap, HashSet};

use paladium_ir::{Atom, Kind, Mutability, Name, Place, Snippet, Spread, Step, Storage, Ty, Var, Vars, Wrapper};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use crate::host::{Host, locate, private_ident, words};

/// How tightly a piece of Rust binds, tightest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    Primary,
    Prefix,
    Cast,
    Product,
    Sum,
    Comparison,
}

/// An expression.
#[derive(Clone)]
pub struct Code(pub TokenStream, pub Level);

impl Code {
    /// The expression, in parentheses if it binds more loosely than `level`.
    pub fn within(self, level: Level) -> TokenStream {
        let Code(tokens, own) = self;
        if own <= level { tokens } else { quote!((#tokens)) }
    }
}

impl ToTokens for Code {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}

/// What a witness carries the type of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Witnessed {
    Scalar(Ty),
    Tangent(Var),
    /// A value that is saved in a box.
    Boxed(Var),
    /// The generic arguments of the call with this snippet.
    Site(usize),
    /// What the resolver of that call gives.
    Callee(usize),
    /// What a callee takes for the tangent of a closure's parameter: a sink, if it gives that no derivative.
    Needed(Var),
}

/// Prints the sweeps of one function.
pub struct Printer<'a> {
    pub vars: &'a Vars,
    pub host: &'a Host,
    /// The path of the runtime.
    pub rt: TokenStream,
    names: HashMap<Var, Ident>,
    fixed: HashMap<String, Ident>,
    /// Every name that is taken, with the next number to try after it.
    taken: HashMap<String, usize>,
    /// The witnesses that have been used since this was last cleared.
    pub witnesses: BTreeMap<Witnessed, Ident>,
    /// The variables whose tangent types must be witnessed.
    pub mirrored: HashSet<Var>,
    /// Expressions that will be printed where they are used, in place of their variables.
    pub pending: Vec<(Var, Code, usize)>,
    pub use_counts: HashMap<Var, usize>,
    /// The types that are surely `f32` or `f64`, whether or not they have names.
    concrete: HashSet<Ty>,
    /// The module that holds the stand-ins of the methods that are called.
    pub stand_in_module: Ident,
    /// Whether the code is in an innermost loop that LLVM may vectorise, which a branch would stop.
    pub may_vectorise: bool,
    /// Whether the sweep that is being printed makes the checks that are left to rustc.
    pub checks: bool,
    /// Set while that sweep is one that goes along several directions.
    pub spread: Option<&'a Spread>,
    /// The wide variable whose name stands for a reference to one of its parts.
    pub lending: Option<Var>,
    /// What stands in for some host code while a sketch's replay is printed.
    pub probes: BTreeMap<Snippet, super::sketch::Probe>,
    /// The places that the statement being printed writes through a key, each with the variable for its address.
    pub watches: Vec<(Place, Ident)>,
}

impl<'a> Printer<'a> {
    pub fn new(vars: &'a Vars, host: &'a Host, rt: TokenStream, stand_in_module: Ident) -> Self {
        // Items are not hygienic: a constant would capture a variable of its name.
        let items = host.items.iter().flat_map(crate::lower::declared_names);
        Printer {
            vars,
            host,
            rt,
            names: HashMap::new(),
            fixed: HashMap::new(),
            taken: items.map(|name| (name, 2)).collect(),
            witnesses: BTreeMap::new(),
            mirrored: HashSet::new(),
            pending: Vec::new(),
            use_counts: HashMap::new(),
            stand_in_module,
            may_vectorise: false,
            checks: false,
            spread: None,
            lending: None,
            probes: BTreeMap::new(),
            watches: Vec::new(),
            concrete: host.literal_types.iter().map(|&ty| vars.types.resolve(ty)).collect(),
        }
    }

    fn unique(&mut self, wish: &str) -> Ident {
        let mut name = wish.to_string();
        while self.taken.contains_key(&name) || syn::parse_str::<syn::Ident>(&name).is_err() || name == "gen" {
            let next = self.taken.entry(wish.into()).or_insert(2);
            name = format!("{wish}_{next}");
            *next += 1;
        }
        self.taken.insert(name.clone(), 2);
        private_ident(&name)
    }

    /// The one variable of generated code that plays this part, such as `tape`.
    pub fn fixed(&mut self, part: &str) -> Ident {
        if !self.fixed.contains_key(part) {
            let name = self.unique(&self.host.unshadowed(&private_ident(part)).to_string());
            self.fixed.insert(part.into(), name);
        }
        self.fixed[part].clone()
    }

    pub fn name(&mut self, var: Var) -> Ident {
        if !self.names.contains_key(&var) {
            let info = &self.vars[var];
            let name = self.unique(info.name.as_deref().unwrap_or(if info.tangent.is_some() { "d" } else { "t" }));
            self.names.insert(var, name);
        }
        self.names[&var].clone()
    }

    /// Gives `var` a name that the user has written.
    pub fn call_it(&mut self, var: Var, name: Ident) {
        self.names.insert(var, name);
    }

    pub fn witness(&mut self, what: Witnessed) -> Ident {
        let name = self.fixed(&match what {
            Witnessed::Scalar(ty) => format!("type{}", ty.index()),
            Witnessed::Tangent(var) => format!("tangent{}", var.index()),
            Witnessed::Needed(var) => format!("needed{}", var.index()),
            Witnessed::Boxed(var) => format!("boxed{}", var.index()),
            Witnessed::Site(snippet) => format!("call{snippet}"),
            Witnessed::Callee(snippet) => format!("method{snippet}"),
        });
        self.witnesses.insert(what, name.clone());
        name
    }

    /// The witness of `ty`, if it is a scalar that has no name.
    pub fn scalar_witness(&mut self, ty: Ty) -> Option<Ident> {
        let types = &self.vars.types;
        (types.is_scalar(ty) && self.spell_name(ty).is_none())
            .then(|| self.witness(Witnessed::Scalar(types.resolve(ty))))
    }

    pub fn snippet(&self, snippet: Snippet) -> &'a TokenStream {
        self.host.get(snippet)
    }

    fn spell_name(&self, ty: Ty) -> Option<TokenStream> {
        match self.vars.types.name(ty) {
            Some(Name::Primitive(name)) => name.parse().ok(),
            Some(Name::Host(snippet)) => Some(self.snippet(snippet).clone()),
            Some(Name::Lanes(item)) => {
                let (rt, item) = (&self.rt, self.spell(item));
                Some(quote!(#rt::lanes::Lanes<#item>))
            }
            Some(Name::Item(position, _)) => Some(super::lanes::item_ident(position).into_token_stream()),
            None => (*self.vars.types.kind(ty) == Kind::Bool).then(|| quote!(bool)),
        }
    }

    /// `ty`, with `_` for what is not known.
    pub fn spell(&self, ty: Ty) -> TokenStream {
        let rt = &self.rt;
        self.spell_name(ty).unwrap_or_else(|| match self.vars.types.kind(ty) {
            Kind::Seq(item, storage) => match (self.spell(*item), storage) {
                (item, Storage::Vec) => quote!(#rt::Vec<#item>),
                (item, Storage::Slice) => quote!([#item]),
                (item, Storage::Array(len)) => {
                    let len = len.map_or(quote!(_), |len| self.snippet(len).clone());
                    quote!([#item; #len])
                }
            },
            Kind::Tuple(parts) => {
                let parts = parts.iter().map(|&part| self.spell(part));
                quote!((#(#parts,)*))
            }
            Kind::Maybe(payload, wrapper) => match (self.spell(*payload), wrapper) {
                (payload, Wrapper::Option) => quote!(::core::option::Option<#payload>),
                (_, Wrapper::Either) => quote!(_),
                (payload, Wrapper::Result) => quote!(::core::result::Result<#payload, _>),
            },
            Kind::Ref(target, mutability) => {
                let (target, mutability) =
                    (self.spell(*target), (*mutability == Mutability::Mutable).then(|| quote!(mut)));
                quote!(&#mutability #target)
            }
            Kind::Opaque | Kind::Float | Kind::Int | Kind::Bool => quote!(_),
        })
    }

    /// The tangent type of `ty`, if all of it is known, and it surely has one.
    pub fn spell_tangent(&self, ty: Ty) -> Option<TokenStream> {
        self.spell_part_tangent(ty).filter(|_| !self.vars.types.is_opaque(self.vars.types.referent(ty)))
    }

    fn spell_part_tangent(&self, ty: Ty) -> Option<TokenStream> {
        let rt = &self.rt;
        match self.vars.types.kind(ty) {
            Kind::Float => self.spell_name(ty),
            Kind::Int | Kind::Bool => Some(quote!(())),
            Kind::Opaque => self
                .spell_name(ty)
                .filter(|name| !words(name).contains(&"_".into()))
                .map(|name| quote!(<#name as #rt::Differentiable>::Tangent)),
            Kind::Seq(item, Storage::Array(len)) => {
                let (item, len) = (self.spell_part_tangent(*item)?, self.snippet((*len)?));
                Some(quote!([#item; #len]))
            }
            Kind::Seq(item, _) => self.spell_part_tangent(*item).map(|item| quote!(#rt::Vec<#item>)),
            Kind::Tuple(parts) => {
                let parts = parts.iter().map(|&part| self.spell_part_tangent(part)).collect::<Option<Vec<_>>>()?;
                Some(quote!((#(#parts,)*)))
            }
            Kind::Maybe(payload, _) => {
                self.spell_part_tangent(*payload).map(|payload| quote!(::core::option::Option<#payload>))
            }
            Kind::Ref(target, _) => self.spell_part_tangent(*target),
        }
    }

    pub fn primitive(&self, ty: Ty) -> Option<&'static str> {
        if let Some(Name::Primitive(name)) = self.vars.types.name(ty) { Some(name) } else { None }
    }

    pub fn atom(&mut self, atom: Atom) -> Code {
        let (text, ty) = match atom {
            Atom::Var(var) => {
                return match self.pending.iter().position(|(pending, ..)| *pending == var) {
                    Some(at) => self.pending.remove(at).1,
                    None => Code(self.root(var), Level::Primary),
                };
            }
            Atom::Bool(value) => return Code(quote!(#value), Level::Primary),
            Atom::Int(value, ty) => (value.to_string(), ty),
            Atom::Float(bits, ty) => (format!("{:?}", f64::from_bits(bits)), ty),
        };
        let number = |suffix: &str| format!("{text}{suffix}").parse::<TokenStream>().expect("it is a number");
        if let Some(suffix) = self.primitive(ty) {
            return Code(number(suffix), if text.starts_with('-') { Level::Prefix } else { Level::Primary });
        }
        let (rt, number, name, is_float) = (self.rt.clone(), number(""), self.spell(ty), atom.as_float().is_some());
        let may_be_generic =
            is_float && !self.host.type_parameters.is_empty() && !self.concrete.contains(&self.vars.types.resolve(ty));
        let tokens = match self.scalar_witness(ty) {
            Some(witness) if may_be_generic => quote!(#witness.lit(#number)),
            Some(witness) => quote!(#witness.pin(#number)),
            None if is_float => quote!(#rt::lit::<#name>(#number)),
            None => quote!((#number as #name)),
        };
        Code(tokens, Level::Primary)
    }

    /// An operand in a position that makes it a `usize`.
    pub fn index(&mut self, atom: Atom) -> Code {
        match atom.as_int() {
            Some(value) => Code(proc_macro2::Literal::i128_unsuffixed(value).into_token_stream(), Level::Primary),
            None => self.atom(atom),
        }
    }

    /// A place, to be read, or with `writes` to be changed.
    pub fn place(&mut self, place: &Place, writes: bool) -> Code {
        let code = self.unwatched(place, writes);
        let watched = writes.then(|| self.watched(place, &quote!(&mut #code))).flatten();
        watched.map_or(code, |watched| Code(quote!(*#watched), Level::Prefix))
    }

    /// The same, without the note that [`Printer::watching`] may ask for.
    pub fn unwatched(&mut self, place: &Place, writes: bool) -> Code {
        if self.vars[place.root].tangent.is_some() {
            return self.tangent_place(place);
        }
        let (rt, mut code, mut ty) =
            (self.rt.clone(), Code(self.root(place.root), Level::Primary), self.vars[place.root].ty);
        for (at, step) in place.path.iter().enumerate() {
            let is_implicit = !self.vars.types.is_opaque(ty)
                && !matches!(place.path.get(at + 1), None | Some(Step::Payload | Step::Variant { .. }));
            ty = self.vars.types.project(ty, step);
            let base = code.clone().within(Level::Primary);
            let tokens = match *step {
                Step::Deref if is_implicit => continue,
                Step::Deref => quote!(*#code),
                Step::Payload if writes => quote!(*#rt::payload_mut(&mut #code)),
                Step::Payload => quote!(*#rt::payload(&#code)),
                Step::Variant { .. } => {
                    let matched = self.matched(if writes { quote!(&mut #code) } else { quote!(&#code) }, *step);
                    quote!(*#matched)
                }
                Step::Keyed { index, .. } => {
                    let index = self.atom(index);
                    quote!(#base[#index])
                }
                Step::Index(index) => {
                    let index = self.index(index);
                    quote!(#base[#index])
                }
                Step::Span { start, len } => {
                    let (from, len) = (self.index(start), self.index(len));
                    if start.as_int() == Some(0) { quote!(#base[..#len]) } else { quote!(#base[#from..#from + #len]) }
                }
                Step::Field(field) => {
                    let field = syn::Index::from(field);
                    quote!(#base.#field)
                }
                Step::Member(member) => {
                    let member = self.snippet(member);
                    quote!(#base.#member)
                }
            };
            code = Code(
                tokens,
                if matches!(step, Step::Deref | Step::Payload | Step::Variant { .. }) {
                    Level::Prefix
                } else {
                    Level::Primary
                },
            );
        }
        code
    }

    /// What a pattern binds to the field that `step` leads to in `value`.
    pub fn matched(&self, value: TokenStream, step: Step) -> TokenStream {
        let Step::Variant { path, field } = step else { return value };
        let (path, field, part) = (self.snippet(path), self.snippet(field), private_ident("part"));
        quote!((match #value { #path { #field: #part, .. } => #part, _ => ::core::unreachable!() }))
    }

    /// Whether the tangent at `place` may be that of a passive field.
    pub fn may_be_sink(&self, place: &Place) -> bool {
        self.vars.is_field(place) || self.vars.types.is_opaque(self.vars.place_ty(place))
    }

    /// Whether `var` refers to a tangent that has its full length already.
    pub fn is_slice_slot(&self, var: Var) -> bool {
        let (types, ty) = (&self.vars.types, self.vars[var].ty);
        let can_grow = matches!(types.kind(ty), Kind::Ref(target, Mutability::Mutable) if matches!(types.kind(*target), Kind::Seq(_, Storage::Vec)));
        self.vars[var].tangent.is_some_and(|tangent| tangent.borrowed)
            && matches!(types.kind(types.referent(ty)), Kind::Seq(..))
            && !can_grow
    }

    /// Where the index is written that has this key.
    pub fn key_span(&self, key: Atom) -> Span {
        self.host.keys.get(&self.vars.atom_ty(key)).copied().unwrap_or_else(Span::call_site)
    }

    fn tangent_place(&mut self, place: &Place) -> Code {
        let (rt, name, mut ty) = (self.rt.clone(), self.root(place.root), self.vars[place.root].ty);
        let is_borrowed = self.vars[place.root].tangent.is_some_and(|tangent| tangent.borrowed);
        let mut code =
            if is_borrowed { Code(quote!(*#name), Level::Prefix) } else { Code(quote!(#name), Level::Primary) };
        let mut is_full = self.is_slice_slot(place.root);
        for (at, step) in place.path.iter().enumerate() {
            is_full |= matches!(self.vars.types.kind(self.vars.types.referent(ty)), Kind::Seq(_, Storage::Array(_)))
                || matches!(self.vars.types.name(ty), Some(Name::Lanes(_)));
            let base = if at == 0 { quote!(#name) } else { code.clone().within(Level::Primary) };
            code = match *step {
                Step::Index(index) => match self.index(index) {
                    index if is_full => Code(quote!(#base[#index]), Level::Primary),
                    index => Code(quote!(*#rt::at(&mut #code, #index)), Level::Prefix),
                },
                Step::Span { start, len } => {
                    let (start, len) = (self.index(start), self.index(len));
                    Code(quote!(*#rt::span(&mut #code, #start, #len)), Level::Prefix)
                }
                Step::Field(field) if !self.vars.types.is_opaque(self.vars.types.referent(ty)) => {
                    let field = syn::Index::from(field);
                    Code(quote!(#base.#field), Level::Primary)
                }
                Step::Field(_) | Step::Member(_) | Step::Variant { .. } => {
                    let key = self.key_of(*step);
                    Code(quote!(*#rt::field::<#key, _>(&mut #code)), Level::Prefix)
                }
                Step::Keyed { index, key } => {
                    let span = self.key_span(key);
                    let (index, key) = (self.index(index), self.atom(key));
                    Code(locate(quote!(*#rt::keyed(&mut #code, { #key }, #index)), span), Level::Prefix)
                }
                Step::Payload => Code(quote!(*#rt::payload_tangent(&mut #code)), Level::Prefix),
                Step::Deref => code,
            };
            (ty, is_full) = (self.vars.types.project(ty, step), matches!(step, Step::Span { .. }));
        }
        code
    }

    pub fn borrow(&mut self, place: &Place, mutability: Mutability) -> Code {
        let writes = mutability == Mutability::Mutable;
        let place = self.place(place, writes);
        Code(if writes { quote!(&mut #place) } else { quote!(&#place) }, Level::Prefix)
    }
}
