//! The differentiable functions that stand beside a function, which it may inline.
//!
//! A macro is shown one item, so these come from the source file. Only a function in the same list of items is taken:
//! its name surely means it, and every name in its body means the same in the caller. Generated code asserts that the
//! function which rustc has compiled has the tokens that were read.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};

use crate::host::words;
use crate::item::{is_named, take_attribute};
use crate::options::Options;
use crate::signature::Signature;
use crate::written::is_one_of;
use crate::{limits, template};

/// The most tokens in the body of a function that is inlined.
const LONGEST: usize = 400;

/// The attributes that leave an item as it is written.
const INERT: &str = "allow deny doc expect forbid inline must_use rustfmt warn differentiable";

/// Those that may also stand on what encloses it.
const INERT_OUTSIDE: &str = "cfg test ignore should_panic kernel";

/// A function that may be inlined.
pub struct Sibling {
    /// Its source, since tokens do not outlive an expansion.
    pub text: String,
    /// The number of tokens in its body.
    pub size: usize,
    pub fingerprint: u64,
    /// Whether it must be inlined.
    pub is_template: bool,
}

/// Such functions, by name.
pub type Siblings = Arc<BTreeMap<String, Sibling>>;

/// What is known of a source file.
struct File {
    text: String,
    /// Whether it has a word that every template has. Most have none, and a debug build need not parse those.
    may_have_templates: bool,
    /// The name of each function in order, with what it may inline.
    functions: OnceLock<Vec<(String, Siblings)>>,
}

static FILES: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());

/// What the function that is declared with `name` may inline.
pub fn of(name: &Ident) -> Option<Siblings> {
    find(name, |_| true)
}

/// The same, if any of them may be a template.
pub fn with_templates(name: &Ident) -> Option<Siblings> {
    find(name, |file| file.may_have_templates)
}

fn find(name: &Ident, is_worth_parsing: fn(&File) -> bool) -> Option<Siblings> {
    let span = proc_macro::is_available().then(|| name.span().unwrap())?;
    let path = span.local_file().filter(|path| path.extension().is_some_and(|extension| extension == "rs"))?;
    let read = |path: &PathBuf| File::new(std::fs::read_to_string(path).unwrap_or_default());
    let mut files = FILES.lock().unwrap_or_else(PoisonError::into_inner);
    let file = files.entry(path).or_insert_with_key(read);
    is_worth_parsing(file).then(|| file.siblings(&name.to_string(), span.line()))?
}

impl File {
    fn new(text: String) -> File {
        let may_have_templates = text.contains("Iterator") || text.contains("AsRef");
        File { text, may_have_templates, functions: OnceLock::new() }
    }

    fn functions(&self) -> &[(String, Siblings)] {
        self.functions.get_or_init(|| {
            let tokens = self.text.parse().ok().filter(|tokens| limits::check(tokens).is_ok());
            let mut reader = Reader::default();
            if let Some(Ok(file)) = tokens.map(syn::parse2::<syn::File>) {
                reader.items(&file.items);
            }
            reader.functions
        })
    }

    /// Parsed tokens have no positions, so the function on `line` is found by counting those of its name. If the text has
    /// more of them than were parsed, as it does with one inside a macro, the count cannot be trusted.
    fn siblings(&self, name: &str, line: usize) -> Option<Siblings> {
        let declarations = |(at, text): (usize, &str)| {
            let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
            let count = words.windows(2).filter(|pair| *pair == ["fn", name]).count();
            std::iter::repeat_n(at + 1, if text.trim_start().starts_with("//") { 0 } else { count })
        };
        let lines: Vec<usize> =
            self.text.lines().enumerate().filter(|(_, text)| text.contains(name)).flat_map(declarations).collect();
        let parsed: Vec<_> = self.functions().iter().filter(|(found, _)| found == name).collect();
        let mut here = lines.iter().zip(&parsed).filter(|(found, _)| **found == line);
        let (_, (_, siblings)) = here.next().filter(|_| lines.len() == parsed.len() && here.next().is_none())?;
        Some(siblings.clone())
    }
}

#[derive(Default)]
struct Reader {
    functions: Vec<(String, Siblings)>,
    /// Those of the list of items that is being read.
    siblings: Siblings,
    /// Whether that is a `#[differentiable]` module.
    is_marked: bool,
    /// Whether it is inside something that another macro may rewrite.
    is_unsure: bool,
}

impl Reader {
    fn items(&mut self, items: &[syn::Item]) {
        self.among(items.iter(), |this| items.iter().for_each(|item| this.visit_item(item)));
    }

    fn among<'a>(&mut self, items: impl Iterator<Item = &'a syn::Item> + Clone, read: impl FnOnce(&mut Self)) {
        let has_code = |item: &&syn::Item| matches!(item, syn::Item::Fn(_) | syn::Item::Impl(_));
        let late: Vec<_> = items.clone().skip_while(|item| !has_code(item)).filter(|item| !has_code(item)).collect();
        let sibling = |item: &syn::Item| {
            let syn::Item::Fn(function @ syn::ItemFn { sig, block, .. }) = item else { return None };
            let (is_template, size) = (self.is_template(function), limits::count(block.to_token_stream()));
            let is_fit = is_template || size <= LONGEST && self.may_inline(function);
            (is_fit && !late.iter().any(|item| may_define_macro_of(item, block))).then(|| {
                let (text, fingerprint) = (quote!(#sig #block).to_string(), fingerprint(function));
                (sig.ident.to_string(), Sibling { text, size, fingerprint, is_template })
            })
        };
        let siblings = Arc::new(items.filter_map(sibling).collect());
        let outer = std::mem::replace(&mut self.siblings, siblings);
        read(self);
        self.siblings = outer;
    }

    /// Whether `function` is a template, and no other macro can have changed it.
    fn is_template(&self, function: &syn::ItemFn) -> bool {
        let mut attributes = function.attrs.clone();
        let arguments = take_attribute(&mut attributes, "differentiable").or(self.is_marked.then(TokenStream::new));
        let options = arguments.and_then(|arguments| Options::parse(arguments).ok());
        attributes.iter().all(|attribute| is_listed(INERT, attribute))
            && options.is_some_and(|options| template::is_template(function, &options))
    }

    /// Whether `function` is differentiable with no option, and no other macro can have changed it.
    fn may_inline(&self, syn::ItemFn { attrs, sig, block, .. }: &syn::ItemFn) -> bool {
        let is_differentiable = match attrs.iter().find(|attribute| is_named(attribute, "differentiable")) {
            Some(mark) => matches!(mark.meta, syn::Meta::Path(_)),
            None => self.is_marked && words(&sig.inputs).iter().any(|word| is_one_of("f32 f64", word)),
        };
        let is_allowed = |attribute| is_listed(INERT, attribute) && words(attribute) != ["inline", "never"];

        is_differentiable
            && attrs.iter().all(is_allowed)
            && sig.generics.params.is_empty()
            && Signature::is_declarable(sig)
            && !sig.output.to_token_stream().to_string().contains('&')
            && !block.to_token_stream().to_string().contains('#')
    }
}

/// Whether `item` may define a macro that `block` invokes. A macro's name means one thing above it, and another below.
fn may_define_macro_of(item: &syn::Item, block: &syn::Block) -> bool {
    match item {
        syn::Item::Macro(syn::ItemMacro { ident: Some(name), .. }) => words(block).contains(&name.to_string()),
        syn::Item::Mod(module) if module.attrs.iter().any(|attribute| is_named(attribute, "macro_use")) => {
            block.to_token_stream().to_string().contains('!')
        }
        _ => false,
    }
}

fn is_listed(list: &str, attribute: &syn::Attribute) -> bool {
    words(attribute.path()).iter().find(|name| *name != "paladium").is_some_and(|name| is_one_of(list, name))
}

impl Visit<'_> for Reader {
    fn visit_item(&mut self, item: &syn::Item) {
        let attrs = match item {
            syn::Item::Fn(syn::ItemFn { attrs, .. })
            | syn::Item::Impl(syn::ItemImpl { attrs, .. })
            | syn::Item::Mod(syn::ItemMod { attrs, .. }) => Some(attrs),
            _ => None,
        };
        let is_inert = |attribute| is_listed(INERT, attribute) || is_listed(INERT_OUTSIDE, attribute);
        let outer = (self.is_marked, self.is_unsure);
        self.is_marked = false;
        self.is_unsure |= !attrs.is_some_and(|attrs| attrs.iter().all(is_inert));
        match item {
            syn::Item::Mod(syn::ItemMod { attrs, content: Some((_, items)), .. }) => {
                self.is_marked = attrs.iter().any(|attribute| is_named(attribute, "differentiable"));
                self.items(items);
            }
            _ => visit::visit_item(self, item),
        }
        (self.is_marked, self.is_unsure) = outer;
    }

    fn visit_signature(&mut self, signature: &syn::Signature) {
        let siblings = if self.is_unsure { Siblings::default() } else { self.siblings.clone() };
        self.functions.push((signature.ident.to_string(), siblings));
    }

    fn visit_block(&mut self, block: &syn::Block) {
        let items =
            block.stmts.iter().filter_map(|stmt| if let syn::Stmt::Item(item) = stmt { Some(item) } else { None });
        self.among(items, |this| visit::visit_block(this, block));
    }
}

/// A number that tells `function` from any that computes something else.
pub fn fingerprint(syn::ItemFn { sig, block, .. }: &syn::ItemFn) -> u64 {
    fn feed(tokens: TokenStream, hasher: &mut DefaultHasher) {
        for token in tokens {
            match token {
                TokenTree::Group(group) if group.delimiter() == Delimiter::None => feed(group.stream(), hasher),
                TokenTree::Group(group) => {
                    (group.delimiter() as u8).hash(hasher);
                    feed(group.stream(), hasher);
                    u8::MAX.hash(hasher);
                }
                // rustc drops the carriage returns from a string of several lines.
                leaf => leaf.to_string().replace('\r', "").hash(hasher),
            }
        }
    }
    let mut hasher = DefaultHasher::new();
    feed(quote!(#sig #block), &mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::File;

    /// The siblings of the function `caller` that is on the last line to have one.
    fn siblings(text: &str) -> Option<Vec<String>> {
        let line = text.lines().enumerate().filter(|(_, line)| line.contains("fn caller")).last()?.0 + 1;
        Some(File::new(text.into()).siblings("caller", line)?.keys().cloned().collect())
    }

    #[test]
    fn only_plainly_differentiable_functions_of_the_same_scope_are_siblings() {
        let text = "
            #[differentiable] fn outer(x: f64) -> f64 { x }
            mod other { fn caller() {} #[differentiable] fn elsewhere(x: f64) -> f64 { x } }
            mod own {
                #[paladium::differentiable] #[inline] fn before(x: f64) -> f64 { x }
                impl Model { fn caller(&self) {} }
                #[differentiable] fn after(x: f64) -> f64 { x }
                fn plain(x: f64) -> f64 { x }
                #[differentiable(vjp = rule)] fn ruled(x: f64) -> f64 { x }
                #[differentiable] #[cfg(unix)] fn configured(x: f64) -> f64 { x }
                #[memoize] #[differentiable] fn rewritten(x: f64) -> f64 { x }
                #[differentiable] #[inline(never)] fn apart(x: f64) -> f64 { x }
                #[differentiable] fn generic<T: Float>(x: T) -> T { x }
            }";
        assert_eq!(siblings(text).unwrap(), ["after", "before"]);
    }

    #[test]
    fn a_block_is_a_scope_of_its_own() {
        let text = "
            #[differentiable] fn outer(x: f64) -> f64 { x * K }
            fn main() { const K: f64 = 2.0; #[differentiable] fn inner(x: f64) -> f64 { x }
                fn caller() {} }";
        assert_eq!(siblings(text).unwrap(), ["inner"]);
    }

    #[test]
    fn a_function_whose_macro_may_be_another_in_the_caller_is_none() {
        let text = "
            macro_rules! early { () => { 2.0 } }
            macro_rules! gain { () => { 2.0 } }
            #[differentiable] fn steady(x: f64) -> f64 { x * early!() }
            #[differentiable] fn gained(x: f64) -> f64 { x * gain!() }
            macro_rules! gain { () => { 5.0 } }
            fn caller() {}";
        assert_eq!(siblings(text).unwrap(), ["steady"]);
    }

    #[test]
    fn a_function_that_a_macro_may_move_has_none() {
        let helper = "#[differentiable] fn helper(x: f64) -> f64 { x }";
        assert_eq!(siblings(&format!("{helper} fn caller() {{}}\n wrap! {{ fn caller() {{}} }}")), None);
        assert_eq!(siblings(&format!("#[wrap] mod m {{ {helper} fn caller() {{}} }}")), Some(Vec::new()));
    }
}
