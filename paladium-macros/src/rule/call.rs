//! Calling the user's rules. Each is first given its type, so that rustc's error shows the signature that it needs.

use paladium_ir::Mutability;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Expr, Type, parse_quote};

use super::Writer;
use super::argument::Argument;
use super::form::Form;
use crate::emit::record;
use crate::host::private_ident;
use crate::written::{self, Written};

/// One thing by itself, and any other number as a tuple.
pub fn bundle(parts: impl IntoIterator<Item = impl ToTokens>) -> TokenStream {
    let parts: Vec<_> = parts.into_iter().collect();
    if parts.len() == 1 { quote!(#(#parts)*) } else { quote!((#(#parts),*)) }
}

/// `rule` as a function of these types.
fn typed(rule: &Expr, inputs: impl IntoIterator<Item = TokenStream>, output: TokenStream) -> TokenStream {
    let (name, inputs) = (private_ident("rule"), inputs.into_iter());
    quote!(({ let #name: fn(#(#inputs),*) -> #output = #rule; #name }))
}

impl Writer<'_> {
    pub(super) fn active(&self) -> impl Iterator<Item = &Argument<'_>> + Clone {
        self.arguments.iter().filter(|argument| argument.parameter.is_active)
    }

    /// The active `&mut` arguments, which are outputs too.
    pub(super) fn outputs(&self) -> impl Iterator<Item = &Argument<'_>> + Clone {
        self.active().filter(|argument| argument.reference == Some(Mutability::Mutable))
    }

    /// Something for each output, in the order of `dy`: the result first, unless it is `()` and there are others.
    pub(super) fn of_outputs(&self, result: TokenStream, other: impl Fn(&Argument) -> TokenStream) -> TokenStream {
        let is_unit =
            matches!(Written::of(&self.interface.signature.differentiated), Written::Tuple(parts) if parts.is_empty());
        let result = (!is_unit || self.outputs().next().is_none()).then_some(result);
        bundle(result.into_iter().chain(self.outputs().map(other)))
    }

    /// The part of the result `value` that is differentiated.
    pub(super) fn differentiated(&self) -> TokenStream {
        let value = private_ident("value");
        if self.interface.signature.aux { quote!((&#value.0)) } else { quote!(#value) }
    }

    /// A call of the function itself, or of the `forward` that stands for it, on the arguments' own variables.
    pub(super) fn primal(&self, form: &Form) -> TokenStream {
        let function = match form {
            Form::Saving { forward, .. } => self.saving_forward(forward),
            _ => self.interface.function_value(),
        };
        let arguments = self.arguments.iter().map(|Argument { name, reference, .. }| match reference {
            Some(Mutability::Mutable) => quote!(&mut *#name),
            _ => quote!(#name),
        });
        quote!(#function(#(#arguments),*))
    }

    pub(super) fn saving_forward(&self, forward: &Expr) -> TokenStream {
        let signature = self.interface.signature;
        let value = &signature.value;
        typed(forward, self.argument_types(), signature.wrapped(parse_quote!((#value, _))).into_token_stream())
    }

    /// A call of the `jvp` rule, on copies of what is `kept` and on each `dx`.
    pub(super) fn jvp(&self, rule: &Expr) -> TokenStream {
        let types = self.active().map(|argument| self.tangent_passed(argument.target, argument.reference.is_some()));
        let (result, value) = (&self.interface.signature.value, private_ident("value"));
        let rule = typed(rule, self.argument_types().chain([quote!(&#result), bundle(types)]), self.dy_type());
        let dx = bundle(self.active().map(|argument| match (argument.local("dx"), argument.reference) {
            (dx, Some(_)) => quote!(&#dx),
            (dx, None) => quote!(::core::clone::Clone::clone(&#dx)),
        }));
        let (define, copies) = (self.copies(|_| true), self.arguments.iter().map(|each| each.local("copy")));
        quote!({ #define #rule(#(#copies,)* #value, #dx) })
    }

    pub(super) fn typed_vjp(&self, rule: &Expr) -> TokenStream {
        let result = &self.interface.signature.value;
        typed(rule, self.argument_types().chain([quote!(&#result), self.dy_type()]), self.gradient_type())
    }

    /// The gradient, from `dy` and from what `form` reads: each argument's `copy`, `value`, `memo` and `wanted`.
    pub(super) fn gradient(&self, form: &Form) -> TokenStream {
        let [value, memo, dy, wanted] = ["value", "memo", "dy", "wanted"].map(private_ident);
        match form {
            Form::Vjp(rule) => {
                let (rule, copies) = (self.typed_vjp(rule), self.arguments.iter().map(|each| each.local("copy")));
                quote!(#rule(#(#copies,)* #value, #dy))
            }
            Form::Saving { backward, .. } => {
                let count = self.active().count();
                let rule = typed(backward, [quote!(&_), self.dy_type(), quote!([bool; #count])], self.gradient_type());
                quote!(#rule(#memo, #dy, #wanted))
            }
            Form::Elementwise(slope) => {
                let input = self.active().next().expect("the signature was checked");
                self.elementwise(form, slope, quote!(#dy), &input.local("zero"))
            }
            Form::Transposed(rule) => {
                let (rt, mode, keep, jvp) =
                    (&self.interface.rt, private_ident("mode"), self.keep_copies(|_| true), self.jvp(rule));
                let zeros =
                    record(self.active().map(|each| each.local("zero")).map(|zero| quote!(#zero.clone())).collect());
                let (dx, parts) = (self.each_active("dx"), bundle(self.active().map(|each| each.local("dx"))));
                quote!({ #keep let #dx = #rt::transposed(#mode, &#zeros, &#dy, |#dx| #jvp); #parts })
            }
            Form::Linear(transposed) => self.linear(transposed),
            Form::FiniteDifferences => bundle(self.active().enumerate().map(|(at, argument)| {
                let (rt, estimate) = (&self.interface.rt, self.estimate(form, argument));
                quote!(if #wanted[#at] { #estimate } else { #rt::empty() })
            })),
        }
    }

    /// The slopes times `factors`, in the shape of `zero`. The slope may use the passive parameters by name.
    pub(super) fn elementwise(
        &self,
        form: &Form,
        slope: &Expr,
        factors: TokenStream,
        zero: &syn::Ident,
    ) -> TokenStream {
        let (rt, signature) = (&self.interface.rt, self.interface.signature);
        let [mode, rule, x] = ["mode", "rule", "x"].map(private_ident);
        let input = self.active().next().expect("the signature was checked");
        let (borrowed, y, float) =
            (input.borrow(input.local("copy")), self.differentiated(), self.float_in(input.target));
        let used =
            self.arguments.iter().filter(|argument| !argument.parameter.is_active && form.reads(argument.parameter));
        let (names, copies): (Vec<_>, Vec<_>) = used.map(|used| (&used.parameter.name, used.local("copy"))).unzip();
        let gradient = if self.is_float(input.target) && self.is_float(&signature.differentiated) {
            quote!(#rt::Mode::chain(#mode, #factors, #rule(*#x, *#y)))
        } else {
            let function = self.interface.function.sig.ident.unraw().to_string();
            quote!(#rt::elementwise(#mode, #function, #rule, (#x, #y, &#factors), &#zero))
        };
        quote!({
            #(let #names = #copies;)*
            let (#x, #rule) = (#borrowed, #rt::slope::<#float, _>(#slope));
            #gradient
        })
    }

    /// The transposed function takes `dy` in the place of the active argument, and in the same way.
    fn linear(&self, transposed: &Expr) -> TokenStream {
        let (result, dy) = (&self.interface.signature.differentiated, private_ident("dy"));
        let input = |argument: &Argument| match (argument.parameter.is_active, argument.reference) {
            (false, _) => (argument.ty(), argument.local("copy").into_token_stream()),
            (true, Some(_)) if !self.is_float(result) => (self.tangent_passed(result, true), quote!(&#dy)),
            (true, _) => (self.dy_type(), quote!(#dy)),
        };
        let (types, values): (Vec<_>, Vec<_>) = self.arguments.iter().map(input).unzip();
        let rule = typed(transposed, types, self.gradient_type());
        quote!(#rule(#(#values),*))
    }

    /// Finite differences in `moved`. Every call gets the other arguments as they were.
    fn estimate(&self, form: &Form, moved: &Argument) -> TokenStream {
        let (rt, signature, target) = (&self.interface.rt, self.interface.signature, moved.target);
        let [dy, point, value] = ["dy", "point", "value"].map(private_ident);
        let copies = self.arguments.iter().map(|argument| {
            let source = if argument.position == moved.position {
                quote!(#point)
            } else {
                argument.borrow(argument.local("copy"))
            };
            argument.copy(&argument.name, source)
        });
        let (start, call, loss) =
            (moved.duplicate(&moved.borrow(moved.local("copy"))), self.primal(form), signature.aux.then(|| quote!(.0)));
        let outcome = if signature.wrapper.is_some() {
            quote!(#rt::OwnedMaybe::into_payload(#call))
        } else {
            quote!(::core::option::Option::Some(#call))
        };
        quote! {
            #rt::estimate_vjp::<#target, _>(::core::borrow::BorrowMut::borrow_mut(&mut #start), &#dy, |#point| {
                #(#copies)*
                #outcome.map(|#value| #value #loss)
            })
        }
    }

    fn argument_types(&self) -> impl Iterator<Item = TokenStream> {
        self.arguments.iter().map(Argument::ty)
    }

    pub(super) fn dy_type(&self) -> TokenStream {
        let interface = self.interface;
        self.of_outputs(interface.tangent(&interface.signature.differentiated), |output| {
            interface.tangent(output.target)
        })
    }

    pub(super) fn gradient_type(&self) -> TokenStream {
        bundle(self.active().map(|argument| self.interface.tangent(argument.target)))
    }

    /// The type in which a tangent of `ty` is passed.
    fn tangent_passed(&self, ty: &Type, by_reference: bool) -> TokenStream {
        let (whole, item) = (self.interface.tangent(ty), |item| self.interface.tangent(item));
        match Written::of(written::referent(ty)) {
            _ if !by_reference => whole,
            Written::Vec(part) | Written::Slice(part) => {
                let item = item(part);
                quote!(&[#item])
            }
            _ => quote!(&#whole),
        }
    }

    pub(super) fn is_float(&self, ty: &Type) -> bool {
        let signature = self.interface.signature;
        let is_named = |name: &syn::Ident| written::last_segment(ty).is_some_and(|(last, _)| *name == last);
        matches!(Written::of(ty), Written::Float(_))
            || signature
                .generics
                .type_params()
                .any(|each| is_named(&each.ident) && signature.is_generic_float(&each.ident))
    }

    /// The type of the floats in `ty`, or `f64` if it does not show.
    pub(super) fn float_in(&self, ty: &Type) -> TokenStream {
        match Written::of(ty) {
            _ if self.is_float(ty) => ty.to_token_stream(),
            Written::Vec(part)
            | Written::Slice(part)
            | Written::Array(part, _)
            | Written::Maybe(part, _)
            | Written::Ref(part, _) => self.float_in(part),
            _ => quote!(f64),
        }
    }
}
