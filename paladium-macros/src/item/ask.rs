//! Finds out what a differentiable trait declares, and which closures a differentiable function takes and returns.
//!
//! Such an item has a macro of its own name, which `use` carries along with it. An expansion imports that name over a
//! stand-in from the runtime, and calls whichever shows. Either one resumes the expansion with its answer.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::visit::Visit;

use super::{Expansion, callees, implementation};
use crate::callback::Shape;
use crate::emit::SlotKind;
use crate::generics::may_be_annotated;

/// Each question takes two of the 128 levels to which rustc expands macros.
const MOST_QUESTIONS: usize = 40;

/// What a differentiable trait says of itself.
#[derive(Clone, Default)]
pub struct Summary {
    /// Whether it is a subtrait of `Float`.
    pub is_float: bool,
    /// Whether its derivatives ask for `Self: Differentiable`.
    pub needs_tangent: bool,
    /// Whether one of its own generic parameters is a float.
    pub has_float_parameter: bool,
    pub methods: Vec<Declared>,
}

/// A differentiable method of a trait.
#[derive(Clone)]
pub struct Declared {
    pub name: String,
    pub slots: Vec<SlotKind>,
    pub aux: bool,
}

impl Summary {
    /// Three flags, and then for each method its name, its slots and `aux`, as in `010 area:w:0`.
    pub fn to_text(&self) -> String {
        let flags: String = [self.is_float, self.needs_tangent, self.has_float_parameter]
            .map(|flag| if flag { '1' } else { '0' })
            .iter()
            .collect();
        let method = |Declared { name, slots, aux }: &Declared| {
            format!(" {name}:{}:{}", slots.iter().map(|slot| slot.letter()).collect::<String>(), u8::from(*aux))
        };
        flags + &self.methods.iter().map(method).collect::<String>()
    }

    fn from_text(text: &str) -> Option<Summary> {
        let mut words = text.split(' ');
        let [is_float, needs_tangent, has_float_parameter] =
            <[u8; 3]>::try_from(words.next()?.as_bytes()).ok()?.map(|flag| flag == b'1');
        let method = |word: &str| {
            let [name, slots, aux] = word.split(':').collect::<Vec<_>>()[..] else { return None };
            Some(Declared {
                name: name.into(),
                slots: slots.chars().map(SlotKind::from_letter).collect::<Option<_>>()?,
                aux: aux == "1",
            })
        };
        Some(Summary {
            is_float,
            needs_tangent,
            has_float_parameter,
            methods: words.map(method).collect::<Option<_>>()?,
        })
    }
}

/// The macro through which `item`, which has this visibility and name, gives the answer `text`.
pub fn answerer(item: &impl ToTokens, vis: &syn::Visibility, name: &syn::Ident, text: &str) -> TokenStream {
    // An exported macro's name must be its crate's only one, though `macro_rules!` may stamp out one item twice.
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let mut hasher = DefaultHasher::new();
    (item.to_token_stream().to_string(), COUNT.fetch_add(1, Ordering::Relaxed)).hash(&mut hasher);
    let own = format_ident!("__paladium_{name}_{:x}", hasher.finish());
    let export = matches!(vis, syn::Visibility::Public(_)).then(|| quote!(#[macro_export]));
    quote! {
        #[doc(hidden)] #export #[allow(non_local_definitions, unused_macros)]
        macro_rules! #own {
            ({ $($resume:tt)* } [$($answers:tt)*] $($rest:tt)*) => { $($resume)* { [$($answers)* #text] $($rest)* } };
        }
        #[doc(hidden)] #[allow(unused_imports)]
        #vis use #own as #name;
    }
}

/// For each item that has been asked about, its path and its answer, which is empty if it has no macro.
#[derive(Clone, Default)]
pub struct Answers(Vec<(String, String)>);

/// `path` without its generic arguments.
fn bare(path: &syn::Path) -> syn::Path {
    let mut bare = path.clone();
    bare.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    bare
}

fn text_of(path: &syn::Path) -> String {
    bare(path).to_token_stream().to_string().replace(' ', "")
}

impl Answers {
    /// The answer of the item at `path`, if it has been asked.
    pub fn of(&self, path: &syn::Path) -> Option<&str> {
        let text = text_of(path);
        self.0.iter().find(|(asked, _)| *asked == text).map(|(_, answer)| answer.as_str())
    }

    /// What the trait at `path` says of itself, if it is differentiable.
    pub fn summary(&self, path: &syn::Path) -> Option<Summary> {
        Summary::from_text(self.of(path)?)
    }

    /// What the function at `path` says of itself, if it is differentiable and has closures.
    pub fn shape(&self, path: &syn::Path) -> Option<Shape> {
        Shape::from_text(self.of(path)?)
    }

    fn listed(&self) -> TokenStream {
        self.0.iter().map(|(path, answer)| quote!(#path #answer)).collect()
    }
}

impl Parse for Answers {
    fn parse(input: ParseStream) -> syn::Result<Answers> {
        let (list, mut answers);
        syn::bracketed!(list in input);
        answers = Vec::new();
        while !list.is_empty() {
            let (path, answer): (syn::LitStr, syn::LitStr) = (list.parse()?, list.parse()?);
            answers.push((path.value(), answer.value()));
        }
        Ok(Answers(answers))
    }
}

impl ToTokens for Answers {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let listed = self.listed();
        tokens.extend(quote!([#listed]));
    }
}

/// The traits that bound the generic parameters of an item and of its functions.
#[derive(Default)]
struct Bounds(Vec<syn::Path>);

impl Visit<'_> for Bounds {
    fn visit_trait_bound(&mut self, bound: &syn::TraitBound) {
        self.0.push(bound.path.clone());
    }

    fn visit_block(&mut self, _: &syn::Block) {}
}

/// Code that calls the runtime's macro `then` with the `answers`, that of `path` after them, and the `rest`. `scope`
/// puts code in a block.
pub fn question(
    path: &syn::Path,
    (rt, then): (&TokenStream, &str),
    answers: TokenStream,
    rest: TokenStream,
    scope: impl Fn(TokenStream) -> TokenStream,
) -> TokenStream {
    let (path, then) = (bare(path), format_ident!("{then}"));
    if let Some(answer) = crate::census::answer(&path) {
        return scope(quote!(#rt::#then! { [#answers #answer] #rest }));
    }
    // The call stands in a block of its own, or the import would wait for it to expand.
    let call = scope(quote!(__paladium_answer! { { #rt::#then! } [#answers] #rest }));
    let import = scope(quote!(#[allow(unused_imports)] use #path as __paladium_answer; #call));
    scope(quote!(#[allow(unused_imports)] use #rt::plain_trait as __paladium_answer; #import))
}

impl Expansion {
    /// The question about the first item that matters and has not been asked about.
    pub(super) fn ask(&self, rt: &TokenStream) -> Option<TokenStream> {
        let mut bounds = Bounds::default();
        match &self.item {
            syn::Item::Fn(function) => bounds.visit_signature(&function.sig),
            syn::Item::Impl(block) => {
                bounds.0.extend(
                    block
                        .trait_
                        .iter()
                        .filter(|_| implementation::needs_answer(block))
                        .map(|(_, path, _)| path.clone()),
                );
                bounds.visit_item_impl(block);
            }
            _ => {}
        }
        let may_answer =
            |path: &syn::Path| path.segments.last().is_some_and(|last| may_be_annotated(&last.ident.to_string()));
        let functions = callees::worth_asking(&self.item, &self.answers)
            .into_iter()
            .filter(|_| self.answers.0.len() < MOST_QUESTIONS);
        let path =
            &bounds.0.into_iter().filter(may_answer).chain(functions).find(|path| self.answers.of(path).is_none())?;
        let (answers, text, Expansion { arguments, item, .. }) = (self.answers.listed(), text_of(path), self);
        let scope = |inner| quote!(const _: () = { #inner };);
        Some(question(path, (rt, "resume"), quote!(#answers #text), quote!((#arguments) #item), scope))
    }
}
