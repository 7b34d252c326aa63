//! Generates what describes a type: its `Definition` and its compile-time facts.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Lit};

use crate::model::{Body, Container, Field, Variant};

/// The body of `Replicate::definition`.
pub fn definition(container: &Container) -> TokenStream {
    let fields = match &container.body {
        Body::Struct(fields) | Body::Newtype(fields) => {
            let fields = fields.recorded.iter().map(struct_field);
            quote!(#(#fields),*)
        }
        Body::Enum(variants) => enum_field(variants),
    };
    let (name, was, default) = (&container.name, &container.attributes.was, default_of(container));
    let audience = container.attributes.audience.iter();
    let version = container.attributes.version.iter();
    quote! {
        let __default: ::core::option::Option<Self> = #default;
        ::retake::Definition::new(#name, [#fields])
            #(.was(#was))*
            #(.audience(::retake::Audience::#audience))*
            #(.version(#version))*
    }
}

/// The type's default, as an `Option`.
fn default_of(container: &Container) -> TokenStream {
    // Naming the variant also serves a generic enum, whose `Default` the probe may not see.
    if let Body::Enum(variants) = &container.body
        && let Some(Variant { ident, .. }) = variants.iter().find(|variant| variant.is_default)
    {
        return quote!(::core::option::Option::Some(Self::#ident {}));
    }
    quote!({
        use ::retake::__private::{HasDefault as _, NoDefault as _};
        (&::retake::__private::Probe::<Self>(::core::marker::PhantomData)).default_if_any()
    })
}

fn enum_field(variants: &[Variant]) -> TokenStream {
    let variants = variants.iter().map(|Variant { name, attributes, fields, .. }| {
        let (was, fields) = (&attributes.was, fields.recorded.iter().map(field));
        quote!(::retake::Variant::new(#name, [#(#fields),*]) #(.was(#was))*)
    });
    let field =
        quote!(::retake::Field::new("value", ::retake::Type::Enum(::std::vec![#(#variants),*])));
    inherit_default(field, &quote!(Self), quote!(__default))
}

fn struct_field(this: &Field) -> TokenStream {
    let member = &this.member;
    match this.attributes.default {
        Some(_) => field(this),
        None => inherit_default(
            field(this),
            this.recorded_type(),
            this.to_recorded(quote!(&__default.#member)),
        ),
    }
}

/// Gives `field` the default `part`, an expression in the type's default, if there is one.
fn inherit_default(field: TokenStream, ty: &impl ToTokens, part: TokenStream) -> TokenStream {
    quote!(match (#field, &__default) {
        (__field, ::core::option::Option::Some(__default)) => ::retake::__private::with_default::<#ty>(__field, #part),
        (__field, ::core::option::Option::None) => __field,
    })
}

/// A `Field`, as its type and its attributes describe it.
fn field(this: &Field) -> TokenStream {
    let (name, attributes, as_field_type) = (&this.name, &this.attributes, this.as_field_type());
    let (was, role, rate_of) = (&attributes.was, attributes.role.iter(), attributes.rate_of.iter());
    let (blend, precision) =
        (attributes.blend.iter(), attributes.precision.iter().map(|(step, _)| step));
    let mut field = quote! {
        #as_field_type::field().named(#name)
            #(.was(#was))*
            #(.precision(#precision))*
            #(.role(#role))*
            #(.blend(::retake::Blend::#blend))*
            #(.rate_of(#rate_of))*
    };
    if attributes.quat.is_some()
        || attributes.role.as_ref().is_some_and(|role| role.value() == "rotation")
    {
        field = quote!(::retake::__private::quat(#field));
    }
    if let Some(audience) = &attributes.audience {
        field = quote!(::retake::__private::restrict(#field, ::retake::Audience::#audience));
    }
    if let Some(default) = this.declared_default() {
        let (ty, recorded_type, recorded) =
            (this.ty, this.recorded_type(), this.to_recorded(quote!(&__value)));
        field = quote!({
            let __value: #ty = #default;
            ::retake::__private::with_default::<#recorded_type>(#field, #recorded)
        });
    }
    field
}

/// The value of `FieldType::FACTS`.
pub fn facts(container: &Container) -> TokenStream {
    let types = container.fields().flat_map(|fields| &fields.recorded).map(Field::as_field_type);
    match container.body {
        Body::Newtype(_) => quote!(#(#types)*::FACTS.wrapped()),
        _ => quote!(::retake::__private::Facts::PLAIN #(.with(#types::FACTS))*),
    }
}

/// Constant assertions that refuse what only the types can show.
pub fn checks(container: &Container) -> TokenStream {
    container.fields().flat_map(|fields| &fields.recorded).map(field_checks).collect()
}

fn field_checks(field: &Field) -> TokenStream {
    let ty = field.as_field_type();
    let check = |span: Span, holds: TokenStream, reason: &str| quote_spanned!(span=> ::core::assert!(#holds, #reason););
    let mut checks = check(
        field.recorded_type().span(),
        quote!(!#ty::FACTS.is_twice_optional()),
        "an `Option` of an `Option` cannot be recorded: use an enum",
    );
    checks.extend(field.attributes.precision.map(|(_, span)| {
        check(
            span,
            quote!(#ty::FACTS.takes_precision()),
            "`precision` needs a number, or a type that holds floats",
        )
    }));
    checks.extend(field.attributes.quat.map(|span| {
        check(
            span,
            quote!(#ty::FACTS.takes_quat()),
            "`quat` needs `[f32; 4]`, or an `Option`, list or map of it",
        )
    }));
    checks
}

impl Field<'_> {
    /// `<T as FieldType>`. Every use has the span of the type, so an unfit one is reported once.
    pub fn as_field_type(&self) -> TokenStream {
        let ty = self.recorded_type();
        quote!(<#ty as ::retake::FieldType>)
    }

    /// Turns a reference to the field into a reference to what is recorded.
    pub fn to_recorded(&self, reference: TokenStream) -> TokenStream {
        let ty = self.ty;
        match &self.attributes.via {
            Some(via) => {
                quote!(&<#ty as ::core::convert::Into<#via>>::into(<#ty as ::core::clone::Clone>::clone(#reference)))
            }
            None => reference,
        }
    }

    /// The expression in `default = ...`. A string literal serves any type of string.
    pub fn declared_default(&self) -> Option<TokenStream> {
        Some(match self.attributes.default.as_ref()? {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => {
                quote_spanned!(text.span()=> ::core::convert::Into::into(#text))
            }
            other => other.to_token_stream(),
        })
    }
}
