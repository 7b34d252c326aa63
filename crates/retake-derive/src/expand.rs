//! Generates the two impls, and the code in them that writes and reads rows.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{Generics, parse_quote};

use crate::describe;
use crate::model::{Body, Container, Field, Fields, Variant};

/// The bodies of the methods that differ between structs, newtypes and enums.
struct Methods {
    field: TokenStream,
    write: TokenStream,
    read: TokenStream,
    write_fields: TokenStream,
    read_fields: TokenStream,
    /// Absent where a row at a time is the only way.
    write_column: Option<TokenStream>,
    write_columns: TokenStream,
}

pub fn implement(container: &Container) -> TokenStream {
    let Methods { field, write, read, write_fields, read_fields, write_column, write_columns } =
        match &container.body {
            Body::Struct(fields) => struct_methods(fields),
            Body::Newtype(fields) => newtype_methods(fields),
            Body::Enum(variants) => enum_methods(variants),
        };
    let (ident, definition, generics) =
        (container.ident, describe::definition(container), bounded(container));
    let (parameters, arguments, bounds) = generics.split_for_impl();

    // Free constants are evaluated even if nothing uses the type, and this name explains a cycle.
    // A generic type has to wait for its parameters.
    let (facts, checks) = (describe::facts(container), describe::checks(container));
    let (facts, constants) = if generics.params.is_empty() {
        let name = quote!(A_REPLICATED_TYPE_CANNOT_CONTAIN_ITSELF);
        let constants = quote! {
            const #name: ::retake::__private::Facts = #facts;
            const _: () = { #checks };
        };
        (name, constants)
    } else {
        (quote!({ #checks #facts }), TokenStream::new())
    };

    let node = quote!(::retake::__private::Node);
    let output =
        quote!(__out: &mut ::std::vec::Vec<::core::primitive::i64>, __limits: &::retake::Limits);
    let input = quote!(__words: &mut &[::core::primitive::i64]);
    let source = quote!(__source: impl ::retake::__private::ColumnSource<Self>);
    let columns = quote!(__out: &mut ::retake::__private::ColumnWriter<'_>);
    let written = quote!(::core::option::Option<()>);
    let write_column = write_column.map(|body| {
        quote! {
            #[inline]
            fn write_column(#source, __node: &#node, #columns) -> #written {
                #body
            }
        }
    });
    quote! {
        const _: () = {
            #constants

            #[automatically_derived]
            impl #parameters ::retake::Replicate for #ident #arguments #bounds {
                fn definition() -> ::retake::Definition {
                    let _ = const { <Self as ::retake::FieldType>::FACTS };
                    #definition
                }

                #[inline]
                fn write_fields(&self, __nodes: &[#node], #output) -> ::retake::Result<()> {
                    #write_fields
                }

                #[inline]
                fn write_columns(#source, __nodes: &[#node], #columns) -> #written {
                    #write_columns
                }

                #[inline]
                fn read_fields(__nodes: &[#node], #input) -> Self {
                    #read_fields
                }
            }

            #[automatically_derived]
            impl #parameters ::retake::FieldType for #ident #arguments #bounds {
                const FACTS: ::retake::__private::Facts = #facts;

                fn field() -> ::retake::Field {
                    #field(<Self as ::retake::Replicate>::definition())
                }

                #[inline]
                fn write(&self, __node: &#node, #output) -> ::retake::Result<()> {
                    #write
                }

                #write_column

                #[inline]
                fn read(__node: &#node, #input) -> Self {
                    #read
                }
            }
        };
    }
}

/// Bounds the types of the fields and not the parameters, so a skipped marker asks for nothing.
fn bounded(container: &Container) -> Generics {
    let mut generics = container.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    for param in container.generics.type_params().map(|param| &param.ident) {
        bounds.push(parse_quote!(#param: 'static));
    }
    for field in container.fields().flat_map(|fields| fields.recorded.iter().chain(&fields.skipped))
    {
        let (ty, recorded, attributes) = (field.ty, field.recorded_type(), &field.attributes);
        if !container.is_generic(ty) && !container.is_generic(recorded) {
            continue;
        }
        if !attributes.skip {
            bounds.push(parse_quote!(#recorded: ::retake::FieldType));
        } else if attributes.default.is_none() {
            bounds.push(parse_quote!(#ty: ::core::default::Default));
        }
        if let Some(via) = &attributes.via {
            bounds.push(parse_quote!(#ty: ::core::clone::Clone + ::core::convert::Into<#via>));
            bounds.push(parse_quote!(#via: ::core::convert::Into<#ty>));
        }
    }
    generics
}

fn struct_methods(fields: &Fields) -> Methods {
    let nodes = quote!(::retake::__private::children(__node));
    let (bindings, writes) = (bindings(fields), write_fields(fields));
    let columns = fields.recorded.iter().enumerate();
    let columns = columns.map(|(index, field)| write_column(field, &quote!(&__nodes[#index])));
    Methods {
        field: quote!(::retake::__private::nested),
        write: quote!(<Self as ::retake::Replicate>::write_fields(self, #nodes, __out, __limits)),
        read: quote!(<Self as ::retake::Replicate>::read_fields(#nodes, __words)),
        write_fields: quote!(let Self #bindings = self; #writes),
        read_fields: construct(quote!(Self), fields),
        write_column: Some(
            quote!(<Self as ::retake::Replicate>::write_columns(__source, #nodes, __out)),
        ),
        write_columns: quote!(#(#columns?;)* ::core::option::Option::Some(())),
    }
}

fn newtype_methods(fields: &Fields) -> Methods {
    let (bindings, write) =
        (bindings(fields), write_field(&fields.recorded[0], 0, &quote!(__node)));
    let value = construct(quote!(Self), fields);
    let methods = single_field(
        quote!(let Self #bindings = self; #write),
        quote!(let __nodes = ::core::slice::from_ref(__node); #value),
    );
    Methods { write_column: Some(write_column(&fields.recorded[0], &quote!(__node))), ..methods }
}

fn enum_methods(variants: &[Variant]) -> Methods {
    let writes = variants.iter().enumerate().map(|(index, Variant { ident, fields, .. })| {
        let (bindings, writes) = (bindings(fields), write_fields(fields));
        quote! {
            Self::#ident #bindings => ::retake::__private::write_variant(__node, #index, __out, |__nodes, __out| { #writes })
        }
    });
    let reads = variants.iter().enumerate().map(|(index, Variant { ident, fields, .. })| {
        let pattern = if index + 1 == variants.len() { quote!(_) } else { quote!(#index) };
        let value = construct(quote!(Self::#ident), fields);
        quote!(#pattern => #value)
    });
    let read = quote! {
        let (__index, __nodes) = ::retake::__private::read_variant(__node, __words);
        match __index { #(#reads),* }
    };
    single_field(quote!(match self { #(#writes),* }), read)
}

/// The methods of a type that, as a component, is its own only field.
fn single_field(write: TokenStream, read: TokenStream) -> Methods {
    let this = quote!(<Self as ::retake::FieldType>);
    Methods {
        field: quote!(::retake::__private::transparent),
        write,
        read,
        write_fields: quote!(::retake::__private::within(&__nodes[0], #this::write(self, &__nodes[0], __out, __limits))),
        read_fields: quote!(#this::read(&__nodes[0], __words)),
        write_column: None,
        write_columns: quote!(#this::write_column(__source, &__nodes[0], __out)),
    }
}

/// Writes one field of every value in `__source`.
fn write_column(field: &Field, node: &TokenStream) -> TokenStream {
    let (member, ty, as_field_type) = (&field.member, field.ty, field.as_field_type());
    let source = match &field.attributes.via {
        Some(via) => quote! {
            ::retake::__private::converted(__source, |__value: &Self| {
                <#ty as ::core::convert::Into<#via>>::into(<#ty as ::core::clone::Clone>::clone(&__value.#member))
            })
        },
        None => quote!(::retake::__private::member(__source, |__value: &Self| &__value.#member)),
    };
    quote!(#as_field_type::write_column(#source, #node, __out))
}

fn binding(index: usize) -> Ident {
    format_ident!("__field{index}")
}

/// The braces of a pattern that binds each recorded field.
fn bindings(fields: &Fields) -> TokenStream {
    let (members, names) = (fields.recorded.iter().map(|field| &field.member), (0..).map(binding));
    quote!({ #(#members: #names,)* .. })
}

fn write_field(field: &Field, index: usize, node: &TokenStream) -> TokenStream {
    let name = binding(index);
    let (ty, value) = (field.as_field_type(), field.to_recorded(quote!(#name)));
    quote!(#ty::write(#value, #node, __out, __limits))
}

/// Writes the fields that `bindings` bound.
fn write_fields(fields: &Fields) -> TokenStream {
    let writes = fields.recorded.iter().enumerate().map(|(index, field)| {
        let node = quote!(&__nodes[#index]);
        let write = write_field(field, index, &node);
        quote!(::retake::__private::within(#node, #write)?;)
    });
    quote!(#(#writes)* ::core::result::Result::Ok(()))
}

/// Reads the struct or variant at `path`. Rust evaluates its fields in the order they are written.
fn construct(path: TokenStream, fields: &Fields) -> TokenStream {
    let recorded = fields.recorded.iter().enumerate().map(|(index, field)| {
        let (member, ty, as_field_type) = (&field.member, field.ty, field.as_field_type());
        let value = quote!(#as_field_type::read(&__nodes[#index], __words));
        match &field.attributes.via {
            Some(via) => quote!(#member: <#via as ::core::convert::Into<#ty>>::into(#value)),
            None => quote!(#member: #value),
        }
    });
    let skipped = fields.skipped.iter().map(|field @ Field { member, ty, .. }| {
        let value = field
            .declared_default()
            .unwrap_or_else(|| quote!(<#ty as ::core::default::Default>::default()));
        quote!(#member: #value)
    });
    quote!(#path { #(#recorded,)* #(#skipped,)* })
}
