//! The macro behind `#[derive(hip::Pod)]`. bytemuck's own needs a second derive, and bytemuck as a direct dependency.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Data, DeriveInput, Error, Meta, Result, Token};

/// Makes a struct plain data, which buffers can hold and kernels can take by value.
///
/// It implements `Pod` and `Zeroable`. The struct must be `Copy` and `#[repr(C)]` or `#[repr(transparent)]`, with `Pod`
/// fields and no padding. Only a transparent struct may be generic.
///
/// For example: `#[derive(Clone, Copy, hip::Pod)] #[repr(C)] struct Particle { position: [f32; 3], mass: f32 }`.
#[proc_macro_derive(Pod)]
pub fn derive_pod(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input).and_then(expand).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(mut input: DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let refuse = |problem: &str| Err(Error::new(name.span(), problem));
    let Data::Struct(data) = &input.data else { return refuse("only a struct can derive `Pod`") };
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();

    let padding_check = if has_repr(&input, "transparent")? {
        None
    } else if !has_repr(&input, "C")? {
        return refuse("a `Pod` struct needs `#[repr(C)]`, so that kernels see its fields in this order");
    } else if !input.generics.params.is_empty() {
        return refuse("a generic struct cannot derive `Pod`, because its padding depends on its parameters");
    } else {
        let message = format!("`{name}` has padding, so it is not `Pod`: fill each gap with a field such as `[u8; 4]`");
        Some(quote! {
            const _: () = ::core::assert!(
                ::core::mem::size_of::<#name>() == 0 #(+ ::core::mem::size_of::<#types>())*,
                #message
            );
        })
    };

    let bounds = &mut input.generics.make_where_clause().predicates;
    bounds.extend(types.iter().map(|ty| -> syn::WherePredicate { syn::parse_quote!(#ty: ::hip::Pod) }));
    let (parameters, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #padding_check
        #[automatically_derived]
        unsafe impl #parameters ::hip::bytemuck::Zeroable for #name #arguments #bounds {}
        #[automatically_derived]
        unsafe impl #parameters ::hip::Pod for #name #arguments #bounds {}
    })
}

fn has_repr(input: &DeriveInput, wanted: &str) -> Result<bool> {
    let mut is_found = false;
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        let hints = attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?;
        is_found |= hints.iter().any(|hint| hint.path().is_ident(wanted));
    }
    Ok(is_found)
}
