//! The standard library's methods, written in the Rust that Paladium lowers directly. Each is a closure that takes
//! the receiver first, and visits items in the same order as the original, so that values agree to the bit.

use paladium_ir::Wrapper;
use proc_macro2::TokenStream;
use quote::quote;

/// Iterator adapters and sources. Each hands its items to its last argument.
pub fn adapter(name: &str) -> Option<TokenStream> {
    Some(match name {
        "pull" => quote!(|mut items, sink| while let Some(item) = items.next() {
            sink(item);
        }),
        "once" => quote!(|item, sink| sink(item)),
        "option" => quote!(|option, sink| if let Some(item) = option {
            sink(item);
        }),
        "map" => quote!(|items, f, sink| for item in items {
            sink(f(item));
        }),
        "copied" => quote!(|items, sink| for item in items {
            sink(*item);
        }),
        "cloned" => quote!(|items, sink| for item in items {
            sink(item.clone());
        }),
        "inspect" => quote!(|items, f, sink| for item in items {
            f(&item);
            sink(item);
        }),
        "filter" => quote!(|items, keep, sink| for item in items {
            if keep(&item) {
                sink(item);
            }
        }),
        "filter_map" => quote!(|items, f, sink| for item in items {
            if let Some(kept) = f(item) {
                sink(kept);
            }
        }),
        "flat_map" => quote!(|items, f, sink| for item in items {
            for inner in f(item) {
                sink(inner);
            }
        }),
        "flat_map_rev" => quote!(|items, f, sink| for item in items {
            for inner in f(item).into_iter().rev() {
                sink(inner);
            }
        }),
        "flatten" => quote!(|items, sink| for item in items {
            for inner in item {
                sink(inner);
            }
        }),
        "flatten_rev" => quote!(|items, sink| for item in items {
            for inner in item.into_iter().rev() {
                sink(inner);
            }
        }),
        "chain" => quote!(|first, second, sink| {
            for item in first {
                sink(item);
            }
            for item in second {
                sink(item);
            }
        }),
        "zip" => quote!(|first, mut second, sink| for a in first {
            let Some(b) = second.next() else { break };
            sink((a, b));
        }),
        "zip_by_second" => quote!(|mut first, second, sink| for b in second {
            let Some(a) = first.next() else { break };
            sink((a, b));
        }),
        "enumerate" => quote!(|items, sink| {
            let mut seen = 0usize;
            for item in items {
                seen += 1;
                sink((seen - 1, item));
            }
        }),
        "skip" => quote!(|items, n: usize, sink| {
            let mut seen = 0usize;
            for item in items {
                seen += 1;
                if seen > n {
                    sink(item);
                }
            }
        }),
        "step_by" => quote!(|items, n: usize, sink| {
            assert!(n != 0);
            let mut seen = 0usize;
            for item in items {
                seen += 1;
                if (seen - 1) % n == 0 {
                    sink(item);
                }
            }
        }),
        "take" => quote!(|items, n: usize, sink| if n > 0 {
            let mut left = n;
            for item in items {
                sink(item);
                left -= 1;
                if left == 0 {
                    break;
                }
            }
        }),
        "take_while" => quote!(|items, keep, sink| for item in items {
            if !keep(&item) {
                break;
            }
            sink(item);
        }),
        "map_while" => quote!(|items, f, sink| for item in items {
            let Some(kept) = f(item) else { break };
            sink(kept);
        }),
        "skip_while" => quote!(|items, skip, sink| {
            let mut skipping = true;
            for item in items {
                skipping = skipping && skip(&item);
                if !skipping {
                    sink(item);
                }
            }
        }),
        "scan" => quote!(|items, mut state, f, sink| for item in items {
            let Some(next) = f(&mut state, item) else { break };
            sink(next);
        }),
        "from_fn" => quote!(|f, sink| while let Some(item) = f() {
            sink(item);
        }),
        "successors" => quote!(|mut next, f, sink| while let Some(item) = next {
            next = f(&item);
            sink(item);
        }),
        _ => return None,
    })
}

/// How many items an adapter has, from its parts.
pub fn length(adapter: &str) -> Option<TokenStream> {
    Some(match adapter {
        "copied" | "cloned" | "enumerate" => quote!(|items| items.len()),
        "map" | "inspect" => quote!(|items, _| items.len()),
        "zip" | "zip_by_second" => quote!(|first, second| first.len().min(second.len())),
        "skip" => quote!(|items, n: usize| items.len().saturating_sub(n)),
        "take" => quote!(|items, n: usize| items.len().min(n)),
        "step_by" => quote!(|items, n: usize| items.len().div_ceil(n)),
        _ => return None,
    })
}

/// An adapter from its last item to its first, where that takes the lengths of its parts.
pub fn reversed(adapter: &str) -> Option<TokenStream> {
    Some(match adapter {
        "enumerate" => quote!(|items| (0..items.len()).rev().zip(items.rev())),
        "zip" | "zip_by_second" => quote!(|first, second| {
            let len: usize = first.len().min(second.len());
            first.take(len).rev().zip(second.take(len).rev())
        }),
        "skip" => quote!(|items, n: usize| {
            let len: usize = items.len();
            items.rev().take(len.saturating_sub(n))
        }),
        "take" => quote!(|items, n: usize| {
            let len: usize = items.len();
            items.rev().skip(len.saturating_sub(n))
        }),
        "step_by" => quote!(|items, n: usize| {
            let len: usize = items.len();
            items.rev().skip(len.saturating_sub(1) % n).step_by(n)
        }),
        _ => return None,
    })
}

/// Iterator methods that give something other than an iterator.
pub fn consumer(name: &str) -> Option<TokenStream> {
    let best =
        |arguments, beats| quote!(|items, #arguments| items.reduce(|best, item| if #beats { item } else { best }));
    Some(match name {
        "for_each" => quote!(|items, f| for item in items {
            f(item);
        }),
        "fold" => quote!(|items, mut acc, f| {
            for item in items {
                acc = f(acc, item);
            }
            acc
        }),
        "try_fold" => quote!(|items, mut acc, f| {
            for item in items {
                acc = f(acc, item)?;
            }
            Some(acc)
        }),
        "try_for_each" => quote!(|items, f| items.try_fold((), |(), item| f(item))),
        "reduce" => quote!(|items, f| {
            let mut acc = None;
            for item in items {
                // This branch comes first, so that rustc knows the type in the other.
                if acc.is_none() {
                    acc = Some(item);
                } else {
                    acc = Some(f(acc.unwrap(), item));
                }
            }
            acc
        }),
        "max_by" => best(quote!(compare), quote!(compare(&best, &item).is_le())),
        "min_by" => best(quote!(compare), quote!(compare(&best, &item).is_gt())),
        "max_by_key" => best(quote!(key), quote!(key(&best) <= key(&item))),
        "min_by_key" => best(quote!(key), quote!(key(&best) > key(&item))),
        "max" => best(quote!(), quote!(best <= item)),
        "min" => best(quote!(), quote!(best > item)),
        "count" => quote!(|items| {
            let mut count = 0usize;
            for _ in items {
                count += 1;
            }
            count
        }),
        "any" => quote!(|items, test| {
            for item in items {
                if test(item) {
                    return true;
                }
            }
            false
        }),
        "all" => quote!(|items, test| {
            for item in items {
                if !test(item) {
                    return false;
                }
            }
            true
        }),
        "next" => quote!(|items| {
            for item in items {
                return Some(item);
            }
            None
        }),
        "next_back" => quote!(|items| items.rev().next()),
        "nth" => quote!(|items, n| items.skip(n).next()),
        "last" => quote!(|items| {
            let mut last = None;
            for item in items {
                last = Some(item);
            }
            last
        }),
        "find" => quote!(|items, test| items.filter(test).next()),
        "find_map" => quote!(|items, f| items.filter_map(f).next()),
        "position" => quote!(|items, test| {
            for (at, item) in items.enumerate() {
                if test(item) {
                    return Some(at);
                }
            }
            None
        }),
        "unzip" => quote!(|items| {
            let (mut first, mut second) = (Vec::new(), Vec::new());
            for (a, b) in items {
                first.push(a);
                second.push(b);
            }
            (first, second)
        }),
        "partition" => quote!(|items, test| {
            let (mut first, mut second) = (Vec::new(), Vec::new());
            for item in items {
                if test(&item) {
                    first.push(item);
                } else {
                    second.push(item);
                }
            }
            (first, second)
        }),
        _ => return None,
    })
}

fn present(wrapper: Wrapper) -> TokenStream {
    match wrapper {
        Wrapper::Option => quote!(Some),
        Wrapper::Result => quote!(Ok),
        Wrapper::Either => quote!(__paladium::present),
    }
}

/// A consumer such as `collect` or `sum`, into an `Option` or a `Result`.
pub fn until_failure(consumer: &syn::Ident, wrapper: Wrapper) -> TokenStream {
    let present = present(wrapper);
    let failure =
        if wrapper == Wrapper::Result { quote!(Err(reason) => return Err(reason)) } else { quote!(_ => return None) };
    quote!(|items| {
        let mut all = Vec::new();
        for item in items { match item { Some(value) => all.push(value), #failure } }
        #present(all.into_iter().#consumer())
    })
}

/// Methods of `Option` and `Result`. The pattern `Some` stands for `Ok` too.
pub fn maybe(name: &str, wrapper: Wrapper) -> Option<TokenStream> {
    let present = present(wrapper);
    let (absent, reason) = match wrapper {
        Wrapper::Option | Wrapper::Either => (quote!(_), quote!()),
        Wrapper::Result => (quote!(Err(reason)), quote!(reason)),
    };
    let same = match wrapper {
        Wrapper::Option => quote!(None),
        Wrapper::Result => quote!(Err(reason)),
        Wrapper::Either => quote!(__paladium::absent(wrapped)),
    };
    let (arguments, if_present, if_absent) = match name {
        "unwrap_or" => (quote!(other), quote!(value), quote!(other)),
        "unwrap_or_else" => (quote!(f), quote!(value), quote!(f(#reason))),
        "unwrap_or_default" => (quote!(), quote!(value), quote!(Default::default())),
        "map" => (quote!(f), quote!(#present(f(value))), same),
        "map_or" => (quote!(other, f), quote!(f(value)), quote!(other)),
        "map_or_else" => (quote!(other, f), quote!(f(value)), quote!(other(#reason))),
        "map_err" => (quote!(f), quote!(Ok(value)), quote!(Err(f(reason)))),
        "and_then" => (quote!(f), quote!(f(value)), same),
        "or" => (quote!(other), quote!(#present(value)), quote!(other)),
        "or_else" => (quote!(f), quote!(#present(value)), quote!(f(#reason))),
        "ok" => {
            return Some(quote!(|result| match result {
                Ok(value) => Some(value),
                _ => None,
            }));
        }
        "ok_or" => {
            return Some(quote!(|option, reason| match option {
                Some(value) => Ok(value),
                _ => Err(reason),
            }));
        }
        "ok_or_else" => {
            return Some(quote!(|option, f| match option {
                Some(value) => Ok(value),
                _ => Err(f()),
            }));
        }
        "filter" => (quote!(keep), quote!(if keep(&value) { Some(value) } else { None }), same),
        "copied" => (quote!(), quote!(#present(*value)), same),
        "cloned" => (quote!(), quote!(#present(value.clone())), same),
        "is_some_and" | "is_ok_and" => (quote!(test), quote!(test(value)), quote!(false)),
        "is_none_or" => (quote!(test), quote!(test(value)), quote!(true)),
        "zip" => (quote!(other), quote!(other.map(|second| (value, second))), same),
        "flatten" => (quote!(), quote!(value), same),
        "into_iter" => return Some(quote!(|option| ::core::iter::once(option).flatten())),
        "iter" => return Some(quote!(|ref option| ::core::iter::once(option.as_ref()).flatten())),
        "take" => return Some(quote!(|ref mut option| ::core::mem::replace(option, None))),
        "replace" => return Some(quote!(|ref mut option, value| ::core::mem::replace(option, Some(value)))),
        "get_or_insert" | "get_or_insert_with" => {
            let called = name.ends_with("with").then(|| quote!(()));
            return Some(quote!(|ref mut option, value| {
                if option.is_none() {
                    *option = Some(value #called);
                }
                option.as_mut().unwrap()
            }));
        }
        _ => return None,
    };
    Some(quote!(|wrapped, #arguments| match wrapped { Some(value) => #if_present, #absent => #if_absent }))
}

/// Methods of `bool`.
pub fn boolean(name: &str) -> Option<TokenStream> {
    match name {
        "then" => Some(quote!(|holds, f| if holds { Some(f()) } else { None })),
        "then_some" => Some(quote!(|holds, value| if holds { Some(value) } else { None })),
        _ => None,
    }
}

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
        "retain" => quote!(|items, keep| {
            let mut kept = 0usize;
            for at in 0..items.len() {
                if keep(&items[at]) {
                    items.swap(kept, at);
                    kept += 1;
                }
            }
            items.truncate(kept);
        }),
        "dedup" => quote!(|items| {
            let mut kept = 0usize;
            for at in 0..items.len() {
                if kept == 0 || items[at] != items[kept - 1] {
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
