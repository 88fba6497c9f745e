//! What a type says by the way that it is written.

use paladium_ir::{Mutability, Wrapper};
use syn::{GenericArgument, PathArguments, Type};

const INTEGERS: [&str; 12] = ["u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize"];

/// The outermost layer of a written type.
pub enum Written<'a> {
    Float(&'static str),
    Int(&'static str),
    Bool,
    Vec(&'a Type),
    Slice(&'a Type),
    Array(&'a Type, &'a syn::Expr),
    Tuple(Vec<&'a Type>),
    Maybe(&'a Type, Wrapper),
    Ref(&'a Type, Mutability),
    /// `_`.
    Inferred,
    Other(&'a Type),
}

/// The primitive number type with this name.
pub fn number(name: &str) -> Option<Written<'static>> {
    let find = |names: &[&'static str]| names.iter().copied().find(|known| *known == name);
    find(&["f32", "f64"]).map(Written::Float).or(find(&INTEGERS).map(Written::Int))
}

/// The name that a path type ends in, and its type arguments.
pub fn last_segment(ty: &Type) -> Option<(String, Vec<&Type>)> {
    let Type::Path(syn::TypePath { qself: None, path }) = ty else { return None };
    let segment = path.segments.last()?;
    Some((segment.ident.to_string(), type_arguments(&segment.arguments)))
}

pub fn type_arguments(arguments: &PathArguments) -> Vec<&Type> {
    let PathArguments::AngleBracketed(arguments) = arguments else { return Vec::new() };
    arguments
        .args
        .iter()
        .filter_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty) } else { None })
        .collect()
}

pub fn mutability<T>(token: Option<T>) -> Mutability {
    if token.is_some() { Mutability::Mutable } else { Mutability::Shared }
}

impl<'a> Written<'a> {
    pub fn of(ty: &'a Type) -> Written<'a> {
        match ty {
            Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => Written::of(elem),
            Type::Slice(slice) => Written::Slice(&slice.elem),
            Type::Array(array) => Written::Array(&array.elem, &array.len),
            Type::Tuple(tuple) => Written::Tuple(tuple.elems.iter().collect()),
            Type::Reference(reference) => Written::Ref(&reference.elem, mutability(reference.mutability)),
            Type::Infer(_) => Written::Inferred,
            _ => match last_segment(ty).as_ref().map(|(name, arguments)| (name.as_str(), arguments.as_slice())) {
                Some(("bool", [])) => Written::Bool,
                Some(("Vec", [item])) => Written::Vec(item),
                Some(("Option", [payload])) => Written::Maybe(payload, Wrapper::Option),
                Some(("Result", [payload, ..])) => Written::Maybe(payload, Wrapper::Result),
                Some((name, [])) => number(name).unwrap_or(Written::Other(ty)),
                _ => Written::Other(ty),
            },
        }
    }
}

/// The type of the items, if `ty` is written `Box<[T]>`.
pub fn boxed_items(ty: &Type) -> Option<&Type> {
    let (_, arguments) = last_segment(ty).filter(|(name, _)| name == "Box")?;
    if let Written::Slice(item) = Written::of(arguments.first()?) { Some(item) } else { None }
}

/// `ty` without its outer references.
pub fn referent(ty: &Type) -> &Type {
    match Written::of(ty) {
        Written::Ref(target, _) => referent(target),
        _ => ty,
    }
}

/// Whether `ty` is made of integers, `bool`s, text, functions and devices alone.
pub fn is_plainly_discrete(ty: &Type) -> bool {
    const LEAVES: [&str; 4] = ["char", "str", "String", "Ordering"];
    const CONTAINERS: [&str; 13] = [
        "Box",
        "Rc",
        "Arc",
        "Cow",
        "Cell",
        "RefCell",
        "VecDeque",
        "HashMap",
        "BTreeMap",
        "HashSet",
        "BTreeSet",
        "Range",
        "RangeInclusive",
    ];
    match Written::of(ty) {
        Written::Float(_) | Written::Inferred => false,
        Written::Int(_) | Written::Bool => true,
        Written::Vec(part)
        | Written::Slice(part)
        | Written::Array(part, _)
        | Written::Maybe(part, _)
        | Written::Ref(part, _) => is_plainly_discrete(part),
        Written::Tuple(parts) => parts.into_iter().all(is_plainly_discrete),
        Written::Other(Type::BareFn(_)) => true,
        Written::Other(Type::TraitObject(syn::TypeTraitObject { bounds, .. }))
        | Written::Other(Type::ImplTrait(syn::TypeImplTrait { bounds, .. })) => {
            is_function(bounds) || is_device(bounds)
        }
        Written::Other(ty) => last_segment(ty).is_some_and(|(name, arguments)| {
            // With no arguments, a `Cell` or an `Arc` is a type of the user's.
            if arguments.is_empty() {
                return LEAVES.contains(&name.as_str())
                    || name.ends_with("Rng") && crate::census::record(&name).is_none();
            }
            CONTAINERS.contains(&name.as_str()) && arguments.into_iter().all(is_plainly_discrete)
        }),
    }
}

/// Whether `ty` is made of numbers, `bool`s and shared references alone.
pub fn is_plainly_copy(ty: &Type) -> bool {
    match Written::of(ty) {
        Written::Float(_) | Written::Int(_) | Written::Bool | Written::Ref(_, Mutability::Shared) => true,
        Written::Array(part, _) | Written::Maybe(part, Wrapper::Option) => is_plainly_copy(part),
        Written::Tuple(parts) => parts.into_iter().all(is_plainly_copy),
        _ => false,
    }
}

/// Whether `ty` is made of standard types and generic parameters alone, and so hides no lifetime.
pub fn is_fully_known(ty: &Type, generics: &syn::Generics) -> bool {
    match Written::of(ty) {
        Written::Float(_) | Written::Int(_) | Written::Bool => true,
        Written::Vec(part)
        | Written::Slice(part)
        | Written::Array(part, _)
        | Written::Maybe(part, Wrapper::Option)
        | Written::Ref(part, _) => is_fully_known(part, generics),
        Written::Tuple(parts) => parts.into_iter().all(|part| is_fully_known(part, generics)),
        _ => last_segment(ty).is_some_and(|(name, _)| generics.type_params().any(|parameter| parameter.ident == name)),
    }
}

/// The names of the traits among `bounds`.
pub fn trait_names<'a>(bounds: impl IntoIterator<Item = &'a syn::TypeParamBound>) -> impl Iterator<Item = String> {
    bounds.into_iter().filter_map(|bound| match bound {
        syn::TypeParamBound::Trait(bound) => Some(bound.path.segments.last()?.ident.to_string()),
        _ => None,
    })
}

/// Whether `bounds` describe a closure.
pub fn is_function<'a>(bounds: impl IntoIterator<Item = &'a syn::TypeParamBound>) -> bool {
    trait_names(bounds).any(|name| matches!(name.as_str(), "Fn" | "FnMut" | "FnOnce"))
}

/// Whether `bounds` describe a random generator, a reader or a writer.
pub fn is_device<'a>(bounds: impl IntoIterator<Item = &'a syn::TypeParamBound>) -> bool {
    trait_names(bounds).any(|name| is_one_of("Rng RngCore Read BufRead Write Hasher", &name))
}

/// What a type with these `bounds` gives, if they make it an iterator or a stand-in for a slice.
pub fn lent_items<'a>(bounds: impl IntoIterator<Item = &'a syn::TypeParamBound>) -> Option<Type> {
    bounds.into_iter().find_map(|bound| {
        let last = crate::generics::trait_path(bound)?.segments.last()?;
        let PathArguments::AngleBracketed(arguments) = &last.arguments else { return None };
        let name = last.ident.to_string();
        match arguments.args.first()? {
            GenericArgument::AssocType(item) if name.ends_with("Iterator") => Some(item.ty.clone()),
            GenericArgument::Type(target) if is_one_of("AsRef AsMut Borrow", &name) => Some(target.clone()),
            _ => None,
        }
    })
}

/// Whether `name` is one of the words in `list`.
pub fn is_one_of(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

/// Writes the `'_` that a path to a view of `ndarray` or `nalgebra` usually leaves out.
pub fn show_lifetime(path: &mut syn::Path) {
    let Some(last) = path.segments.last_mut().filter(|_| cfg!(feature = "foreign")) else { return };
    let is_view =
        ["ArrayView", "CowArray", "MatrixView", "VectorView"].iter().any(|view| last.ident.to_string().contains(view));
    if let (true, PathArguments::AngleBracketed(generics)) = (is_view, &mut last.arguments)
        && !matches!(generics.args.first(), Some(GenericArgument::Lifetime(_)))
    {
        generics.args.insert(0, syn::parse_quote!('_));
    }
}

/// The type of the elements, if `ty` is written as one of `ndarray`'s aliases.
pub fn array_element(ty: &Type) -> Option<&Type> {
    let (name, arguments) = last_segment(ty).filter(|_| cfg!(feature = "foreign"))?;
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == 'D');
    arguments.first().copied().filter(|_| is_one_of("Array ArcArray CowArray ArrayView ArrayRef", stem))
}
