//! Reads `#[retake(...)]`.

use proc_macro2::Span;
use quote::ToTokens;
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, Ident, Lit, LitInt, LitStr, Result, Type};

/// What an attribute is on.
#[derive(Clone, Copy)]
pub enum Place {
    Container,
    Variant,
    Field,
}

impl Place {
    fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Container => &["name", "was", "audience", "version"],
            Self::Variant => &["name", "was"],
            Self::Field => &[
                "name",
                "was",
                "precision",
                "role",
                "quat",
                "blend",
                "audience",
                "rate_of",
                "default",
                "skip",
                "via",
            ],
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Container => "type",
            Self::Variant => "variant",
            Self::Field => "field",
        }
    }

    fn refuse(self, key: &str, span: Span) -> Error {
        let home =
            [Self::Field, Self::Container].into_iter().find(|place| place.keys().contains(&key));
        match home {
            Some(home) => Error::new(
                span,
                format!("`{key}` belongs on a {}, not on a {}", home.noun(), self.noun()),
            ),
            None => unknown("attribute", key, self.keys().iter().copied(), span),
        }
    }
}

/// The attributes of a type, a variant or a field.
#[derive(Default)]
pub struct Attributes {
    pub name: Option<LitStr>,
    pub was: Vec<LitStr>,
    /// A variant of `Audience`.
    pub audience: Option<Ident>,
    pub version: Option<u32>,
    pub precision: Option<(f64, Span)>,
    pub role: Option<LitStr>,
    pub quat: Option<Span>,
    /// A variant of `Blend`.
    pub blend: Option<Ident>,
    pub rate_of: Option<LitStr>,
    pub default: Option<Expr>,
    pub skip: bool,
    pub via: Option<Type>,
}

impl Attributes {
    pub fn parse(attributes: &[Attribute], place: Place) -> Result<Self> {
        let mut parsed = Self::default();
        let mut seen: Vec<(String, Span)> = Vec::new();
        for attribute in attributes.iter().filter(|each| each.path().is_ident("retake")) {
            attribute.parse_nested_meta(|meta| {
                let (key, span) = (meta.path.to_token_stream().to_string(), meta.path.span());
                if key != "was" && seen.iter().any(|(earlier, _)| *earlier == key) {
                    return Err(Error::new(span, format!("`{key}` is given twice")));
                }
                parsed.set(&key, &meta, place)?;
                seen.push((key, span));
                Ok(())
            })?;
        }
        match seen.iter().find(|(key, _)| parsed.skip && key != "skip" && key != "default") {
            Some((key, span)) => {
                Err(Error::new(*span, format!("`{key}` does nothing on a field that is skipped")))
            }
            None => Ok(parsed),
        }
    }

    fn set(&mut self, key: &str, meta: &ParseNestedMeta, place: Place) -> Result<()> {
        let span = meta.path.span();
        let value = || {
            meta.value().map_err(|_| meta.error(format!("`{key}` needs a value: `{key} = ...`")))
        };
        let text = || value()?.parse::<LitStr>();
        match key {
            _ if !place.keys().contains(&key) => return Err(place.refuse(key, span)),
            "name" => self.name = Some(name(text()?)?),
            "was" => self.was.push(name(text()?)?),
            "audience" => {
                self.audience = Some(choice(key, &text()?, &["All", "Team", "Owner", "Server"])?)
            }
            "blend" => {
                self.blend = Some(choice(
                    key,
                    &text()?,
                    &["Step", "Linear", "Angle", "Radians", "Rotation"],
                )?)
            }
            "version" => self.version = Some(version(&value()?.parse()?)?),
            "precision" => self.precision = Some((precision(&value()?.parse()?)?, span)),
            "role" => self.role = Some(text()?),
            "rate_of" => self.rate_of = Some(text()?),
            "default" => self.default = Some(value()?.parse()?),
            "via" => self.via = Some(text()?.parse()?),
            _ if meta.value().is_ok() => {
                return Err(Error::new(span, format!("`{key}` takes no value")));
            }
            "quat" => self.quat = Some(span),
            _ => self.skip = true,
        }
        Ok(())
    }
}

fn name(name: LitStr) -> Result<LitStr> {
    if name.value().is_empty() || name.value().starts_with('$') {
        return Err(Error::new(name.span(), "a name cannot be empty or start with `$`"));
    }
    Ok(name)
}

/// The variant that `text` names in lower case.
fn choice(what: &str, text: &LitStr, variants: &[&str]) -> Result<Ident> {
    let names: Vec<_> = variants.iter().map(|variant| variant.to_lowercase()).collect();
    match names.iter().position(|name| *name == text.value()) {
        Some(index) => Ok(Ident::new(variants[index], text.span())),
        None => Err(unknown(what, &text.value(), names.iter().map(String::as_str), text.span())),
    }
}

fn version(number: &LitInt) -> Result<u32> {
    let version = number.base10_parse().ok().filter(|&version| version > 0);
    version.ok_or_else(|| Error::new(number.span(), "a version is a `u32` that starts at 1"))
}

fn precision(number: &Lit) -> Result<f64> {
    let precision = match number {
        Lit::Float(number) => number.base10_parse()?,
        Lit::Int(number) => number.base10_parse()?,
        _ => f64::NAN,
    };
    if !(1e-18..=1e18).contains(&precision) {
        return Err(Error::new(
            number.span(),
            "a precision is a positive number, from 1e-18 to 1e18",
        ));
    }
    Ok(precision)
}

/// Says that `name` is not among `known`, and which of them is nearest.
pub fn unknown<'a>(
    what: &str,
    name: &str,
    known: impl Iterator<Item = &'a str>,
    span: Span,
) -> Error {
    let lower = name.to_lowercase();
    let hint = match known.min_by_key(|known| strsim::osa_distance(&lower, &known.to_lowercase())) {
        Some(nearest) => format!("the nearest is `{nearest}`"),
        None => "there are no others".to_owned(),
    };
    Error::new(span, format!("unknown {what} `{name}` ({hint})"))
}
