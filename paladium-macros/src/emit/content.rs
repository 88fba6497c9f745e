//! Tangent types that only rustc knows, and the checks on what they hold.

use paladium_ir::{Kind, Mutability, Place, Snippet, Step, Var};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::ext::IdentExt;

use super::printer::{Printer, Witnessed};
use crate::host::{Expectation, Origin, Target, locate};

/// The generic arguments that name a field in the runtime's `Field`.
pub fn field_key(rt: &TokenStream, variant: Option<&syn::Ident>, field: &impl quote::ToTokens) -> TokenStream {
    let field = field.to_token_stream().to_string().trim_start_matches("r#").to_string();
    let variant = variant.map(|name| name.unraw().to_string()).map_or(quote!(0), |name| quote!({ #rt::key(#name) }));
    quote!(#variant, { #rt::key(#field) })
}

/// The check that `variable` holds what is written through it at `span`. Its value is a witness for the tangent.
pub fn holds_derivative(rt: &TokenStream, variable: Ident, span: Span) -> TokenStream {
    locate(quote!(#rt::holds_derivative(&#variable)), span)
}

impl Printer<'_> {
    /// Notes the variables whose tangent types the function's checks will ask for.
    pub fn survey_origins(&mut self) {
        let calls = self.host.callees.values().filter(|callee| !matches!(callee.target, Target::Operator { .. }));
        let origins =
            calls.flat_map(|callee| &callee.origins).chain(self.host.expectations.values().map(|check| &check.origin));
        let fields =
            origins.flat_map(|origin| if let Origin::Fields(fields) = origin { fields.as_slice() } else { &[] });
        let checked = self.host.expectations.values().flat_map(|check| check.target.iter().chain([&check.value]));
        self.mirrored.extend(fields.chain(checked).map(|place| place.root).filter(|&root| !self.vars.is_scalar(root)));
    }

    /// Ties the witness of a variable's tangent to the variable. A value of an unknown type need not have a tangent,
    /// since it may come from a passive field.
    pub fn mirror(&mut self, var: Var) -> Option<TokenStream> {
        let (rt, name, types, ty) = (self.rt.clone(), self.name(var), &self.vars.types, self.vars[var].ty);
        let is_mutable = matches!(types.kind(ty), Kind::Ref(_, Mutability::Mutable));
        let value = if is_mutable { quote!(&&*#name) } else { quote!(&#name) };
        let witness = self.mirrored.contains(&var).then(|| self.witness(Witnessed::Tangent(var)))?;
        Some(if let Some(&span) = self.host.holders.get(&var).filter(|_| types.is_opaque(ty)) {
            let held = holds_derivative(&rt, name, span);
            quote!(let _ = [#witness, #held];)
        } else if types.is_opaque(types.referent(ty)) {
            quote!(#rt::Probe(#value).mirror(#witness, #rt::witness::<()>());)
        } else {
            quote!(#witness.mirror(#value);)
        })
    }

    /// The name of the field that `step` leads to, if it leads to one.
    pub fn key_of(&self, step: Step) -> Option<TokenStream> {
        match step {
            Step::Field(at) => Some(field_key(&self.rt, None, &syn::Index::from(at))),
            Step::Member(field) => Some(field_key(&self.rt, None, self.snippet(field))),
            Step::Variant { path, field } => {
                let path: syn::Path = syn::parse2(self.snippet(path).clone()).ok()?;
                Some(field_key(&self.rt, Some(&path.segments.last()?.ident), self.snippet(field)))
            }
            _ => None,
        }
    }

    /// A witness for the tangent type of `place`.
    fn tangent_witness(&mut self, place: &Place) -> TokenStream {
        let is_given = self.host.closure_params.contains(&place.root);
        let root = self.witness(if is_given { Witnessed::Needed(place.root) } else { Witnessed::Tangent(place.root) });
        let rt = self.rt.clone();
        place.path.iter().fold(quote!(#root), |whole, &step| match step {
            _ if let Some(key) = self.key_of(step) => quote!(#whole.field::<#key>()),
            Step::Index(_) => quote!(#whole.item()),
            Step::Payload => quote!(#whole.payload()),
            Step::Keyed { key, .. } => {
                let (span, key) = (self.key_span(key), self.scalar_witness(self.vars.atom_ty(key)));
                locate(quote!(#rt::keyed_witness(#whole, { #key })), span)
            }
            _ => whole,
        })
    }

    /// A witness that says whether `place` can hold a derivative.
    fn content_of(&mut self, place: &Place) -> TokenStream {
        let (rt, ty) = (self.rt.clone(), self.vars[place.root].ty);
        match self.vars.types.kind(ty) {
            Kind::Float if !self.host.closure_params.contains(&place.root) => quote!(#rt::witness::<#rt::Floats>()),
            Kind::Int | Kind::Bool => quote!(#rt::witness::<#rt::Empty>()),
            _ => {
                let tangent = self.tangent_witness(place);
                quote!(#tangent.content())
            }
        }
    }

    /// A witness that says whether a derivative can come from `origin`.
    pub fn content_of_origin(&mut self, origin: &Origin) -> TokenStream {
        let rt = self.rt.clone();
        let Origin::Fields(fields) = origin else { return quote!(#rt::witness::<#rt::Floats>()) };
        let contents = fields.iter().map(|field| self.content_of(field));
        contents.reduce(|some, other| quote!(#some.or(#other))).unwrap_or(quote!(#rt::witness::<#rt::Empty>()))
    }

    /// The check that the host code `code` stands for, if it stands for one. Only one sweep needs to make it.
    pub fn expectation(&mut self, code: Snippet) -> Option<TokenStream> {
        let Expectation { span, value, target, origin } = self.host.expectations.get(&code)?;
        if !self.checks {
            return Some(quote!(()));
        }
        let (rt, own, origin) = (self.rt.clone(), self.content_of(value), self.content_of_origin(origin));
        let check = match target.as_ref().map(|target| self.tangent_witness(target)) {
            Some(target) => quote!(#rt::keeps_derivative(#target, #own.and(#origin))),
            None => quote!(#rt::has_no_derivative(#own.and(#origin))),
        };
        Some(locate(check, *span))
    }
}
