//! The types of the fields of derived structs, as far as the census knows them.

use paladium_ir::{Kind, Step, Storage, Ty};
use syn::Type;

use super::Lowerer;
use crate::census;
use crate::written::{Written, is_one_of, last_segment};

/// How deep structs inside structs are followed.
const DEEPEST: usize = 4;

/// What can be looped over, but not indexed by position.
const COLLECTIONS: &str = "HashMap BTreeMap HashSet BTreeSet BinaryHeap Range RangeInclusive";

impl Lowerer {
    /// Whether `ty` is known to be one of [`COLLECTIONS`].
    pub(super) fn is_collection(&self, ty: Ty) -> bool {
        self.evidence.collections.iter().any(|&known| self.vars.types.resolve(known) == self.vars.types.resolve(ty))
    }

    /// Tells each struct in `written`, which is the type of a value that has a derivative, what its fields are.
    pub(super) fn learn_fields(&mut self, written: &Type) {
        match Written::of(written) {
            Written::Vec(part) | Written::Slice(part) | Written::Array(part, _) => self.learn_fields(part),
            Written::Ref(part, _) | Written::Maybe(part, _) => self.learn_fields(part),
            Written::Tuple(parts) => parts.into_iter().for_each(|part| self.learn_fields(part)),
            Written::Other(written) if let Some((name, arguments)) = last_segment(written) => {
                let (ty, arguments) =
                    (self.written(written), arguments.into_iter().map(|ty| self.written(ty)).collect());
                if self.vars.types.is_opaque(ty) && self.own_generics.type_params().all(|own| own.ident != name) {
                    self.describe(ty, &name, arguments, DEEPEST);
                }
            }
            _ => {}
        }
    }

    /// Gives `ty` the fields of the struct `name`, with these type `arguments`.
    fn describe(&mut self, ty: Ty, name: &str, arguments: Vec<Ty>, depth: usize) {
        let Some(record) = census::record(name).filter(|record| depth > 0 && record.generics.len() == arguments.len())
        else {
            return;
        };
        let generics: Vec<(String, Ty)> = record.generics.into_iter().zip(arguments).collect();
        let field = |(name, ty): &(String, String)| {
            let (name, ty) = (syn::parse_str::<syn::Ident>(name).ok()?, syn::parse_str(ty).ok()?);
            Some((Step::Member(self.host.intern(name)), self.field_type(&ty, &generics, depth)))
        };
        let fields = record.fields.iter().filter_map(field).collect();
        self.vars.types.set_fields(ty, fields);
    }

    /// A field's type. It is written in another scope, so nothing but a primitive keeps its name.
    fn field_type(&mut self, written: &Type, generics: &[(String, Ty)], depth: usize) -> Ty {
        let mut inner = |part: &Type| self.field_type(part, generics, depth);
        let kind = match Written::of(written) {
            Written::Float(_) | Written::Int(_) | Written::Bool => return self.written(written),
            Written::Vec(item) => Kind::Seq(inner(item), Storage::Vec),
            Written::Array(item, len) => {
                Kind::Seq(inner(item), Storage::Array(matches!(len, syn::Expr::Lit(_)).then(|| self.host.intern(len))))
            }
            Written::Tuple(parts) => Kind::Tuple(parts.into_iter().map(inner).collect()),
            Written::Other(written) if let Some((name, arguments)) = last_segment(written) => {
                let is_bare = matches!(written, Type::Path(path) if path.qself.is_none() && path.path.is_ident(&name));
                if let Some(&(_, ty)) = generics.iter().find(|(generic, _)| is_bare && *generic == name) {
                    return ty;
                }
                let (arguments, ty) = (arguments.into_iter().map(inner).collect(), self.fresh(Kind::Opaque));
                self.evidence.collections.extend(is_one_of(COLLECTIONS, &name).then_some(ty));
                self.describe(ty, &name, arguments, depth - 1);
                self.evidence.foreign.extend(super::foreign::is_type(&name).then_some(ty));
                return ty;
            }
            _ => Kind::Opaque,
        };
        self.fresh(kind)
    }
}
