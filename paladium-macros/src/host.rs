//! The Rust tokens that the IR refers to without reading them.

use std::collections::{BTreeMap, HashMap, HashSet};

use paladium_ir::rules::Prim;
use paladium_ir::{LoopId, Mutability, Place, Snippet, Ty, Var};
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;

/// What a call names.
pub enum Target {
    /// A free function.
    Function(syn::Path),
    /// A derivative that the function takes itself. The constant `sweeps` holds those of `function`.
    Nested { sweeps: syn::Path, function: syn::Path },
    /// A function of a type, or with `of_trait` one whose path starts with its trait.
    Associated { path: syn::ExprPath, of_trait: bool },
    Method {
        name: Ident,
        turbofish: Option<syn::AngleBracketedGenericArguments>,
        lends_mutably: bool,
        /// The kind of reference that the receiver is written as, if it is one.
        reference: Option<Mutability>,
        /// Whether it is called on a trait object, through which no resolver can be.
        is_dynamic: bool,
    },
    /// The closure that is the parameter at this position, and has this name.
    Callback(usize, Ident),
    /// `plain` is a closure that applies it.
    Operator { op: Op, plain: TokenStream, assigns: bool },
}

/// A standard trait whose `impl`s have twins for the runtime's `Operator` or `Assignment`.
#[derive(Clone, Copy)]
pub enum Op {
    /// The operator that is this row on floats.
    Row(Prim),
    Convert,
    Sum,
    Product,
}

impl Op {
    /// The one for the trait of this name, and whether that is an assigning form.
    pub fn of_trait(name: &str) -> Option<(Op, bool)> {
        match name {
            "From" => Some((Op::Convert, false)),
            "Sum" => Some((Op::Sum, false)),
            "Product" => Some((Op::Product, false)),
            _ => crate::generics::operator(name)
                .and_then(|(row, assigns)| Some((Op::Row(Prim::from_name(&row.to_string())?), assigns))),
        }
    }

    /// The type that stands for it, from the runtime's root.
    pub fn marker(self) -> TokenStream {
        match self {
            Op::Row(prim) => {
                let name = format_ident!("{}", prim.name());
                quote!(rows::#name)
            }
            Op::Convert => quote!(Convert),
            Op::Sum => quote!(Summation),
            Op::Product => quote!(Multiplication),
        }
    }
}

impl Target {
    /// What the user calls it.
    pub fn name(&self) -> String {
        match self {
            Target::Function(path)
            | Target::Nested { function: path, .. }
            | Target::Associated { path: syn::ExprPath { path, .. }, .. } => {
                path.segments.last().map(|segment| segment.ident.unraw().to_string()).unwrap_or_default()
            }
            Target::Method { name, is_dynamic: true, .. } => format!("dyn_{}", name.unraw()),
            Target::Method { name, .. } | Target::Callback(_, name) => name.unraw().to_string(),
            Target::Operator { .. } => "operator".into(),
        }
    }
}

/// A call of something that is expected to be differentiable.
pub struct Callee {
    pub target: Target,
    pub span: Span,
    /// Where each argument was written.
    pub arg_spans: Vec<Span>,
    /// Whether the call could keep a derivative other than in its result.
    pub writes: bool,
    /// What each argument is computed from. For a mutable one, that includes the others.
    pub origins: Vec<Origin>,
    /// The arguments that are mutable references.
    pub lent: Vec<usize>,
    /// The arguments that are closures with derivatives.
    pub closures: HashMap<usize, Passed>,
}

/// A closure that is passed with its derivative.
#[derive(Clone, Copy)]
pub enum Passed {
    /// One that is written in the function, and whether it captures differentiated values.
    Written { captures: bool },
    /// The function's own parameter at this position.
    Onward(usize),
}

/// What stands for a closure in the code that lends it.
pub const CLOSURE: Holes = Holes("__paladium_closure_");

/// What an active value is computed from.
#[derive(Clone, PartialEq)]
pub enum Origin {
    /// Something that surely has a derivative.
    Certain,
    /// These fields alone, any of which may turn out to be passive.
    Fields(Vec<Place>),
}

/// A check for rustc: that `value` has no derivative, or that `target` keeps it.
pub struct Expectation {
    pub span: Span,
    pub value: Place,
    pub target: Option<Place>,
    pub origin: Origin,
}

/// A method that no trait may have, since it would hide the one that a call is taken for.
pub struct Rival {
    pub name: Ident,
    /// The type of its `self` is these references, from the outermost, to that subject.
    pub references: Vec<Mutability>,
    pub subject: Subject,
}

/// A type that a receiver may have. The first three are none, if the receiver's own type rules them out.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Vec(Ty),
    Array(Ty),
    Slice(Ty),
    Float(Ty),
    Option,
    Iterator,
    /// An array of `ndarray`.
    Tensor,
}

/// What a function's IR leaves to Rust.
#[derive(Default)]
pub struct Host {
    snippets: Vec<TokenStream>,
    interned: HashMap<String, Snippet>,
    pub callees: HashMap<Snippet, Callee>,
    /// The checks that stand for the host code with these snippets.
    pub expectations: HashMap<Snippet, Expectation>,
    pub rivals: Vec<Rival>,
    /// For each closure parameter that has a derivative, which of its arguments may have one.
    pub callbacks: BTreeMap<usize, Vec<bool>>,
    /// The parameters of the closures that are passed. The callee says whether they have derivatives.
    pub closure_params: HashSet<Var>,
    /// The variables that rustc must show to hold what is written through them, and where that first happens.
    pub holders: HashMap<Var, Span>,
    /// Where the index is written whose key has each of these types.
    pub keys: HashMap<Ty, Span>,
    /// The names of the generic types, any of which may be a float.
    pub type_parameters: HashSet<Snippet>,
    /// The types of the user's float literals, none of which can be generic.
    pub literal_types: Vec<Ty>,
    /// The items declared in the body.
    pub items: Vec<syn::Item>,
    /// The functions that `grad!` has been turned into.
    pub hoisted: Vec<syn::Item>,
    /// The comparisons that deserve a warning.
    pub equality_tests: Vec<Span>,
    /// The expression that each variable is defined for.
    pub spans: HashMap<paladium_ir::Var, Span>,
    /// Where each loop is written.
    pub loops: HashMap<LoopId, Span>,
}

impl Host {
    pub fn add(&mut self, tokens: impl ToTokens) -> Snippet {
        self.snippets.push(tokens.into_token_stream());
        Snippet(self.snippets.len() - 1)
    }

    /// One snippet for all tokens that read alike. They must not mention a local variable.
    pub fn intern(&mut self, tokens: impl ToTokens) -> Snippet {
        let tokens = tokens.into_token_stream();
        let next = Snippet(self.snippets.len());
        let snippet = *self.interned.entry(tokens.to_string()).or_insert(next);
        if snippet == next {
            self.snippets.push(tokens);
        }
        snippet
    }

    /// `name`, or another if an item of the body has that one. Items are not hygienic: a constant would capture it.
    pub fn unshadowed(&self, name: &Ident) -> Ident {
        let is_taken = self.items.iter().flat_map(crate::lower::declared_names).any(|declared| *name == declared);
        if is_taken { self.unshadowed(&private_ident(&format!("{name}_"))) } else { name.clone() }
    }

    pub fn get(&self, snippet: Snippet) -> &TokenStream {
        &self.snippets[snippet.0]
    }
}

/// A family of numbered placeholders in token streams.
#[derive(Clone, Copy)]
pub struct Holes(&'static str);

/// The placeholders for the inputs of [`paladium_ir::Foreign`] code.
pub const INPUTS: Holes = Holes("__paladium_input_");

/// The placeholders for the variables that an expression mentions.
pub const MENTIONS: Holes = Holes("__paladium_mention_");

/// The placeholder for the path of the `paladium` crate, in what `expr!` writes.
pub const CRATE: Holes = Holes("__paladium_crate_");

impl Holes {
    pub fn ident(self, number: usize, span: Span) -> Ident {
        Ident::new(&format!("{}{number}", self.0), span)
    }

    /// `tokens`, with each placeholder replaced.
    pub fn fill(self, tokens: TokenStream, filling: &mut impl FnMut(usize, Span) -> TokenStream) -> TokenStream {
        map_leaves(tokens, &mut |token| match token
            .to_string()
            .strip_prefix(self.0)
            .and_then(|number| number.parse().ok())
        {
            Some(number) => filling(number, token.span()),
            None => token.into(),
        })
    }
}

/// `tokens`, with each token that is not a group replaced.
pub fn map_leaves(tokens: TokenStream, map: &mut impl FnMut(TokenTree) -> TokenStream) -> TokenStream {
    let map_tree = |token| match token {
        TokenTree::Group(group) => {
            let mut mapped = Group::new(group.delimiter(), map_leaves(group.stream(), map));
            mapped.set_span(group.span());
            TokenTree::from(mapped).into()
        }
        leaf => map(leaf),
    };
    tokens.into_iter().flat_map(map_tree).collect()
}

/// `tokens`, reported at `span` but resolved as before.
pub fn locate(tokens: TokenStream, span: Span) -> TokenStream {
    let locate_tree = |mut token: TokenTree| {
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), locate(group.stream(), span)).into();
        }
        token.set_span(token.span().located_at(span));
        token
    };
    tokens.into_iter().map(locate_tree).collect()
}

/// The expression `code`, whose errors rustc puts at `span` and not at the attribute.
pub fn blamed(code: TokenStream, span: Span) -> TokenStream {
    quote_spanned!(span=> ({ #code }))
}

/// Every word in `tokens`: the identifiers, and the words inside string literals.
pub fn words(tokens: &impl ToTokens) -> Vec<String> {
    let mut found = Vec::new();
    map_leaves(tokens.to_token_stream(), &mut |token| {
        let text = token.to_string();
        let split = text.trim_start_matches("r#").split(|c: char| !c.is_alphanumeric() && c != '_');
        found.extend(split.filter(|word| !word.is_empty()).map(String::from));
        TokenStream::new()
    });
    found
}

/// A name that no code of the user's can see.
pub fn private_ident(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}
