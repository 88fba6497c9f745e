//! The forms that a rule can take, and the signatures that each can serve.

use proc_macro2::Span;
use syn::meta::ParseNestedMeta;
use syn::{Error, Expr, Ident, Token};

use crate::host::words;
use crate::signature::{Parameter, Signature};
use crate::written;

/// The custom rules of one function.
pub struct Rules {
    /// The rule for reverse mode, and the option that gave it.
    pub(super) reverse: (Form, Span),
    pub(super) jvp: Option<Expr>,
}

/// A rule for reverse mode.
pub(super) enum Form {
    /// From the arguments, the result and its adjoint to the gradient.
    Vjp(Expr),
    /// `forward` computes the result and a memo, from which `backward` computes the gradient.
    Saving {
        forward: Expr,
        backward: Box<Expr>,
    },
    /// The slope of each output in its own input.
    Elementwise(Expr),
    /// The transposed function.
    Linear(Expr),
    FiniteDifferences,
    /// There is only this `jvp` rule, which gives the gradient a float at a time.
    Transposed(Expr),
}

/// One of [`Rules::OPTIONS`], and its value.
type Written = (Ident, Option<Expr>);

impl Rules {
    /// The options of `#[differentiable]` that give a rule.
    pub const OPTIONS: [&str; 7] = ["vjp", "jvp", "forward", "backward", "elementwise", "linear", "finite_differences"];

    /// Reads one of them.
    pub fn parse_option(meta: &ParseNestedMeta) -> syn::Result<Written> {
        let name = meta.path.require_ident()?.clone();
        let value = match name.to_string().as_str() {
            "finite_differences" => return Ok((name, None)),
            _ if meta.input.peek(Token![=]) => return Ok((name, Some(meta.value()?.parse()?))),
            "elementwise" => "the slope at an input and its output: `elementwise = |x, y| ..`".into(),
            "linear" => "the transposed function, which may be this one: `linear = transposed`".into(),
            name => format!("the function that is the rule: `{name} = path`"),
        };
        Err(meta.error(format!("give {value}")))
    }

    /// The rules that the options give, if any.
    pub fn new(mut options: Vec<Written>) -> syn::Result<Option<Rules>> {
        let mut take = |wanted: &str| options.extract_if(.., |(name, _)| name == wanted).next();
        let jvp = take("jvp").and_then(|(name, rule)| Some((rule?, name.span())));
        let mut reverse = match (take("forward"), take("backward")) {
            (Some((name, Some(forward))), Some((_, Some(backward)))) => {
                Some((Form::Saving { forward, backward: Box::new(backward) }, name.span()))
            }
            (Some((name, _)), _) | (_, Some((name, _))) => {
                return Err(Error::new(name.span(), "`forward` and `backward` are the halves of one rule; give both"));
            }
            (None, None) => None,
        };
        for (name, rule) in options {
            let form = match rule {
                Some(rule) if name == "vjp" => Form::Vjp(rule),
                Some(rule) if name == "linear" => Form::Linear(rule),
                Some(rule) => Form::Elementwise(rule),
                None => Form::FiniteDifferences,
            };
            if reverse.replace((form, name.span())).is_some() {
                return Err(Error::new(name.span(), "the function has a rule for reverse mode already; keep one"));
            }
        }
        let reverse = reverse.or(jvp.clone().map(|(rule, span)| (Form::Transposed(rule), span)));
        Ok(reverse.map(|reverse| Rules { reverse, jvp: jvp.map(|(rule, _)| rule) }))
    }

    /// Refuses a signature that the rules cannot serve.
    pub fn check(&self, signature: &Signature) -> syn::Result<()> {
        for parameter @ Parameter { name, ty, is_active, .. } in &signature.parameters {
            if let Some(reason) = self.objection(signature, parameter) {
                return Err(Error::new(name.span(), reason));
            }
            let holds_floats = written::is_fully_known(ty, &Default::default()) && !written::is_plainly_discrete(ty);
            if parameter.is_mutable_reference() && holds_floats && !is_active {
                let reason = "what the function writes here would have no derivative; add the parameter to `wrt(..)`";
                return Err(Error::new(name.span(), reason));
            }
        }
        let active = signature.parameters.iter().filter(|parameter| parameter.is_active).count();
        match self.reverse {
            (Form::Elementwise(_) | Form::Linear(_), span) if active != 1 => Err(Error::new(
                span,
                format!("this rule needs one active parameter, not {active}; pick one with `wrt(..)`, or use `vjp`"),
            )),
            _ => Ok(()),
        }
    }

    fn objection(&self, signature: &Signature, parameter: &Parameter) -> Option<&'static str> {
        let form = parameter.is_active.then_some(&self.reverse.0)?;
        let borrows = signature
            .generics
            .lifetimes()
            .any(|declared| words(written::referent(&parameter.ty)).contains(&declared.lifetime.ident.to_string()));
        match (form, parameter.is_mutable_reference()) {
            (Form::Vjp(_) | Form::Saving { .. } | Form::Transposed(_), true) if signature.wrapper.is_some() => Some(
                "a rule is not called after a failure, so what is written here then would have no derivative; \
                 return the values instead",
            ),
            (Form::Elementwise(_) | Form::Linear(_) | Form::FiniteDifferences, true) => {
                Some("this rule is for a function that returns its outputs; return them, or use `vjp`")
            }
            (Form::FiniteDifferences, false) if borrows => {
                Some("finite differences cannot move the floats behind an inner reference; let the type own them")
            }
            _ => None,
        }
    }
}

impl Form {
    /// Whether the rule needs an argument again.
    pub(super) fn reads(&self, parameter: &Parameter) -> bool {
        match self {
            Form::Vjp(_) | Form::FiniteDifferences | Form::Transposed(_) => true,
            Form::Saving { .. } => false,
            Form::Elementwise(slope) => parameter.is_active || words(slope).contains(&words(&parameter.name)[0]),
            Form::Linear(_) => !parameter.is_active,
        }
    }

    /// Whether the rule needs the function's result.
    pub(super) fn reads_result(&self) -> bool {
        matches!(self, Form::Vjp(_) | Form::Elementwise(_) | Form::Transposed(_))
    }
}
