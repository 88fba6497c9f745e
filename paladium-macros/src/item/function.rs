//! A function: lower it to the IR, differentiate that, and print it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;

use super::ask::answerer;
use super::slope::{self, Stage};
use super::{Answers, maker};
use crate::callback::{self, Callback, Shape};
use crate::emit::{Derivatives, Items, SlotKind};
use crate::options::Options;
use crate::signature::{Context, Signature};
use crate::written::is_one_of;
use crate::{OPTIMISES, census, hidden, lower, siblings, template};

/// The names that a function's macro would hide.
pub const STANDARD_MACROS: &str =
    "assert cfg column concat dbg derive env file format include line matches panic print test todo vec write";

/// Whether `module::function` reads like a nested derivative. The module then has the constant that one would have.
fn is_lookalike(function: &syn::ItemFn) -> bool {
    hidden::NESTED.iter().any(|call| function.sig.ident == call)
}

/// A free function as it was written, and the type that shares its name.
pub fn written(function: &syn::ItemFn, item: &TokenStream, options: Option<&Options>) -> TokenStream {
    let name = options.and_then(|options| options.name.as_ref()).unwrap_or(&function.sig.ident);
    let (vis, doc) = (&function.vis, format!("The derivatives of the function `{}`.", function.sig.ident));
    let is_template = options.is_some_and(|options| template::is_template(function, options));
    let is_declared =
        Signature::is_declarable(&function.sig) || Callback::returned(&function.sig).is_some() || is_template;
    let fingerprint = (OPTIMISES || is_template).then(|| {
        let number = siblings::fingerprint(function);
        quote!(#[allow(dead_code, clippy::all, clippy::pedantic, clippy::restriction)] impl #name { const FINGERPRINT: u64 = #number; })
    });
    let namesake = is_declared.then(|| {
        quote! {
            #[doc = #doc]
            #[allow(non_camel_case_types, dead_code, missing_copy_implementations)]
            #[derive(::core::fmt::Debug)]
            #vis enum #name { #[doc(hidden)] PaladiumNamesake }
            #fingerprint
        }
    });
    let mut opened = function.clone();
    callback::open_pointers(&mut opened, &quote!(rt));
    let sloped = options.map(|options| slope::parameters(function, options)).unwrap_or_default();
    let slopes = sloped.iter().map(|sloped| sloped.position).collect();
    let shape = Shape::of(&opened.sig, slopes).filter(|_| !is_one_of(STANDARD_MACROS, &function.sig.ident.to_string()));
    let answer = shape.map(|shape| shape.to_text());
    let answerer = answer.as_ref().map(|answer| answerer(item, vis, &function.sig.ident, answer));
    if is_declared && *name == function.sig.ident {
        census::note(name, answer.unwrap_or_default());
        census::note_result(&function.sig);
    }
    let lookalike = namesake.as_ref().zip(options).filter(|_| is_lookalike(function)).map(|(_, options)| {
        let (constant, rt) = (hidden::nested(&function.sig.ident.to_string()), options.runtime());
        quote! {
            #[doc(hidden)]
            #[allow(non_upper_case_globals, dead_code)]
            #vis const #constant: <#name as #rt::Lookalike>::Sweeps = #name::SWEEPS;
        }
    });
    let mut rewritten = function.clone();
    let item = match options {
        Some(options) if !sloped.is_empty() => {
            slope::plain(function, &sloped, name, &options.runtime()).into_token_stream()
        }
        Some(options)
            if slope::rewrite(&function.sig, &mut rewritten.block, Vec::new(), &options.krate, Stage::Plain) =>
        {
            rewritten.into_token_stream()
        }
        _ => item.clone(),
    };
    // A function may be written for its derivatives alone.
    quote!(#[allow(dead_code)] #item #namesake #answerer #lookalike)
}

/// The derivatives of a free function, on the type that shares its name.
pub fn derivatives(
    function: syn::ItemFn,
    (options, arguments): (Options, &TokenStream),
    answers: Answers,
    errors: &mut Vec<syn::Error>,
) -> TokenStream {
    let (name, rt) = (options.name.clone().unwrap_or(function.sig.ident.clone()), options.runtime());
    if errors.is_empty() && template::is_template(&function, &options) {
        return template::refusals(&name, &rt);
    }
    let sloped = slope::parameters(&function, &options);
    for name in options.takes_grad.iter().filter(|name| sloped.iter().all(|sloped| sloped.name != **name)) {
        errors
            .push(syn::Error::new_spanned(name, "`takes_grad(..)` lists parameters that are an `Fn` of one argument"));
    }
    if !sloped.is_empty() {
        return slope::twin(function, &sloped, (&options, arguments), &answers);
    }
    if let Some(returned) = Callback::returned(&function.sig) {
        return maker::expand(function, &returned, &options, answers).unwrap_or_else(syn::Error::into_compile_error);
    }
    // A type that has another name than its function cannot tell which that is.
    let any_function = options.name.is_some().then(|| {
        quote!(
            fn own_function<F>(function: F) -> F {
                function
            }
        )
    });
    let (stem, is_lookalike) = (function.sig.ident.unraw().to_string(), is_lookalike(&function));
    let Some(derivatives) = differentiate(function, options, Context { answers, ..Context::default() }, stem, errors)
    else {
        return TokenStream::new();
    };
    let (mut items, sweeps, entries) = (Items::default(), derivatives.sweeps_type(), derivatives.entries());
    derivatives.declare(&mut items);
    let slots = derivatives.interface().slots.into_iter();
    let (arity, active, program) = (slots.len(), slots.map(SlotKind::is_complete), derivatives.program());
    let (nested, kernel) = (derivatives.nested_constants(), derivatives.kernel_calls().filter(|_| errors.is_empty()));
    items.hidden.extend(derivatives.sketched(&name, quote!(())));
    items.hidden.extend(is_lookalike.then(|| quote!(impl #rt::Lookalike for #name { type Sweeps = #sweeps; })));
    items.hidden.extend(quote! {
        #program
        impl #rt::Namesake for #name { #any_function }
        impl #name {
            #[doc(hidden)]
            pub const SWEEPS: #sweeps = #sweeps;
            #[doc(hidden)]
            pub const ACTIVE: [bool; #arity] = [#(#active),*];
            #nested #entries #kernel
        }
    });
    items.enclosed()
}

/// A function's derivatives. If there are new errors they are stubs, so that one mistake gives one message.
pub fn differentiate(
    mut function: syn::ItemFn,
    mut options: Options,
    context: Context,
    stem: String,
    errors: &mut Vec<syn::Error>,
) -> Option<Derivatives> {
    let before = if context.owner.is_some() { errors.len() } else { 0 };
    slope::rewrite(&function.sig, &mut function.block, Vec::new(), &options.krate, Stage::Derivative(&context.answers));
    errors.extend(slope::refusals(&function.block));
    if options.rules.is_none() && context.declared.is_none() {
        callback::open_pointers(&mut function, &options.runtime());
    }
    let signature = Signature::new(&function.sig, &options, context, errors);
    errors.extend(options.rules.as_ref().and_then(|rules| rules.check(&signature).err()));
    if options.is_kernel {
        errors.extend(crate::emit::kernel_objections(&function.sig, &signature));
    }
    options.rules.take_if(|_| errors.len() > before);
    let lowered =
        (errors.len() == before && options.rules.is_none()).then(|| lower::function(&function, &signature, &options));
    let lowered = lowered.and_then(|lowered| lowered.map_err(|found| errors.extend(found)).ok());
    let is_declarable = Signature::is_declarable(&function.sig);
    let derivatives = is_declarable.then(|| Derivatives::new(function, signature, options, lowered, stem))?;
    errors.extend(derivatives.gpu_refusal());
    Some(derivatives)
}
