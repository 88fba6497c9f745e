//! Getting a value from before or after the call to the rule: as it is, as a copy, or through the tape.

use paladium_ir::Mutability;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::Type;
use syn::ext::IdentExt;

use crate::emit::Interface;
use crate::host::{locate, private_ident, words};
use crate::signature::Parameter;
use crate::written::Written;

/// An argument of the function.
pub struct Argument<'a> {
    interface: &'a Interface<'a>,
    pub parameter: &'a Parameter,
    pub position: syn::Index,
    /// Its name in `forward` and `fused`.
    pub name: Ident,
    /// The kind of reference that it is, if it is one.
    pub reference: Option<Mutability>,
    /// Its type, without that reference.
    pub target: &'a Type,
}

impl<'a> Argument<'a> {
    pub fn new(interface: &'a Interface, at: usize, name: Ident) -> Self {
        let parameter = &interface.signature.parameters[at];
        let (target, reference) = match Written::of(&parameter.ty) {
            Written::Ref(target, Mutability::Shared) if words(&parameter.ty)[0] != "static" => {
                (target, Some(Mutability::Shared))
            }
            Written::Ref(target, Mutability::Mutable) => (target, Some(Mutability::Mutable)),
            _ => (&parameter.ty, None),
        };
        Argument { interface, parameter, position: at.into(), name, reference, target }
    }

    /// The variable that plays `part` for this argument.
    pub fn local(&self, part: &str) -> Ident {
        private_ident(&format!("{part}_of_{}", self.parameter.name.unraw()))
    }

    /// Its type in a rule's signature, where a reference may be to a copy and so has any lifetime.
    pub fn ty(&self) -> TokenStream {
        let target = self.target;
        match self.reference {
            Some(Mutability::Shared) => quote!(&#target),
            Some(Mutability::Mutable) => quote!(&mut #target),
            None => quote!(#target),
        }
    }

    /// A `&` to the target of `value`, which has this argument's type.
    pub fn borrow(&self, value: impl ToTokens) -> TokenStream {
        if self.reference.is_some() { quote!(&*#value) } else { quote!(&#value) }
    }

    /// Defines `name` as an argument like this one, from a `&` to a target that it leaves as it is.
    pub fn copy(&self, name: &Ident, borrowed: TokenStream) -> TokenStream {
        let (target, owned, duplicate) = (self.target, self.local("owned"), self.duplicate(&borrowed));
        match self.reference {
            Some(Mutability::Shared) => quote!(let #name: &#target = #borrowed;),
            Some(Mutability::Mutable) => quote! {
                let mut #owned = #duplicate;
                let #name: &mut #target = ::core::borrow::BorrowMut::borrow_mut(&mut #owned);
            },
            None => quote!(let #name: #target = #duplicate;),
        }
    }

    /// An owned copy of the target that `borrowed` points to.
    pub fn duplicate(&self, borrowed: &TokenStream) -> TokenStream {
        let (rt, target) = (&self.interface.rt, self.target);
        let [original, copy] = ["original", "copy"].map(private_ident);
        let code = quote!({
            use #rt::ClonesFreely as _;
            let #original: &#target = #borrowed;
            let #copy = <#target as #rt::Duplicate<_>>::duplicate(#original);
            #rt::Probe::<#target>(&#copy).expect_clone_of(#original);
            #copy
        });
        locate(code, self.parameter.name.span())
    }

    /// The way to save its target.
    pub fn store(&self) -> Store {
        Store::of_value(self.interface, self.target, &format!("`{}`", self.parameter.name))
    }
}

/// The way to save values of one type on the tape, which rustc chooses.
pub struct Store {
    chooser: TokenStream,
    ty: TokenStream,
    /// What to call the value if it cannot be saved.
    what: String,
}

impl Store {
    pub fn of_value(interface: &Interface, ty: &Type, what: &str) -> Store {
        let mut store = Store::new(interface, ty.to_token_stream(), what);
        if may_borrow(interface, ty) {
            let rt = &interface.rt;
            store.chooser = quote!(#rt::store::<#ty>());
        }
        store
    }

    /// The store for the tangents of `ty`, which keep the shape of a value that is not needed itself.
    pub fn of_shape(interface: &Interface, ty: &Type, what: &str) -> Store {
        Store::new(interface, interface.tangent(ty), &format!("the shape of {what}"))
    }

    /// The store for a type that borrows nothing.
    pub fn new(interface: &Interface, ty: TokenStream, what: &str) -> Store {
        let (rt, function) = (&interface.rt, &interface.function.sig.ident);
        Store { chooser: quote!((&&&#rt::store::<#ty>())), ty, what: format!("{what} of `{function}`") }
    }

    /// Saves what `borrowed` points to.
    pub fn save(&self, borrowed: TokenStream) -> TokenStream {
        let (Store { chooser, what, .. }, tape) = (self, private_ident("tape"));
        quote!(#chooser.save_copy(#tape, #borrowed, #what);)
    }

    /// A `&` to what was saved. `holder` is a variable that is declared and not yet set.
    pub fn load(&self, holder: &Ident) -> TokenStream {
        let (Store { chooser, ty, .. }, saved) = (self, private_ident("saved"));
        quote!({
            #holder = #chooser.load_copy(#saved);
            ::core::borrow::Borrow::<#ty>::borrow(&#holder)
        })
    }
}

/// Whether `ty` names a lifetime, or a type parameter that is not known to be `'static`.
fn may_borrow(interface: &Interface, ty: &Type) -> bool {
    let (generics, mentioned) = (&interface.generics, words(ty));
    let is_static = |parameter: &syn::TypeParam| {
        let name = parameter.ident.to_string();
        let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        let further = predicates.filter_map(|predicate| match predicate {
            syn::WherePredicate::Type(predicate) if words(&predicate.bounded_ty) == [name.as_str()] => {
                Some(&predicate.bounds)
            }
            _ => None,
        });
        parameter.bounds.iter().chain(further.flatten()).any(|bound| match bound {
            syn::TypeParamBound::Lifetime(lifetime) => lifetime.ident == "static",
            bound => crate::written::trait_names([bound]).any(|name| name == "Scalar"),
        })
    };
    let lifetimes = generics.lifetimes().map(|declared| &declared.lifetime.ident);
    let types = generics.type_params().filter(|parameter| !is_static(parameter)).map(|parameter| &parameter.ident);
    lifetimes.chain(types).any(|name| mentioned.contains(&name.to_string()))
}
