//! The methods that change a slice or a `Vec`, or build one.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

/// Methods of slices and `Vec`s. `rt` is the path of the runtime.
pub fn sequence(name: &str, rt: &TokenStream) -> Option<TokenStream> {
    Some(match name {
        "fill" => quote!(|items, value| for at in 0..items.len() {
            items[at] = value.clone();
        }),
        "fill_with" => quote!(|items, f| for at in 0..items.len() {
            items[at] = f();
        }),
        "copy_from_slice" | "clone_from_slice" => quote!(|items, source| {
            let (len, source_len): (usize, usize) = (items.len(), source.len());
            assert!(
                len == source_len,
                "source slice length ({source_len}) does not match destination slice length ({len})"
            );
            for at in 0..len {
                items[at] = source[at].clone();
            }
        }),
        "clone_from" => quote!(|items, source| *items = source.clone()),
        "copy_within" => quote!(|items, from, to| {
            let moved = items[from].to_vec();
            items[to..to + moved.len()].copy_from_slice(&moved);
        }),
        "swap_with_slice" => quote!(|items, other| {
            let old = items.to_vec();
            items.copy_from_slice(other);
            other.copy_from_slice(&old);
        }),
        "reverse" => quote!(|items| {
            let len = items.len();
            for at in 0..len / 2 {
                items.swap(at, len - 1 - at);
            }
        }),
        "rotate_left" => quote!(|items, by| {
            items[..by].reverse();
            items[by..].reverse();
            items.reverse();
        }),
        "rotate_right" => quote!(|items, by| {
            items.reverse();
            items[..by].reverse();
            items[by..].reverse();
        }),
        "sort_by" | "sort_unstable_by" => quote!(|items, compare| {
            let mut sorter = #rt::Sorter::new(items.len());
            while sorter.asks() {
                let (first, second): (usize, usize) = (sorter.first(), sorter.second());
                let order = compare(&items[first], &items[second]);
                sorter.answer(order);
            }
            let unsorted = items.to_vec();
            for at in 0..items.len() { items[at] = unsorted[sorter.sorted(at)].clone(); }
        }),
        "sort_by_key" | "sort_unstable_by_key" | "sort_by_cached_key" => quote!(|items, key| items.sort_by(|a, b| {
            let (first, second) = (key(a), key(b));
            Ord::cmp(&first, &second)
        })),
        "clear" => quote!(|items| items.truncate(0)),
        "pop" => quote!(|items| if items.is_empty() { None } else { Some(items.remove(items.len() - 1)) }),
        "remove" => quote!(|items, at: usize| {
            let (removed, last) = (items[at].clone(), items.len() - 1);
            for from in at..last {
                items.swap(from, from + 1);
            }
            items.truncate(last);
            removed
        }),
        "swap_remove" => quote!(|items, at: usize| {
            let last = items.len() - 1;
            items.swap(at, last);
            items.remove(last)
        }),
        "insert" => quote!(|items, at: usize, value| {
            items.push(value);
            items[at..].rotate_right(1);
        }),
        "resize" => quote!(|items, len: usize, value| {
            items.truncate(len);
            for _ in items.len()..len {
                items.push(value.clone());
            }
        }),
        "resize_with" => quote!(|items, len: usize, f| {
            items.truncate(len);
            for _ in items.len()..len {
                items.push(f());
            }
        }),
        "extend" => quote!(|items, more| for item in more {
            items.push(item.clone());
        }),
        "extend_from_slice" => quote!(|items, more| for at in 0..more.len() {
            items.push(more[at].clone());
        }),
        "extend_from_within" => quote!(|items, range| {
            let copied = items[range].to_vec();
            items.extend_from_slice(&copied);
        }),
        "append" => quote!(|items, more| {
            items.extend_from_slice(more);
            more.clear();
        }),
        "split_off" => quote!(|items, at: usize| {
            let tail = items[at..].to_vec();
            items.truncate(at);
            tail
        }),
        "drain" => quote!(|items, range| {
            let drained = items[range].to_vec();
            items[range.start..].rotate_left(drained.len());
            items.truncate(items.len() - drained.len());
            drained.into_iter()
        }),
        "retain" | "retain_mut" => {
            let mutability = name.ends_with("mut").then(|| quote!(mut));
            quote!(|items, keep| {
                let mut kept = 0usize;
                for at in 0..items.len() {
                    if keep(&#mutability items[at]) {
                        items.swap(kept, at);
                        kept += 1;
                    }
                }
                items.truncate(kept);
            })
        }
        "dedup" => quote!(|items| {
            let mut kept = 0usize;
            for at in 0..items.len() {
                if kept == 0 || items[at].ne(&items[kept - 1]) {
                    items.swap(kept, at);
                    kept += 1;
                }
            }
            items.truncate(kept);
        }),
        "concat" => quote!(|parts| {
            let mut all = Vec::new();
            for part in parts.iter() {
                all.extend_from_slice(part);
            }
            all
        }),
        "as_flattened" => quote!(|rows| &rows.concat()[..]),
        "repeat" => quote!(|items, times: usize| {
            let mut all = Vec::new();
            for _ in 0..times {
                all.extend_from_slice(items);
            }
            all
        }),
        _ => return None,
    })
}

/// The methods that see arrays of `len` items in a slice. Nothing can write to those, so they are copies. Those
/// that take one chunk give what their `Some` would hold.
pub fn arrays(name: &str, len: &impl ToTokens) -> Option<TokenStream> {
    let body = match name {
        "array_windows" => quote!(items.windows(len).map(|window| &array(window))),
        "as_chunks" => quote!({
            let whole: Vec<_> = items.chunks_exact(len).map(array).collect();
            (&whole[..], &items[whole.len() * len..])
        }),
        "first_chunk" => quote!(&array(&items[..len])),
        "split_first_chunk" => quote!((&array(&items[..len]), &items[len..])),
        "last_chunk" => quote!(&array(&items[items.len() - len..])),
        _ => return None,
    };
    Some(quote!(|items| {
        let len: usize = #len;
        let array = |part| ::core::array::from_fn::<_, #len, _>(|at| part[at].clone());
        #body
    }))
}
