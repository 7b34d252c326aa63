//! The type being derived, checked as far as its syntax allows.

use std::collections::HashSet;

use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Data, DeriveInput, Error, Generics, Ident, LitStr, Member, Path, Result, Type};

use crate::attributes::{Attributes, Place, unknown};

pub struct Container<'a> {
    pub ident: &'a Ident,
    pub generics: &'a Generics,
    pub name: LitStr,
    pub attributes: Attributes,
    pub body: Body<'a>,
}

pub enum Body<'a> {
    Struct(Fields<'a>),
    /// A tuple struct with one recorded field.
    Newtype(Fields<'a>),
    Enum(Vec<Variant<'a>>),
}

pub struct Variant<'a> {
    pub ident: &'a Ident,
    pub name: LitStr,
    pub attributes: Attributes,
    pub fields: Fields<'a>,
    /// Whether it is a unit variant marked `#[default]`.
    pub is_default: bool,
}

pub struct Fields<'a> {
    pub recorded: Vec<Field<'a>>,
    pub skipped: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub member: Member,
    pub ty: &'a Type,
    pub name: LitStr,
    pub attributes: Attributes,
}

impl<'a> Container<'a> {
    pub fn parse(input: &'a DeriveInput) -> Result<Self> {
        let DeriveInput { ident, generics, .. } = input;
        if let Some(lifetime) = generics.lifetimes().next() {
            let reason = "a replicated type owns its data, so it cannot have a lifetime";
            return Err(Error::new_spanned(lifetime, reason));
        }
        let attributes = Attributes::parse(&input.attrs, Place::Container)?;
        check_distinct("former name", attributes.was.iter())?;
        let name = recorded_name(&attributes, &Member::Named(ident.clone()));
        let container = Self { ident, generics, name, attributes, body: Body::parse(input)? };
        for field in container.fields().flat_map(|fields| &fields.recorded) {
            let is_self = |path: &Path| {
                path.segments.len() == 1 && (starts_with(path, ident) || path.is_ident("Self"))
            };
            if mentions(field.recorded_type(), is_self) {
                let reason = format!(
                    "`{ident}` cannot contain itself: link entities with `Entity`, or use indices into a list"
                );
                return Err(Error::new_spanned(field.recorded_type(), reason));
            }
        }
        Ok(container)
    }

    /// The fields of the struct, or of each variant.
    pub fn fields(&self) -> impl Iterator<Item = &Fields<'a>> {
        let (own, variants) = match &self.body {
            Body::Struct(fields) | Body::Newtype(fields) => (Some(fields), &[][..]),
            Body::Enum(variants) => (None, &variants[..]),
        };
        own.into_iter().chain(variants.iter().map(|variant| &variant.fields))
    }

    /// Whether `ty` depends on a generic parameter.
    pub fn is_generic(&self, ty: &Type) -> bool {
        let types = self.generics.type_params().map(|param| &param.ident);
        let mut params = types.chain(self.generics.const_params().map(|param| &param.ident));
        params.any(|param| mentions(ty, |path| starts_with(path, param)))
    }
}

impl<'a> Body<'a> {
    fn parse(input: &'a DeriveInput) -> Result<Self> {
        match &input.data {
            Data::Union(data) => Err(Error::new_spanned(
                data.union_token,
                "a union cannot be replicated: use an enum",
            )),
            Data::Enum(data) if data.variants.is_empty() => Err(Error::new_spanned(
                &input.ident,
                "a replicated enum needs at least one variant",
            )),
            Data::Enum(data) => {
                let variants =
                    data.variants.iter().map(Variant::parse).collect::<Result<Vec<_>>>()?;
                check_distinct("variant name", variants.iter().map(|variant| &variant.name))?;
                check_distinct(
                    "former name",
                    variants.iter().flat_map(|variant| &variant.attributes.was),
                )?;
                Ok(Self::Enum(variants))
            }
            Data::Struct(data) => {
                let mut fields = Fields::parse(&data.fields)?;
                let [Field { member: Member::Unnamed(_), name, attributes, .. }] =
                    &mut fields.recorded[..]
                else {
                    return Ok(Self::Struct(fields));
                };
                if attributes.name.is_none() {
                    *name = LitStr::new("value", name.span());
                }
                Ok(Self::Newtype(fields))
            }
        }
    }
}

impl<'a> Variant<'a> {
    fn parse(variant: &'a syn::Variant) -> Result<Self> {
        let attributes = Attributes::parse(&variant.attrs, Place::Variant)?;
        let marked = variant.attrs.iter().any(|attribute| attribute.path().is_ident("default"));
        Ok(Self {
            ident: &variant.ident,
            name: recorded_name(&attributes, &Member::Named(variant.ident.clone())),
            attributes,
            fields: Fields::parse(&variant.fields)?,
            is_default: marked && variant.fields.is_empty(),
        })
    }
}

impl<'a> Fields<'a> {
    fn parse(fields: &'a syn::Fields) -> Result<Self> {
        let (mut recorded, mut skipped) = (Vec::new(), Vec::new());
        for (field, member) in fields.iter().zip(fields.members()) {
            let attributes = Attributes::parse(&field.attrs, Place::Field)?;
            let name = recorded_name(&attributes, &member);
            let list = if attributes.skip { &mut skipped } else { &mut recorded };
            list.push(Field { member, ty: &field.ty, name, attributes });
        }
        check_distinct("field name", recorded.iter().map(|field| &field.name))?;
        check_distinct("former name", recorded.iter().flat_map(|field| &field.attributes.was))?;
        recorded.iter().try_for_each(|field| field.check_rate(&recorded))?;
        Ok(Self { recorded, skipped })
    }
}

impl Field<'_> {
    /// The type that is written, which must be a `FieldType`.
    pub fn recorded_type(&self) -> &Type {
        self.attributes.via.as_ref().unwrap_or(self.ty)
    }

    fn check_rate(&self, siblings: &[Self]) -> Result<()> {
        let Some(target) = &self.attributes.rate_of else { return Ok(()) };
        let own = self.name.value();
        if target.value() == own {
            return Err(Error::new(target.span(), "a field cannot be the rate of itself"));
        }
        let others: Vec<_> =
            siblings.iter().map(|field| field.name.value()).filter(|name| *name != own).collect();
        if others.contains(&target.value()) {
            return Ok(());
        }
        Err(unknown("field", &target.value(), others.iter().map(String::as_str), target.span()))
    }
}

fn recorded_name(attributes: &Attributes, member: &Member) -> LitStr {
    let in_rust = match member {
        Member::Named(ident) => ident.unraw().to_string(),
        Member::Unnamed(index) => index.index.to_string(),
    };
    attributes.name.clone().unwrap_or_else(|| LitStr::new(&in_rust, member.span()))
}

fn check_distinct<'a>(what: &str, mut names: impl Iterator<Item = &'a LitStr>) -> Result<()> {
    let mut seen = HashSet::new();
    match names.find(|name| !seen.insert(name.value())) {
        Some(name) => {
            Err(Error::new(name.span(), format!("the {what} `{}` is used twice", name.value())))
        }
        None => Ok(()),
    }
}

fn starts_with(path: &Path, ident: &Ident) -> bool {
    path.leading_colon.is_none() && path.segments.first().is_some_and(|first| first.ident == *ident)
}

/// Whether any path in `ty` passes `test`.
fn mentions(ty: &Type, test: impl Fn(&Path) -> bool) -> bool {
    struct Search<F> {
        test: F,
        found: bool,
    }

    impl<F: Fn(&Path) -> bool> Visit<'_> for Search<F> {
        fn visit_path(&mut self, path: &Path) {
            self.found |= (self.test)(path);
            visit::visit_path(self, path);
        }
    }

    let mut search = Search { test, found: false };
    search.visit_type(ty);
    search.found
}
