//! What a reflected type is made of, worked out once at registration.

use std::any::TypeId;

use bevy_asset::ReflectHandle;
use bevy_ecs::entity::Entity;
use bevy_reflect::enums::VariantInfo;
use bevy_reflect::{NamedField, TypeInfo, TypeRegistry, UnnamedField};
use retake::{Field, Type, Variant};

use super::custom::Custom;
use super::leaf::Leaf;
use crate::handles::HandleNames;

#[derive(Clone)]
pub(super) enum Plan {
    Leaf(Leaf),
    Custom(Box<Custom>),
    Entity,
    Optional(Box<Plan>),
    /// A tuple struct with one field, which is recorded as that field.
    Newtype(Box<Plan>),
    Struct(Members),
    Enum(Vec<(&'static str, Members)>),
    List(Box<Plan>),
    Array(Box<Plan>, usize),
    Map(Box<Plan>, Box<Plan>),
    Set(Box<Plan>),
}

#[derive(Clone)]
pub(super) struct Members {
    pub kind: PlanKind,
    pub list: Vec<Member>,
}

#[derive(Clone, Copy)]
pub(super) enum PlanKind {
    Named,
    Numbered,
    Tuple,
    Unit,
}

#[derive(Clone)]
pub(super) struct Member {
    pub name: String,
    /// Its place among the reflected fields, skipped ones included.
    pub index: usize,
    pub plan: Plan,
}

pub(super) struct Planner<'a> {
    /// The paths to leave out that have not been met yet.
    pub skips: Vec<&'a str>,
    pub conversions: Vec<(TypeId, Custom)>,
    /// That of the whole type.
    name: &'a str,
    types: &'a TypeRegistry,
    handle_names: &'a HandleNames,
    enclosing: Vec<TypeId>,
    path: Vec<String>,
    /// Within a collection or an enum, a skipped field would have nothing to take its value from.
    may_skip: bool,
}

impl<'a> Planner<'a> {
    pub fn new(name: &'a str, types: &'a TypeRegistry, handle_names: &'a HandleNames) -> Self {
        Self {
            skips: Vec::new(),
            conversions: Vec::new(),
            name,
            types,
            handle_names,
            enclosing: Vec::new(),
            path: Vec::new(),
            may_skip: true,
        }
    }

    pub fn plan(&mut self, info: Option<&'static TypeInfo>) -> Result<Plan, String> {
        let info = info.ok_or_else(|| self.refuse("a dynamic value"))?;
        if let Some((_, custom)) = self.conversions.iter().find(|it| it.0 == info.type_id()) {
            return Ok(Plan::Custom(Box::new(custom.clone())));
        }
        if let Some(access) = self.types.get_type_data::<ReflectHandle>(info.type_id()) {
            let field = self.path.iter().fold(self.name.to_owned(), |path, it| path + "." + it);
            let handle = Custom::handle(access.clone(), self.handle_names, field);
            return Ok(Plan::Custom(Box::new(handle)));
        }
        if let Some(leaf) = Leaf::find(info.type_id()) {
            return Ok(Plan::Leaf(leaf));
        }
        if self.enclosing.contains(&info.type_id()) {
            return Err(self.refuse(&format!("`{}`, which contains itself,", info.type_path())));
        }
        let may_skip = self.may_skip;
        self.may_skip &=
            matches!(info, TypeInfo::Struct(_) | TypeInfo::TupleStruct(_) | TypeInfo::Tuple(_));
        self.enclosing.push(info.type_id());
        let plan = self.take_apart(info)?;
        self.enclosing.pop();
        self.may_skip = may_skip;
        Ok(plan)
    }

    fn take_apart(&mut self, info: &'static TypeInfo) -> Result<Plan, String> {
        Ok(match info {
            _ if info.is::<Entity>() => Plan::Entity,
            TypeInfo::Struct(info) => Plan::Struct(self.named(info.iter())?),
            TypeInfo::TupleStruct(info) => match info.iter().as_slice() {
                [only] => Plan::Newtype(self.boxed(only.type_info())?),
                all => Plan::Struct(self.numbered(PlanKind::Numbered, all.iter())?),
            },
            TypeInfo::Tuple(info) => Plan::Struct(self.numbered(PlanKind::Tuple, info.iter())?),
            TypeInfo::List(info) => Plan::List(self.boxed(info.item_info())?),
            TypeInfo::Array(info) => Plan::Array(self.boxed(info.item_info())?, info.capacity()),
            TypeInfo::Map(info) => {
                Plan::Map(self.boxed(info.key_info())?, self.boxed(info.value_info())?)
            }
            TypeInfo::Set(info) => {
                Plan::Set(self.boxed(self.types.get_type_info(info.value_ty().id()))?)
            }
            TypeInfo::Enum(choices) => {
                let variants = choices.iter().map(|variant| self.variant(variant));
                let mut variants = variants.collect::<Result<Vec<_>, _>>()?;
                let is_option = info.type_path().starts_with("core::option::Option<");
                // Null can stand for only one level of `None`.
                let some = variants.last_mut().filter(|_| is_option);
                match some.and_then(|(_, some)| some.list.pop_if(|it| !it.plan.is_optional())) {
                    Some(inner) => Plan::Optional(Box::new(inner.plan)),
                    None => Plan::Enum(variants),
                }
            }
            TypeInfo::Opaque(_) => return Err(self.refuse(&format!("`{}`", info.type_path()))),
        })
    }

    fn boxed(&mut self, info: Option<&'static TypeInfo>) -> Result<Box<Plan>, String> {
        self.plan(info).map(Box::new)
    }

    fn variant(&mut self, variant: &VariantInfo) -> Result<(&'static str, Members), String> {
        self.path.push(variant.name().to_owned());
        let members = match variant {
            VariantInfo::Struct(info) => self.named(info.iter())?,
            VariantInfo::Tuple(info) => self.numbered(PlanKind::Tuple, info.iter())?,
            VariantInfo::Unit(_) => Members { kind: PlanKind::Unit, list: Vec::new() },
        };
        self.path.pop();
        Ok((variant.name(), members))
    }

    fn named<'f>(
        &mut self,
        fields: impl Iterator<Item = &'f NamedField>,
    ) -> Result<Members, String> {
        self.members(
            PlanKind::Named,
            fields.map(|field| (field.name().to_owned(), field.type_info())),
        )
    }

    fn numbered<'f>(
        &mut self,
        kind: PlanKind,
        fields: impl Iterator<Item = &'f UnnamedField>,
    ) -> Result<Members, String> {
        self.members(kind, fields.map(|field| (field.index().to_string(), field.type_info())))
    }

    fn members(
        &mut self,
        kind: PlanKind,
        fields: impl Iterator<Item = (String, Option<&'static TypeInfo>)>,
    ) -> Result<Members, String> {
        let mut list = Vec::new();
        for (index, (name, info)) in fields.enumerate() {
            self.path.push(name.clone());
            let path = self.path.join(".");
            if self.may_skip && self.skips.contains(&&*path) {
                self.skips.retain(|skip| *skip != path);
            } else {
                list.push(Member { name, index, plan: self.plan(info)? });
            }
            self.path.pop();
        }
        Ok(Members { kind, list })
    }

    fn refuse(&self, what: &str) -> String {
        match self.path.join(".") {
            path if path.is_empty() => format!("{what} cannot be recorded"),
            path => format!(
                "{what} in `{path}` cannot be recorded: leave its field out with `Options::skip`, \
                 or give it a conversion with `Options::convert`"
            ),
        }
    }
}

impl Plan {
    /// Describes it, with no name.
    pub fn field(&self) -> Field {
        match self {
            Self::Leaf(leaf) => (leaf.field)(),
            Self::Custom(custom) => custom.field.clone(),
            Self::Entity => Type::Entity.into(),
            Self::Optional(inner) => inner.field().optional(),
            Self::Newtype(inner) => inner.field(),
            Self::Struct(members) => Type::Struct(members.fields()).into(),
            Self::Enum(variants) => {
                let variants = variants.iter().map(|(name, it)| Variant::new(*name, it.fields()));
                Type::Enum(variants.collect()).into()
            }
            Self::List(item) => Type::list(item.field()).into(),
            Self::Array(item, length) => Field::from(Type::list(item.field())).length(*length),
            Self::Map(key, value) => Type::map(key.field(), value.field()).into(),
            Self::Set(item) => Type::map(item.field(), Type::Struct(Vec::new())).into(),
        }
    }

    pub fn refers_to_entities(&self) -> bool {
        self.any(&|plan| match plan {
            Self::Custom(custom) => custom.refers_to_entities,
            other => matches!(other, Self::Entity),
        })
    }

    pub fn has_timers(&self) -> bool {
        self.any(&|plan| matches!(plan, Self::Leaf(leaf) if leaf.is_timer))
    }

    pub fn has_custom(&self) -> bool {
        self.any(&|plan| matches!(plan, Self::Custom(_)))
    }

    /// Whether each of its parts is a column, or a run of columns that the plan knows.
    pub fn fits_columns(&self) -> bool {
        match self {
            Self::Struct(members) => members.list.iter().all(|it| it.plan.fits_columns()),
            Self::Newtype(inner) => inner.fits_columns(),
            Self::Leaf(leaf) if leaf.is_timer || leaf.numbers.is_some() => true,
            Self::Leaf(_) | Self::Custom(_) => !matches!(self.field().ty, Type::Struct(_)),
            // A timer within a single column could not be told from its last value.
            _ => !self.has_timers(),
        }
    }

    /// Whether the test holds for any part that has no parts of its own.
    fn any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        let any = |members: &Members| members.list.iter().any(|it| it.plan.any(test));
        match self {
            Self::Leaf(_) | Self::Custom(_) | Self::Entity => test(self),
            Self::Optional(inner)
            | Self::Newtype(inner)
            | Self::List(inner)
            | Self::Array(inner, _)
            | Self::Set(inner) => inner.any(test),
            Self::Struct(members) => any(members),
            Self::Enum(variants) => variants.iter().any(|(_, members)| any(members)),
            Self::Map(key, value) => key.any(test) || value.any(test),
        }
    }

    fn is_optional(&self) -> bool {
        match self {
            Self::Newtype(inner) => inner.is_optional(),
            Self::Custom(custom) => custom.field.optional,
            other => matches!(other, Self::Optional(_)),
        }
    }
}

impl Members {
    pub fn fields(&self) -> Vec<Field> {
        self.list.iter().map(|member| member.plan.field().named(&member.name)).collect()
    }
}
