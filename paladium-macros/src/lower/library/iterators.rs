//! The methods of iterators.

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
        "zip_by_second" => quote!(|mut first, second, sink| {
            for b in second {
                let Some(a) = first.next() else { return };
                sink((a, b));
            }
            first.next();
        }),
        "zip_ahead" => quote!(|mut first, second, sink| {
            let mut ahead = first.next();
            if ahead.is_some() {
                for b in second {
                    let Some(a) = ahead else { break };
                    sink((a, b));
                    ahead = first.next();
                    if ahead.is_none() {
                        break;
                    }
                }
            }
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
        "chunk_by" => quote!(|items, is_alike, sink| {
            let mut start = 0usize;
            for at in 0..items.len() {
                if at + 1 == items.len() || !is_alike(&items[at], &items[at + 1]) {
                    let first = start;
                    start = at + 1;
                    sink(&items[first..at + 1]);
                }
            }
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
        "zip" | "zip_by_second" | "zip_ahead" => quote!(|first, second| first.len().min(second.len())),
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
        "zip" | "zip_by_second" | "zip_ahead" => quote!(|first, second| {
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
